package mcpserver

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// schema is the input schema that a server lists for a tool.
type schema struct {
	// compiled gives nil for a schema that cannot be used.
	compiled func() *jsonschema.Schema
}

func newSchema(text []byte) *schema {
	return &schema{sync.OnceValue(func() *jsonschema.Schema {
		const location = "tool:input"
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a $ref opens no file and no URL
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil || compiler.AddResource(location, document) != nil {
			return nil
		}
		compiled, _ := compiler.Compile(location)
		return compiled
	})}
}

// sdkComplaint matches how the official SDKs word a schema error, which they may raise over more than the listed schema says.
var sdkComplaint = regexp.MustCompile(`(?i)input validation error|invalid arguments for tool|validating "arguments"|validation errors? for `)

// objection says why the tool does not take the arguments of a call that failed with a complaint. It is empty if it takes them.
func (s *schema) objection(arguments []byte, complaint string) string {
	if sdkComplaint.MatchString(complaint) {
		return complaint
	}
	if arguments == nil {
		arguments = []byte("{}")
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(arguments))
	if _, isObject := value.(map[string]any); err != nil || !isObject || s.compiled() == nil {
		return "" // MCP itself forbids such arguments, whatever the tool
	}
	if err := s.compiled().Validate(value); err != nil {
		_, reasons, _ := strings.Cut(err.Error(), "\n") // the first line only names the schema
		return strings.Join(strings.Fields(reasons), " ")
	}
	return ""
}
