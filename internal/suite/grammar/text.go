package grammar

import (
	"strings"

	gofuzz "github.com/google/gofuzz"
)

// Inherited lists names that every JavaScript object has, which a careless look-up finds in any table.
var Inherited = []string{"constructor", "__proto__", "toString", "valueOf", "hasOwnProperty", "toJSON"}

// InheritedName is the reason to give for one of those.
const InheritedName = "a name is one that JavaScript objects inherit"

// Words are tame, so that most texts are read to their end.
var Words = []string{"a", "b", "x1", "Z", "0", "7", "true", "null", "A-1", "a.b", "a_b"}

var (
	punctuation = strings.Split("; = \" , : ' \\ / % & + ? # * ( ) [ ] < > @ ~ ! $ | ^ ` . - \\\" \"\" %s $& ", " ")
	spaces      = []string{" ", " ", "  ", ", ", "; ", "\t"}
	controls    = []string{"\n", "\r", "\r\n", "\x00", "\x0b", "\x1b", "\x1f", "\x7f"}
	beyondASCII = []string{
		"é", "e\u0301", "ß", "İ", "ſ", "\u212a", "€", "\u0085", "\u00a0", "\u2028", "\u3000", "\ufeff", "\ufb33", "\uffff", "😀",
		"\U00010000", "１",
	}
)

// Text returns valid UTF-8 made of what parsers trip over. gofuzz's own strings are too tame for that.
func Text(c gofuzz.Continue, _ string) string {
	if c.Intn(40) == 0 {
		return strings.Repeat(Pick(c, Words...), 1<<c.Intn(11))
	}
	if c.Intn(20) == 0 {
		return c.RandString()
	}
	return From(c, Words, Words, Words, punctuation, punctuation, spaces, controls, beyondASCII)
}

// From joins a few pieces, each from one of the lists.
func From(c gofuzz.Continue, lists ...[]string) string {
	var text strings.Builder
	for range Pick(c, 1, 1, 1, 2, 2, 3, 5) {
		text.WriteString(Pick(c, Pick(c, lists...)...))
	}
	return text.String()
}
