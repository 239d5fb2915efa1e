// Package edkey verifies Ed25519 signatures by registered keys, faster than the
// standard library and with the same answers.
//
// A signature (R, S) by key A is valid if [S]B - [k]A encodes as R. Most of the
// cost is doubling points, and a table of multiples of A and one of B leave only
// additions. A key earns its table by repeated use; until then, and whenever
// there is no room, the standard library does the work. Every input is public,
// so nothing here needs to run in constant time.
package edkey

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/binary"
	"maps"
	"sync"
	"sync/atomic"

	"filippo.io/edwards25519"
)

const (
	// A width is the bits of a scalar that one addition takes.
	wide          = 6       // 220 KB a key
	narrow        = 4       // 82 KB a key, and a quarter slower
	baseWidth     = 10      // 2 MB, once
	maxWide       = 128     // 28 MB at most
	maxTables     = 1024    // 102 MB at most
	usesPerTable  = 16      // a table costs about five verifications to build
	maxCandidates = 1 << 14 // keys whose uses are being counted
)

var (
	shared    cache
	baseTable = sync.OnceValue(func() table { return newTable(edwards25519.NewGeneratorPoint(), baseWidth) })
)

// Verify reports whether signature is key's signature of message. It accepts
// exactly what [ed25519.Verify] accepts, and is false for a key of the wrong length.
func Verify(key ed25519.PublicKey, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && shared.verify(publicKey(key), message, signature)
}

type publicKey [ed25519.PublicKeySize]byte

// A table holds, for each digit of a scalar in base 2^width, the multiples of a
// point that the digit can stand for. Digits are signed, which halves it.
type table struct {
	width  int
	points []edwards25519.Point
}

func newTable(point *edwards25519.Point, width int) table {
	const scalarBits = 253
	digits, half := scalarBits/width+1, 1<<(width-1)
	points, unit := make([]edwards25519.Point, digits*half), *point
	for digit := range digits {
		row := points[digit*half:][:half]
		row[0] = unit
		for i := 1; i < half; i++ {
			row[i].Add(&row[i-1], &unit)
		}
		unit.Add(&row[half-1], &row[half-1])
	}
	return table{width, points}
}

// addMultiple adds [scalar]P to sum, where P is the table's point.
func (t table) addMultiple(sum *edwards25519.Point, scalar *edwards25519.Scalar) {
	var bits [32 + 4]byte
	copy(bits[:], scalar.Bytes())
	// Fetching every term before adding any lets the cache misses overlap.
	var terms [256/narrow + 1]edwards25519.Point
	var negative [len(terms)]bool
	count, carry, half := 0, 0, 1<<(t.width-1)
	for row, bit := 0, 0; row < len(t.points); row, bit = row+half, bit+t.width {
		digit := int(binary.LittleEndian.Uint32(bits[bit/8:])>>(bit%8))&(2*half-1) + carry
		if carry = 0; digit > half {
			digit, carry = 2*half-digit, 1
		}
		if digit != 0 {
			terms[count], negative[count] = t.points[row+digit-1], carry == 1
			count++
		}
	}
	for i := range count {
		if negative[i] {
			sum.Subtract(sum, &terms[i])
		} else {
			sum.Add(sum, &terms[i])
		}
	}
}

// A preparedKey is a key with the table of its negation.
type preparedKey struct {
	key      publicKey
	negation table
	lastUsed atomic.Int64 // by the cache's clock
}

func prepare(key publicKey, width int) (*preparedKey, error) {
	point, err := new(edwards25519.Point).SetBytes(key[:])
	if err != nil {
		return nil, err
	}
	return &preparedKey{key: key, negation: newTable(point.Negate(point), width)}, nil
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
	sum := edwards25519.NewIdentityPoint()
	baseTable().addMultiple(sum, s)
	p.negation.addMultiple(sum, k)
	return bytes.Equal(sum.Bytes(), r)
}

// A cache decides which keys have tables. Using one takes no lock.
type cache struct {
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
	valid := ed25519.Verify(key[:], message, signature)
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

// idlest returns the key with a table of that width that has been idle longest, if any has been since then.
func (keys keySet) idlest(width int, since int64) (idlest *preparedKey) {
	for _, p := range keys {
		if used := p.lastUsed.Load(); used < since && p.negation.width == width {
			idlest, since = p, used
		}
	}
	return idlest
}

// admit gives key a wide table if it can, and else a narrow one. It displaces only a
// key that lay idle all the while this one was counted, so keys in equal use never take turns.
func (c *cache) admit(key publicKey, since int64) {
	keys, width := c.keys(), wide
	var idlest *preparedKey
	if len(keys) >= maxWide {
		if idlest = keys.idlest(wide, since); idlest == nil {
			width = narrow
		}
	}
	if width == narrow && len(keys) >= maxTables {
		if idlest = keys.idlest(narrow, since); idlest == nil {
			return
		}
	}
	p, err := prepare(key, width)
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
