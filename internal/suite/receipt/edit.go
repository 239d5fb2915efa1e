package receipt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// object is a document on its way to the wire, which a case may bend into any shape.
type object = receipttest.Object

// memberEdit changes one member of a document.
type memberEdit struct {
	// Path is member names, separated by dots. On the way, a number picks an item of a list.
	Path string `json:"path"`
	// Value is JSON, or empty to remove the member.
	Value string `json:"value,omitempty"`
}

// apply makes edits in turn, filling in the placeholders of their values.
func apply(document object, edits []memberEdit, placeholders forge.Values) error {
	for _, edit := range edits {
		names := strings.Split(edit.Path, ".")
		way, last := names[:len(names)-1], names[len(names)-1]
		parent, isObject := descend(document, way).(object)
		if !isObject {
			return fmt.Errorf("%s cannot be changed: there is no object %q", edit.Path, strings.Join(way, "."))
		}
		if edit.Value == "" {
			if _, has := parent[last]; !has {
				return fmt.Errorf("there is no %s anyway", edit.Path)
			}
			delete(parent, last)
			continue
		}
		var value any
		if err := json.Unmarshal([]byte(placeholders.Fill(edit.Value)), &value); err != nil {
			return fmt.Errorf("the value of %s: %w", edit.Path, err)
		}
		parent[last] = value
	}
	return nil
}

// descend returns what lies at the end of a way through a document, or nil.
func descend(from any, way []string) any {
	if len(way) == 0 {
		return from
	}
	switch from := from.(type) {
	case object:
		return descend(from[way[0]], way[1:])
	case []object:
		if i, err := strconv.Atoi(way[0]); err == nil && i >= 0 && i < len(from) {
			return descend(from[i], way[1:])
		}
	}
	return nil
}

// edited returns the JSON of v after edits.
func edited(v any, edits []memberEdit, placeholders forge.Values) (json.RawMessage, error) {
	text, err := plainjson.Marshal(v)
	if err != nil || edits == nil {
		return text, err
	}
	document, err := plainjson.Decode[object](text)
	if err != nil {
		return nil, err
	}
	if err := apply(document, edits, placeholders); err != nil {
		return nil, err
	}
	return plainjson.Marshal(document)
}

// describe shows edits to people.
func describe(when string, edits []memberEdit) (lines []core.Line) {
	for _, edit := range edits {
		lines = append(lines, core.Line{Text: when + edit.Path + ": " + cmp.Or(edit.Value, "removed")})
	}
	return lines
}
