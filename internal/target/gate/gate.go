// Package gate tests an HTTP gate: a command that the runner starts, a URL
// that the user started, or an http.Handler in process.
package gate

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/internal/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Remote is a gate that the user started.
type Remote struct {
	Endpoint wire.Endpoint
	// WitnessFile is the file that the gate was given in GTP_WITNESS, if any.
	WitnessFile string
}

// Start implements [core.Target].
func (r *Remote) Start(ctx context.Context) (core.Info, error) {
	return core.Info{Name: r.Endpoint.URL.String(), Carrier: core.Gate, Fixed: true}, r.Endpoint.Reach(ctx)
}

// Open implements [core.Target]. The gate has its set-up already.
func (r *Remote) Open(context.Context, core.Setup) (core.Instance, error) { return r, nil }

// Close implements [core.Target].
func (r *Remote) Close() error { return nil }

// Begin implements [core.Instance].
func (r *Remote) Begin(context.Context) (core.Conn, error) { return &conn{endpoint: r.Endpoint}, nil }

// Witness implements [core.Instance].
func (r *Remote) Witness() string { return r.WitnessFile }

// conn sends each request on a connection of its own, unless it asks for keep-alive.
type conn struct {
	endpoint wire.Endpoint
	// process is nil unless the runner started the gate.
	process *child.Process

	mu   sync.Mutex
	kept *wire.Conn
}

func (c *conn) Send(ctx context.Context, m core.Message) (core.Reply, error) {
	if err := wire.Check(m.Request); err != nil {
		return core.Reply{}, err
	}
	reply, err := c.exchange(ctx, m.Request)
	if c.process == nil {
		return reply, err
	}
	if err != nil && ctx.Err() != nil {
		c.process.Kill() // it may be stuck for every case
	} else if err != nil {
		err = c.process.Explain(err)
	}
	if err != nil || reply.Status >= http.StatusInternalServerError {
		reply.Log = c.process.Log()
	}
	return reply, err
}

func (c *conn) exchange(ctx context.Context, r *core.Request) (reply core.Reply, err error) {
	var socket *wire.Conn
	if r.KeepAlive {
		socket = c.keep(nil)
	}
	if socket == nil {
		if socket, err = c.endpoint.Dial(ctx); err != nil {
			return reply, err
		}
	}
	reusable := false
	err = socket.Do(ctx, r, func(response *http.Response) error {
		reply.Status, reply.Header = response.StatusCode, response.Header
		if reply.Body, err = io.ReadAll(response.Body); err != nil {
			return fmt.Errorf("the response was cut short: %w", err)
		}
		reusable = r.KeepAlive && !response.Close
		return nil
	})
	if reusable {
		socket = c.keep(socket)
	}
	if socket != nil {
		_ = socket.Close() // nothing more is wanted from it
	}
	return reply, err
}

// keep swaps the connection that is kept open.
func (c *conn) keep(socket *wire.Conn) *wire.Conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.kept, socket = socket, c.kept
	return socket
}

func (c *conn) End() {
	if socket := c.keep(nil); socket != nil {
		_ = socket.Close()
	}
}
