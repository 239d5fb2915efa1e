package receipt

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/sha256"
	"slices"
)

// Authenticator data is the hash of the relying party's id, a byte of flags and a counter.
const (
	flagsOffset          = sha256.Size
	minAuthenticatorData = flagsOffset + 1 + 4
	presentAndVerified   = 0x01 | 0x04
)

// checkAssertion reports whether a WebAuthn assertion shows that the holder of
// key approved challenge on our site.
func (v *Verifier) checkAssertion(key crypto.PublicKey, assertion value, challenge [sha256.Size]byte) bool {
	authenticator := decode(base64URL, assertion.text("authenticator_data"))
	clientData := decode(base64URL, assertion.text("client_data_json"))
	signature := decode(base64URL, assertion.text("signature"))

	// The authenticator was talking to us, and made sure of its user.
	rpHash := sha256.Sum256([]byte(v.trust.RPID))
	if len(authenticator) < minAuthenticatorData || !bytes.HasPrefix(authenticator, rpHash[:]) ||
		authenticator[flagsOffset]&presentAndVerified != presentAndVerified {
		return false
	}

	// The browser was on our page, not framed by another, and asked about this challenge.
	client, err := parse(wellFormed, clientData)
	if err != nil || client.text("type") != "webauthn.get" ||
		client.text("challenge") != base64URL.EncodeToString(challenge[:]) ||
		!slices.Contains(v.trust.Origins, client.text("origin")) || client.get("crossOrigin").isTrue() {
		return false
	}

	// The key signed both.
	clientHash := sha256.Sum256(clientData)
	signed := sha256.Sum256(append(authenticator, clientHash[:]...))
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		return ecdsa.VerifyASN1(key, signed[:], signature)
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, signed[:], signature) == nil
	default:
		return false
	}
}
