package scenario

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Quoted is the phrase for text between backticks, which may hold either kind of quote.
const Quoted = "`([^`]*)`"

var (
	named    = strings.NewReplacer("{TAB}", "\t", "{LF}", "\n", "{CR}", "\r", "{SP}", " ")
	numbered = regexp.MustCompile(`\{(U\+|0x)([^{}]*)\}`)
)

// Text reads what [Quoted] matched. {TAB}, {LF}, {CR}, {SP}, {U+XXXX} and the
// single byte {0xXX} stand for what Gherkin would trim or a reader would miss.
func Text(quoted string) (text string, err error) {
	text = numbered.ReplaceAllStringFunc(named.Replace(quoted), func(escape string) string {
		match := numbered.FindStringSubmatch(escape)
		code, notHex := strconv.ParseUint(match[2], 16, 21)
		switch {
		case notHex == nil && match[1] == "U+":
			return string(rune(code))
		case notHex == nil && code <= 0xFF:
			return string([]byte{byte(code)})
		}
		err = fmt.Errorf("%s is no code point and no byte", escape)
		return ""
	})
	return text, err
}
