// Package sfv adds to [httpsfv] the two things that signatures need from
// Structured Fields and that library lacks: noticing a repeated key, and writing
// a negative zero as RFC 9651 does.
package sfv

import (
	"strings"

	"github.com/dunglas/httpsfv"
)

// Repeats says what a Dictionary's text names more than once. A parser keeps
// the last of equal keys, so the parsed value cannot show it.
type Repeats struct {
	Member, Param bool
}

// ParseDictionary parses the lines of a field as one Dictionary.
func ParseDictionary(lines []string) (*httpsfv.Dictionary, Repeats, error) {
	dict, err := httpsfv.UnmarshalDictionary(lines)
	if err != nil || len(dict.Names()) == 0 {
		return dict, Repeats{}, err
	}
	commas, semicolons := separators(strings.Join(lines, ","))
	eachItem(dict, func(_ *any, params *httpsfv.Params) { semicolons -= len(params.Names()) })
	return dict, Repeats{Member: commas >= len(dict.Names()), Param: semicolons > 0}, nil
}

// separators counts the commas and semicolons outside quotes in well-formed text.
func separators(text string) (commas, semicolons int) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case ',':
			commas++
		case ';':
			semicolons++
		case '"':
			escapes := text[i-1] != '%' // A Display String has no backslash escapes.
			for i++; text[i] != '"'; i++ {
				if escapes && text[i] == '\\' {
					i++
				}
			}
		}
	}
	return commas, semicolons
}

// Marshal returns the strict serialization of a value.
func Marshal(value httpsfv.StructuredFieldValue) (string, error) {
	text, err := httpsfv.Marshal(value)
	if err != nil || !strings.Contains(text, "-0.0") {
		return text, err
	}
	return httpsfv.Marshal(eachItem(value, func(bare *any, params *httpsfv.Params) {
		*bare = unsignedZero(*bare)
		for _, name := range params.Names() {
			param, _ := params.Get(name)
			params.Add(name, unsignedZero(param))
		}
	}))
}

func unsignedZero(bare any) any {
	if decimal, ok := bare.(float64); ok && decimal == 0 {
		return 0.0
	}
	return bare
}

// eachItem lets visit see and change every Item and Inner List in a value, and
// returns the result. The bare value of an Inner List is nil.
func eachItem(value httpsfv.StructuredFieldValue, visit func(bare *any, params *httpsfv.Params)) httpsfv.StructuredFieldValue {
	switch value := value.(type) {
	case httpsfv.Item:
		visit(&value.Value, value.Params)
		return value
	case httpsfv.InnerList:
		for i := range value.Items {
			visit(&value.Items[i].Value, value.Items[i].Params)
		}
		visit(new(any), value.Params)
	case httpsfv.List:
		for i, member := range value {
			value[i] = eachItem(member, visit).(httpsfv.Member)
		}
	case *httpsfv.Dictionary:
		for _, name := range value.Names() {
			member, _ := value.Get(name)
			value.Add(name, eachItem(member, visit).(httpsfv.Member))
		}
	}
	return value
}
