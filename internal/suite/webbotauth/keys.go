package webbotauth

import (
	"github.com/gtp-conform/gtp-conform/internal/forge"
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

// fixtureKey returns a run's key of that name.
func fixtureKey(keys *core.Keys, name string) forge.Key {
	switch name {
	case keySecret:
		return forge.Key{Alg: httpsig.HMACSHA256, Secret: keys.Seed(name)}
	case keyRSA:
		return forge.DeriveKey(keys, name, httpsig.RSAPSS)
	case keyECDSA:
		key := forge.DeriveKey(keys, name, httpsig.ECDSAP256)
		key.AnyS = true
		return key
	case keyPublished:
		key, _ := forge.PublishedKey("test-key-ed25519")
		return key
	}
	return forge.DeriveKey(keys, name, httpsig.Ed25519)
}
