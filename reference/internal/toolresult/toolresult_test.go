package toolresult_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receiptmcp"
)

// tools says how each is refused. The part of its name before the dot chooses its guard.
var tools = map[string]struct {
	hasSchema bool
	code      string
}{
	"gtp.plain": {false, "GTP_ENVELOPE_REQUIRED"}, "gtp.typed": {true, "GTP_ENVELOPE_REQUIRED"},
	"receipt.plain": {false, "emilia_receipt_required"}, "receipt.typed": {true, "emilia_receipt_required"},
}

// serve returns the URL of a server of both eras whose guards refuse every call.
func serve(t *testing.T, pageSize int) string {
	receipts, err := receipt.New(receipt.Config{AllowEphemeral: true})
	require.NoError(t, err)
	guards := map[string]mcp.Middleware{"gtp": gtpmcp.Guard(new(gtp.Verifier)), "receipt": receiptmcp.Middleware(receipts)}
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, &mcp.ServerOptions{PageSize: pageSize})
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if call, ok := request.(*mcp.CallToolRequest); ok {
				guard, _, _ := strings.Cut(call.Params.Name, ".")
				return guards[guard](next)(ctx, method, request)
			}
			return next(ctx, method, request)
		}
	})
	for name, want := range tools {
		tool := &mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}
		if want.hasSchema {
			tool.OutputSchema = json.RawMessage(`{"type":"object","required":["paid"]}`)
		}
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{}, nil
		})
	}
	options := &mcp.StreamableHTTPOptions{Stateless: true}
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options))
	t.Cleanup(web.Close)
	return web.URL
}

func requireRefusals(t *testing.T, results map[string]*mcp.CallToolResult) {
	require.Len(t, results, len(tools))
	for name, result := range results {
		require.True(t, result.IsError, name)
		var refusal struct{ Code string }
		require.NoError(t, json.Unmarshal([]byte(result.Content[0].(*mcp.TextContent).Text), &refusal))
		assert.Equal(t, tools[name].code, refusal.Code, name)
		assert.Equal(t, tools[name].hasSchema, result.StructuredContent == nil, name)
	}
}

func TestTheGoClientReadsBothGuardsRefusals(t *testing.T) {
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		client, transport := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil), &mcp.StreamableClientTransport{Endpoint: serve(t, 1)}
		session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
		require.NoError(t, err)
		require.Equal(t, version, session.InitializeResult().ProtocolVersion)
		results := map[string]*mcp.CallToolResult{}
		for name := range tools {
			results[name], err = session.CallTool(t.Context(), &mcp.CallToolParams{Name: name})
			require.NoError(t, err)
		}
		require.NoError(t, session.Close())
		requireRefusals(t, results)
	}
}

func TestTheTypeScriptClientsReadBothGuardsRefusals(t *testing.T) {
	testenv.NeedNPM(t, "@modelcontextprotocol/sdk")
	node, script := testenv.NeedNPM(t, "@modelcontextprotocol/client"), testenv.Path(t, "interop", "mcp-clients", "call-tools.mjs")
	for _, client := range []string{"sdk", "client-legacy", "client-2026-07-28"} {
		t.Run(client, func(t *testing.T) {
			var stderr strings.Builder
			command := exec.CommandContext(t.Context(), node, script, client, serve(t, 0))
			command.Stderr = &stderr
			stdout, err := command.Output()
			require.NoError(t, err, stderr.String())
			var results map[string]*mcp.CallToolResult
			require.NoError(t, json.Unmarshal(stdout, &results))
			requireRefusals(t, results)
		})
	}
}
