package scenario

import (
	"fmt"
	"strconv"
	"strings"
)

// Quoted is the phrase for text between backticks, which may hold either kind of quote.
const Quoted = "`([^`]*)`"

// Text reads what [Quoted] matched. {TAB}, {LF}, {CR}, {SP} and {U+XXXX} stand
// for characters that Gherkin would trim or a reader would miss.
func Text(quoted string) (string, error) {
	text := named.Replace(quoted)
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "{U+")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		hex, after, _ := strings.Cut(rest, "}")
		code, err := strconv.ParseUint(hex, 16, 21)
		if err != nil {
			return "", fmt.Errorf("{U+%s} is not a code point", hex)
		}
		out.WriteRune(rune(code))
		text = after
	}
}

var named = strings.NewReplacer("{TAB}", "\t", "{LF}", "\n", "{CR}", "\r", "{SP}", " ")
