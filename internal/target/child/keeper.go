package child

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Starting returns the context in which a server has to start, given the time-out for one exchange.
func Starting(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	limit := core.StartLimit(timeout)
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no answer within %v, which --timeout raises", limit))
}

// Server is a long-lived process that is ready for messages.
type Server interface {
	Ended() bool
	// Crash says how it ended, if it has done so by itself.
	Crash() *carrier.Crash
	Stop()
}

// Keeper starts a server when it is first needed, and again whenever it has
// ended. One that fails to start is not tried again.
type Keeper[S Server] struct {
	Launch func(ctx context.Context) (S, error)

	mu      sync.Mutex
	running bool
	server  S
	err     error
	// crashes counts the servers that ended by themselves and have been replaced.
	crashes int
	latest  *carrier.Crash
	starts  int
}

// Get returns the running server.
func (k *Keeper[S]) Get(ctx context.Context) (S, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.err == nil && (!k.running || k.server.Ended()) {
		k.stop()
		k.starts++
		server, err := k.Launch(ctx)
		if err != nil && ctx.Err() != nil {
			return server, err // the run was interrupted, which says nothing of the server
		}
		k.server, k.running, k.err = server, err == nil, err
	}
	return k.server, k.err
}

// Crashes implements [carrier.Process].
func (k *Keeper[S]) Crashes() (count int, latest *carrier.Crash) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.running && k.server.Crash() != nil {
		k.stop()
	}
	return k.crashes, k.latest
}

// Restarted reports whether the server has been started more than once, and so has lost what it held in memory.
func (k *Keeper[S]) Restarted() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.starts > 1
}

// TakeLog implements [carrier.Logged].
func (k *Keeper[S]) TakeLog() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if logged, ok := any(k.server).(carrier.Logged); ok && k.running {
		return logged.TakeLog()
	}
	return ""
}

// Stop stops the server, if one is running.
func (k *Keeper[S]) Stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stop()
}

func (k *Keeper[S]) stop() {
	if !k.running {
		return
	}
	if crash := k.server.Crash(); crash != nil {
		k.crashes, k.latest = k.crashes+1, crash
	}
	k.server.Stop()
	k.running = false
}
