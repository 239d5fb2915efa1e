// Package sfv adds to [httpsfv] what signatures need from Structured Fields and
// that library lacks: noticing a repeated key, and, as RFC 9651 does, reading a
// Byte Sequence that has no padding and writing a negative zero.
package sfv

import (
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"github.com/dunglas/httpsfv"
)

// Repeats says what a Dictionary's text names more than once. A parser keeps
// the last of equal keys, so the parsed value cannot show it.
type Repeats struct {
	Member, Param bool
}

// Parse reads the lines of a field with one of httpsfv's Unmarshal functions.
func Parse[T any](unmarshal func([]string) (T, error), lines []string) (T, error) {
	value, err := unmarshal(lines)
	if _, badBase64 := errors.AsType[base64.CorruptInputError](err); !badBase64 {
		return value, err
	}
	return unmarshal([]string{lexeme.ReplaceAllStringFunc(strings.Join(lines, ","), pad)})
}

// lexeme matches a Display String, a String, a Token or key, a Byte Sequence or a number,
// so that text inside one is never taken for another. An unclosed string matches
// too, which keeps the cost linear.
var lexeme = regexp.MustCompile(`%"[^"]*"?|"(?:[^"\\]|\\.)*"?|[A-Za-z*][^\s",;=()]*|:[A-Za-z0-9+/=]*:|-?[0-9.]+`)

// pad completes the base64 of a Byte Sequence, and leaves other text alone.
func pad(text string) string {
	content, isBytes := strings.CutPrefix(text, ":")
	if !isBytes {
		return text
	}
	content = strings.TrimSuffix(content, ":")
	return ":" + content + strings.Repeat("=", (4-len(content)%4)%4) + ":"
}

// ParseDictionary parses the lines of a field as one Dictionary.
func ParseDictionary(lines []string) (*httpsfv.Dictionary, Repeats, error) {
	dict, err := Parse(httpsfv.UnmarshalDictionary, lines)
	if err != nil || len(dict.Names()) == 0 {
		return dict, Repeats{}, err
	}
	commas, semicolons := separators(strings.Join(lines, ","))
	return dict, Repeats{Member: commas >= len(dict.Names()), Param: semicolons > countParams(dict)}, nil
}

func countParams(dict *httpsfv.Dictionary) (count int) {
	for _, name := range dict.Names() {
		switch member, _ := dict.Get(name); member := member.(type) {
		case httpsfv.Item:
			count += len(member.Params.Names())
		case httpsfv.InnerList:
			count += len(member.Params.Names())
			for _, item := range member.Items {
				count += len(item.Params.Names())
			}
		}
	}
	return count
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
	if !strings.Contains(text, "-0.0") {
		return text, err
	}
	return lexeme.ReplaceAllStringFunc(text, func(part string) string {
		if part == "-0.0" {
			return "0.0"
		}
		return part
	}), nil
}
