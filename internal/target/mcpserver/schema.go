package mcpserver

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/reference/canon"
)

// The validator follows a $ref without end, so a target's schema is used only within these bounds, far above those of real tools.
const (
	// maxInPlace is how many schemas in a row may apply to one value, and maxSteps is the work of finding that out.
	maxInPlace, maxSteps = 32, 100_000
	// maxNesting is that of a schema, and of a value whose schema has a $ref.
	maxNesting = 100
)

// schema gives nil for a JSON Schema that is absent or cannot be used.
type schema func() *compiled

type compiled struct {
	*jsonschema.Resolved
	// parts holds the schema and each one inside it, by the $ref that names it.
	parts  map[string]*jsonschema.Schema
	refers bool
}

func newSchema(text []byte) schema { return sync.OnceValue(func() *compiled { return compile(text) }) }

func isShallow(text []byte) bool { return canon.Profile{MaxDepth: maxNesting}.Check(text) == nil }

func compile(text []byte) *compiled {
	var root *jsonschema.Schema
	if !isShallow(text) || json.Unmarshal(text, &root) != nil || root == nil {
		return nil
	}
	// The validator knows two drafts, and each stands for its neighbours.
	if strings.Contains(root.Schema, "/draft-0") {
		root.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		root.Schema = ""
	}
	c, steps := &compiled{parts: map[string]*jsonschema.Schema{}}, maxSteps
	c.index("#", root)
	for _, part := range c.parts {
		if !c.ends(part, maxInPlace, &steps) {
			return nil
		}
		part.ID, c.refers = "", c.refers || part.Ref != "" // with no $id, a $ref means to the validator what it means here
		if part.MultipleOf != nil && *part.MultipleOf != math.Trunc(*part.MultipleOf) {
			part.MultipleOf = nil // it divides doubles, and would find 19.99 no multiple of 0.01
		}
	}
	var err error
	if c.Resolved, err = root.Resolve(nil); err != nil { // with no loader, a $ref opens no file and no URL
		return nil
	}
	return c
}

var (
	pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")
	// untagged has the keywords of the fields of a Schema that have no JSON tag.
	untagged = map[string]string{"Items": "items", "ItemsArray": "items", "DependencySchemas": "dependencies"}
)

func (c *compiled) index(pointer string, s *jsonschema.Schema) {
	if s == nil {
		return
	}
	c.parts[pointer] = s
	for field, value := range reflect.ValueOf(*s).Fields() {
		keyword, _, _ := strings.Cut(cmp.Or(untagged[field.Name], field.Tag.Get("json")), ",")
		switch inner := value.Interface().(type) {
		case *jsonschema.Schema:
			c.index(pointer+"/"+keyword, inner)
		case []*jsonschema.Schema:
			for i, item := range inner {
				c.index(pointer+"/"+keyword+"/"+strconv.Itoa(i), item)
			}
		case map[string]*jsonschema.Schema:
			for name, member := range inner {
				c.index(pointer+"/"+keyword+"/"+pointerEscapes.Replace(name), member)
			}
		}
	}
}

// ends reports whether a schema, and all that it applies to the same value, keep to the bounds and name only its own parts.
func (c *compiled) ends(s *jsonschema.Schema, depth int, steps *int) bool {
	if s == nil {
		return true
	}
	pointer, _ := url.PathUnescape(s.Ref) // what is spoiled names no part
	if *steps--; depth == 0 || *steps < 0 || s.DynamicRef != "" || s.Ref != "" && (s.Ref[0] != '#' || c.parts[pointer] == nil) {
		return false
	}
	next := slices.Concat([]*jsonschema.Schema{c.parts[pointer], s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf)
	next = slices.AppendSeq(slices.AppendSeq(next, maps.Values(s.DependentSchemas)), maps.Values(s.DependencySchemas))
	return !slices.ContainsFunc(next, func(s *jsonschema.Schema) bool { return !c.ends(s, depth-1, steps) })
}

// misfit says why an object does not fit the schema. It is empty if it fits, or is no object.
func (s schema) misfit(text []byte) string {
	var object map[string]any
	if s() == nil || s().refers && !isShallow(text) || json.Unmarshal(text, &object) != nil || object == nil {
		return ""
	}
	if err := s().Validate(object); err != nil {
		reason := strings.TrimPrefix(err.Error(), "validating root: ")
		return clip.Text(strings.Join(strings.Fields(reason), " "), 400) // it may quote the value
	}
	return ""
}
