package core

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// ParseRoute reads "[ROLE] [METHOD] PATH [BODY]", as in `POST /cart {"sku":"A-1"}`.
func ParseRoute(text string) (r Route, err error) {
	word, rest := cutWord(text)
	if role := Role(word); role.Known() {
		r.Role = role
		word, rest = cutWord(rest)
	}
	if !strings.HasPrefix(word, "/") {
		r.Method = word
		word, rest = cutWord(rest)
	}
	r.Path, r.Body = word, Sample(rest)
	if !strings.HasPrefix(r.Path, "/") {
		return r, fmt.Errorf("a route is [ROLE] METHOD /PATH [BODY], as in %q", "GET /stock")
	}
	return r, nil
}

// ParseTool reads "ROLE NAME [ARGUMENTS]", as in `read get_stock {"sku":"A-1"}`.
func ParseTool(text string) (Tool, error) {
	role, rest := cutWord(text)
	name, arguments := cutWord(rest)
	t := Tool{Role: Role(role), Name: name, Arguments: Sample(arguments)}
	if !t.Role.Known() || name == "" {
		return t, fmt.Errorf("a tool is read|write|irreversible NAME [ARGUMENTS], as in %q", "read get_stock")
	}
	return t, nil
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexAny(text, " \t\r\n"); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// UnmarshalYAML reads a mapping, or a line for [ParseRoute]. This form of the
// method keeps the decoder's refusal of unknown keys.
func (r *Route) UnmarshalYAML(decode func(any) error) (err error) {
	type route Route
	var line string
	if decode(&line) != nil {
		return decode((*route)(r))
	}
	*r, err = ParseRoute(line)
	return err
}

// UnmarshalYAML reads a mapping, or a line for [ParseTool].
func (t *Tool) UnmarshalYAML(decode func(any) error) (err error) {
	type tool Tool
	var line string
	if decode(&line) != nil {
		return decode((*tool)(t))
	}
	*t, err = ParseTool(line)
	return err
}

// Sample is a body or a tool's arguments. In YAML it is the text itself, or a mapping or list that stands for JSON.
type Sample string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (s *Sample) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*s = Sample(node.Value)
		return nil
	}
	keepAsText(node)
	var value any
	if err := node.Decode(&value); err != nil {
		return err
	}
	text, err := plainjson.Marshal(value)
	if err != nil {
		return fmt.Errorf("line %d: this has no form in JSON: %w", node.Line, err)
	}
	*s = Sample(text)
	return nil
}

// keepAsText stops YAML from reading keys, dates and numbers such as 0123 as anything but the text that was written.
func keepAsText(node *yaml.Node) {
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge"
		notJSON := child.Tag == "!!timestamp" || child.Tag == "!!int" && !json.Valid([]byte(child.Value))
		if child.Kind == yaml.ScalarNode && (isKey || notJSON) {
			child.Tag = "!!str"
		}
		keepAsText(child)
	}
}
