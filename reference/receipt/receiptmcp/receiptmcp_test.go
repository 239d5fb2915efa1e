package receiptmcp_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receiptmcp"
)

// connect returns a client of a server whose one tool, "refund", echoes its arguments.
func connect(middleware ...mcp.Middleware) *mcp.ClientSession {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	server.AddReceivingMiddleware(middleware...)
	server.AddTool(&mcp.Tool{Name: "refund", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(call.Params.Arguments)}}}, nil
		})
	serverEnd, clientEnd := mcp.NewInMemoryTransports()
	_, _ = server.Connect(context.Background(), serverEnd, nil)
	session, _ := mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(context.Background(), clientEnd, nil)
	return session
}

func text(result *mcp.CallToolResult) string { return result.Content[0].(*mcp.TextContent).Text }

func ExampleMiddleware() {
	public, private, _ := ed25519.GenerateKey(nil)
	issuer, _ := receipt.EncodeKey(public)
	guard, _ := receipt.New(receipt.Config{Trust: receipt.Trust{Issuers: []string{issuer}, Tier: receipt.Software}, AllowEphemeral: true})
	breaker, _ := receipt.NewLoopBreaker(receipt.LoopLimits{Window: time.Hour})
	session := connect(receiptmcp.Middleware(breaker), receiptmcp.Middleware(guard))
	defer func() { _ = session.Close() }()

	var refusal receipt.Refusal
	refund := func(args string, meta mcp.Meta) {
		result, _ := session.CallTool(context.Background(), &mcp.CallToolParams{Name: "refund", Arguments: json.RawMessage(args), Meta: meta})
		if !result.IsError {
			fmt.Println("ran on", text(result))
			return
		}
		_ = json.Unmarshal([]byte(text(result)), &refusal)
		fmt.Println(refusal.Status, refusal.Detail)
	}

	refund(`{"amount":25}`, nil)
	signed, _ := receipt.Sign(private, receipt.Payload{ReceiptID: "r-1", Subject: "agent", CreatedAt: time.Now(),
		Claim: receipt.Claim{Action: refusal.Required.Action, Outcome: "allow"}})
	refund(fmt.Sprintf(`{"amount":25,"__ep":{"receipt":%s}}`, signed), nil)
	refund(`{"amount":25}`, mcp.Meta{"x-emilia-receipt": base64.StdEncoding.EncodeToString(signed)})
	refund(`{"amount":25}`, nil)
	// Output:
	// 402 This call needs a receipt, and the server cannot ask for consent.
	// ran on {"amount":25}
	// 402 The receipt does not release this call (replay_refused).
	// 429 The same call was repeated too often.
}

func TestACallThatGTPHoldsNeedsAReceiptWhateverItsTool(t *testing.T) {
	guard, err := receipt.New(receipt.Config{Classifier: receipt.Classifier{Default: receipt.Reversible}, AllowEphemeral: true})
	require.NoError(t, err)
	for _, c := range []struct {
		status            gtp.Status
		enforced, refused bool
	}{{gtp.Paused, true, true}, {gtp.Paused, false, false}, {gtp.Pass, true, false}} {
		judged := func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
				return next(gtp.NewContext(ctx, gtp.Result{Verdict: gtp.Verdict{Status: c.status}, Enforced: c.enforced}), method, request)
			}
		}
		session := connect(judged, receiptmcp.Middleware(guard))
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund"})
		require.NoError(t, errors.Join(err, session.Close()))
		assert.Equal(t, c.refused, result.IsError, c)
	}
}

