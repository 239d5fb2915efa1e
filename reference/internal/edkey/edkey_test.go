package edkey

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"filippo.io/edwards25519"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func hashToScalar(parts ...[]byte) *edwards25519.Scalar {
	sum := sha512.Sum512(slices.Concat(parts...))
	return must(edwards25519.NewScalar().SetUniformBytes(sum[:]))
}

func littleEndian(n *big.Int) []byte {
	encoded := n.FillBytes(make([]byte, 32))
	slices.Reverse(encoded)
	return encoded
}

func twoToThe(n uint) *big.Int { return new(big.Int).Lsh(big.NewInt(1), n) }

var (
	order8    = must(new(edwards25519.Point).SetBytes(must(hex.DecodeString("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05"))))
	groupSize = new(big.Int).Add(twoToThe(252), new(big.Int).SetBytes(must(hex.DecodeString("14def9dea2f79cd65812631a5cf5d3ed"))))
)

// Ways in which craft strays from an honest signature.
const (
	smallKey = 1 << iota
	smallR
	oddKeyEncoding
	oddREncoding
	unreducedS
	everyQuirk = 1<<iota - 1
)

// encode returns [secret]B plus a multiple of a point of order 8. If odd, it picks
// a non-canonical encoding where one exists: y+p for y, or a sign on an x of zero.
func encode(secret *edwards25519.Scalar, torsion byte, odd bool) []byte {
	point := new(edwards25519.Point).ScalarBaseMult(secret)
	for range torsion % 8 {
		point.Add(point, order8)
	}
	encoded := point.Bytes()
	if !odd {
		return encoded
	}
	flipped := slices.Clone(encoded)
	flipped[31] ^= 0x80
	wrapped := slices.Concat([]byte{0xed + encoded[0]}, bytes.Repeat([]byte{0xff}, 30), []byte{encoded[31] | 0x7f})
	for _, other := range [][]byte{wrapped, flipped} {
		if same, err := new(edwards25519.Point).SetBytes(other); err == nil && same.Equal(point) == 1 {
			return other
		}
	}
	return encoded
}

// craft signs with points of small or mixed order. Whether the result is valid
// turns on exactly the details in which Ed25519 libraries differ.
func craft(message []byte, keyTorsion, rTorsion, quirks byte) (key, signature []byte) {
	a, r := hashToScalar([]byte("a"), message), hashToScalar([]byte("r"), message)
	if quirks&smallKey != 0 {
		a = edwards25519.NewScalar()
	}
	if quirks&smallR != 0 {
		r = edwards25519.NewScalar()
	}
	key = encode(a, keyTorsion, quirks&oddKeyEncoding != 0)
	encodedR := encode(r, rTorsion, quirks&oddREncoding != 0)
	s := r.MultiplyAdd(hashToScalar(encodedR, key, message), a, r).Bytes()
	if quirks&unreducedS != 0 {
		slices.Reverse(s)
		s = littleEndian(new(big.Int).Add(new(big.Int).SetBytes(s), groupSize))
	}
	return key, slices.Concat(encodedR, s)
}

// agree holds the table's answer to the standard library's, and returns it.
func agree(t *testing.T, key, message, signature []byte) bool {
	want := len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, signature)
	if len(key) == ed25519.PublicKeySize {
		p, err := prepare(publicKey(key))
		require.Equal(t, want, err == nil && p.verify(message, signature), "key %x, signature %x", key, signature)
	} else {
		require.False(t, Verify(key, message, signature))
	}
	return want
}

func TestAgreesOnOddPointsAndScalars(t *testing.T) {
	random, valid := rand.New(rand.NewPCG(1, 2)), map[byte]int{}
	for quirks := range byte(everyQuirk + 1) {
		for i := range byte(16) {
			message := fmt.Append(nil, random.Uint64())
			key, signature := craft(message, i, i/8*byte(random.Uint32()), quirks)
			if agree(t, key, message, signature) {
				valid[quirks]++
			}
		}
	}
	for _, quirks := range []byte{0, smallKey, smallR, smallKey | oddKeyEncoding} {
		assert.NotZero(t, valid[quirks], "no valid signature with quirks %05b", quirks)
		assert.Less(t, valid[quirks], 16, "no invalid signature with quirks %05b", quirks)
	}
}

// FuzzVerify crafts a signature, then XORs noise over the key and signature.
func FuzzVerify(f *testing.F) {
	for quirks := range byte(everyQuirk + 1) {
		f.Add([]byte{quirks}, quirks%3, quirks%5, quirks, []byte{})
	}
	f.Add([]byte("turn"), byte(0), byte(0), byte(0), append(make([]byte, 95), 0x80))
	f.Fuzz(func(t *testing.T, message []byte, keyTorsion, rTorsion, quirks byte, noise []byte) {
		key, signature := craft(message, keyTorsion, rTorsion, quirks)
		both := slices.Concat(key, signature)
		for i := range min(len(noise), len(both)) {
			both[i] ^= noise[i]
		}
		agree(t, both[:32], message, both[32:])
	})
}

func TestNothingVerifiesUnderAKeyOfSmallOrder(t *testing.T) {
	for torsion := range byte(8) {
		for _, quirks := range []byte{smallKey, smallKey | oddKeyEncoding} {
			for i, forged := 0, 0; forged <= usesPerTable; i++ {
				message := fmt.Append(nil, i)
				if key, signature := craft(message, torsion, 0, quirks); ed25519.Verify(key, message, signature) {
					forged++
					require.False(t, Verify(key, message, signature), "key %x", key)
				}
			}
		}
	}
}

