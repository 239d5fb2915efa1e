package receipt

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/reference/canon"
)

// maxDepth is how many arrays and objects the formats let nest.
const maxDepth = 64

var (
	// wellFormed is for JSON that arrives encoded: a carrier or WebAuthn client data.
	wellFormed = canon.Profile{MaxDepth: maxDepth}
	// wholeReceipt leaves room to tell a payload that is too deep from a text that is no receipt.
	wholeReceipt = canon.Profile{MaxDepth: 2 * maxDepth}
	// strict is for whatever is signed or chained. Its only numbers are safe integers.
	strict = canon.Profile{MaxDepth: maxDepth, Number: func(_ string, n float64) bool {
		return n == math.Trunc(n) && math.Abs(n) <= canon.MaxSafeInteger
	}}
	// finite is for tool arguments, which may also hold fractions. They are hashed
	// inside one more object.
	finite = canon.Profile{MaxDepth: maxDepth - 1, Number: func(_ string, n float64) bool {
		return math.Abs(n) <= canon.MaxSafeInteger
	}}
	// strictMember is for a value that will lie inside a strict object.
	strictMember = canon.Profile{MaxDepth: maxDepth - 1, Number: strict.Number}
)

// A value is part of a valid JSON text, or absent. Documents are read through it
// because encoding/json matches member names in any letter case, and would see a
// "Claim" that no other verifier sees.
type value struct{ gjson.Result }

// parse returns a text in canonical form, so that any part of it can be hashed as it stands.
func parse(profile canon.Profile, text []byte) (value, error) {
	canonical, err := profile.JSON(text)
	return value{gjson.ParseBytes(canonical)}, err
}

// objectAsSent returns a text that is a JSON object, and else the absent value. It lets
// repeated names and broken Unicode through, as a call that needs no receipt may have them.
func objectAsSent(text []byte) value {
	if v := jsontext.Value(text); v.Kind() != '{' || !v.IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
		return value{}
	}
	return value{gjson.ParseBytes(text)}
}

// get follows a path of member names, separated by dots.
func (v value) get(path string) value {
	if !v.IsObject() {
		return value{}
	}
	return value{v.Get(path)}
}

// text returns the string at path, or "" if there is anything else.
func (v value) text(path string) string { return v.get(path).Str }

func (v value) version() string { return v.text(`\@version`) }

func (v value) isString() bool { return v.Type == gjson.String }

func (v value) isTrue() bool { return v.Type == gjson.True }

// isEmpty reports whether the formats treat v as not given.
func (v value) isEmpty() bool {
	return slices.Contains([]string{"", "null", "false", "0", `""`}, v.Raw)
}

// or returns v, or other if v is empty.
func (v value) or(other value) value {
	if v.isEmpty() {
		return other
	}
	return v
}

// items returns the elements of an array, and nothing for any other value.
func (v value) items() []value {
	if !v.IsArray() {
		return nil
	}
	var items []value
	for _, item := range v.Array() {
		items = append(items, value{item})
	}
	return items
}

// instant reads an RFC 3339 time, to the millisecond.
func (v value) instant() (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, v.Str)
	return t.Truncate(time.Millisecond), err == nil
}

// split returns the texts of two objects: one with the named members of v, and one with the others.
func (v value) split(names ...string) (named, others []byte) {
	named, others = []byte("{"), []byte("{")
	for name, member := range v.ForEach {
		if slices.Contains(names, name.Str) {
			named = appendMember(named, name.Raw, member.Raw)
		} else {
			others = appendMember(others, name.Raw, member.Raw)
		}
	}
	return append(named, '}'), append(others, '}')
}

// appendMember adds to the text of an object that is not closed yet.
func appendMember(object []byte, name, member string) []byte {
	if string(object) != "{" {
		object = append(object, ',')
	}
	object = append(object, name...)
	object = append(object, ':')
	return append(object, member...)
}

// without returns the text of an object less the named members.
func (v value) without(names ...string) string {
	_, others := v.split(names...)
	return string(others)
}

// quote returns the canonical JSON of a string, which must be UTF-8.
func quote(s string) string {
	text, _ := jsontext.AppendQuote(nil, s)
	return string(text)
}

// marshalStrict returns the canonical JSON of a Go value that will be signed or chained.
func marshalStrict(v any) ([]byte, error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return strict.JSON(text)
}

// digest returns "sha256:" and the hash of a canonical text, in hexadecimal.
func digest(canonical string) string {
	sum := sha256.Sum256([]byte(canonical))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// readClock returns the time by now, or by the system if now is nil, to the millisecond.
func readClock(now func() time.Time) time.Time {
	if now == nil {
		now = time.Now
	}
	return now().Truncate(time.Millisecond)
}
