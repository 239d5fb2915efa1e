package replay

import (
	"context"
	"sync"
	"time"
)

// Quota holds each owner to a fixed number of nonces, on top of the share that a
// [Sharing] store gives it. It counts what passes through it, so each process of
// a fleet grants the quota anew.
type Quota struct {
	store Store
	limit int

	mu       sync.Mutex
	counted  map[digest]bool // the nonces that are live or on their way to the store
	held     tally
	schedule schedule
}

// NewQuota returns a Quota that lets each owner keep limit live nonces in store.
func NewQuota(store Store, limit int) *Quota {
	return &Quota{store: store, limit: limit, counted: map[digest]bool{}, held: tally{}}
}

// Use is [Offer], but gives [ErrQuota] for a new nonce whose owner is at the limit.
func (q *Quota) Use(ctx context.Context, owner, nonce string, since, now, expiry time.Time) (unseen bool, err error) {
	offered := entry{digestOf(nonce), digestOf(owner)}
	if reserved, err := q.reserve(offered, now.UnixMilli()); !reserved {
		return false, err
	}
	unseen, err = Offer(ctx, q.store, owner, nonce, since, now, expiry)

	q.mu.Lock()
	defer q.mu.Unlock()
	if unseen {
		q.schedule.add(offered, expiry.UnixMilli())
	} else {
		q.release(offered)
	}
	return unseen, err
}

// reserve counts a nonce against its owner. It reports false with no error for one that is counted already.
func (q *Quota) reserve(offered entry, now int64) (bool, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	seen := func() bool { return q.counted[offered.nonce] }
	full := func() bool { return q.held[offered.owner] >= q.limit }
	// Prune a few expired nonces, and as many more as it takes to refuse none wrongly.
	for pruned := 0; q.schedule.due(now) && (pruned < prunePerUse || seen() || full()); pruned++ {
		expired, _ := q.schedule.pop()
		q.release(expired)
	}
	switch {
	case seen():
		return false, nil
	case full():
		return false, ErrQuota
	}
	q.counted[offered.nonce] = true
	q.held[offered.owner]++
	return true, nil
}

func (q *Quota) release(e entry) {
	delete(q.counted, e.nonce)
	q.held.release(e.owner)
}
