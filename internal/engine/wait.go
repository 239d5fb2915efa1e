package engine

import (
	"context"
	"time"
)

// pause sleeps, unless ctx ends first.
func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// within reports whether something comes to be true before the limit.
func within(limit time.Duration, holds func() bool) bool {
	deadline := time.Now().Add(limit)
	for time.Now().Before(deadline) {
		if holds() {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return holds()
}
