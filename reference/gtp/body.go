package gtp

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/reference/canon"
)

// Digest returns the content-digest field for a body.
func Digest(body []byte) string {
	sum := sha256.Sum256(body)
	return "sha-256=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
}

// canonical returns the bytes that are hashed for a JSON value. It refuses a
// value whose digest would also be that of a different value.
func canonical(value []byte) ([]byte, error) {
	body, err := canon.Lossless(value)
	if err != nil {
		return nil, fmt.Errorf("the JSON body cannot be signed: %w", err)
	}
	return body, nil
}

func (f fields) matchDigest(body []byte) error {
	if !f.has(FieldDigest) {
		return errors.New("the body has no content-digest")
	}
	if f[FieldDigest] != Digest(body) {
		return errors.New("content-digest is not the digest of the body")
	}
	return nil
}
