// Package edkey verifies Ed25519 signatures by registered keys, faster than the
// standard library and with the same answers for every key that has an owner.
//
// A signature (R, S) by key A is valid if [S]B - [k]A encodes as R. Most of the
// cost is doubling points, and a table of multiples of A and one of B leave just
// seven doublings. A key earns its table by repeated use; until then, and
// whenever there is no room, the standard library does the work. Every input is
// public, so nothing here needs to run in constant time.
package edkey

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"filippo.io/edwards25519"
)

const (
	keyRows, keyRowBytes   = 4, 8  // 82 KB a key
	baseRows, baseRowBytes = 3, 11 // 492 KB, once

	maxTables     = 1024    // 84 MB at most
	usesPerTable  = 16      // a table costs about three verifications to build
	maxCandidates = 1 << 14 // keys whose uses are being counted
)

var (
	shared    = cache{capacity: maxTables}
	baseTable = sync.OnceValue(func() *table { return new(newTable(edwards25519.NewGeneratorPoint(), baseRows, baseRowBytes)) })
)

// Verify reports whether signature is key's signature of message. It accepts
// exactly what [ed25519.Verify] accepts, but is false for a key that [Check] refuses.
func Verify(key ed25519.PublicKey, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && shared.verify(publicKey(key), message, signature)
}

// Check refuses a key that no private key has. Anyone can sign for a point of small
// order, and 32 zero bytes are one.
func Check(key ed25519.PublicKey) error {
	if len(key) != ed25519.PublicKeySize {
		return fmt.Errorf("an Ed25519 public key has %d bytes, not %d", ed25519.PublicKeySize, len(key))
	}
	point, err := new(edwards25519.Point).SetBytes(key)
	if err != nil {
		return errors.New("the Ed25519 public key is not a point of the curve")
	}
	if point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1 {
		return errors.New("the Ed25519 public key has small order, so anyone can sign for it")
	}
	return nil
}

type publicKey [ed25519.PublicKeySize]byte

// A table multiplies a point P by the signed comb method.
//
// An odd number is a sum of ±2^i with one sign for each i. Group those signs in
// eights, like the bits of bytes, and call the jth of every byte column j. The
// number is then the sum of 2^j × column j, and a column is a sum of ±256^i.
// A row of the table holds that sum, times P, for every choice of signs in a run of
// bytes. It leaves out those that end in a minus, since they negate the others.
type table struct {
	point          edwards25519.Point
	rows, rowBytes int
	sums           []edwards25519.Point // row after row
}

func newTable(point *edwards25519.Point, rows, rowBytes int) table {
	t := table{*point, rows, rowBytes, make([]edwards25519.Point, rows<<(rowBytes-1))}
	power, powers := *point, make([]edwards25519.Point, rowBytes)
	for r := range rows {
		for i := range powers {
			powers[i] = power
			for range 8 {
				power.Double(&power)
			}
		}
		fillSignedSums(t.row(r), powers)
	}
	return t
}

func (t *table) row(r int) []edwards25519.Point {
	size := 1 << (t.rowBytes - 1)
	return t.sums[r*size:][:size]
}

// fillSignedSums writes every sum of ±points in which the last is positive. Bit i
// of an index is set where point i is positive.
func fillSignedSums(sums, points []edwards25519.Point) {
	last := len(points) - 1
	sums[0] = points[last]
	for i := range last {
		sums[0].Subtract(&sums[0], &points[i])
	}
	for i := range last {
		twice := new(edwards25519.Point).Double(&points[i])
		for index := range 1 << i {
			sums[index|1<<i].Add(&sums[index], twice)
		}
	}
}

// signs holds a bit for each sign of a number, set for plus.
type signs [baseRows * baseRowBytes]byte

// signsOf returns the signs of the odd number scalar|1: its bits after the first, then a plus.
func (t *table) signsOf(scalar []byte) (s signs) {
	copy(s[:], scalar)
	for i := range scalar {
		s[i] = s[i]>>1 | s[i+1]<<7
	}
	s[t.rows*t.rowBytes-1] |= 0x80
	return s
}

type term struct {
	point    *edwards25519.Point
	negative bool
}

// appendColumn appends the terms of one column, which are one from each row.
func (t *table) appendColumn(terms []term, s *signs, column int) []term {
	for r := range t.rows {
		row, index := t.row(r), 0
		for i, b := range s[r*t.rowBytes:][:t.rowBytes] {
			index |= int(b>>column&1) << i
		}
		negative := index < len(row)
		if negative {
			index = ^index
		}
		terms = append(terms, term{&row[index&(len(row)-1)], negative})
	}
	return terms
}

