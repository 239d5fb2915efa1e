package receipt

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"time"
)

// A Payload is the signed part of a receipt.
type Payload struct {
	ReceiptID string    `json:"receipt_id"`
	Subject   string    `json:"subject"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Claim     Claim     `json:"claim"`
	// Proof is an EP-ASSURANCE-PROOF-v1, which tiers above [Software] need.
	Proof json.RawMessage `json:"assurance_proof,omitempty"`
}

// A Claim is the decision that a receipt records.
type Claim struct {
	// Action is the [Binding] of the call that was judged.
	Action  string `json:"action_type"`
	Outcome string `json:"outcome"`
	// Approver, if set, must be among those who signed the proof.
	Approver string `json:"approver,omitempty"`
	// Initiator asked for the action, and so does not count towards a quorum.
	Initiator string `json:"initiator,omitempty"`
}

// Sign returns the receipt for a payload. It names the public key, so that a
// verifier with many issuers knows which to try first.
func Sign(key ed25519.PrivateKey, payload Payload) (json.RawMessage, error) {
	if len(key) != ed25519.PrivateKeySize {
		return nil, fmt.Errorf("an Ed25519 private key has %d bytes, not %d", ed25519.PrivateKeySize, len(key))
	}
	signed, err := marshalStrict(payload)
	if err != nil {
		return nil, fmt.Errorf("receipt payload: %w", err)
	}
	publicKey, err := EncodeKey(key.Public())
	if err != nil {
		return nil, err
	}
	signature := base64URL.EncodeToString(ed25519.Sign(key, signed))
	return fmt.Appendf(nil, `{"@version":%q,"payload":%s,"public_key":%q,"signature":{"algorithm":"Ed25519","value":%q}}`,
		receiptVersion, signed, publicKey, signature), nil
}
