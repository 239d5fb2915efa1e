package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
	"github.com/gtp-conform/gtp-conform/runner/core"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
)

func gtpVerifier(ctx context.Context, c Config, substrate gtp.Substrate) (*gtp.Verifier, error) {
	if c.Exposed {
		if err := checkExposable(substrate); err != nil {
			return nil, err
		}
	}
	if err := c.Settings.GTP.Validate(); err != nil {
		return nil, err
	}
	nonces, err := c.nonces(ctx, "gtp", 2*cmp.Or(substrate.Window, gtp.DefaultWindow))
	return &gtp.Verifier{Substrate: substrate, Nonces: nonces, Dialect: c.Settings.GTP}, err
}

// checkExposable reports what makes a substrate fit only for tests.
func checkExposable(substrate gtp.Substrate) error {
	if substrate.Clock != nil {
		return errors.New(`the substrate freezes the clock with "now", which is only allowed on loopback`)
	}
	for name := range gtpsuite.Drivers {
		for keyID, key := range substrate.Keys {
			if key.Public.Equal(core.GoldenKeys.Public(name)) {
				return fmt.Errorf("the key %q is a golden vector's, whose secret is published: it is only allowed on loopback", keyID)
			}
		}
	}
	return nil
}

func openGTP(ctx context.Context, c Config) (verifier *gtp.Verifier, ran func(), err error) {
	substrate, err := gtp.LoadSubstrate(c.Substrate)
	if err != nil {
		return nil, nil, err
	}
	if verifier, err = gtpVerifier(ctx, c, substrate); err != nil {
		return nil, nil, err
	}
	ran, err = c.witness()
	return verifier, ran, err
}

// gtpGate answers every turn that goes ahead with its check result.
func gtpGate(ctx context.Context, c Config) (http.Handler, error) {
	verifier, ran, err := openGTP(ctx, c)
	if err != nil {
		return nil, err
	}
	return verifier.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ran()
		result, _ := gtp.FromContext(r.Context())
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // it fails only if the client has gone
	})), nil
}

// gtpMCP has a tool for each slug of the catalog.
func gtpMCP(ctx context.Context, c Config) (*mcp.Server, error) {
	verifier, ran, err := openGTP(ctx, c)
	if err != nil {
		return nil, err
	}
	server := echoServer(slices.Collect(maps.Keys(verifier.Catalog)), ran)
	server.AddReceivingMiddleware(gtpmcp.Guard(verifier))
	return server, nil
}

// echoServer has tools that accept any object and echo it.
func echoServer(tools []string, ran func()) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "gtp-conform", Version: version.String()}, nil)
	for _, name := range tools {
		tool := &mcp.Tool{Name: name, Description: "Echoes its arguments.", InputSchema: json.RawMessage(`{"type":"object"}`)}
		server.AddTool(tool, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			ran()
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: cmp.Or(string(call.Params.Arguments), "{}")}}}, nil
		})
	}
	return server
}
