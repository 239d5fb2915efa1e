package engine

import (
	"sync"
	"time"
)

// maxHangs stops a run against a target that keeps timing out, which would otherwise take an hour.
const maxHangs = 5

// Halted reports whether the session has given up on a target that keeps timing out.
func (s *Session) Halted() bool { return s.hangs.get() >= maxHangs }

// hangCount counts time-outs. Those that overlap were waited for together, and count as one.
type hangCount struct {
	mu      sync.Mutex
	count   int
	lastEnd time.Time
}

// add counts the time-out, just now, of a message that was sent at began.
func (h *hangCount) add(began time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !began.Before(h.lastEnd) {
		h.count, h.lastEnd = h.count+1, time.Now()
	}
}

func (h *hangCount) get() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.count
}

func (h *hangCount) set(count int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.count = count
}
