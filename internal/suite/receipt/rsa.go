package receipt

import (
	"crypto/rsa"
	"math/big"
	"math/rand/v2"
	"sync"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// rsaKeys holds a func() *rsa.PrivateKey for each seed, because finding primes is slow.
var rsaKeys sync.Map

// rsaAuthenticator returns the one WebAuthn key that is RSA. It is not the keyring's: users' vectors
// record this key in their set-ups, and their controls are signed afresh with it.
func rsaAuthenticator(keys *core.Keys) *rsa.PrivateKey {
	seed := [32]byte(keys.Seed("RSA authenticator"))
	derive, _ := rsaKeys.LoadOrStore(seed, sync.OnceValue(func() *rsa.PrivateKey { return deriveRSA(seed) }))
	return derive.(func() *rsa.PrivateKey)()
}

// deriveRSA returns the 2048-bit key of a seed. [rsa.GenerateKey] never gives the same key twice.
func deriveRSA(seed [32]byte) *rsa.PrivateKey {
	const exponent = 65537
	random, one := rand.NewChaCha8(seed), big.NewInt(1)
	for {
		p, q := nextPrime(random), nextPrime(random)
		totient := new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one))
		if d := new(big.Int).ModInverse(big.NewInt(exponent), totient); d != nil {
			key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: exponent}, D: d, Primes: []*big.Int{p, q}}
			key.Precompute()
			return key
		}
	}
}

// nextPrime draws a prime of 1024 bits. The top two are set, so that a product of two has 2048.
func nextPrime(random *rand.ChaCha8) *big.Int {
	for candidate := make([]byte, 128); ; {
		_, _ = random.Read(candidate) // it never fails
		candidate[0] |= 0xc0
		if n := new(big.Int).SetBytes(candidate); n.ProbablyPrime(0) {
			return n
		}
	}
}
