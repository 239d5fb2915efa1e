package receipt

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

// A Tier is how much evidence of human approval a receipt carries.
type Tier string

// The tiers, from the lowest.
const (
	Software Tier = "software" // the issuer's signature alone
	ClassA   Tier = "class_a"  // and a WebAuthn assertion by an enrolled approver
	Quorum   Tier = "quorum"   // and by enough of them to meet a [QuorumPolicy]
)

// rank is negative for a name that is no tier.
func (t Tier) rank() int { return slices.Index([]Tier{Software, ClassA, Quorum}, t) }

func (t Tier) validate() error {
	if t.rank() < 0 {
		return fmt.Errorf("unknown tier %q: use %s, %s or %s", t, Software, ClassA, Quorum)
	}
	return nil
}

// An Approver is an enrolled key and its holder. A receipt only names the key:
// who holds it and what it is worth are always taken from here.
type Approver struct {
	ID string `json:"approver_id"`
	// Class is "A" for a WebAuthn key, ECDSA or RSA. Any other is an Ed25519
	// software key, whose signoff reaches no tier above [Software].
	Class string `json:"key_class"`
	// PublicKey is as [EncodeKey] writes it.
	PublicKey string `json:"public_key"`
}

type approver struct {
	id     string
	classA bool
	key    crypto.PublicKey
	// keyText has one spelling for each key, however it was enrolled.
	keyText string
}

func (a Approver) parse() (approver, error) {
	key, err := parseKey(a.PublicKey)
	if err != nil {
		return approver{}, err
	}
	if a.ID == "" {
		return approver{}, errors.New("the key has no holder")
	}
	if software, ok := key.(ed25519.PublicKey); ok {
		if err := edkey.Check(software); err != nil {
			return approver{}, err
		}
	}
	_, isECDSA := key.(*ecdsa.PublicKey)
	_, isRSA := key.(*rsa.PublicKey)
	if a.Class == "A" && !isECDSA && !isRSA {
		return approver{}, errors.New("a class A key must be ECDSA or RSA")
	}
	keyText, err := EncodeKey(key)
	return approver{id: a.ID, classA: a.Class == "A", key: key, keyText: keyText}, err
}

// maxSignoffs bounds the signatures that one receipt can make us check.
const maxSignoffs = 256

// shortfall is the error for evidence that does not reach the tier.
type shortfall struct {
	cause      error
	have, need Tier
}

func (s shortfall) Error() string {
	return fmt.Sprintf("%v: have %s, need %s", s.cause, s.have, s.need)
}
func (s shortfall) Unwrap() error { return s.cause }

// assure checks that a receipt's evidence reaches a tier.
func (v *Verifier) assure(document value, need Tier, now time.Time) error {
	if need == Software {
		return nil
	}
	have, err := v.assess(document, need, now)
	if err != nil {
		return shortfall{err, Software, need}
	}
	if have.rank() < need.rank() {
		return shortfall{ReasonAssuranceTooLow, have, need}
	}
	return nil
}

func (v *Verifier) assess(document value, need Tier, now time.Time) (Tier, error) {
	if v.trust.Assess != nil {
		have, err := v.trust.Assess(json.RawMessage(document.Raw), need)
		if _, isVerdict := errors.AsType[Reason](err); err != nil && !isVerdict {
			return "", errors.Join(ReasonAssuranceVerificationFailed, fault{"Assess", err})
		}
		return have, err
	}
	if need == Quorum && v.trust.Quorum == nil {
		return "", ReasonQuorumPolicyRequired
	}
	have, err := v.checkProof(document)
	if payload := document.get("payload"); err != nil && embedded(payload, "signoff").IsObject() {
		return ClassA, v.checkEmbeddedSignoff(payload, now)
	}
	return have, err
}

