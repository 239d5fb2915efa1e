package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/version"
)

// callIn returns the tools/call in a body, byte for byte, and its id. It is nil for any other message.
func callIn(body []byte) (call *carrier.ToolCall, id json.RawMessage) {
	var request struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
		Params struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
			Meta      json.RawMessage `json:"_meta"`
		} `json:"params"`
	}
	if json.Unmarshal(body, &request) != nil || request.Method != "tools/call" {
		return nil, nil
	}
	return &carrier.ToolCall{Name: request.Params.Name, Arguments: request.Params.Arguments, Meta: request.Params.Meta}, request.ID
}

type callReply struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  struct {
		Type    string        `json:"resultType"`
		Content []mcp.Content `json:"content"`
		IsError bool          `json:"isError,omitempty"`
	} `json:"result"`
}

// callResult returns the reply to a call, in a form that every version of MCP reads.
func callResult(id json.RawMessage, problem string) callReply {
	reply := callReply{Version: "2.0", ID: id}
	reply.Result.Type, reply.Result.IsError = "complete", problem != ""
	reply.Result.Content = []mcp.Content{&mcp.TextContent{Text: cmp.Or(problem, "ok")}}
	return reply
}

// serveMCP answers what a client sends around its calls, such as initialize and tools/list.
func serveMCP(tool string, w http.ResponseWriter, r *http.Request, body []byte) {
	server := mcp.NewServer(&mcp.Implementation{Name: "gtp-conform", Version: version.String()}, nil)
	server.AddTool(&mcp.Tool{Name: tool, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: "a call in a batch is not judged"}}}, nil
		})
	r.Body = io.NopCloser(bytes.NewReader(body))
	options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
}
