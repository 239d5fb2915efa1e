// Package mcpserver tests an MCP server, on stdio or on streamable HTTP. It
// writes JSON-RPC itself, because an SDK would tidy the arguments of a call.
//
//	Targets, and the eras that each speaks   mcpserver.go, server.go
//	One connection                           client.go, tool.go
//	A call and its result                    call.go, task.go
//	A call that no SDK would send            dressed.go, attempt.go, spares.go
//	Transports                               stdio.go, streamable.go, started.go, oldsse.go, events.go, jsonrpc.go
package mcpserver

import (
	"context"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command returns a stdio server that the runner starts. The time-out is that of one exchange.
func Command(command child.Command, timeout time.Duration) carrier.Target {
	l := &launcher{name: command.Line, timeout: timeout}
	return &target.Servers{
		Command: command, Carrier: core.MCP, Stdio: true,
		SilenceHint: "A server on stdio answers each call with one flushed line on stdout that has the same id.",
		Launch: func(ctx context.Context, env map[string]string) (target.Server, error) {
			return l.launch(ctx, env[child.WitnessVariable], func(context.Context) (transport, error) { return startStdio(command, env) })
		},
	}
}

// CommandOverHTTP returns a streamable HTTP server that the runner starts.
func CommandOverHTTP(listener target.Listener) carrier.Target {
	l := &launcher{name: listener.Command.Line, timeout: listener.Timeout}
	return &target.Servers{
		Command: listener.Command, Carrier: core.MCP,
		Launch: func(ctx context.Context, env map[string]string) (target.Server, error) {
			return l.launch(ctx, env[child.WitnessVariable], func(ctx context.Context) (transport, error) { return startHTTP(ctx, listener, env) })
		},
	}
}

// Remote returns a streamable HTTP server that the user started, with the file that it was given in GTP_WITNESS, if any.
func Remote(endpoint wire.Endpoint, witness string, timeout time.Duration) carrier.Target {
	return &remote{endpoint: endpoint, witness: witness, launcher: launcher{name: endpoint.String(), timeout: timeout}}
}

type remote struct {
	endpoint wire.Endpoint
	witness  string

	launcher
	child.Scratch
}

func (r *remote) Start(ctx context.Context) (carrier.Info, error) {
	return target.AtURL(r.endpoint, core.MCP, r.witness), r.endpoint.Reach(ctx)
}

// Open only prepares a session: the server has its set-up already.
func (r *remote) Open(context.Context, carrier.Setup) (carrier.Instance, error) {
	return target.Keep(&r.Scratch, r.witness, func(ctx context.Context) (target.Server, error) {
		return r.launch(ctx, r.witness, func(context.Context) (transport, error) { return &streamable{endpoint: r.endpoint}, nil })
	}), nil
}
