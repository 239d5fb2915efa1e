// Package configjson reads the JSON files that configure a verifier.
//
// Package encoding/json keeps the last of two members, takes a name in any
// letter case and skips one that is misspelt. In a verifier's configuration each
// of those drops a restriction without a word. Here they are errors that name
// the place:
//
//	catalog["refund.send"]: "reversability" is not known: did you mean "reversibility"?
//
// The known names are those of the Go type that is decoded into. Members that
// resemble none of them are ignored.
package configjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A Format says what a kind of file refuses beyond the usual.
type Format struct {
	// Closed refuses every member that is not known.
	Closed bool
	// Restrictions are names that would be ignored if put in the wrong object, and so are refused there.
	Restrictions []string
}

// Decode is [Format.Decode] for the zero Format.
func Decode(text []byte, into any) error { return Format{}.Decode(text, into) }

// Decode is [json.Unmarshal], but refuses a known name or a map's key that is
// given twice, and a near miss of a known name. A value whose type unmarshals
// itself, such as [json.RawMessage], is not looked into.
func (f Format) Decode(text []byte, into any) error {
	err := json.Unmarshal(text, into)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("not JSON, at line %d: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return fmt.Errorf("a JSON %s, not an object", wrong.Value)
		}
		return fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return err
	}
	if fault := f.check(gjson.ParseBytes(text), reflect.TypeOf(into)); fault != nil {
		return fault
	}
	return nil
}

// A nameError is a fault in the names of the object at place.
type nameError struct{ place, problem string }

func (e *nameError) Error() string {
	if e.place == "" {
		return e.problem
	}
	return strings.TrimPrefix(e.place, ".") + ": " + e.problem
}

func problem(format string, args ...any) *nameError {
	return &nameError{problem: fmt.Sprintf(format, args...)}
}

func (e *nameError) within(format string, step any) *nameError {
	return &nameError{fmt.Sprintf(format, step) + e.place, e.problem}
}

func (f Format) check(value gjson.Result, t reflect.Type) *nameError {
	if value.Type != gjson.JSON {
		return nil
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return f.checkStruct(value, fieldsOf(t))
	case reflect.Map:
		return f.checkMap(value, t.Elem())
	case reflect.Slice, reflect.Array:
		for i, item := range value.Array() {
			if fault := f.check(item, t.Elem()); fault != nil {
				return fault.within("[%d]", i)
			}
		}
	}
	return nil
}

func (f Format) checkMap(object gjson.Result, entry reflect.Type) *nameError {
	seen := map[string]bool{}
	for key, value := range object.ForEach {
		name := string([]rune(key.Str)) // encoding/json reads all broken UTF-8 alike
		if seen[name] {
			return problem("%.80q is given twice", name)
		}
		seen[name] = true
		if fault := f.checkPlace(name); fault != nil {
			return fault
		}
		if fault := f.check(value, entry); fault != nil {
			return fault.within("[%.80q]", name)
		}
	}
	return nil
}

func (f Format) checkStruct(object gjson.Result, fields []field) *nameError {
	given := make([]bool, len(fields))
	var unknown []string
	for key, value := range object.ForEach {
		i := slices.IndexFunc(fields, func(known field) bool { return known.name == key.Str })
		if i < 0 {
			unknown = append(unknown, key.Str)
			continue
		}
		if given[i] {
			return problem("%q is given twice", key.Str)
		}
		given[i] = true
		if fault := f.check(value, fields[i].typ); fault != nil {
			return fault.within(".%s", key.Str)
		}
	}
	for _, name := range unknown {
		folded := fold(name)
		for i, known := range fields {
			if isSlip(folded, known.folded) || !given[i] && couldMean(folded, known.folded) {
				return problem("%.80q is not known: did you mean %q?", name, known.name)
			}
		}
		if f.Closed {
			return problem("%.80q is not known", name)
		}
		if fault := f.checkPlace(name); fault != nil {
			return fault
		}
	}
	return nil
}

func (f Format) checkPlace(name string) *nameError {
	if slices.ContainsFunc(f.Restrictions, func(known string) bool { return strings.EqualFold(name, known) }) {
		return problem("%q is in the wrong object, where it restricts nothing", name)
	}
	return nil
}

type field struct {
	name, folded string
	typ          reflect.Type
}

var fieldsByType sync.Map

// fieldsOf returns the members that encoding/json reads into a struct.
func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldsByType.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(inner)...)
		case f.IsExported() && name != "-":
			name = cmp.Or(name, f.Name)
			fields = append(fields, field{name, fold(name), f.Type})
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}