func TestAToolGetsNoInputThatItsReceiptDoesNotCover(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	issuer, _ := receipt.EncodeKey(public)
	binding, _ := receipt.Bind("refund", receipt.Call{Tool: "refund"})
	signed, _ := receipt.Sign(private, receipt.Payload{ReceiptID: "r-1", CreatedAt: time.Now(),
		Claim: receipt.Claim{Action: binding.Action, Outcome: "allow"}})
	approve := func(context.Context, receipt.Call) (receipt.Effect, error) { return receipt.Reversible, nil }
	for name, c := range map[string]struct {
		classifier receipt.Classifier
		refused    bool
	}{
		"needs a receipt":             {receipt.Classifier{}, true},
		"reversible by its arguments": {receipt.Classifier{Policy: approve}, true},
		"always reversible":           {receipt.Classifier{Default: receipt.Reversible}, false},
	} {
		guard, err := receipt.New(receipt.Config{Classifier: c.classifier, AllowEphemeral: true,
			Trust: receipt.Trust{Issuers: []string{issuer}, Tier: receipt.Software}})
		require.NoError(t, err)
		breaker, _ := receipt.NewLoopBreaker(receipt.LoopLimits{})
		session := connect(receiptmcp.Middleware(breaker), receiptmcp.Middleware(guard))
		call := func(params mcp.CallToolParams) *mcp.CallToolResult {
			params.Name, params.Meta = "refund", mcp.Meta{"x-emilia-receipt": base64.StdEncoding.EncodeToString(signed)}
			result, err := session.CallTool(t.Context(), &params)
			require.NoError(t, err)
			return result
		}
		for _, params := range []mcp.CallToolParams{
			{InputResponses: mcp.InputResponseMap{"amount": &mcp.ElicitResult{Action: "accept"}}}, {RequestState: "2500"},
		} {
			result := call(params)
			assert.Equal(t, c.refused, result.IsError, name)
			assert.Equal(t, c.refused, strings.Contains(text(result), "input beside its arguments"), name)
		}
		assert.False(t, call(mcp.CallToolParams{}).IsError, "%s: the receipt is still good", name)
		require.NoError(t, session.Close())
	}
}

// faultyGate fails, before or after it has run the tool.
type faultyGate struct {
	runs bool
	err  error
}

func (g faultyGate) Do(ctx context.Context, call receipt.Call, run receipt.Run) error {
	if g.runs {
		_ = run(ctx, call.Args)
	}
	return g.err
}

func callThrough(t *testing.T, gate receipt.Gate) (*mcp.CallToolResult, error) {
	session := connect(receiptmcp.Middleware(gate))
	t.Cleanup(func() { _ = session.Close() })
	_, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err, "only calls are gated")
	return session.CallTool(t.Context(), &mcp.CallToolParams{Name: "refund", Arguments: json.RawMessage(`{"n":1}`)})
}

func TestAFaultStaysOnTheServer(t *testing.T) {
	_, err := callThrough(t, faultyGate{err: errors.New("db.internal is down")})
	require.ErrorContains(t, err, "did not run")
	assert.NotContains(t, err.Error(), "db.internal")
}

func TestAResultSurvivesAFailedCommit(t *testing.T) {
	result, err := callThrough(t, faultyGate{true, receipt.ErrUnrecorded})
	require.NoError(t, err)
	assert.JSONEq(t, `{"n":1}`, text(result))
}

func TestADenialByTheServiceReachesTheAgent(t *testing.T) {
	result, err := callThrough(t, faultyGate{err: receipt.Reason("receipt_denied")})
	require.NoError(t, err)
	assert.True(t, result.IsError)
	assert.Equal(t, "receipt_denied", text(result))
}

// BenchmarkMiddleware is one call from an SDK client over a pipe, with and without the guard.
func BenchmarkMiddleware(b *testing.B) {
	public, private, _ := ed25519.GenerateKey(nil)
	issuer, _ := receipt.EncodeKey(public)
	binding, _ := receipt.Bind("refund", receipt.Call{Tool: "refund", Args: []byte(`{"amount":25}`)})
	for _, name := range []string{"unguarded", "guarded"} {
		b.Run(name, func(b *testing.B) {
			var middleware []mcp.Middleware
			if name == "guarded" {
				guard, err := receipt.New(receipt.Config{Trust: receipt.Trust{Issuers: []string{issuer}, Tier: receipt.Software}, AllowEphemeral: true})
				require.NoError(b, err)
				middleware = append(middleware, receiptmcp.Middleware(guard))
			}
			session := connect(middleware...)
			defer func() { _ = session.Close() }()
			calls := make([]json.RawMessage, b.N)
			for i := range calls {
				signed, _ := receipt.Sign(private, receipt.Payload{ReceiptID: strconv.Itoa(i), CreatedAt: time.Now(),
					Claim: receipt.Claim{Action: binding.Action, Outcome: "allow"}})
				calls[i] = fmt.Appendf(nil, `{"amount":25,"__ep":{"receipt":%s}}`, signed)
			}
			b.ResetTimer()
			for _, args := range calls {
				result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: "refund", Arguments: args})
				require.NoError(b, err)
				require.False(b, result.IsError)
			}
		})
	}
}
