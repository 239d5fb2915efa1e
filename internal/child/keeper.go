package child

import (
	"context"
	"sync"
	"time"
)

// StartLimit is how long a server may take to start, given the time-out for
// one exchange. `go run` and a cold JVM need more than any one answer does.
func StartLimit(timeout time.Duration) time.Duration { return 3 * timeout }

// Server is a long-lived process that is ready for messages.
type Server interface {
	Ended() bool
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
}

// Get returns the running server.
func (k *Keeper[S]) Get(ctx context.Context) (S, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.err == nil && (!k.running || k.server.Ended()) {
		k.stop()
		k.server, k.err = k.Launch(ctx)
		k.running = k.err == nil
	}
	return k.server, k.err
}

// Stop stops the server, if one is running.
func (k *Keeper[S]) Stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.stop()
}

func (k *Keeper[S]) stop() {
	if k.running {
		k.server.Stop()
	}
	k.running = false
}
