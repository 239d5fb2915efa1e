package receipt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// LoopLimits configures a [LoopBreaker]. A zero field takes its default.
type LoopLimits struct {
	// MaxIdentical calls may be made in one Window: 3 in 10 seconds by default,
	// and at most 100 in an hour.
	MaxIdentical int
	Window       time.Duration
	// MaxEntries is how many different calls a window may hold: 2,048 by default,
	// and at most 100,000. None is forgotten to make room.
	MaxEntries int
	// Now is the clock, [time.Now] if nil.
	Now func() time.Time
}

// A LoopBreaker is the [Gate] that refuses a call which keeps being repeated.
// Receipts and metadata do not make calls differ, and are passed on untouched, so
// it can stand outside a [Guard]. It is safe for concurrent use.
type LoopBreaker struct {
	limits LoopLimits

	mu     sync.Mutex
	latest time.Time
	times  map[string][]time.Time // of each call in the window, oldest first
	queue  []string               // the calls in the window, oldest first
}

// NewLoopBreaker fails for a limit that is out of range.
func NewLoopBreaker(limits LoopLimits) (*LoopBreaker, error) {
	limits.MaxIdentical = cmp.Or(limits.MaxIdentical, 3)
	limits.Window = cmp.Or(limits.Window, 10*time.Second)
	limits.MaxEntries = cmp.Or(limits.MaxEntries, 2048)
	if limits.Now == nil {
		limits.Now = time.Now
	}
	err := errors.Join(
		inRange("MaxIdentical", limits.MaxIdentical, 1, 100),
		inRange("Window", limits.Window, time.Millisecond, time.Hour),
		inRange("MaxEntries", limits.MaxEntries, 1, 100_000))
	if err != nil {
		return nil, err
	}
	return &LoopBreaker{limits: limits, times: map[string][]time.Time{}}, nil
}

func inRange[T cmp.Ordered](name string, n, lowest, highest T) error {
	if n < lowest || n > highest {
		return fmt.Errorf("%s is %v, and must be from %v to %v", name, n, lowest, highest)
	}
	return nil
}

// Do runs a call unless it is one too many. Refused calls are not counted.
func (b *LoopBreaker) Do(ctx context.Context, call Call, run Run) error {
	if err := b.count(call); err != nil {
		return err
	}
	return run(ctx, call.Args)
}

func (b *LoopBreaker) count(call Call) error {
	const invalidInput = "emilia_circuit_breaker_invalid_input"
	binding, bindErr := Bind("mcp.tool.call", Call{Tool: call.Tool, Args: call.Args})
	fingerprint := binding.Action

	b.mu.Lock()
	defer b.mu.Unlock()
	// Read under the lock and not rounded, the system clock never runs backwards.
	now := b.limits.Now()
	if now.Before(b.latest) {
		return trip(invalidInput, ReasonCircuitClockRollback, "The server's clock has gone back.")
	}
	b.latest = now
	if bindErr != nil {
		return trip(invalidInput, ReasonActionBindingInvalid, fmt.Sprintf("This call cannot be compared with others: %v.", bindErr))
	}

	b.forgetUntil(now.Add(-b.limits.Window))
	times := b.times[fingerprint]
	if len(times) == 0 && len(b.times) >= b.limits.MaxEntries {
		return trip("emilia_circuit_capacity_exhausted", ReasonCircuitCapacityExhausted, "Too many different calls were made at once.")
	}
	if len(times) >= b.limits.MaxIdentical {
		refusal := trip("emilia_identical_tool_loop", ReasonIdenticalToolLoop, "The same call was repeated too often.")
		wait := times[0].Add(b.limits.Window).Sub(now)
		refusal.RetryAfterMS = (wait + time.Millisecond - 1).Milliseconds()
		return refusal
	}
	b.times[fingerprint] = append(times, now)
	b.queue = append(b.queue, fingerprint)
	return nil
}

func (b *LoopBreaker) forgetUntil(cutoff time.Time) {
	for ; len(b.queue) > 0; b.queue = b.queue[1:] {
		oldest := b.queue[0]
		switch times := b.times[oldest]; {
		case times[0].After(cutoff):
			return
		case len(times) == 1:
			delete(b.times, oldest)
		default:
			b.times[oldest] = times[1:]
		}
	}
}

func trip(code string, reason Reason, detail string) *Refusal {
	return &Refusal{
		Refused: true, Status: http.StatusTooManyRequests, Code: code,
		Title: "EMILIA MCP Circuit Open", Detail: detail, Reason: reason, cause: reason,
	}
}
