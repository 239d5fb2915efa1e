// Package toolresult writes a guard's refusal as the result of an MCP tool call,
// in a form that the official clients hand to the agent rather than throw on.
package toolresult

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Error returns a failed result that holds text.
func Error(text string) *mcp.CallToolResult {
	// Protocol 2026-07-28 needs a resultType, and earlier ones ignore it. The SDK
	// gives one only to what a tool returns, and this is the one way to set it.
	result := new(mcp.CallToolResult)
	_ = json.Unmarshal([]byte(`{"resultType":"complete"}`), result)
	result.IsError, result.Content = true, []mcp.Content{&mcp.TextContent{Text: text}}
	return result
}

// Refusal is [Error] for a JSON object, which is also the structured content unless
// the tool has an output schema: a client may hold even a failed result to that.
// next is the handler behind the guard, which is asked for the list of tools.
func Refusal(ctx context.Context, next mcp.MethodHandler, call *mcp.CallToolRequest, object []byte) *mcp.CallToolResult {
	result := Error(string(object))
	if !mayHaveSchema(ctx, next, call) {
		result.StructuredContent = json.RawMessage(object)
	}
	return result
}

// maxPages ends a list that does not. A page has 1,000 tools by default.
const maxPages = 100

func mayHaveSchema(ctx context.Context, next mcp.MethodHandler, call *mcp.CallToolRequest) bool {
	cursor := ""
	for range maxPages {
		request := &mcp.ListToolsRequest{Session: call.Session, Extra: call.Extra, Params: &mcp.ListToolsParams{Cursor: cursor}}
		answer, err := next(ctx, "tools/list", request)
		page, _ := answer.(*mcp.ListToolsResult)
		if err != nil || page == nil {
			return true
		}
		if i := slices.IndexFunc(page.Tools, func(tool *mcp.Tool) bool { return tool.Name == call.Params.Name }); i >= 0 {
			return page.Tools[i].OutputSchema != nil
		}
		if cursor = page.NextCursor; cursor == "" {
			return false
		}
	}
	return true
}