// addToBase returns [k]P + [s]B. It never reduces a scalar by the order of B,
// which is not the order of every P.
func (t *table) addToBase(k, s []byte) edwards25519.Point {
	const perColumn = keyRows + baseRows
	base := baseTable()
	kSigns, sSigns := t.signsOf(k), base.signsOf(s)
	terms := make([]term, 0, 8*perColumn)
	for column := 7; column >= 0; column-- {
		terms = t.appendColumn(terms, &kSigns, column)
		terms = base.appendColumn(terms, &sSigns, column)
	}
	// Fetching every point before adding any lets the cache misses overlap.
	var fetched [8 * perColumn]edwards25519.Point
	for i, term := range terms {
		fetched[i] = *term.point
	}

	sum := edwards25519.NewIdentityPoint()
	for i, term := range terms {
		if i > 0 && i%perColumn == 0 {
			sum.Double(sum)
		}
		if term.negative {
			sum.Subtract(sum, &fetched[i])
		} else {
			sum.Add(sum, &fetched[i])
		}
	}
	// An even scalar was taken to be one more.
	if k[0]%2 == 0 {
		sum.Subtract(sum, &t.point)
	}
	if s[0]%2 == 0 {
		sum.Subtract(sum, &base.point)
	}
	return *sum
}

// A preparedKey is a key with the table of its negation.
type preparedKey struct {
	key      publicKey
	negation table
	lastUsed atomic.Int64 // by the cache's clock
}

func prepare(key publicKey) (*preparedKey, error) {
	point, err := new(edwards25519.Point).SetBytes(key[:])
	if err != nil {
		return nil, err
	}
	return &preparedKey{key: key, negation: newTable(point.Negate(point), keyRows, keyRowBytes)}, nil
}

// verify is RFC 8032 as the standard library reads it: S must be canonical, the
// key is hashed as written, R is compared as bytes, and there is no cofactor.
func (p *preparedKey) verify(message, signature []byte) bool {
	if len(signature) != ed25519.SignatureSize {
		return false
	}
	r := signature[:32]
	s, err := edwards25519.NewScalar().SetCanonicalBytes(signature[32:])
	if err != nil {
		return false
	}
	hash := sha512.New()
	hash.Write(r)
	hash.Write(p.key[:])
	hash.Write(message)
	k, err := edwards25519.NewScalar().SetUniformBytes(hash.Sum(make([]byte, 0, sha512.Size)))
	if err != nil {
		return false
	}
	sum := p.negation.addToBase(k.Bytes(), s.Bytes())
	return bytes.Equal(sum.Bytes(), r)
}

// A cache decides which keys have tables. Using one takes no lock.
type cache struct {
	capacity int
	prepared atomic.Value // a keySet, replaced and never changed
	clock    atomic.Int64 // counts valid signatures by keys with no table

	mu         sync.Mutex
	candidates map[publicKey]candidate
}

type keySet map[publicKey]*preparedKey

type candidate struct{ uses, since int64 }

func (c *cache) keys() keySet {
	keys, _ := c.prepared.Load().(keySet)
	return keys
}

func (c *cache) verify(key publicKey, message, signature []byte) bool {
	if p := c.keys()[key]; p != nil {
		if now := c.clock.Load(); p.lastUsed.Load() != now { // spares other cores a write
			p.lastUsed.Store(now)
		}
		return p.verify(message, signature)
	}
	valid := ed25519.Verify(key[:], message, signature) && Check(key[:]) == nil // so no such key gets a table
	if valid {
		c.count(key)
	}
	return valid
}

func (c *cache) count(key publicKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.candidates == nil || len(c.candidates) >= maxCandidates {
		c.candidates = map[publicKey]candidate{}
	}
	now, seen := c.clock.Add(1), c.candidates[key]
	if seen.uses++; seen.uses == 1 {
		seen.since = now
	}
	c.candidates[key] = seen
	if seen.uses == usesPerTable {
		delete(c.candidates, key)
		c.admit(key, seen.since)
	}
}

// idlest returns the key that has been idle longest, if any has been since then.
func (keys keySet) idlest(since int64) (idlest *preparedKey) {
	for _, p := range keys {
		if used := p.lastUsed.Load(); used < since {
			idlest, since = p, used
		}
	}
	return idlest
}

// admit gives key a table if there is room. It displaces only a key that lay idle
// all the while this one was counted, so keys in equal use never take turns.
func (c *cache) admit(key publicKey, since int64) {
	keys := c.keys()
	var idlest *preparedKey
	if len(keys) >= c.capacity {
		if idlest = keys.idlest(since); idlest == nil {
			return
		}
	}
	p, err := prepare(key)
	if err != nil {
		return
	}
	p.lastUsed.Store(c.clock.Load())
	next := keySet{key: p}
	maps.Copy(next, keys)
	if idlest != nil {
		delete(next, idlest.key)
	}
	c.prepared.Store(next)
}
