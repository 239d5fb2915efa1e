// Package mcpserver tests an MCP server, on stdio or on streamable HTTP. It
// writes JSON-RPC itself, because an SDK would tidy the arguments of a call.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command returns a stdio server that the runner starts. The time-out is that of one exchange.
func Command(command child.Command, timeout time.Duration) carrier.Target {
	return &target.Servers{
		Command: command, Carrier: core.MCP,
		SilenceHint: "A server on stdio answers each call with one flushed line on stdout that has the same id.",
		Launch: func(ctx context.Context, env map[string]string) (target.Server, error) {
			t, err := startStdio(command, env)
			if err != nil {
				return nil, err
			}
			return connect(ctx, command.Line, t, timeout)
		},
	}
}

// CommandOverHTTP returns a streamable HTTP server that the runner starts. Its endpoint is /mcp.
func CommandOverHTTP(listener target.Listener) carrier.Target {
	launch := func(ctx context.Context, env map[string]string) (target.Server, error) {
		process, err := listener.Launch(ctx, env)
		if err != nil {
			return nil, err
		}
		process.Endpoint.URL.Path = "/mcp"
		return connect(ctx, listener.Command.Line, started{process, &streamable{endpoint: process.Endpoint}}, listener.Timeout)
	}
	return &target.Servers{Command: listener.Command, Carrier: core.MCP, Launch: launch}
}

// started is the transport to a streamable HTTP server that the runner has started.
type started struct {
	*target.Listening
	http *streamable
}

func (s started) tell(ctx context.Context, r request) error { return s.http.tell(ctx, r) }

func (s started) ask(ctx context.Context, r request) ([]byte, error) {
	answer, err := s.http.ask(ctx, r)
	if err != nil {
		err = s.Explain(ctx, err)
	}
	return answer, err
}

// Remote returns a streamable HTTP server that the user started, with the file that it was given in GTP_WITNESS, if any.
func Remote(endpoint wire.Endpoint, witness string, timeout time.Duration) carrier.Target {
	return &remote{endpoint: endpoint, witness: witness, timeout: timeout}
}

type remote struct {
	endpoint wire.Endpoint
	witness  string
	timeout  time.Duration

	child.Scratch
}

func (r *remote) Start(ctx context.Context) (carrier.Info, error) {
	return target.AtURL(r.endpoint, core.MCP, r.witness), r.endpoint.Reach(ctx)
}

// Open only prepares a session: the server has its set-up already.
func (r *remote) Open(context.Context, carrier.Setup) (carrier.Instance, error) {
	return target.Keep(&r.Scratch, r.witness, func(ctx context.Context) (target.Server, error) {
		return connect(ctx, r.endpoint.String(), &streamable{endpoint: r.endpoint}, r.timeout)
	}), nil
}

// connect makes a client on a new transport, or stops the transport and says why not.
func connect(ctx context.Context, name string, t transport, timeout time.Duration) (target.Server, error) {
	ctx, cancel := child.Starting(ctx, timeout)
	defer cancel()
	c := &client{transport: t}
	err := c.begin(ctx)
	if err == nil {
		return c, nil
	}
	t.Stop()
	if explained, ok := errors.AsType[*core.Unreachable](err); ok {
		return nil, explained
	}
	return nil, &core.Unreachable{
		Err: fmt.Errorf("%q does not speak MCP: %w", name, err), Log: t.Log(),
		Hint: "A command must serve MCP on stdio, and a URL must be the streamable HTTP endpoint itself, such as http://127.0.0.1:8080/mcp.",
	}
}
