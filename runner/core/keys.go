package core

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"sync"
)

// Keys derives any number of named keys from one secret.
type Keys struct {
	secret string
	cache  sync.Map // name → ed25519.PrivateKey
}

// FreshKeys returns keys that nobody has seen.
func FreshKeys() *Keys { return KeysFrom(rand.Text() + rand.Text()) }

// KeysFrom returns the keys that a secret gives.
func KeysFrom(secret string) *Keys { return &Keys{secret: secret} }

// Secret returns what the keys derive from.
func (k *Keys) Secret() string { return k.secret }

// Seed returns 32 secret bytes for a name.
func (k *Keys) Seed(name string) []byte {
	mac := hmac.New(sha256.New, []byte(k.secret))
	mac.Write([]byte(name))
	return mac.Sum(nil)
}

// Private returns the Ed25519 key of that name.
func (k *Keys) Private(name string) ed25519.PrivateKey {
	key, ok := k.cache.Load(name)
	if !ok {
		key, _ = k.cache.LoadOrStore(name, ed25519.NewKeyFromSeed(k.Seed(name)))
	}
	return key.(ed25519.PrivateKey)
}

// Public returns the public half of [Keys.Private].
func (k *Keys) Public(name string) ed25519.PublicKey {
	return k.Private(name).Public().(ed25519.PublicKey)
}
