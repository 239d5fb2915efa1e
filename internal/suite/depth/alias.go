package depth

import (
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Alphabet says what a part can hold.
type Alphabet int

// The alphabets.
const (
	Letters Alphabet = iota
	// HeaderText is what fits in a field's value, also between quotes.
	HeaderText
	// AnyText is UTF-8.
	AnyText
	// URLText is what fits in a path or a query.
	URLText
)

// alias is a text that careless code turns into another, so that a signature of the other is good for it.
type alias struct {
	Sent, Signed string
	// By completes "the two are the same to".
	By string
}

var headerAliases = []alias{
	{"a$$b", "a$b", "the replacement text of String.replace"},
	{"a$1b", "ab", "the replacement text of a regular expression"},
	{"a%%b", "a%b", "a printf format"},
	{"a{{b", "a{b", "a format string"},
	{"a${X}b", "ab", "a template"},
	{"a%41b", "aAb", "percent-decoding"},
	{"a+b", "a b", "form decoding"},
	{"a&amp;b", "a&b", "HTML unescaping"},
	{"a<i>b", "ab", "an HTML sanitizer"},
	{"a  b", "a b", "code that collapses spaces"},
	{"a\tb", "a b", "code that collapses white space"},
	{"aB", "ab", "code that lowers letters"},
	{"aB", "AB", "code that raises letters"},
	{"a,b", "a, b", "code that splits at commas and joins again"},
	{"a, b", "a,b", "code that splits at commas and joins again"},
	{"a, b", "a", "code that keeps the first of a list"},
	{"a;b", "a", "code that drops parameters"},
	{"a: b", "a", "code that splits at each colon"},
	{"a#b", "a", "code that drops a fragment or a comment"},
	{"01", "1", "code that reads it as a number"},
}

var textAliases = []alias{
	{"e\u0301", "\u00e9", "Unicode NFC"},
	{"\u00e9", "e\u0301", "Unicode NFD"},
	{"\uff41", "a", "Unicode NFKC"},
	{"a\x00b", "a", "a C string"},
	{"a\x01b", "ab", "code that drops control characters"},
	{"a\u200bb", "ab", "code that drops invisible characters"},
	{"\ufeffa", "a", "a decoder that drops a byte-order mark"},
	{"a\u0141", "aA", "an encoder that keeps the low byte of each character"},
	{"a\u4e00", "a?", "an encoder that replaces what it lacks"},
	{"a\u4e00", "a", "an encoder that drops what it lacks"},
	{"a\U0001f600", "a\ufffd", "an encoder that stops at U+FFFF"},
	{"a\r\nb", "a\nb", "code that reads in text mode"},
	{"a\n", "a", "a $ in a regular expression, or code that trims"},
	{" a", "a", "code that trims"},
	{`a\\b`, `a\b`, "code that unescapes twice"},
	{`\u0041`, "A", "code that unescapes twice"},
}

// None of these pairs is one URL by RFC 3986, section 6.2.2.
var urlAliases = []alias{
	{"a%2Fb", "a/b", "percent-decoding"},
	{"a%26b", "a&b", "percent-decoding"},
	{"a%2Bb", "a+b", "percent-decoding"},
	{"a&b", "a%26b", "percent-encoding"},
	{"a%2520b", "a%20b", "percent-decoding"},
	{"a+b", "a%20b", "form decoding"},
	{"a$$b", "a$b", "the replacement text of String.replace"},
	{"a;b", "a", "code that drops parameters"},
	{"aB", "ab", "code that lowers letters"},
}

// likeliest holds what is sent of the aliases that even a slow target gets.
var likeliest = []string{"a$$b", "a%%b", "a%41b", "a%2Fb", "a  b", "aB", "e\u0301", "a\u0141"}

// aliases returns those that can be written in the alphabet.
func (a Alphabet) aliases() []alias {
	return map[Alphabet][]alias{HeaderText: headerAliases, AnyText: slices.Concat(headerAliases, textAliases), URLText: urlAliases}[a]
}

func (s Subject) aliasCase(part Part) suite.Case {
	return s.newCase("aliases/"+part.Name, part.Rule, core.About{
		Title: "A change to " + part.Noun + " is noticed, however alike the two texts are",
		Claim: "Signed text is taken byte for byte",
		Hint:  "Check the text as it arrived. Join it into the base by concatenation, never as a template, and tidy nothing first.",
	}, func(out suite.Sender) error {
		if !out.Send(suite.Outgoing{Recipe: part.valid(1)}) {
			return errNotTaken
		}
		if isOpen(out, part.Make("x", "y")) {
			reason := "no change to " + part.Noun + " is noticed, as the case about its size shows"
			return &carrier.Skip{Reason: reason, Inapplicable: true, WentAhead: part.Rule.binds(out.Fresh().Env)}
		}
		aliases := part.Holds.aliases()
		if isSlow(out.Fresh().Env) {
			aliases = slices.DeleteFunc(slices.Clone(aliases), func(a alias) bool { return !slices.Contains(likeliest, a.Sent) })
		}
		for _, alias := range aliases {
			out.Send(suite.Outgoing{Recipe: part.Make(alias.Signed, alias.Sent), Because: fmt.Sprintf(
				"%+q was signed and %+q was sent, which are the same to %s", alias.Signed, alias.Sent, alias.By)})
		}
		return nil
	})
}
