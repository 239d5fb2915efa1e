package httpsig

import (
	"strings"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/internal/sfv"
)

// FieldType is the top-level type of a Structured Field.
type FieldType string

// The three types of RFC 9651.
const (
	Item       FieldType = "item"
	List       FieldType = "list"
	Dictionary FieldType = "dictionary"
)

// FieldTypes gives the types of an application's own Structured Fields, by lowercase
// name. The sf parameter works only on a field whose type is known.
type FieldTypes map[string]FieldType

// registeredTypes holds the fields that their own RFCs define as structured.
var registeredTypes = FieldTypes{
	"accept-ch":           List,
	"accept-signature":    Dictionary,
	"cache-status":        List,
	"cdn-cache-control":   Dictionary,
	"client-cert":         Item,
	"client-cert-chain":   List,
	"content-digest":      Dictionary,
	"priority":            Dictionary,
	"proxy-status":        List,
	"repr-digest":         Dictionary,
	"signature":           Dictionary,
	"signature-input":     Dictionary,
	"want-content-digest": Dictionary,
	"want-repr-digest":    Dictionary,
}

// Of returns the type of a field, or "" if it is neither in t nor registered.
func (t FieldTypes) Of(name string) FieldType {
	if fieldType, ok := t[name]; ok {
		return fieldType
	}
	return registeredTypes[name]
}

// field returns the component value of a field (section 2.1).
func (v *view) field(s selector) (string, error) {
	lines := v.lines(s)
	switch {
	case lines == nil:
		return "", refuse(ErrMissingComponent, "the message has no such field")
	case s.hasMember:
		return v.member(s)
	case s.sf:
		return strict(lines, v.types.Of(s.name))
	case s.bs:
		wrapped := make(httpsfv.List, len(lines))
		for i, line := range lines {
			wrapped[i] = httpsfv.NewItem([]byte(line))
		}
		return httpsfv.Marshal(wrapped)
	}
	return strings.Join(lines, ", "), nil
}

// strict serializes a Structured Field again (section 2.1.1).
func strict(lines []string, fieldType FieldType) (string, error) {
	var (
		value httpsfv.StructuredFieldValue
		err   error
	)
	switch fieldType {
	case Item:
		value, err = sfv.Parse(httpsfv.UnmarshalItem, lines)
	case List:
		value, err = sfv.Parse(httpsfv.UnmarshalList, lines)
	case Dictionary:
		value, err = sfv.Parse(httpsfv.UnmarshalDictionary, lines)
	default:
		return "", refuse(ErrUnknownFieldType, "the field is not known to be an Item, a List or a Dictionary")
	}
	if err != nil {
		return "", refuse(ErrInvalidValue, "the field is not a well-formed %s: %v", fieldType, err)
	}
	return sfv.Marshal(value)
}

// member serializes one member of a Dictionary (section 2.1.2).
func (v *view) member(s selector) (string, error) {
	if fieldType := v.types.Of(s.name); fieldType != "" && fieldType != Dictionary {
		return "", refuse(ErrInvalidComponent, "key needs a dictionary, and the field's type is %s", fieldType)
	}
	dictionary, err := v.dictionary(s)
	if err != nil {
		return "", refuse(ErrInvalidValue, "the field is not a well-formed dictionary: %v", err)
	}
	member, ok := dictionary.Get(s.member)
	if !ok {
		return "", refuse(ErrMissingComponent, "the dictionary has no such member")
	}
	return sfv.Marshal(member)
}

// dictionary parses the field that a selector names.
func (v *view) dictionary(s selector) (*httpsfv.Dictionary, error) {
	field := selector{name: s.name, tr: s.tr}
	if v.dictionaries[field] == nil {
		dictionary, err := sfv.Parse(httpsfv.UnmarshalDictionary, v.lines(field))
		if err != nil {
			return nil, err
		}
		if v.dictionaries == nil {
			v.dictionaries = map[selector]*httpsfv.Dictionary{}
		}
		v.dictionaries[field] = dictionary
	}
	return v.dictionaries[field], nil
}
