// Package gate tests an HTTP gate: a [Command] that the runner starts, a
// [Remote] one that the user started, or a [Middleware] in process.
package gate

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Remote returns a gate that the user started, with the file that it was given in GTP_WITNESS, if any.
func Remote(endpoint wire.Endpoint, witness string) carrier.Target {
	return &listening{endpoint: endpoint, witness: witness, host: elsewhere{}}
}

// listening is a gate that has its set-up already, and cannot be restarted.
type listening struct {
	endpoint wire.Endpoint
	witness  string
	host     host
}

func (l *listening) Start(ctx context.Context) (carrier.Info, error) {
	return target.AtURL(l.endpoint, core.Gate, l.witness), l.endpoint.Reach(ctx)
}

func (l *listening) Open(context.Context, carrier.Setup) (carrier.Instance, error) { return l, nil }

func (l *listening) Close() error { return nil }

func (l *listening) Witness() string { return l.witness }

func (l *listening) Begin(context.Context) (carrier.Conn, error) {
	return &conn{endpoint: l.endpoint, host: l.host}, nil
}

// host is what the runner can see of the program behind an endpoint.
type host interface {
	// Explain returns the cause of an exchange's failure, or else err.
	Explain(ctx context.Context, err error) error
	Log() string
}

// elsewhere is the host of which nothing can be seen.
type elsewhere struct{}

func (elsewhere) Explain(_ context.Context, err error) error { return err }
func (elsewhere) Log() string                                { return "" }

// conn sends each request on a connection of its own, unless it asks for keep-alive.
type conn struct {
	endpoint wire.Endpoint
	host     host
	// kept holds the idle connections. Requests that are sent at once each keep their own.
	kept []*wire.Conn
	mu   sync.Mutex
}

func (c *conn) Send(ctx context.Context, m carrier.Message) (carrier.Reply, error) {
	if err := wire.Check(m.Request); err != nil {
		return carrier.Reply{}, err
	}
	var kept *wire.Conn
	if m.Request.KeepAlive {
		kept = c.takeKept()
	}
	reply, err := c.exchange(ctx, kept, m.Request)
	if err != nil {
		err = c.host.Explain(ctx, err)
	}
	// A server may close a connection between requests without notice. A client would send again, but a case is sent once.
	if kept != nil && errors.Is(err, carrier.ErrHungUp) {
		return reply, carrier.Cannot("the server does not keep a connection open")
	}
	if err != nil || reply.Status >= http.StatusInternalServerError {
		reply.Log = c.host.Log()
	}
	return reply, err
}

// exchange sends a request on a socket, or on a new one if that is nil.
func (c *conn) exchange(ctx context.Context, socket *wire.Conn, r *carrier.Request) (reply carrier.Reply, err error) {
	if socket == nil {
		if socket, err = c.endpoint.Dial(ctx); err != nil {
			return reply, err
		}
	}
	reusable := false
	err = socket.Do(ctx, r, func(response *http.Response) (err error) {
		reply.Status, reply.Header, reusable = response.StatusCode, response.Header, !response.Close
		reply.Body, err = wire.ReadBody(response)
		return err
	})
	if err == nil && reusable && r.KeepAlive {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.kept = append(c.kept, socket)
	} else {
		socket.Close()
	}
	return reply, err
}

// takeKept returns the connection that was used last, or nil if none is idle.
func (c *conn) takeKept() (socket *wire.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := len(c.kept) - 1; last >= 0 {
		socket, c.kept = c.kept[last], c.kept[:last]
	}
	return socket
}

func (c *conn) End() {
	for socket := c.takeKept(); socket != nil; socket = c.takeKept() {
		socket.Close()
	}
}
