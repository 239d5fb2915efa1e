package replay

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrQuota means that one owner already holds its share of a store.
var ErrQuota = errors.New("the sender's quota of live nonces is used up")

// Quota keeps one sender from filling a [Store] that others need. It counts
// what passes through it, so each process of a fleet grants the quota anew.
type Quota struct {
	store Store
	limit int

	mu       sync.Mutex
	owners   map[digest]digest // of each nonce that is live or on its way to the store
	held     map[digest]int    // by owner
	schedule schedule
}

// NewQuota returns a Quota that lets each owner keep limit live nonces in store.
func NewQuota(store Store, limit int) *Quota {
	return &Quota{store: store, limit: limit, owners: map[digest]digest{}, held: map[digest]int{}}
}

// Use is [Store.Use] on behalf of an owner, with since for a store that is
// [Quarantining]. It gives [ErrQuota] for a new nonce whose owner is at the limit.
func (q *Quota) Use(ctx context.Context, owner, nonce string, since, now, expiry time.Time) (unseen bool, err error) {
	offered := digestOf(nonce)
	if reserved, err := q.reserve(digestOf(owner), offered, now.UnixMilli()); !reserved {
		return false, err
	}
	if store, ok := q.store.(Quarantining); ok {
		unseen, err = store.UseSince(ctx, nonce, since, now, expiry)
	} else {
		unseen, err = q.store.Use(ctx, nonce, now, expiry)
	}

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
func (q *Quota) reserve(owner, nonce digest, now int64) (bool, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	seen := func() bool { _, ok := q.owners[nonce]; return ok }
	full := func() bool { return q.held[owner] >= q.limit }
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
	q.owners[nonce] = owner
	q.held[owner]++
	return true, nil
}

func (q *Quota) release(nonce digest) {
	owner := q.owners[nonce]
	delete(q.owners, nonce)
	if q.held[owner]--; q.held[owner] == 0 {
		delete(q.held, owner)
	}
}
