package receipt

import (
	"crypto/rsa"
	"math/big"
	"math/rand/v2"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// rsaAuthenticator returns the one WebAuthn key that is RSA. It is not the keyring's: users' vectors
// record this key in their set-ups, and their controls are signed afresh with it.
func rsaAuthenticator(keys *core.Keys) *rsa.PrivateKey {
	seed := keys.Seed("RSA authenticator")
	random := rand.NewChaCha8([32]byte(seed))
	return forge.RSAKey(seed, func() []*big.Int { return []*big.Int{nextPrime(random), nextPrime(random)} })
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
