package mcpserver

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
)

// listedTool is an entry of tools/list.
type listedTool struct {
	Name                      string
	InputSchema, OutputSchema json.RawMessage
	Execution                 struct{ TaskSupport string }
}

// tool is what a server says of a tool.
type tool struct {
	input, output schema
	properties    property
	// needsTask is true if a call with a handshake must ask for a task.
	needsTask bool
}

func newTool(listed listedTool) *tool {
	t := &tool{input: newSchema(listed.InputSchema), output: newSchema(listed.OutputSchema), needsTask: listed.Execution.TaskSupport == "required"}
	_ = json.Unmarshal(listed.InputSchema, &t.properties) // a schema that is no object names no header, and the rest is still read
	return t
}

// sdkComplaint matches how the official SDKs word a schema error, which they may raise over more than the listed schema says.
var sdkComplaint = regexp.MustCompile(`(?i)input validation error|invalid arguments for tool|validating "arguments"|validation errors? for `)

// objection says why the tool does not take the arguments of a call that failed with a complaint. It is empty if it takes them.
func (t *tool) objection(arguments []byte, complaint string) string {
	switch {
	case sdkComplaint.MatchString(complaint):
		return complaint
	case arguments == nil:
		return t.input.misfit([]byte("{}"))
	default:
		return t.input.misfit(arguments)
	}
}

// property is a part of an input schema, as far as it says which arguments HTTP repeats in headers.
type property struct {
	Header     string `json:"x-mcp-header"`
	Properties map[string]property
}

// mirror returns the Mcp-Param headers for a value of the property.
func (p property) mirror(value []byte) (headers []carrier.Header) {
	if text, isPrimitive := primitive(value); isPrimitive && httpfield.IsToken(p.Header) {
		return []carrier.Header{{Name: "Mcp-Param-" + p.Header, Value: headerValue(text)}}
	}
	var members map[string]json.RawMessage
	if len(p.Properties) == 0 || json.Unmarshal(value, &members) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(p.Properties)) {
		headers = append(headers, p.Properties[name].mirror(members[name])...)
	}
	return headers
}

// primitive returns a string, number or boolean as a header has it.
func primitive(text []byte) (_ string, ok bool) {
	switch value := gjson.ParseBytes(text); value.Type {
	case gjson.Number:
		return strconv.FormatFloat(value.Num, 'f', -1, 64), true
	case gjson.String, gjson.True, gjson.False:
		return value.String(), true
	default:
		return "", false
	}
}
