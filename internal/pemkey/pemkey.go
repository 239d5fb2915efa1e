// Package pemkey writes Ed25519 keys as PEM.
package pemkey

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
)

// Public returns a key as SPKI.
func Public(key ed25519.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // it fails only for other kinds of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// Private returns a key as PKCS #8.
func Private(key ed25519.PrivateKey) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it fails only for other kinds of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
