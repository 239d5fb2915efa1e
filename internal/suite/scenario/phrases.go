package scenario

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Pieces of the phrase of a [Step]. Each gives the step's function one argument.
const (
	// Quoted is text between backticks, which may hold either kind of quote. [Text] reads it.
	Quoted = "`([^`]*)`"
	// Name is text between double quotes.
	Name = `"([^"]*)"`
	// Number is an integer.
	Number = `(-?\d+)`
)

// OneOf is the piece of a phrase that matches any of some texts.
func OneOf(texts ...string) string {
	patterns := make([]string, len(texts))
	for i, text := range texts {
		patterns[i] = regexp.QuoteMeta(text)
	}
	return "(" + strings.Join(patterns, "|") + ")"
}

// KeyOf is the piece of a phrase that matches any key of a table.
func KeyOf[V any](table map[string]V) string { return OneOf(slices.Sorted(maps.Keys(table))...) }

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
