package rfc9421

import (
	"crypto"
	"crypto/elliptic"
	"crypto/x509"
	_ "embed"
	"encoding/pem"
	"fmt"
	"slices"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/forge/fixturekey"
	"github.com/gtp-conform/gtp-conform/internal/forge/pemkey"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// secondKey names the Ed25519 key of a second trusted signer.
const secondKey = "second"

// keyPair is a key with its private half.
type keyPair struct {
	id      string
	alg     httpsig.Algorithm
	private crypto.Signer
	secret  []byte
}

//go:embed rfc-keys.pem
var rfcKeysPEM []byte

// rfcKeys holds the test keys of RFC 9421, appendix B.1, by id.
var rfcKeys = sync.OnceValues(func() (map[string]keyPair, error) {
	keys := map[string]keyPair{}
	for block, rest := pem.Decode(rfcKeysPEM); block != nil; block, rest = pem.Decode(rest) {
		key := keyPair{id: block.Headers["Id"], alg: httpsig.Algorithm(block.Headers["Alg"])}
		if key.alg == httpsig.HMACSHA256 {
			key.secret = block.Bytes
		} else {
			private, err := x509.ParsePKCS8PrivateKey(block.Bytes)
			if err != nil {
				return nil, err
			}
			key.private = private.(crypto.Signer)
		}
		keys[key.id] = key
	}
	return keys, nil
})

// findKey returns the run's key for an algorithm, or one of the RFC's keys by id.
// RSA keys cannot be derived from a seed, so the RFC's serve for those algorithms.
func findKey(keys *core.Keys, name string) (key keyPair, err error) {
	key = keyPair{id: "key-" + name, alg: httpsig.Algorithm(name)}
	switch key.alg {
	case httpsig.Ed25519, secondKey:
		key.alg, key.private = httpsig.Ed25519, keys.Private(key.id)
	case httpsig.HMACSHA256:
		key.secret = slices.Concat(keys.Seed(key.id), keys.Seed(key.id+"/more"))
	case httpsig.ECDSAP256:
		key.private = fixturekey.ECDSA(keys, key.id, elliptic.P256())
	case httpsig.ECDSAP384:
		key.private = fixturekey.ECDSA(keys, key.id, elliptic.P384())
	case httpsig.RSAPSS:
		return findKey(keys, "test-key-rsa-pss")
	case httpsig.RSAPKCS1:
		return findKey(keys, "test-key-rsa")
	default:
		published, err := rfcKeys()
		key = published[name]
		if err == nil && key.id == "" {
			err = fmt.Errorf("there is no key %q: use an algorithm out of %q", name, httpsig.Algorithms())
		}
		return key, err
	}
	return key, err
}

// forVerifier returns what a verifier knows of the key.
func (k keyPair) forVerifier() Key {
	key := Key{ID: k.id, Alg: k.alg, Secret: k.secret}
	if k.private != nil {
		key.PEM = pemkey.Public(k.private.Public())
	}
	return key
}

// forSigner returns what a signer knows of the key.
func (k keyPair) forSigner() *Key {
	key := &Key{ID: k.id, Alg: k.alg, Secret: k.secret}
	if k.private != nil {
		key.PEM = pemkey.Private(k.private)
	}
	return key
}

// parsed returns the key in the reference's terms.
func (k Key) parsed() (httpsig.Key, error) {
	if k.Secret != nil {
		return httpsig.NewKey(k.Alg, k.Secret)
	}
	return httpsig.ParsePEM(k.Alg, []byte(k.PEM))
}
