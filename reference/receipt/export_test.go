package receipt

import "crypto/sha256"

// The published vectors test these parts on their own.
var (
	StrictJSON     = strict.JSON
	FiniteJSON     = finite.JSON
	WellFormedJSON = wellFormed.JSON
	Digest         = digest
)

func (v *Verifier) Authenticate(receipt []byte) error {
	_, _, err := v.authenticate(receipt)
	return err
}

func (v *Verifier) CheckAssertionOf(keyID string, signoff []byte) bool {
	parsed, err := parse(strict, signoff)
	challenge := sha256.Sum256([]byte(parsed.get("context").Raw))
	return err == nil && v.checkAssertion(v.approvers[keyID].key, parsed.get("webauthn"), challenge)
}
