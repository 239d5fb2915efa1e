// Package fixturekey holds the cryptography that several suites need and the
// standard library withholds: keys that are the same in every run of the golden
// vectors, and signatures that are wrong in a precise way. It is only for tests.
package fixturekey

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"math/big"
	"slices"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// ECDSA returns the key of that name on P-256 or P-384.
func ECDSA(keys *core.Keys, name string, curve elliptic.Curve) *ecdsa.PrivateKey {
	seed := slices.Concat(keys.Seed(name), keys.Seed(name+"/more"))
	seed[0] &= 0x7f                                                            // which puts it below the order of the curve
	key, _ := ecdsa.ParseRawPrivateKey(curve, seed[:curve.Params().BitSize/8]) // any such number but zero is a key
	return key
}

// Salt stands in for randomness in RSA-PSS, so that a message always gets the same signature.
type Salt struct{}

func (Salt) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 's'
	}
	return len(p), nil
}

// groupOrder is L, of RFC 8032.
var groupOrder, _ = new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)

// Unreduced adds the order of the group to the S of an Ed25519 signature, in place.
// The equation still holds, but RFC 8032 requires the smaller number.
func Unreduced(signature []byte) []byte {
	s := signature[len(signature)/2:]
	slices.Reverse(s) // it is little-endian
	s[0] &= 0x7f      // so that the sum fits, even if S was spoiled before
	copy(s, new(big.Int).Add(groupOrder, new(big.Int).SetBytes(s)).Bytes())
	slices.Reverse(s)
	return signature
}
