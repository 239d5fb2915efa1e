// Package receipttest plays the people behind a receipt, for tests: a WebAuthn
// authenticator in software, and the owner who signs a protection plan. It shares
// no code with the verifier.
package receipttest

import (
	"crypto"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/gtp-conform/gtp-conform/reference/canon"
)

// An Object is a JSON object that a test may bend into any shape.
type Object = map[string]any

// Canonical returns the RFC 8785 form of v. It panics if there is none.
func Canonical(v any) []byte {
	return must(canon.JSON(must(json.Marshal(v))))
}

// Hash returns "sha256:" and the hash of v's canonical form.
func Hash(v any) string {
	sum := sha256.Sum256(Canonical(v))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Encode returns unpadded base64url.
func Encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

// ProofContext returns what each signoff of an assurance proof is over.
func ProofContext(claim, receiptID any) Object {
	return Object{"@version": "EP-ASSURANCE-CONTEXT-v1", "claim_hash": Hash(claim), "receipt_id": receiptID}
}

// A Ceremony is one WebAuthn assertion, before it is signed.
type Ceremony struct {
	RPID       string
	Flags      byte
	Counter    []byte
	ClientData Object
}

// The flags of a [Ceremony].
const (
	UserPresent  = 0x01
	UserVerified = 0x04
)

// NewCeremony returns the ceremony in which a verified user approves context on
// https://rpID. Its counter is zero, which says that the authenticator keeps none.
func NewCeremony(rpID string, context any) Ceremony {
	challenge := sha256.Sum256(Canonical(context))
	return Ceremony{rpID, UserPresent | UserVerified, []byte{0, 0, 0, 0},
		Object{"type": "webauthn.get", "challenge": Encode(challenge[:]), "origin": "https://" + rpID}}
}

// Assert signs the ceremony with an ECDSA or RSA key. The same ceremony and key
// always give the same assertion.
func (c Ceremony) Assert(key crypto.Signer) Object {
	rpHash := sha256.Sum256([]byte(c.RPID))
	authenticator := append(append(rpHash[:], c.Flags), c.Counter...)
	clientData := Canonical(c.ClientData)
	clientHash := sha256.Sum256(clientData)
	signed := sha256.Sum256(append(authenticator, clientHash[:]...))
	return Object{
		"authenticator_data": Encode(authenticator),
		"client_data_json":   Encode(clientData),
		"signature":          Encode(must(key.Sign(nil, signed[:], crypto.SHA256))),
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Errorf("receipttest: %w", err))
	}
	return v
}
