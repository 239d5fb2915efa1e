// Package echo is the application behind the suites' reference MCP servers.
package echo

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/version"
)

// Tools returns an MCP server, with no guard yet, whose tools accept any object, call ran and echo it.
func Tools(names []string, ran func()) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "gtp-conform", Version: version.String()}, nil)
	for _, name := range names {
		tool := &mcp.Tool{Name: name, Description: "Echoes its arguments.", InputSchema: json.RawMessage(`{"type":"object"}`)}
		server.AddTool(tool, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			ran()
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: cmp.Or(string(call.Params.Arguments), "{}")}}}, nil
		})
	}
	return server
}
