package webbotauth

import (
	"sync"
	"time"
)

// maxClockStep is the most that the clock may run backwards. Further back,
// signatures that had expired would pass again.
const maxClockStep = 30 * time.Second

// clock returns now, or the system's clock if that is nil.
func clock(now func() time.Time) func() time.Time {
	if now == nil {
		return time.Now
	}
	return now
}

// steadyClock refuses to tell the time while the wall clock is behind where it has been.
type steadyClock struct {
	wall func() time.Time
	// The wall clock read startedAt when the monotonic one read started.
	startedAt, started time.Time

	mu      sync.Mutex
	reached time.Time
}

func newSteadyClock(wall func() time.Time) *steadyClock {
	at := wall().Round(0) // Round drops the monotonic reading, which would hide every step.
	return &steadyClock{wall: wall, startedAt: at, started: time.Now(), reached: at}
}

func (c *steadyClock) now() (time.Time, error) {
	now, expected := c.wall().Round(0), c.startedAt.Add(time.Since(c.started))

	c.mu.Lock()
	defer c.mu.Unlock()
	if behind := c.reached.Sub(now); behind > maxClockStep {
		return now, refuse(ClockUnavailable, "the clock has stepped back by %s", behind.Round(time.Second))
	}
	// A leap ahead does not count as reached. If it did, one wrong reading of next
	// year would stop the verifier for a year after the clock was put right.
	if expected.After(now) {
		expected = now
	}
	if expected.After(c.reached) {
		c.reached = expected
	}
	return now, nil
}