// checkProof returns the tier that an EP-ASSURANCE-PROOF-v1 reaches.
func (v *Verifier) checkProof(document value) (Tier, error) {
	payload := document.get("payload")
	claim := payload.get("claim")
	signedProof := payload.get("assurance_proof")
	proof := signedProof.or(document.get("assurance_proof"))
	signoffs := proof.get("signoffs").items()
	context := proofContext(payload)

	switch stated := proof.get("context_hash"); {
	case !proof.IsObject():
		return "", ReasonAssuranceProofRequired
	case proof.version() != "EP-ASSURANCE-PROOF-v1":
		return "", ReasonAssuranceProofBadVersion
	case len(signoffs) == 0:
		return "", ReasonAssuranceProofMissingSignoffs
	case len(signoffs) > maxSignoffs:
		return "", fmt.Errorf("%w: more than %d signoffs", ReasonAssuranceProofInvalid, maxSignoffs)
	case !stated.isEmpty() && stated.Str != digest(context):
		return "", ReasonAssuranceContextMismatch
	}

	votes := v.countSignoffs(signoffs, sha256.Sum256([]byte(context)), !signedProof.isEmpty())
	if len(votes) == 0 {
		return "", ReasonAssuranceProofInvalid
	}
	votes = slices.DeleteFunc(votes, func(v vote) bool { return !v.classA })
	if named := claim.get("approver"); named.Exists() && !slices.ContainsFunc(votes, castBy(named.Str)) {
		return "", ReasonAssuranceClaimedApproverMismatch
	}
	switch {
	case v.trust.Quorum.isMet(votes, claim.text("initiator"), payload.text("subject")):
		return Quorum, nil
	case len(votes) > 0:
		return ClassA, nil
	default:
		return Software, nil
	}
}

// proofContext returns what each signoff is over. It holds the claim and the
// receipt's id, so a signoff fits no other receipt.
func proofContext(payload value) string {
	id := "null"
	if stated := payload.get("receipt_id"); !stated.isEmpty() {
		id = stated.Raw
	}
	return `{"@version":"EP-ASSURANCE-CONTEXT-v1","claim_hash":"` + digest(payload.get("claim").Raw) + `","receipt_id":` + id + `}`
}

// countSignoffs returns a vote for each signoff that verifies. An approver's
// signature does not cover signed_at, so a time counts only if the issuer's does.
func (v *Verifier) countSignoffs(signoffs []value, challenge [sha256.Size]byte, issuerSigned bool) []vote {
	var votes []vote
	for _, signoff := range signoffs {
		by, enrolled := v.approvers[signoff.text("approver_key_id")]
		if !enrolled || !v.checkSignoff(by, signoff, challenge) {
			continue
		}
		cast := vote{approver: by, role: signoff.text("role")}
		if at, ok := signoff.get("signed_at").instant(); ok && issuerSigned {
			cast.at = at
		}
		votes = append(votes, cast)
	}
	return votes
}

func (v *Verifier) checkSignoff(by approver, signoff value, challenge [sha256.Size]byte) bool {
	if by.classA {
		return v.checkAssertion(by.key, signoff.get("webauthn"), challenge)
	}
	key, _ := by.key.(ed25519.PublicKey)
	return edkey.Verify(key, challenge[:], decode(base64URL, signoff.text("signature")))
}

// embedded returns a member of the payload, or else of its claim.
func embedded(payload value, name string) value {
	return payload.get(name).or(payload.get("claim").get(name))
}

// checkEmbeddedSignoff checks the other form of evidence: one assertion over a
// context of its own, which the issuer has tied to this receipt.
func (v *Verifier) checkEmbeddedSignoff(payload value, now time.Time) error {
	claim, signoff := payload.get("claim"), embedded(payload, "signoff")
	context := signoff.get("context")
	by := v.approvers[embedded(payload, "approver_key_id").Str]
	actionHash := context.text("action_hash")
	switch {
	case !by.classA:
		return ReasonAssuranceProofRequired
	case context.text("approver") != by.id, claim.text("approver") != by.id,
		actionHash == "", actionHash != claim.text("source_receipt_action_hash"):
		return ReasonAssuranceContextMismatch
	case !v.checkAssertion(by.key, signoff.get("webauthn"), sha256.Sum256([]byte(context.Raw))):
		return ReasonAssuranceProofInvalid
	case context.text("decision") != "approved":
		return ReasonAssuranceDecisionNotApproved
	case hasExpired(context, now):
		return ReasonAssuranceSignoffExpired
	}
	return nil
}
