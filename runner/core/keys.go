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

	// A sync.Map here would be compiled again in every package that uses Keys.
	mu      sync.Mutex
	derived map[string]ed25519.PrivateKey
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
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.derived == nil {
		k.derived = map[string]ed25519.PrivateKey{}
	}
	if k.derived[name] == nil {
		k.derived[name] = ed25519.NewKeyFromSeed(k.Seed(name))
	}
	return k.derived[name]
}

// Public returns the public half of [Keys.Private].
func (k *Keys) Public(name string) ed25519.PublicKey {
	return k.Private(name).Public().(ed25519.PublicKey)
}
