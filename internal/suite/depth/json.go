package depth

import (
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
)

// note returns the canonical JSON of an object that holds a text.
func note(text string) string { return `{"note":` + quote(text) + `}` }

func quote(text string) string {
	if strings.Trim(text, "xy") == "" { // a filler, which may be large
		return `"` + text + `"`
	}
	quoted := plainjson.Quote(text)
	if form, err := canon.JSON([]byte(quoted)); err == nil {
		return string(form)
	}
	return quoted
}

// JSONParts returns the parts of a JSON object that is hashed in canonical form. message is given two objects in that form.
func JSONParts(rule Rule, message func(signed, sent string) suite.Recipe) []Part {
	part := func(name, noun string, most int, holds Alphabet, write func(string) string) Part {
		return Part{Name: name, Noun: noun, Rule: rule, Most: most, Holds: holds, Make: func(signed, sent string) suite.Recipe {
			return message(write(signed), write(sent))
		}}
	}
	return []Part{
		part("string", "a JSON string", Large, AnyText, note),
		part("key", "a JSON key", 0, AnyText, func(text string) string { return "{" + quote(text) + ":1}" }),
		part("items", "a list of many items", 10_100, Letters, func(text string) string {
			return `{"list":["` + strings.Join(strings.Split(text, ""), `","`) + `"]}`
		}),
		part("members", "an object of many members", 1100, Letters, func(text string) string {
			return "{" + strings.Join(Each(text, `"m%04d":"%c"`), ",") + "}"
		}),
		part("nesting", "a deeply nested object", 140, Letters, func(text string) string {
			return `{"` + strings.Join(strings.Split(text, ""), `":{"`) + `":1` + strings.Repeat("}", len(text))
		}),
	}
}

// Each formats the position and the letter of each letter of a text. It is for a part whose length is a count of things.
func Each(text, format string) []string {
	things := make([]string, len(text))
	for i := range len(text) {
		things[i] = fmt.Sprintf(format, i, text[i])
	}
	return things
}
