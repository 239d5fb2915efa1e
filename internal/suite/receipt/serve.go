package receipt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/echo"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/configjson"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receiptmcp"
)

// serveMCP has a fixture's tools behind a receipt guard, one more that GTP
// holds for the same guard, and one that shows the ledger. Its state is in memory.
func serveMCP(s suite.Server) (suite.MCPServer, error) {
	text, err := textfile.Read(s.Setup)
	if err != nil {
		return nil, err
	}
	var fixture Fixture
	if err := (configjson.Format{Closed: true}).Decode(text, &fixture); err != nil {
		return nil, fmt.Errorf("%s is not the receipt-guard.json of `gtp-conform fixtures`: %w", s.Setup, err)
	}
	for _, published := range issuers(suite.GoldenKeys) {
		if s.Exposed && slices.Contains(fixture.Guard.Verify.TrustedKeys, published) {
			return nil, errors.New("an issuer's key is a golden vector's, whose secret is published: it is only allowed on loopback")
		}
	}
	store, options := new(ref.Memory), fixture.Guard.Options()
	options.Store, options.AllowEphemeral = store, true
	guard, err := ref.New(options)
	if err != nil {
		return nil, err
	}

	guarded := receiptmcp.Middleware(guard)
	routes := map[string]mcp.Middleware{ledgerTool: func(next mcp.MethodHandler) mcp.MethodHandler { return next }}
	if fixture.GTP != nil {
		substrate, err := gtp.ParseSubstrate(fixture.GTP)
		if err != nil {
			return nil, err
		}
		verifier, err := gtpsuite.ServerVerifier(s, substrate)
		if err != nil {
			return nil, err
		}
		routes[heldTool] = gtpmcp.GuardWithApproval(verifier, guarded)
		fixture.Tools = append(fixture.Tools, heldTool)
	}
	server := echo.Tools(fixture.Tools, s.Ran)
	addLedgerTool(server, store, s.Ran)
	server.AddReceivingMiddleware(byTool(routes, guarded))
	return server, nil
}

func addLedgerTool(server *mcp.Server, store *ref.Memory, ran func()) {
	tool := &mcp.Tool{Name: ledgerTool, Description: "Shows the ledger.", InputSchema: json.RawMessage(`{"type":"object"}`)}
	server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		ran()
		text, err := plainjson.Marshal(map[string][]json.RawMessage{"entries": store.Entries()})
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, err
	})
}

// byTool sends the calls of some tools through middleware of their own, and every other request through usual.
func byTool(routes map[string]mcp.Middleware, usual mcp.Middleware) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if params, ok := request.GetParams().(*mcp.CallToolParamsRaw); ok && params != nil && routes[params.Name] != nil {
				return routes[params.Name](next)(ctx, method, request)
			}
			return usual(next)(ctx, method, request)
		}
	}
}
