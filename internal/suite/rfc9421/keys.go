package rfc9421

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// secondKey names the Ed25519 key of a second trusted signer.
const secondKey = "second"

// namedKey is a key and its id.
type namedKey struct {
	id string
	forge.Key
}

// published holds the keys that stand for the RSA algorithms, since a signer is given their private halves.
var published = map[httpsig.Algorithm]string{httpsig.RSAPSS: "test-key-rsa-pss", httpsig.RSAPKCS1: "test-key-rsa"}

// findKey returns the run's key for an algorithm, or one of the RFC's keys by id.
func findKey(keys *core.Keys, name string) (namedKey, error) {
	alg := httpsig.Algorithm(name)
	id := cmp.Or(published[alg], name)
	if key, found := forge.PublishedKey(id); found {
		return namedKey{id, key}, nil
	}
	if name == secondKey {
		alg = httpsig.Ed25519
	}
	if !slices.Contains(httpsig.Algorithms(), alg) {
		return namedKey{}, fmt.Errorf("there is no key %q: use an algorithm out of %q", name, httpsig.Algorithms())
	}
	return namedKey{"key-" + name, forge.DeriveKey(keys, "key-"+name, alg)}, nil
}

// forVerifier returns what a verifier knows of the key.
func (k namedKey) forVerifier() adapterKey {
	key := adapterKey{ID: k.id, Alg: k.Alg, Secret: k.Secret}
	if k.Private != nil {
		key.PEM = forge.PublicPEM(k.Private.Public())
	}
	return key
}

// forSigner returns what a signer knows of the key.
func (k namedKey) forSigner() *adapterKey {
	key := &adapterKey{ID: k.id, Alg: k.Alg, Secret: k.Secret}
	if k.Private != nil {
		key.PEM = forge.PrivatePEM(k.Private)
	}
	return key
}

// parsed returns the key in the reference's terms.
func (k adapterKey) parsed() (httpsig.Key, error) {
	if k.Secret != nil {
		return httpsig.NewKey(k.Alg, k.Secret)
	}
	return httpsig.ParsePEM(k.Alg, []byte(k.PEM))
}
