package gtpmcp_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp/gtpmcp"
)

var (
	key     = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signer  = gtp.Signer{Key: key, KeyID: "k1"}
	catalog = gtp.Catalog{
		"stock.read":  {Bit: 1, Verb: gtp.CanRead},
		"refund.send": {Bit: 4, Verb: gtp.CanAct, Reversibility: gtp.Irreversible},
	}
)

func newVerifier() *gtp.Verifier {
	all := gtp.MaskOf(1, 4)
	return &gtp.Verifier{Substrate: gtp.Substrate{
		Keys:     map[string]gtp.Key{"k1": {Public: key.Public().(ed25519.PublicKey), DriverID: "clerk", DriverType: "agent"}},
		Sessions: gtp.Sessions{"open": {Mask: all, Trust: map[string]gtp.Mask{"clerk": all}}},
		Catalog:  catalog,
	}}
}

func turnFor(_ context.Context, tool string) (map[string]string, error) {
	return map[string]string{
		gtp.FieldDriver:     `type=agent; id="clerk"; keyid="k1"`,
		gtp.FieldSession:    `cred="open"`,
		gtp.FieldCapability: fmt.Sprintf(`slug="%s"; verb=%s; bit=%d`, tool, catalog[tool].Verb, catalog[tool].Bit),
		gtp.FieldIntent:     `present=true`,
	}, nil
}

// newServer has tools that echo their arguments.
func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	for name := range catalog {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)}, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(call.Params.Arguments)}}}, nil
		})
	}
	return server
}

func connect(ctx context.Context, server *mcp.Server, client *mcp.Client) (*mcp.ClientSession, error) {
	near, far := mcp.NewInMemoryTransports()
	if _, err := server.Connect(ctx, far, nil); err != nil {
		return nil, err
	}
	return client.Connect(ctx, near, nil)
}

func Example() {
	server := newServer()
	server.AddReceivingMiddleware(gtpmcp.Guard(newVerifier()))

	client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil)
	client.AddSendingMiddleware(gtpmcp.Sign(signer, turnFor))

	ctx := context.Background()
	session, err := connect(ctx, server, client)
	if err != nil {
		log.Fatal(err)
	}
	for _, tool := range []string{"stock.read", "refund.send"} {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(tool, "ran:", !result.IsError)
	}
	// Output:
	// stock.read ran: true
	// refund.send ran: false
}

func call(t *testing.T, guard mcp.Middleware, params *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	t.Helper()
	server, client := newServer(), mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil)
	server.AddReceivingMiddleware(guard)
	client.AddSendingMiddleware(gtpmcp.Sign(signer, turnFor))
	session, err := connect(t.Context(), server, client)
	require.NoError(t, err)
	defer func() { assert.NoError(t, session.Close()) }()
	return session.CallTool(t.Context(), params)
}

func TestToolGetsTheBytesThatWereSigned(t *testing.T) {
	params := &mcp.CallToolParams{Name: "stock.read", Arguments: json.RawMessage(`{"b":1.0000000000000000001,"a":"<"}`)}
	result, err := call(t, gtpmcp.Guard(newVerifier()), params)
	require.NoError(t, err)
	assert.Equal(t, []mcp.Content{&mcp.TextContent{Text: `{"a":"<","b":1}`}}, result.Content)
	assert.NotContains(t, params.Meta, gtp.MetaKey)
}

func TestNullArgumentsReachTheToolAsNone(t *testing.T) {
	result, err := call(t, gtpmcp.Guard(newVerifier()), &mcp.CallToolParams{Name: "stock.read", Arguments: json.RawMessage(`null`)})
	require.NoError(t, err)
	assert.Equal(t, []mcp.Content{&mcp.TextContent{}}, result.Content)
}

func TestToolGetsNoInputThatIsNotSigned(t *testing.T) {
	for _, params := range []*mcp.CallToolParams{
		{Name: "stock.read", InputResponses: mcp.InputResponseMap{"confirm": &mcp.ElicitResult{Action: "accept"}}},
		{Name: "stock.read", RequestState: "confirmed"},
	} {
		_, err := call(t, gtpmcp.Guard(newVerifier()), params)
		require.ErrorContains(t, err, "no signature covers")

		recording := newVerifier()
		recording.Level = gtp.L0
		_, err = call(t, gtpmcp.Guard(recording), params)
		require.NoError(t, err)
	}
}

func TestClientSignsNoAmbiguousArguments(t *testing.T) {
	_, err := call(t, gtpmcp.Guard(newVerifier()), &mcp.CallToolParams{Name: "stock.read", Arguments: map[string]int64{"id": 1<<53 + 1}})
	require.ErrorContains(t, err, "9007199254740993")
}

func TestOnlyAHeldCallIsOfferedForApproval(t *testing.T) {
	var offered []string
	approve := func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, _ := gtp.FromContext(ctx)
			offered = append(offered, result.Slug)
			return next(ctx, method, req)
		}
	}
	for tool, refused := range map[string]bool{"stock.read": false, "refund.send": false, "ghost": true} {
		result, err := call(t, gtpmcp.GuardWithApproval(newVerifier(), approve), &mcp.CallToolParams{Name: tool})
		require.NoError(t, err)
		assert.Equal(t, refused, result.IsError, tool)
	}
	assert.Equal(t, []string{"refund.send"}, offered)
}

type failing struct{}

func (failing) Use(context.Context, string, time.Time, time.Time) (bool, error) {
	return true, errors.New("the store is down")
}

func TestFailedStoreIsAnInternalError(t *testing.T) {
	verifier := newVerifier()
	verifier.Nonces = failing{}
	_, err := call(t, gtpmcp.Guard(verifier), &mcp.CallToolParams{Name: "stock.read"})
	var rpc *jsonrpc.Error
	require.ErrorAs(t, err, &rpc)
	assert.EqualValues(t, jsonrpc.CodeInternalError, rpc.Code)
}
