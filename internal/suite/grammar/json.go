package grammar

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
)

// document is a JSON object as gofuzz fills it in. Its parts know their own spelling.
type document []struct {
	Key   key
	Value value
	Space space
}

type (
	key    string
	value  string
	scalar string
	space  string
)

func (k *key) Fuzz(c gofuzz.Continue) {
	switch c.Intn(8) {
	case 0:
		*k = key(strconv.Quote(Pick(c, append([]string{"", "2", "10", "-1"}, Inherited...)...)))
	case 1, 2:
		*k = key(quoted(c))
	default:
		*k = key(fmt.Sprintf(`"%c%s"`, Pick(c, 'a', 'b', 'k', 'z', 'A', 'Z', '_'), Pick(c, Words...)))
	}
}

var edgeNumbers = strings.Fields(`-0 0.0 1.0 1.50 1E2 1e-7 0.000001 1e20 1e21 5e-324 1e-999 1e999 0.1 0.30000000000000004
	2147483648 4294967296 9007199254740991 9007199254740992 9007199254740993 -9007199254740993 18446744073709551617`)

func (s *scalar) Fuzz(c gofuzz.Continue) {
	switch c.Intn(12) {
	case 0:
		*s = scalar(Pick(c, edgeNumbers...))
	case 1:
		*s = scalar(strconv.FormatFloat(c.NormFloat64()*math.Pow10(c.Intn(40)-20), Pick[byte](c, 'e', 'f', 'g'), -1, 64))
	case 2, 3, 4:
		*s = scalar(strconv.Itoa(c.Intn(2000) - 100))
	case 5, 6:
		*s = scalar(Pick(c, "true", "false", "null"))
	default:
		*s = scalar(quoted(c))
	}
}

func (s *space) Fuzz(c gofuzz.Continue) { *s = space(Pick(c, "", "", "", "", " ", "\t")) }

// quoted returns a JSON string, in one of its spellings.
func quoted(c gofuzz.Continue) string {
	text := Text(c, "")
	switch how := c.Intn(40); {
	case how == 0:
		return Pick(c, `"\ud800"`, `"\udc00\ud800"`, `"a\/b"`)
	case how < 6 && len(text) < 100:
		var escaped strings.Builder
		for _, unit := range utf16.Encode([]rune(text)) {
			fmt.Fprintf(&escaped, `\u%04X`, unit)
		}
		return `"` + escaped.String() + `"`
	}
	return plainjson.Quote(text)
}

func (d document) String() string {
	members := make([]string, len(d))
	for i, m := range d {
		members[i] = fmt.Sprintf("%s:%s%s", m.Key, m.Space, m.Value)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (v *value) Fuzz(c gofuzz.Continue) {
	switch c.Intn(8) {
	case 0:
		*v = value(Object(c, ""))
	case 1:
		var items []value
		c.Fuzz(&items)
		texts := make([]string, len(items))
		for i, item := range items {
			texts[i] = string(item)
		}
		*v = value("[" + strings.Join(texts, ",") + "]")
	default:
		c.Fuzz((*scalar)(v))
	}
}

// Object returns the text of a JSON object. Now and then two keys are the same, or sort differently in UTF-8 and UTF-16.
func Object(c gofuzz.Continue, _ string) string {
	var d document
	c.Fuzz(&d)
	switch odds := c.Intn(16); {
	case len(d) > 1 && odds == 0:
		d[0].Key = d[1].Key
	case len(d) > 1 && odds == 1:
		d[0].Key, d[1].Key = `"～"`, `"😀"`
	}
	return d.String()
}

// Lenient returns the canonical form that a parser which repairs JSON would hash.
func Lenient(text []byte) []byte {
	var parsed any
	if json.Unmarshal(text, &parsed) != nil {
		return text
	}
	repaired, _ := json.Marshal(parsed)  // it has just been decoded
	canonical, _ := canon.JSON(repaired) // nothing is left to refuse
	return canonical
}

var (
	integer = regexp.MustCompile(`^-?\d+$`)
	// plainNumber is spelled alike by every JSON writer.
	plainNumber = regexp.MustCompile(`^(0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,8})\.\d{0,2}[1-9])$`)
)

// Canonical notes under a rule where the protocol leaves room in valid JSON, and returns its canonical form if it has just one.
func (r *Ruling) Canonical(rule string, text []byte) []byte {
	form, err := canon.JSON(text)
	if err != nil {
		r.Add(Hardening, rule, "the JSON has a repeated key, invalid Unicode or an infinite number")
		return nil
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		switch token := token.(type) {
		case json.Number:
			r.noteNumber(rule, token)
		case string:
			switch {
			case integer.MatchString(token):
				r.Add(Soft, rule, "the JSON has text that looks like an integer")
			case slices.Contains(Inherited, token):
				r.Add(Soft, rule, InheritedName)
			case strings.ContainsRune(token, '\uffff'):
				r.Add(Open, rule, "the JSON has a Unicode noncharacter")
			}
		}
	}
	return form
}

func (r *Ruling) noteNumber(rule string, number json.Number) {
	double, _ := number.Float64() // it has a canonical form, so it is finite
	switch literal := number.String(); {
	case plainNumber.MatchString(literal):
	case integer.MatchString(literal) && strconv.FormatFloat(double, 'f', 0, 64) != literal:
		r.Add(Hardening, rule, "the JSON has an integer that a double cannot hold")
	case math.Abs(double) > canon.MaxSafeInteger || double == 0 && strings.ContainsAny(literal, "-123456789"):
		r.Add(Open, rule, "the JSON has a number at the limits of a double")
	default:
		r.Add(Soft, rule, "the JSON has a number with more than one spelling")
	}
}
