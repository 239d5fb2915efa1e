package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// opener starts a process, or prepares a session with a server that the user started.
type opener func(context.Context) (transport, error)

// launcher connects to a target in each era of MCP that it speaks: with a handshake, and stateless.
// A command is started once for each, because a process on stdio keeps to the era of its first message.
type launcher struct {
	name    string
	timeout time.Duration
	// speaksBoth is nil until that is known.
	speaksBoth atomic.Pointer[bool]
}

// launch tries the handshake first, because an old server may not survive a request that it does not know.
func (l *launcher) launch(ctx context.Context, witness string, open opener) (target.Server, error) {
	began := time.Now()
	first, err := l.connect(ctx, open, (*client).begin)
	if err != nil {
		return nil, err
	}
	s := &server{eras: []*client{first}, witness: witness, timeout: l.timeout}
	known := l.speaksBoth.Load()
	if first.stateless() || known != nil && !*known {
		return s, nil
	}
	// An old server may give no answer at all. One that speaks both eras starts about as fast the second time.
	patience := 2*time.Second + 5*time.Since(began)
	second, err := l.connect(ctx, open, func(c *client, ctx context.Context) error {
		if known == nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, patience)
			defer cancel()
		}
		return c.discover(ctx, false)
	})
	switch {
	case err == nil:
		s.eras = append(s.eras, second)
	case known != nil || ctx.Err() != nil:
		first.Stop()
		return nil, err
	}
	l.speaksBoth.CompareAndSwap(nil, new(err == nil))
	return s, nil
}

// connect makes a client on a new transport, or stops the transport and says why not.
func (l *launcher) connect(ctx context.Context, open opener, begin func(*client, context.Context) error) (*client, error) {
	t, err := open(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := child.Starting(ctx, l.timeout)
	defer cancel()
	c := &client{transport: t}
	if err = begin(c, ctx); err == nil {
		return c, nil
	}
	t.Stop()
	if explained, ok := errors.AsType[*core.Unreachable](err); ok {
		return nil, explained
	}
	return nil, &core.Unreachable{
		Err: fmt.Errorf("%q does not speak MCP: %w", l.name, err), Log: t.Log(),
		Hint: "The command of --mcp serves stdio, and that of --mcp-http serves /mcp. A URL is the endpoint itself, such as http://127.0.0.1:8080/mcp.",
	}
}

// server is a target with one set-up. It has ended when any of its eras has.
type server struct {
	eras    []*client
	witness string
	timeout time.Duration
	spares  spares
}

func (s *server) Ended() bool { return slices.ContainsFunc(s.eras, (*client).Ended) }

func (s *server) Crash() (crash *carrier.Crash) {
	for _, c := range s.eras {
		crash = cmp.Or(crash, c.Crash())
	}
	return crash
}

func (s *server) Stop() {
	var all sync.WaitGroup
	s.spares.stop(&all)
	for _, c := range s.eras {
		all.Go(c.Stop)
	}
	all.Wait()
}

// TakeLog implements [carrier.Logged]. A server at a URL has no log.
func (s *server) TakeLog() (log string) {
	for _, c := range s.eras {
		if process, ok := c.transport.(carrier.Logged); ok {
			log += process.TakeLog()
		}
	}
	return log
}

func (s *server) Conn() carrier.Conn { return &conn{server: s, client: s.eras[0]} }

// conn carries one case, in one era.
type conn struct {
	server *server
	client *client
	// held is a spare that has run a call, and is kept from other cases until that has been replayed.
	held *spare
	// lastID is that of the last dressed call.
	lastID int64
	// ranPlainly is set once a call has run outside the spares.
	ranPlainly atomic.Bool
	// guardsDecoy is set once a call of the decoy has been refused by the guard, rather than as a tool that is unknown.
	guardsDecoy atomic.Bool
}

// Eras implements [carrier.Versioned].
func (c *conn) Eras() int { return len(c.server.eras) }

// Use implements [carrier.Versioned].
func (c *conn) Use(era int) string {
	c.client = c.server.eras[min(era, c.Eras()-1)]
	return c.client.version
}

func (c *conn) End() {
	if c.held != nil {
		c.held.mu.Unlock()
	}
}

func (c *conn) Send(ctx context.Context, m carrier.Message) (carrier.Reply, error) {
	tool := c.client.tools[m.Call.Name]
	if tool == nil {
		return carrier.Reply{}, &carrier.Skip{
			Reason: fmt.Sprintf("the server lists no tool %q; --tool names those that it has", m.Call.Name), Unlisted: true,
		}
	}
	if m.Call.Dress != nil {
		return c.sendDressed(ctx, tool, *m.Call)
	}
	reply, err := c.client.callTool(ctx, tool, *m.Call)
	if err != nil {
		return carrier.Reply{Log: c.client.Log()}, err
	}
	c.ranPlainly.CompareAndSwap(false, !reply.Failed)
	return carrier.Reply{Tool: reply, Version: c.client.version}, nil
}
