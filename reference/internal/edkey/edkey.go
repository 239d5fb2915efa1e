// Package edkey verifies Ed25519 signatures by registered keys.
package edkey

import "crypto/ed25519"

// Verify reports whether signature is key's signature of message. It accepts
// exactly what [ed25519.Verify] accepts, and is false for a key of the wrong length.
func Verify(key ed25519.PublicKey, message, signature []byte) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, message, signature)
}
