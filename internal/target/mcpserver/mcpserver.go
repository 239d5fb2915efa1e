// Package mcpserver tests an MCP server, on stdio or on streamable HTTP. It
// writes JSON-RPC itself, because an SDK would tidy the arguments of a call.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/internal/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command is a stdio server that the runner starts, once for each set-up, with GTP_SUBSTRATE and GTP_WITNESS.
type Command struct {
	Command child.Command
	// Timeout is that of one exchange.
	Timeout time.Duration

	child.Scratch
}

// Start implements [core.Target].
func (c *Command) Start(context.Context) (core.Info, error) {
	return core.Info{Name: c.Command.Line, Carrier: core.MCP}, nil
}

// Open implements [core.Target].
func (c *Command) Open(_ context.Context, setup core.Setup) (core.Instance, error) {
	env, err := c.Files(setup)
	if err != nil {
		return nil, err
	}
	in := newInstance(c.Command.Line, env[child.WitnessVariable], c.Timeout, func() (transport, error) {
		lines, err := c.Command.StartLines(env)
		return stdio{lines}, err
	})
	c.OnClose(in.Stop)
	return in, nil
}

// Remote is a streamable HTTP server that the user started.
type Remote struct {
	Endpoint wire.Endpoint
	// WitnessFile is the file that the server was given in GTP_WITNESS, if any.
	WitnessFile string
	// Timeout is that of one exchange.
	Timeout time.Duration

	child.Scratch
}

// Start implements [core.Target].
func (r *Remote) Start(ctx context.Context) (core.Info, error) {
	return core.Info{Name: r.Endpoint.URL.String(), Carrier: core.MCP, Fixed: true}, r.Endpoint.Reach(ctx)
}

// Open implements [core.Target]. The server has its set-up already.
func (r *Remote) Open(context.Context, core.Setup) (core.Instance, error) {
	in := newInstance(r.Endpoint.URL.String(), r.WitnessFile, r.Timeout, func() (transport, error) {
		return &streamable{endpoint: r.Endpoint}, nil
	})
	r.OnClose(in.Stop)
	return in, nil
}

type instance struct {
	child.Keeper[*client]
	witness string
}

func newInstance(name, witness string, timeout time.Duration, connect func() (transport, error)) *instance {
	in := &instance{witness: witness}
	in.Launch = func(ctx context.Context) (*client, error) {
		t, err := connect()
		if err != nil {
			return nil, err
		}
		ctx, cancel := child.Starting(ctx, timeout)
		defer cancel()
		c := &client{transport: t}
		if err := c.begin(ctx); err != nil {
			t.Stop()
			if explained, ok := errors.AsType[*core.Unreachable](err); ok {
				return nil, explained
			}
			return nil, &core.Unreachable{
				Err: fmt.Errorf("%q does not speak MCP: %w", name, err), Log: t.Log(),
				Hint: "A command must serve MCP on stdio, and a URL must be the streamable HTTP endpoint itself, such as http://127.0.0.1:8080/mcp.",
			}
		}
		return c, nil
	}
	return in
}

func (in *instance) Witness() string { return in.witness }

func (in *instance) Begin(ctx context.Context) (core.Conn, error) {
	c, err := in.Get(ctx)
	if err != nil {
		return nil, err
	}
	return c, nil
}
