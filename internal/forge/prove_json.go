package forge

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
)

// Past these bounds, no other serialisation of JSON is tried.
const (
	maxJSONBytes = 256 << 10
	maxJSONDepth = 64
	// maxPermuted is the most members that are tried in every order.
	maxPermuted = 5
)

// jsonToken matches a string, a number, blanks or any one other character.
var jsonToken = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*|\s+|.`)

func isString(token string) bool { return token[0] == '"' }
func isNumber(token string) bool { return token[0] == '-' || token[0] >= '0' && token[0] <= '9' }
func isBlank(token string) bool  { return token[0] <= ' ' }

// tokens is a JSON text, in pieces.
type tokens []string

func tokensOf(text string) tokens { return jsonToken.FindAllString(text, -1) }

func (t tokens) String() string { return strings.Join(t, "") }

func (t tokens) only(kind func(string) bool) tokens {
	return slices.DeleteFunc(slices.Clone(t), func(token string) bool { return !kind(token) })
}

// with returns the text with the tokens of one kind changed.
func (t tokens) with(kind func(string) bool, change func(string) string) tokens {
	t = slices.Clone(t)
	for i, token := range t {
		if kind(token) {
			t[i] = change(token)
		}
	}
	return t
}

// serialisedAs returns the way of writing a JSON text, as some usual library would, that passes a test, or nil.
func serialisedAs(text []byte, passes func([]byte) bool) []byte {
	if len(text) > maxJSONBytes || !json.Valid(text) {
		return nil
	}
	written := tokensOf(string(text))
	if written.depth() > maxJSONDepth {
		return nil
	}
	hashed := 0
	for _, spelt := range spellings(written) {
		forms := []string{spelt}
		for _, ordered := range orders(gjson.Parse(spelt)) {
			if hashed += 100 * len(ordered); hashed < 4*maxHashed { // to lay it out costs far more than to hash it
				forms = append(forms, layouts(ordered)...)
			}
		}
		for _, form := range forms {
			for _, end := range []string{"", "\n"} {
				if passes([]byte(form + end)) {
					return []byte(form + end)
				}
			}
		}
	}
	return nil
}

func (t tokens) depth() (deepest int) {
	depth := 0
	for _, token := range t {
		switch token {
		case "{", "[":
			depth++
			deepest = max(deepest, depth)
		case "}", "]":
			depth--
		}
	}
	return deepest
}

// escapings lists the characters that libraries escape without need, and how they write the four digits.
var escapings = []struct {
	nonASCII    bool
	others      string
	hexadecimal string
}{
	{false, "", `\u%04x`},                  // JavaScript
	{true, "", `\u%04x`},                   // Python
	{false, "<>&\u2028\u2029", `\u%04x`},   // Go and Rails
	{false, "<>&='\u2028\u2029", `\u%04x`}, // Gson
	{true, "/", `\u%04x`},                  // PHP
	{false, "/", `\u%04x`},                 // Swift
	{true, "", `\u%04X`},                   // Jackson
	{true, "<>&'+`\"", `\u%04X`},           // .NET
}

// spellings returns a text with each way of writing its strings and its numbers, the first as it is.
func spellings(written tokens) (texts []string) {
	withStrings := []tokens{written}
	for _, e := range escapings {
		withStrings = append(withStrings, written.with(isString, func(token string) string {
			return quoteJSON(gjson.Parse(token).Str, e.hexadecimal, func(c rune) bool {
				return e.nonASCII && c > '~' || strings.ContainsRune(e.others, c)
			})
		}))
	}
	for _, t := range withStrings {
		for _, numbers := range []func(string) string{strings.Clone, shortestNumber, asFloat, floatsAsFloats} {
			if text := t.with(isNumber, numbers).String(); !slices.Contains(texts, text) {
				texts = append(texts, text)
			}
		}
	}
	return texts
}

func quoteJSON(text, hexadecimal string, escapes func(rune) bool) string {
	var out strings.Builder
	for _, c := range text {
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", c); {
		case c == '/' && escapes(c):
			out.WriteString(`\/`)
		case escapes(c) || c < ' ' && short < 0:
			for _, unit := range utf16.AppendRune(nil, c) {
				fmt.Fprintf(&out, hexadecimal, unit)
			}
		case short >= 0:
			out.WriteString(`\` + `"\bfnrt`[short:short+1])
		default:
			out.WriteRune(c)
		}
	}
	return `"` + out.String() + `"`
}

// shortestNumber writes a number as JavaScript does.
func shortestNumber(token string) string {
	number, _ := strconv.ParseFloat(token, 64)
	text, err := json.Marshal(number + 0) // which turns -0 into 0
	if err != nil {
		return token
	}
	return string(text)
}

