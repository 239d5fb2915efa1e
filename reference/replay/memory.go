package replay

import (
	"container/heap"
	"context"
	"crypto/sha256"
	"math"
	"sync"
	"time"
)

// DefaultCapacity is room for 13,000 messages a second over five minutes.
const DefaultCapacity = 4_000_000

// prunePerUse is how many expired nonces one call drops. More than one drains a
// backlog; only a few means that no call pays for all of it.
const prunePerUse = 4

// Memory is a [Store] for one process. It forgets everything when the process
// ends. It grows with use, by the same few bytes for a nonce of any length.
type Memory struct {
	capacity int

	mu        sync.Mutex
	expiries  map[digest]int64 // in Unix milliseconds, like every time below
	queue     expiryQueue
	forgotten int64 // the latest expiry of any nonce dropped
}

// digest stands for a nonce. A collision could refuse a message, never pass one.
type digest [16]byte

// NewMemory returns an empty store for at most capacity live nonces, or for
// [DefaultCapacity] if capacity is not positive.
func NewMemory(capacity int) *Memory {
	if capacity <= 0 {
		capacity = DefaultCapacity
	}
	return &Memory{capacity: capacity, expiries: map[digest]int64{}, forgotten: math.MinInt64}
}

// Use implements [Store]. Its only error is [ErrFull].
func (m *Memory) Use(_ context.Context, nonce string, now, expiry time.Time) (bool, error) {
	sum := sha256.Sum256([]byte(nonce))
	offered := record{nonce: digest(sum[:]), expiry: expiry.UnixMilli()}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.prune(now.UnixMilli())
	if held, ok := m.expiries[offered.nonce]; ok && held >= min(now.UnixMilli(), offered.expiry) {
		return false, nil
	}
	if offered.expiry <= m.forgotten {
		return false, nil
	}
	if len(m.queue) >= m.capacity {
		return false, ErrFull
	}
	m.expiries[offered.nonce] = offered.expiry
	heap.Push(&m.queue, offered)
	return true, nil
}

// prune drops a few of the nonces that expired before now.
func (m *Memory) prune(now int64) {
	for range prunePerUse {
		if len(m.queue) == 0 || m.queue[0].expiry >= now {
			return
		}
		oldest := heap.Pop(&m.queue).(record)
		m.forgotten = max(m.forgotten, oldest.expiry)
		if m.expiries[oldest.nonce] == oldest.expiry { // else it has been used anew
			delete(m.expiries, oldest.nonce)
		}
	}
}

type record struct {
	nonce  digest
	expiry int64
}

// expiryQueue is a [heap.Interface] with the earliest expiry on top.
type expiryQueue []record

func (q expiryQueue) Len() int           { return len(q) }
func (q expiryQueue) Less(i, j int) bool { return q[i].expiry < q[j].expiry }
func (q expiryQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *expiryQueue) Push(r any)        { *q = append(*q, r.(record)) }

func (q *expiryQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
