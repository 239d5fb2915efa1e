package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Server is what a suite's reference gate or MCP server is made from.
type Server struct {
	// Setup is the path of the set-up.
	Setup string
	// Exposed is true when the server listens beyond loopback. It must then refuse published keys and a frozen clock.
	Exposed  bool
	Settings core.Settings
	// Nonces opens a protocol's nonce store. horizon is the longest that one message can stay acceptable.
	Nonces func(protocol string, horizon time.Duration) (replay.Store, error)
	// Ran notes one run of the application, in the witness.
	Ran func()
}

// EchoTools returns an MCP server, with no guard yet, whose tools accept any object and echo it.
func (s Server) EchoTools(names []string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "gtp-conform", Version: version.String()}, nil)
	for _, name := range names {
		tool := &mcp.Tool{Name: name, Description: "Echoes its arguments.", InputSchema: json.RawMessage(`{"type":"object"}`)}
		server.AddTool(tool, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.Ran()
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: cmp.Or(string(call.Params.Arguments), "{}")}}}, nil
		})
	}
	return server
}
