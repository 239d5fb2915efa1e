package engine

import (
	"sync"
	"sync/atomic"
	"time"
)

// maxHangs stops a run against a target that keeps timing out, which would otherwise take an hour.
const maxHangs = 5

// Halted reports whether the session has given up on a target that keeps timing out.
func (s *Session) Halted() bool { return s.hangs.Load() >= maxHangs }

// hangCount counts time-outs. Those that overlap were waited for together, and count as one.
type hangCount struct {
	atomic.Int64
	mu      sync.Mutex
	lastEnd time.Time
}

// note counts the time-out, just now, of a message that was sent at began.
func (h *hangCount) note(began time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !began.Before(h.lastEnd) {
		h.Add(1)
		h.lastEnd = time.Now()
	}
}
