package replay

import (
	"context"
	"math"
	"sync"
	"time"
)

// DefaultCapacity is room for 13,000 messages a second over five minutes.
const DefaultCapacity = 4_000_000

// Memory is a [Sharing] store for one process. It forgets everything when the process
// ends. It grows with use, by the same few bytes for a nonce of any length.
type Memory struct {
	capacity int

	mu        sync.Mutex
	expiries  map[digest]int64 // in Unix milliseconds, like every time below
	schedule  schedule
	held      tally
	forgotten int64 // the latest expiry of any nonce dropped
}

// NewMemory returns an empty store for at most capacity live nonces, or for
// [DefaultCapacity] if capacity is not positive.
func NewMemory(capacity int) *Memory {
	if capacity <= 0 {
		capacity = DefaultCapacity
	}
	return &Memory{capacity: capacity, expiries: map[digest]int64{}, held: tally{}, forgotten: math.MinInt64}
}

// Use implements [Store]. Its only error is [ErrFull].
func (m *Memory) Use(ctx context.Context, nonce string, now, expiry time.Time) (bool, error) {
	return m.UseAs(ctx, "", nonce, time.Time{}, now, expiry)
}

// UseAs implements [Sharing].
func (m *Memory) UseAs(_ context.Context, owner, nonce string, _, now, expiry time.Time) (bool, error) {
	offered, until := entry{digestOf(nonce), digestOf(owner)}, expiry.UnixMilli()

	m.mu.Lock()
	defer m.mu.Unlock()
	m.prune(now.UnixMilli())
	if held, ok := m.expiries[offered.nonce]; ok && held >= min(now.UnixMilli(), until) {
		return false, nil
	}
	if until <= m.forgotten {
		return false, nil
	}
	switch free := m.capacity - m.schedule.size; {
	case free <= 0:
		return false, ErrFull
	case owner != "" && m.held[offered.owner] >= free:
		return false, ErrQuota
	}
	m.expiries[offered.nonce] = until
	m.held[offered.owner]++
	m.schedule.add(offered, until)
	return true, nil
}

// prune drops a few of the nonces that expired before now.
func (m *Memory) prune(now int64) {
	for pruned := 0; pruned < prunePerUse && m.schedule.due(now); pruned++ {
		expired, expiry := m.schedule.pop()
		m.held.release(expired.owner)
		m.forgotten = max(m.forgotten, expiry)
		if m.expiries[expired.nonce] == expiry { // else it has been used anew
			delete(m.expiries, expired.nonce)
		}
	}
}

// Start is the second in which a verifier's memory of nonces begins. It is zero if that memory outlasts a restart.
type Start int64

// OrMemory returns a verifier's store or, if that is nil, a new [Memory]. An earlier process may have accepted what
// that does not hold, so it has a [Start], unless the verifier has a clock and so lives in a time of its own.
func OrMemory(store Store, clock func() time.Time) (Store, Start) {
	switch {
	case store != nil:
		return store, 0
	case clock != nil:
		return NewMemory(0), 0
	}
	return NewMemory(0), Start(time.Now().Unix())
}

// Misses reports whether a message that was signed in a Unix second may have been accepted and forgotten. It must then be refused.
func (s Start) Misses(created int64) bool { return s != 0 && created < int64(s) }
