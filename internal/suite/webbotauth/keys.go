package webbotauth

import (
	"crypto"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"encoding/base64"
	"fmt"
	"io"
	"math/big"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/forge/fixturekey"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The keys that are not plain Ed25519 ones. Any other name gives one of those.
const (
	keyECDSA     = "ecdsa"
	keyRSA       = "rsa"
	keyPublished = "rfc9421-test"
	keySecret    = "secret"
)

// publishedSeed is that of test-key-ed25519 in RFC 9421, appendix B.1.4.
const publishedSeed = "n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU"

// key is a named key of a run.
type key struct {
	httpsig.Key
	// id is the thumbprint.
	id string
	// public is what the agent would publish. For a shared secret that is the secret.
	public httpsig.JWK
	// private is what a signer is given. The RSA key has none.
	private httpsig.JWK
}

// derived holds each key that has been made, by its seed.
var derived sync.Map

func fixtureKey(keys *core.Keys, name string) key {
	seed := string(keys.Seed(name))
	if k, ok := derived.Load(seed); ok {
		return k.(key)
	}
	k, err := deriveKey(keys, name)
	if err != nil {
		panic(fmt.Errorf("the fixture key %q: %w", name, err)) // any seed makes each kind
	}
	derived.Store(seed, k)
	return k
}

func deriveKey(keys *core.Keys, name string) (k key, err error) {
	seed, encode := keys.Seed(name), base64.RawURLEncoding.EncodeToString
	var algorithm httpsig.Algorithm
	var material any
	switch name {
	case keySecret:
		algorithm, material = httpsig.HMACSHA256, seed
	case keyRSA:
		algorithm, material, seed = httpsig.RSAPSS, repeatable{deriveRSA(keys)}, nil
	case keyECDSA:
		private := fixturekey.ECDSA(keys, name, elliptic.P256())
		if seed, err = private.Bytes(); err != nil {
			return k, err
		}
		material = repeatable{private}
	case keyPublished:
		seed, _ = base64.RawURLEncoding.DecodeString(publishedSeed)
		fallthrough
	default:
		material = ed25519.NewKeyFromSeed(seed)
	}
	if k.Key, err = httpsig.NewKey(algorithm, material); err != nil {
		return k, err
	}

	if name == keySecret {
		k.public = httpsig.JWK{Kty: "oct", K: encode(seed)}
		k.private = k.public
	} else {
		k.public, _ = k.JWK() // every other key has a public half
		k.private = k.public
		k.private.D = encode(seed)
	}
	k.id, err = k.public.Thumbprint()
	return k, err
}

// deriveRSA makes a 2048-bit key of eight small primes, in a hundredth of the time
// that two large ones take. A verifier sees only the modulus, and cannot tell.
func deriveRSA(keys *core.Keys) *rsa.PrivateKey {
	const exponent = 65537
	one, two, e := big.NewInt(1), big.NewInt(2), big.NewInt(exponent)
	private := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: exponent}}
	totient := big.NewInt(1)
	for i := range 8 {
		seed := keys.Seed(fmt.Sprint(keyRSA, i))
		seed[0], seed[len(seed)-1] = 0xff, 1 // large enough for the product to have every bit, and odd
		prime := new(big.Int).SetBytes(seed)
		for !prime.ProbablyPrime(0) || new(big.Int).Mod(prime, e).Cmp(one) == 0 {
			prime.Add(prime, two)
		}
		private.Primes = append(private.Primes, prime)
		private.N.Mul(private.N, prime)
		totient.Mul(totient, new(big.Int).Sub(prime, one))
	}
	private.D = new(big.Int).ModInverse(e, totient)
	private.Precompute()
	return private
}

// repeatable signs without randomness, so that a golden vector never changes.
type repeatable struct{ crypto.Signer }

func (k repeatable) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	if _, isPSS := options.(*rsa.PSSOptions); isPSS {
		return k.Signer.Sign(fixturekey.Salt{}, digest, options)
	}
	return k.Signer.Sign(nil, digest, options) // RFC 6979
}