func TestWrongLengths(t *testing.T) {
	key, signature := craft(nil, 0, 0, 0)
	require.True(t, agree(t, key, nil, signature))
	for _, wrong := range [][]byte{nil, signature[:63], slices.Concat(signature, []byte{0})} {
		assert.False(t, agree(t, key, nil, wrong))
		assert.False(t, agree(t, wrong, nil, signature))
	}
}

// Hashes never give scalars whose signs are all alike. The point has a part of order 8, which shows any reduction.
func TestTableMultipliesEdgeScalars(t *testing.T) {
	one := big.NewInt(1)
	edges := []*big.Int{new(big.Int).Sub(groupSize, one)}
	for bit := range uint(253) {
		edges = append(edges, twoToThe(bit), new(big.Int).Sub(twoToThe(bit), one))
	}
	point := new(edwards25519.Point).Add(edwards25519.NewGeneratorPoint(), order8)
	table := newTable(point, keyRows, keyRowBytes)
	for i, edge := range edges {
		k := must(edwards25519.NewScalar().SetCanonicalBytes(littleEndian(edge)))
		s := must(edwards25519.NewScalar().SetCanonicalBytes(littleEndian(edges[len(edges)-1-i])))
		want := new(edwards25519.Point).VarTimeDoubleScalarBaseMult(k, point, s)
		require.Equal(t, 1, want.Equal(new(table.addToBase(k.Bytes(), s.Bytes()))), "scalar %x", edge)
	}
}

type signer struct {
	key       publicKey
	signature []byte
}

func signers(count int, message []byte) []signer {
	all := make([]signer, count)
	for i := range all {
		private := ed25519.NewKeyFromSeed(binary.BigEndian.AppendUint64(make([]byte, 24), uint64(i)))
		all[i] = signer{publicKey(private.Public().(ed25519.PublicKey)), ed25519.Sign(private, message)}
	}
	return all
}

func TestOnlyRepeatedValidUseEarnsATable(t *testing.T) {
	c := cache{capacity: 1}
	s := signers(1, nil)[0]
	for range usesPerTable {
		require.Empty(t, c.keys())
		require.False(t, c.verify(s.key, []byte("forged"), s.signature))
		require.True(t, c.verify(s.key, nil, s.signature))
	}
	assert.Contains(t, c.keys(), s.key)
}

func TestMoreKeysThanTables(t *testing.T) {
	c := cache{capacity: 30}
	all := signers(c.capacity+20, nil)
	rounds := func(signers []signer) {
		for range usesPerTable {
			for _, s := range signers {
				if p := c.keys()[s.key]; p != nil {
					p.lastUsed.Store(c.clock.Load())
				} else {
					c.count(s.key)
				}
			}
		}
	}
	rounds(all)
	settled := c.keys()
	require.Len(t, settled, c.capacity)
	rounds(all)
	assert.True(t, maps.Equal(settled, c.keys()), "keys in equal use displaced one another")

	busy := all[c.capacity:]
	rounds(busy)
	assert.Len(t, c.keys(), c.capacity)
	for _, s := range busy {
		assert.NotNil(t, c.keys()[s.key], "an idle key kept its table from a busy one")
	}
}

func TestCandidatesAreBounded(t *testing.T) {
	var c cache
	for i := range uint64(maxCandidates + 1) {
		c.count(publicKey(binary.BigEndian.AppendUint64(make([]byte, 24), i)))
	}
	assert.LessOrEqual(t, len(c.candidates), maxCandidates)
}

func TestConcurrentUse(t *testing.T) {
	all := signers(3, nil)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range usesPerTable * len(all) {
				s, other := all[i%len(all)], all[(i+1)%len(all)]
				assert.True(t, Verify(s.key[:], nil, s.signature))
				assert.False(t, Verify(s.key[:], nil, other.signature))
			}
		})
	}
	group.Wait()
}

// BenchmarkVerify goes round its keys, with a different message for each of
// thousands of calls so that the tables are read all over, as in real use.
func BenchmarkVerify(b *testing.B) {
	type signed struct{ key, message, signature []byte }
	for _, keys := range []int{1, 100, maxTables, 2 * maxTables} {
		inputs := make([]signed, 4096)
		for i := range inputs {
			private := ed25519.NewKeyFromSeed(fmt.Appendf(nil, "%032d", i%keys))
			message := fmt.Appendf(nil, "%300d", i)
			inputs[i] = signed{private.Public().(ed25519.PublicKey), message, ed25519.Sign(private, message)}
		}
		run := func(name string, warmUp int, verify func(ed25519.PublicKey, []byte, []byte) bool) {
			b.Run(fmt.Sprintf("keys=%d/%s", keys, name), func(b *testing.B) {
				for i := 0; i < warmUp || b.Loop(); i++ {
					if in := inputs[i%len(inputs)]; !verify(in.key, in.message, in.signature) {
						b.Fatal("a valid signature was refused")
					}
				}
			})
		}
		run("stdlib", 0, ed25519.Verify)
		run("edkey", 2*usesPerTable*keys, Verify)
	}
}
