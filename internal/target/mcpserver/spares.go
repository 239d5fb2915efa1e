package mcpserver

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
)

// spares are connections for dressed calls. A server on stdio may end at a line that it cannot
// read, and its answer may have any id, so a spare takes one call at a time, and its end is no crash.
type spares struct {
	mu      sync.Mutex
	all     map[spareKey]*spare
	stopped bool
}

type spareKey struct {
	era     *client
	version string
	opening carrier.Opening
}

type spare struct {
	spareKey
	mu     sync.Mutex
	client *client
	// refused says why the server gives no such connection.
	refused error
}

// take locks the spare that is like era but for the version and opening of a dress.
func (s *spares) take(era *client, dress *carrier.CallDress) *spare {
	key := spareKey{era, dress.Version, dress.Opening}
	s.mu.Lock()
	if s.all == nil {
		s.all = map[spareKey]*spare{}
	}
	one := cmp.Or(s.all[key], &spare{spareKey: key})
	if s.stopped {
		one = &spare{refused: child.ErrStopped}
	} else {
		s.all[key] = one
	}
	s.mu.Unlock()
	one.mu.Lock()
	return one
}

// use calls send with the spare's connection, which it makes if need be.
func (s *spare) use(ctx context.Context, timeout time.Duration, send func(*client) error) error {
	if s.client != nil && s.client.Ended() {
		s.stop()
	}
	if s.client == nil && s.refused == nil {
		ctx, cancel := child.Starting(ctx, timeout)
		defer cancel()
		s.client, s.refused = s.connect(ctx)
	}
	if s.refused != nil {
		return s.refused
	}
	// A call may change how far the handshake has got. And on HTTP a new session is cheap, and may be what a server forgets on.
	if s.opening == carrier.Unopened || s.opening == carrier.Unconfirmed || s.opening == carrier.Another && !s.era.onStdio() {
		defer s.stop()
	}
	return send(s.client)
}

func (k spareKey) connect(ctx context.Context) (*client, error) {
	t, err := k.era.another(ctx, k.opening)
	if err != nil {
		return nil, err
	}
	c := &client{transport: t, version: cmp.Or(k.version, k.era.version), usesTasks: k.era.usesTasks}
	switch {
	case k.opening == carrier.Unopened:
	case c.stateless():
		_, _ = c.ask(ctx, c.request("tools/list", params{})) // it waits for a process to start
	default:
		if err = c.initialize(ctx, c.version); err == nil && k.opening != carrier.Unconfirmed {
			err = c.initialized(ctx)
		}
	}
	switch {
	case err == nil:
		return c, nil
	case is[*carrier.Skip](err):
	case k.version != "" && is[*rpcError](err):
		err = carrier.Cannot("the server does not speak MCP %s", k.version)
	default:
		err = &carrier.Skip{Reason: "the server does not take a second connection: " + err.Error()}
	}
	t.Stop()
	return nil, err
}

func (s *spare) stop() {
	if s.client != nil {
		s.client.Stop()
		s.client = nil
	}
}

// stop adds the stopping of each spare to a group.
func (s *spares) stop(group *sync.WaitGroup) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopped = true
	for _, one := range s.all {
		group.Go(func() {
			one.mu.Lock()
			defer one.mu.Unlock()
			one.stop()
			one.refused = child.ErrStopped
		})
	}
}