// asFloat writes a number as a language does that has read it as a float.
func asFloat(token string) string {
	if token = shortestNumber(token); !strings.ContainsAny(token, ".e") {
		return token + ".0"
	}
	return token
}

// floatsAsFloats is Python's way: it keeps whole numbers apart.
func floatsAsFloats(token string) string {
	if strings.ContainsAny(token, ".eE") {
		return asFloat(token)
	}
	return token
}

// orders returns a value without blanks: as it is, with its members sorted and, if they are few, in every order.
func orders(value gjson.Result) []string {
	texts := []string{compact(value, false), compact(value, true)}
	if members := membersOf(value, false); value.IsObject() && len(members) <= maxPermuted && len(value.Raw) < 4<<10 {
		for _, order := range permutations(members) {
			texts = append(texts, "{"+strings.Join(order, ",")+"}")
		}
	}
	return slices.Compact(texts)
}

func compact(value gjson.Result, sorted bool) string {
	switch {
	case value.IsObject():
		return "{" + strings.Join(membersOf(value, sorted), ",") + "}"
	case value.IsArray():
		return "[" + strings.Join(membersOf(value, sorted), ",") + "]"
	}
	return strings.TrimSpace(value.Raw)
}

// membersOf returns the members of an object, or the elements of an array, without blanks.
func membersOf(value gjson.Result, sorted bool) (texts []string) {
	var members [][2]gjson.Result
	for name, member := range value.ForEach {
		members = append(members, [2]gjson.Result{name, member})
	}
	if sorted {
		sort.SliceStable(members, func(i, j int) bool { return members[i][0].Str < members[j][0].Str })
	}
	for _, member := range members {
		if !value.IsObject() {
			texts = append(texts, compact(member[1], sorted))
		} else {
			texts = append(texts, member[0].Raw+":"+compact(member[1], sorted))
		}
	}
	return texts
}

func permutations(items []string) (all [][]string) {
	if len(items) < 2 {
		return [][]string{items}
	}
	for i, first := range items {
		for _, rest := range permutations(slices.Concat(items[:i], items[i+1:])) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

// layouts returns a text that has no blanks with each usual spacing.
func layouts(text string) []string {
	pieces := tokensOf(text)
	spaceAfter := func(marks string) string {
		return pieces.with(func(token string) bool { return strings.Contains(marks, token) }, func(mark string) string { return mark + " " }).String()
	}
	texts := []string{text, spaceAfter(",:"), spaceAfter(":"), spaceAfter(",")}
	for _, indent := range []string{"  ", "    ", "\t", " ", "   "} {
		var out bytes.Buffer
		_ = json.Indent(&out, []byte(text), "", indent) // it is valid
		texts = append(texts, out.String(), strings.ReplaceAll(out.String(), "\n", "\r\n"))
	}
	return texts
}

// differences names each way in which two texts of one JSON value differ, with an example. It returns none for two values.
func differences(signed, right []byte) (ways []string, detail string) {
	a, b := tokensOf(string(signed)), tokensOf(string(right))
	plain := func(t tokens, sorted bool) string {
		t = t.with(isString, func(token string) string { return strconv.Quote(gjson.Parse(token).Str) })
		return compact(gjson.Parse(t.with(isNumber, shortestNumber).String()), sorted)
	}
	if !json.Valid(right) || b.depth() > maxJSONDepth || plain(a, true) != plain(b, true) {
		return nil, ""
	}
	var examples []string
	for _, kind := range []struct {
		is  func(string) bool
		way string
	}{{isString, "other escapes in its strings"}, {isNumber, "its numbers spelt otherwise"}} {
		ours := tokensOf(compact(gjson.ParseBytes(right), true)).only(kind.is)
		for i, theirs := range tokensOf(compact(gjson.ParseBytes(signed), true)).only(kind.is) {
			if theirs != ours[i] {
				ways, examples = append(ways, kind.way), append(examples, fmt.Sprintf("it has %.80s for %.80s", theirs, ours[i]))
				break
			}
		}
	}
	if plain(a, false) != plain(b, false) {
		way := "its keys in another order"
		switch {
		case plain(a, false) == plain(a, true):
			way = "its keys sorted"
		case plain(b, false) == plain(b, true):
			way = "its keys unsorted"
		}
		ways = append(ways, way)
	}
	if blanks := a.only(isBlank).String(); blanks != b.only(isBlank).String() && blanks == "" {
		ways = append(ways, "no whitespace")
	} else if blanks != b.only(isBlank).String() || ways == nil {
		ways = append(ways, "other whitespace")
	}
	return ways, strings.Join(append(examples, fmt.Sprintf("what was hashed is %#.200q", signed)), "; ")
}
