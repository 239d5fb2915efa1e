package gtp

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

// Key is a registered public key and the one driver that it speaks for.
// With no DriverID or no DriverType it identifies nobody.
type Key struct {
	Public     ed25519.PublicKey
	DriverID   string
	DriverType string
}

// ParsePublicKey reads an Ed25519 key in SPKI PEM. It refuses one of small order, for which anyone can sign.
func ParsePublicKey(text []byte) (ed25519.PublicKey, error) {
	key, err := parseKey[ed25519.PublicKey](text, "PUBLIC KEY", x509.ParsePKIXPublicKey)
	if err != nil {
		return nil, err
	}
	if err := edkey.Check(key); err != nil {
		return nil, fmt.Errorf("unusable: %w", err)
	}
	return key, nil
}

// ParsePrivateKey reads an Ed25519 key in PKCS #8 PEM.
func ParsePrivateKey(text []byte) (ed25519.PrivateKey, error) {
	return parseKey[ed25519.PrivateKey](text, "PRIVATE KEY", x509.ParsePKCS8PrivateKey)
}

func parseKey[K ~[]byte](text []byte, kind string, parse func([]byte) (any, error)) (K, error) {
	block, _ := pem.Decode(text)
	if block == nil || block.Type != kind {
		return nil, fmt.Errorf("not a PEM block that begins -----BEGIN %s-----", kind)
	}
	parsed, err := parse(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("a damaged key: %w", err)
	}
	key, ok := parsed.(K)
	if !ok {
		return nil, errors.New("not an Ed25519 key")
	}
	return key, nil
}
