// Package canon writes JSON in the canonical form of RFC 8785: no whitespace,
// members sorted by UTF-16 code units, and one spelling for each string and number.
//
//	{"b": 1.50, "a": "\u20ac"}   becomes   {"a":"€","b":1.5}
//
// A digest of that form is only as good as the parser before it, so nothing is
// repaired: invalid JSON, a repeated member name, invalid UTF-8, a lone
// surrogate and a number too large for a double are all errors. The cost is
// O(n log n) in the length of the text, plus one copy of each object that has to
// be reordered, which [MaxDepth] bounds.
package canon

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how many arrays and objects [JSON] and [Lossless] let nest. It is
// far above real documents, and keeps hostile ones off the stack.
const MaxDepth = 1000

// MaxSafeInteger is the largest integer that shares its double with no other.
const MaxSafeInteger = 1<<53 - 1

// JSON returns the canonical form of a JSON text, which may be a lone scalar.
// Numbers are rounded to doubles, as RFC 8785 says.
func JSON(text []byte) ([]byte, error) {
	return Profile{MaxDepth: MaxDepth}.JSON(text)
}

// Lossless is [JSON], but also refuses an integer that a double cannot hold
// exactly, such as 9007199254740993, which would share its canonical form with
// a neighbour, and one whose canonical form is another integer, as 2^60 is
// written 1152921504606847000. The shortest floating-point spelling of a double,
// such as 1e30, names that double and is accepted.
func Lossless(text []byte) ([]byte, error) {
	return Profile{MaxDepth: MaxDepth, Number: losesNoDigit}.JSON(text)
}

// A Profile is a subset of RFC 8785: it refuses more, and writes the same bytes.
type Profile struct {
	// MaxDepth is how many arrays and objects may nest.
	MaxDepth int
	// Number, if not nil, says whether a number is allowed, given its spelling and
	// the double that it rounds to. An integer of up to 15 digits is always allowed.
	Number func(literal string, value float64) bool
}

// JSON returns the canonical form of a JSON text that keeps to the profile.
func (p Profile) JSON(text []byte) ([]byte, error) {
	if err := p.Check(text); err != nil {
		return nil, fmt.Errorf("no canonical form: %w", err)
	}
	canonical := jsontext.Value(bytes.Clone(text))
	if err := canonical.Canonicalize(); err != nil {
		return nil, fmt.Errorf("no canonical form: %w", err)
	}
	return canonical, nil
}

// Check applies the profile's own limits and nothing else, in one pass. It is
// for a part of a text that is canonical already.
func (p Profile) Check(text []byte) error {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			i = endOfString(text, i)
		case c == '[' || c == '{':
			if depth++; depth > p.MaxDepth {
				return fmt.Errorf("more than %d levels of nesting", p.MaxDepth)
			}
		case c == ']' || c == '}':
			depth--
		case c == '-' || isDigit(c):
			end, integer := endOfNumber(text, i)
			if short := end-i <= 15; !integer || !short {
				if literal := string(text[i:end]); !p.allows(literal) {
					return fmt.Errorf("the number %.40s is outside the range that is kept exactly", literal)
				}
			}
			i = end - 1
		}
	}
	return nil
}

// allows refuses an overflow in every profile, since jsontext would write it as the largest double.
func (p Profile) allows(literal string) bool {
	value, _ := strconv.ParseFloat(literal, 64) // bad syntax gives 0, and is left to the parser
	return !math.IsInf(value, 0) && (p.Number == nil || p.Number(literal, value))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// endOfNumber returns the index after the number at start, and whether it has neither fraction nor exponent.
func endOfNumber(text []byte, start int) (end int, integer bool) {
	end = start + 1
	for end < len(text) && isDigit(text[end]) {
		end++
	}
	endOfDigits := end
	for end < len(text) && strings.IndexByte("+-.0123456789Ee", text[end]) >= 0 {
		end++
	}
	return end, end == endOfDigits
}

// endOfString returns the index of the quote that closes the one at open.
func endOfString(text []byte, open int) int {
	i := open + 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

func losesNoDigit(literal string, value float64) bool {
	if math.Abs(value) <= MaxSafeInteger {
		return true
	}
	written := significantDigits(literal)
	if written != significantDigits(strconv.FormatFloat(value, 'e', -1, 64)) {
		return false
	}
	return strings.ContainsAny(literal, ".Ee") || written == significantDigits(strconv.FormatFloat(value, 'f', 0, 64))
}

func significantDigits(number string) string {
	mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}
