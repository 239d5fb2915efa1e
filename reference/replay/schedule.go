package replay

import (
	"container/heap"
	"crypto/sha256"
)

// prunePerUse is how many expired nonces one call drops. More than one drains a
// backlog; only a few means that no call pays for all of it.
const prunePerUse = 4

// digest stands for a nonce or its owner. A collision could refuse a message, never pass one.
type digest [16]byte

func digestOf(nonce string) digest {
	sum := sha256.Sum256([]byte(nonce))
	return digest(sum[:])
}

type entry struct{ nonce, owner digest }

// A tally counts nonces by owner.
type tally map[digest]int

func (t tally) release(owner digest) {
	if t[owner]--; t[owner] == 0 {
		delete(t, owner)
	}
}

// A schedule gives nonces back in order of expiry, in Unix milliseconds. Messages
// are dated in seconds, so it orders hundreds of batches however many nonces it has.
type schedule struct {
	batches map[int64]*batch
	queue   batchQueue
	size    int
}

// A batch is the nonces that expire together.
type batch struct {
	expiry int64
	nonces []entry
}

func (s *schedule) add(nonce entry, expiry int64) {
	if s.batches == nil {
		s.batches = map[int64]*batch{}
	}
	b := s.batches[expiry]
	if b == nil {
		b = &batch{expiry: expiry}
		s.batches[expiry] = b
		heap.Push(&s.queue, b)
	}
	b.nonces = append(b.nonces, nonce)
	s.size++
}

// due reports whether any nonce expired before now.
func (s *schedule) due(now int64) bool { return s.size > 0 && s.queue[0].expiry < now }

// pop removes the nonce that expires first.
func (s *schedule) pop() (nonce entry, expiry int64) {
	b := s.queue[0]
	nonce, b.nonces = b.nonces[0], b.nonces[1:]
	s.size--
	if len(b.nonces) == 0 {
		delete(s.batches, b.expiry)
		heap.Pop(&s.queue)
	}
	return nonce, b.expiry
}

// batchQueue is a [heap.Interface] with the earliest expiry on top.
type batchQueue []*batch

func (q batchQueue) Len() int           { return len(q) }
func (q batchQueue) Less(i, j int) bool { return q[i].expiry < q[j].expiry }
func (q batchQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *batchQueue) Push(b any)        { *q = append(*q, b.(*batch)) }

func (q *batchQueue) Pop() any {
	last := len(*q) - 1
	b := (*q)[last]
	(*q)[last], *q = nil, (*q)[:last]
	return b
}
