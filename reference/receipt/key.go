package receipt

import (
	"crypto"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

// EncodeKey returns a public key as the formats write it: its
// SubjectPublicKeyInfo in unpadded base64url.
func EncodeKey(key crypto.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return base64.RawURLEncoding.EncodeToString(der), err
}

func parseKey(text string) (crypto.PublicKey, error) {
	der := decodeAnyBase64(strings.TrimSpace(text))
	if der == nil {
		return nil, errors.New("the key is not base64")
	}
	key, err := x509.ParsePKIXPublicKey(der)
	if err != nil {
		return nil, fmt.Errorf("the key's %d bytes are not a SubjectPublicKeyInfo", len(der))
	}
	return key, nil
}

func parseEd25519Key(text string) (ed25519.PublicKey, error) {
	key, err := parseKey(text)
	if err != nil {
		return nil, err
	}
	edKey, ok := key.(ed25519.PublicKey)
	if !ok {
		return nil, errors.New("the key is not an Ed25519 key")
	}
	return edKey, edkey.Check(edKey)
}

var (
	base64URL = base64.RawURLEncoding.Strict()
	base64Std = base64.RawStdEncoding.Strict()
)

// decodeAnyBase64 is [decode] for either alphabet, but not a mixture, with up to two "=".
func decodeAnyBase64(text string) []byte {
	digits := strings.TrimRight(text, "=")
	if len(text)-len(digits) > 2 || len(text)%4 == 1 {
		return nil
	}
	if strings.ContainsAny(digits, "+/") {
		return decode(base64Std, digits)
	}
	return decode(base64URL, digits)
}

// decode returns nil for text that is not clean base64, which no key, signature
// or JSON can pass for. It also refuses the line breaks that package base64 skips.
func decode(encoding *base64.Encoding, text string) []byte {
	data, err := encoding.DecodeString(text)
	if err != nil || strings.ContainsAny(text, "\r\n") {
		return nil
	}
	return data
}
