// Package receiptmcp puts a receipt gate in front of the tools of a server built
// with the official MCP Go SDK.
//
//	server.AddReceivingMiddleware(receiptmcp.Middleware(breaker), receiptmcp.Middleware(guard))
//
// A refusal becomes the tool's result: it is marked as an error, and holds the
// refusal object as text. That is also its structured content unless the tool has
// an output schema, which the gate learns by asking the next handler for tools/list.
package receiptmcp

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/internal/toolresult"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// Middleware sends every tools/call request through gate. An error of the gate
// that is no refusal goes to the default [slog] logger, and not to the agent.
// A call that a GTP guard before it has held needs a receipt, whatever its tool.
//
// No receipt covers inputResponses or requestState, so a call that needs one is
// refused if it has either.
func Middleware(gate receipt.Gate) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			call, isCall := request.(*mcp.CallToolRequest)
			if !isCall || call.Params == nil {
				return next(ctx, method, request)
			}
			return do(ctx, gate, next, call)
		}
	}
}

// do sends one call through gate, and on to next if it is let through.
func do(ctx context.Context, gate receipt.Gate, next mcp.MethodHandler, call *mcp.CallToolRequest) (mcp.Result, error) {
	name := call.Params.Name
	meta, err := json.Marshal(call.Params.Meta)
	if err != nil {
		return nil, err
	}
	var (
		ran     bool
		result  mcp.Result
		toolErr error
	)
	turn, _ := gtp.FromContext(ctx)
	sent := receipt.Call{
		Tool: name, Args: call.Params.Arguments, Meta: meta,
		Held:       turn.Enforced && turn.Verdict.Status == gtp.Paused,
		OtherInput: len(call.Params.InputResponses) > 0 || call.Params.RequestState != "",
	}
	err = gate.Do(ctx, sent, func(ctx context.Context, args json.RawMessage) error {
		admitted, params := *call, *call.Params
		admitted.Params, params.Arguments = &params, args
		ran = true
		result, toolErr = next(ctx, "tools/call", &admitted)
		return toolErr
	})

	refusal, refused := errors.AsType[*receipt.Refusal](err)
	reason, hasReason := errors.AsType[receipt.Reason](err)
	switch {
	case ran:
		// The effect has happened, so the agent gets the result whatever else failed.
		if toolErr == nil && err != nil {
			slog.ErrorContext(ctx, "receipt: a guarded call ran unrecorded", "tool", name, "error", err)
		}
		return result, toolErr
	case refused:
		object, _ := json.Marshal(refusal) // plain strings, integers and booleans
		return toolresult.Refusal(ctx, next, call, object), nil
	case hasReason: // a receipt service said no
		return toolresult.Error(string(reason)), nil
	default:
		slog.ErrorContext(ctx, "receipt: a guarded call failed", "tool", name, "error", err)
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the receipt guard failed, and the tool did not run"}
	}
}
