package receipt

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// object is a document on its way to the wire, which a case may bend into any shape.
type object = receipttest.Object

// An Edit changes one member of a document.
type Edit struct {
	// Path is member names, separated by dots.
	Path string `json:"path"`
	// Value is JSON, or empty to remove the member.
	Value string `json:"value,omitempty"`
}

// apply makes edits in turn, filling in the placeholders of their values.
func apply(document object, edits []Edit, placeholders *strings.Replacer) error {
	for _, edit := range edits {
		names := strings.Split(edit.Path, ".")
		parent, last := document, names[len(names)-1]
		for _, name := range names[:len(names)-1] {
			var isObject bool
			if parent, isObject = parent[name].(object); !isObject {
				return fmt.Errorf("%s cannot be changed: there is no object %q", edit.Path, name)
			}
		}
		if edit.Value == "" {
			if _, has := parent[last]; !has {
				return fmt.Errorf("there is no %s anyway", edit.Path)
			}
			delete(parent, last)
			continue
		}
		var value any
		if err := json.Unmarshal([]byte(placeholders.Replace(edit.Value)), &value); err != nil {
			return fmt.Errorf("the value of %s: %w", edit.Path, err)
		}
		parent[last] = value
	}
	return nil
}

// describe shows edits to people.
func describe(when string, edits []Edit) (lines []core.Line) {
	for _, edit := range edits {
		value := edit.Value
		if value == "" {
			value = "removed"
		}
		lines = append(lines, core.Line{Text: when + edit.Path + ": " + value})
	}
	return lines
}
