// Package gtpmcp carries GTP envelopes on the tool calls of the official MCP Go SDK.
//
// One line guards a server, and one signs a client's calls:
//
//	server.AddReceivingMiddleware(gtpmcp.Guard(verifier))
//	client.AddSendingMiddleware(gtpmcp.Sign(signer, turnFor))
package gtpmcp

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/internal/toolresult"
)

// Guard lets a tools/call reach its tool only if its turn goes ahead, and then
// with exactly the arguments that were signed and the result in [gtp.FromContext].
//
// A call that is refused or held gets a result with isError and the refusal
// body as text, and as structured content unless the tool has an output schema,
// which the guard learns by asking the next handler for tools/list.
// A failed store is a JSON-RPC internal error.
//
// No signature covers a call's inputResponses or requestState, and a tool acts
// on both. Above L0, a call that has either is a JSON-RPC invalid-params error.
func Guard(v *gtp.Verifier) mcp.Middleware { return GuardWithApproval(v, nil) }

// GuardWithApproval is [Guard], except that a held call goes through approve,
// which calls the next handler only once the call is approved.
func GuardWithApproval(v *gtp.Verifier, approve mcp.Middleware) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		var held mcp.MethodHandler
		if approve != nil {
			held = approve(next)
		}
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if method != "tools/call" {
				return next(ctx, method, req)
			}
			call, ok := req.(*mcp.CallToolRequest)
			if !ok || call.Params == nil {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "tools/call has no params"}
			}
			params := call.Params
			if v.Level != gtp.L0 && (len(params.InputResponses) > 0 || params.RequestState != "") {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no signature covers inputResponses or requestState: put that input in the arguments"}
			}
			envelope, _ := json.Marshal(params.Meta[gtp.MetaKey]) // it was decoded from JSON
			result, arguments, err := v.CheckCall(ctx, gtp.NewCall(params.Name, params.Arguments, envelope))
			if err != nil {
				slog.ErrorContext(ctx, "gtp: no verdict", "error", err)
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the turn cannot be checked now"}
			}
			ctx, params.Arguments = gtp.NewContext(ctx, result), arguments
			switch {
			case result.GoesAhead():
				return next(ctx, method, req)
			case result.Verdict.Status == gtp.Paused && held != nil:
				return held(ctx, method, req)
			default:
				return toolresult.Refusal(ctx, next, call, refusalBody(result)), nil
			}
		}
	}
}

// Refuse returns the tool result for a turn that did not pass. It holds the refusal body as text, which suits any tool.
func Refuse(result gtp.Result) *mcp.CallToolResult {
	return toolresult.Error(string(refusalBody(result)))
}

func refusalBody(result gtp.Result) []byte {
	body, _ := json.Marshal(result.Refusal()) // plain strings and booleans
	return body
}

// Sign adds a signed envelope to each tools/call that a client sends. turnFor
// gives the GTP fields for a call of the named tool.
func Sign(signer gtp.Signer, turnFor func(ctx context.Context, tool string) (map[string]string, error)) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			params, ok := req.GetParams().(*mcp.CallToolParams)
			session, _ := req.GetSession().(*mcp.ClientSession)
			if !ok || params == nil {
				return next(ctx, method, req)
			}
			turn, err := turnFor(ctx, params.Name)
			if err != nil {
				return nil, err
			}
			arguments, err := json.Marshal(params.Arguments)
			if err != nil {
				return nil, fmt.Errorf("sign the call of %q: %w", params.Name, err)
			}
			call, err := signer.SignCall(gtp.Call{Tool: params.Name, Arguments: arguments}, turn)
			if err != nil {
				return nil, fmt.Errorf("sign the call of %q: %w", params.Name, err)
			}
			signed := *params // the caller may use its own again
			signed.Arguments, signed.Meta = call.Arguments, mcp.Meta{}
			maps.Copy(signed.Meta, params.Meta)
			signed.Meta[gtp.MetaKey] = call.Envelope
			return next(ctx, method, &mcp.ClientRequest[*mcp.CallToolParams]{Session: session, Params: &signed})
		}
	}
}
