// Package pemkey writes Ed25519, ECDSA and RSA keys as PEM.
package pemkey

import (
	"crypto"
	"crypto/x509"
	"encoding/pem"
)

// Public returns a key as SPKI.
func Public(key crypto.PublicKey) string {
	der, _ := x509.MarshalPKIXPublicKey(key) // it fails only for other kinds of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

// Private returns a key as PKCS #8.
func Private(key crypto.Signer) string {
	der, _ := x509.MarshalPKCS8PrivateKey(key) // it fails only for other kinds of key
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}
