package forge

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"sync"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Key is a private key or a shared secret, and the one algorithm that it is for.
type Key struct {
	Alg     httpsig.Algorithm
	Private crypto.Signer
	Secret  []byte
	// AnyS leaves the s of an ECDSA signature as it comes. Otherwise it is the lower of the two that verify.
	AnyS bool
}

// DeriveKey returns a run's key of that name, which is the same whenever the run's secret is.
// For an unknown algorithm it is neither private key nor secret.
func DeriveKey(keys *core.Keys, name string, alg httpsig.Algorithm) Key {
	key := Key{Alg: alg}
	long := func() []byte { return slices.Concat(keys.Seed(name), keys.Seed(name+"/more")) }
	switch alg {
	case httpsig.Ed25519:
		key.Private = keys.Private(name)
	case httpsig.HMACSHA256:
		key.Secret = long()
	case httpsig.ECDSAP256:
		key.Private = deriveECDSA(long(), elliptic.P256())
	case httpsig.ECDSAP384:
		key.Private = deriveECDSA(long(), elliptic.P384())
	case httpsig.RSAPSS, httpsig.RSAPKCS1:
		key.Private = RSAKey(keys.Seed(name), func() []*big.Int { return smallPrimes(keys, name) })
	}
	return key
}

func deriveECDSA(seed []byte, curve elliptic.Curve) *ecdsa.PrivateKey {
	seed[0] &= 0x7f // which puts it below the order of the curve, where any number but zero is a key
	key, _ := ecdsa.ParseRawPrivateKey(curve, seed[:curve.Params().BitSize/8])
	return key
}

// rsaKeys holds a func() *rsa.PrivateKey for each seed, because finding primes is slow.
var rsaKeys sync.Map

const rsaExponent = 65537

// RSAKey returns the key of a seed. It is made once, of the first primes that suit the exponent.
// [rsa.GenerateKey] never gives the same key twice.
func RSAKey(seed []byte, nextPrimes func() []*big.Int) *rsa.PrivateKey {
	derive, _ := rsaKeys.LoadOrStore(string(seed), sync.OnceValue(func() *rsa.PrivateKey {
		key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{E: rsaExponent}}
		for key.D == nil {
			totient := big.NewInt(1)
			key.N, key.Primes = big.NewInt(1), nextPrimes()
			for _, prime := range key.Primes {
				key.N.Mul(key.N, prime)
				totient.Mul(totient, new(big.Int).Sub(prime, big.NewInt(1)))
			}
			key.D = new(big.Int).ModInverse(big.NewInt(rsaExponent), totient)
		}
		key.Precompute()
		return key
	}))
	return derive.(func() *rsa.PrivateKey)()
}

// smallPrimes finds eight for a 2048-bit key, in a hundredth of the time that two large ones take.
// A verifier sees only the modulus, and cannot tell. A signer could, so it is given a [PublishedKey].
func smallPrimes(keys *core.Keys, name string) (primes []*big.Int) {
	for i := range 8 {
		seed := keys.Seed(fmt.Sprint(name, i))
		seed[0], seed[len(seed)-1] = 0xff, 1 // large enough for the product to have every bit, and odd
		prime := new(big.Int).SetBytes(seed)
		for !prime.ProbablyPrime(0) || new(big.Int).Mod(prime, big.NewInt(rsaExponent)).Int64() == 1 {
			prime.Add(prime, big.NewInt(2))
		}
		primes = append(primes, prime)
	}
	return primes
}

//go:embed rfc-keys.pem
var publishedPEM []byte

var publishedKeys = sync.OnceValue(func() map[string]Key {
	keys := map[string]Key{}
	for block, rest := pem.Decode(publishedPEM); block != nil; block, rest = pem.Decode(rest) {
		key := Key{Alg: httpsig.Algorithm(block.Headers["Alg"])}
		if key.Alg == httpsig.HMACSHA256 {
			key.Secret = block.Bytes
		} else {
			private, _ := x509.ParsePKCS8PrivateKey(block.Bytes) // the RFC's examples test each
			key.Private = private.(crypto.Signer)
		}
		keys[block.Headers["Id"]] = key
	}
	return keys
})

// PublishedKey returns one of the test keys of RFC 9421, appendix B.1, such as "test-key-rsa".
func PublishedKey(id string) (key Key, found bool) {
	key, found = publishedKeys()[id]
	return key, found
}

// PublicPEM returns an Ed25519, ECDSA or RSA key as SPKI.
func PublicPEM(key crypto.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // it fails only for other kinds of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// PrivatePEM returns such a key as PKCS #8.
func PrivatePEM(key crypto.Signer) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it fails only for other kinds of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

// PrivateJWK returns what a signer is given.
func (k Key) PrivateJWK() httpsig.JWK {
	encode := base64.RawURLEncoding.EncodeToString
	switch key := k.Private.(type) {
	case ed25519.PrivateKey:
		return httpsig.JWK{Kty: "OKP", Crv: "Ed25519", X: encode(key[ed25519.SeedSize:]), D: encode(key.Seed())}
	case *ecdsa.PrivateKey:
		d, _ := key.Bytes() // neither fails on these curves
		point, _ := key.PublicKey.Bytes()
		x, y := point[1:1+len(d)], point[1+len(d):]
		return httpsig.JWK{Kty: "EC", Crv: key.Params().Name, X: encode(x), Y: encode(y), D: encode(d)}
	case *rsa.PrivateKey:
		jwk := httpsig.JWK{Kty: "RSA", N: encode(key.N.Bytes()), E: encode(big.NewInt(int64(key.E)).Bytes()), D: encode(key.D.Bytes())}
		if crt := key.Precomputed; len(key.Primes) == 2 {
			jwk.P, jwk.Q = encode(key.Primes[0].Bytes()), encode(key.Primes[1].Bytes())
			jwk.DP, jwk.DQ, jwk.QI = encode(crt.Dp.Bytes()), encode(crt.Dq.Bytes()), encode(crt.Qinv.Bytes())
		}
		return jwk
	}
	return httpsig.JWK{Kty: "oct", K: encode(k.Secret)}
}

// JWK returns what a verifier is given. Of a shared secret, that is the secret.
func (k Key) JWK() httpsig.JWK {
	all := k.PrivateJWK()
	return httpsig.JWK{Kty: all.Kty, Crv: all.Crv, X: all.X, Y: all.Y, N: all.N, E: all.E, K: all.K}
}

// Thumbprint is that of RFC 7638, by SHA-256.
func (k Key) Thumbprint() string {
	jwk := k.JWK()
	members := map[string]string{"kty": jwk.Kty, "crv": jwk.Crv, "x": jwk.X, "y": jwk.Y, "n": jwk.N, "e": jwk.E, "k": jwk.K}
	maps.DeleteFunc(members, func(_, value string) bool { return value == "" })
	text, _ := json.Marshal(members) // strings always encode, and in the order of their names
	sum := sha256.Sum256(text)
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Parsed returns the key in the reference's terms, to check what a target has signed.
func (k Key) Parsed() httpsig.Key {
	key, _ := k.JWK().Key(k.Alg) // the zero key verifies nothing
	return key
}
