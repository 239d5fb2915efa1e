package receipt

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

const (
	// DefaultMaxAge is how long a receipt is good for, unless [Trust] says otherwise.
	DefaultMaxAge = 15 * time.Minute
	// AnyAge is the MaxAge that turns off both checks of created_at.
	AnyAge time.Duration = -1
	// maxSkew is how far ahead of ours the issuer's clock may run.
	maxSkew = time.Minute

	receiptVersion = "EP-RECEIPT-v1"
)

// Trust says whose receipts count, and what they must show.
type Trust struct {
	// Issuers are Ed25519 keys, as [EncodeKey] writes them. The one that a receipt's
	// public_key names is tried first, and then the others in turn.
	Issuers []string
	// AllowInlineKey also trusts the key inside a receipt. That lets anyone
	// issue one, so it is for demonstrations.
	AllowInlineKey bool
	// MaxAge is [DefaultMaxAge] if zero.
	MaxAge time.Duration
	// Outcomes are the decisions that release a call: "allow" and
	// "allow_with_signoff" if nil.
	Outcomes []string
	// Tier is the evidence that a receipt needs: [ClassA] if empty.
	Tier Tier

	// Approvers maps the id of each enrolled key to its holder.
	Approvers map[string]Approver
	// RPID and Origins say where a WebAuthn assertion must have been made. A
	// class A approver needs both.
	RPID    string
	Origins []string
	// Quorum is the policy that the [Quorum] tier must meet.
	Quorum *QuorumPolicy
	// Assess, if set, replaces the check of the assurance proof. It is given a
	// receipt that has passed every other check, and returns the tier it reaches.
	// An error that holds a [Reason] is its verdict, and any other is its failure.
	Assess func(receipt json.RawMessage, need Tier) (Tier, error)

	// Now is the clock, [time.Now] if nil.
	Now func() time.Time
}

// A Verifier checks receipts offline. It spends nothing: only a [Guard] makes a
// receipt good once. It is safe for concurrent use.
type Verifier struct {
	trust     Trust
	issuers   []issuer
	approvers map[string]approver
}

type issuer struct {
	text string
	key  ed25519.PublicKey
}

// Verified is what an accepted receipt says.
type Verified struct {
	ReceiptID string `json:"-"`
	Outcome   string `json:"outcome"`
	Subject   string `json:"subject"`
	// Signer is the issuer's key.
	Signer string `json:"signer"`
}

// NewVerifier fails for a key, tier or quorum policy that cannot be used.
func NewVerifier(trust Trust) (*Verifier, error) {
	trust.MaxAge = cmp.Or(trust.MaxAge, DefaultMaxAge)
	trust.Tier = cmp.Or(trust.Tier, ClassA)
	if trust.Outcomes == nil {
		trust.Outcomes = []string{"allow", "allow_with_signoff"}
	}
	if err := errors.Join(trust.Tier.validate(), validateAge(trust.MaxAge), trust.Quorum.validate()); err != nil {
		return nil, err
	}
	v := &Verifier{trust: trust, approvers: map[string]approver{}}
	for i, text := range trust.Issuers {
		key, err := parseEd25519Key(text)
		if err != nil {
			return nil, fmt.Errorf("issuer %d: %w", i+1, err)
		}
		v.issuers = append(v.issuers, issuer{strings.TrimSpace(text), key})
	}
	for id, enrolled := range trust.Approvers {
		parsed, err := enrolled.parse()
		if err != nil {
			return nil, fmt.Errorf("approver key %q: %w", id, err)
		}
		if parsed.classA && (trust.RPID == "" || len(trust.Origins) == 0 || slices.Contains(trust.Origins, "")) {
			return nil, fmt.Errorf("%w: approver key %q is of class A, so RPID and Origins must say where it is used",
				ReasonAssuranceProofInvalid, id)
		}
		v.approvers[id] = parsed
	}
	return v, nil
}

// validateAge keeps a sum gone wrong from passing for [AnyAge].
func validateAge(age time.Duration) error {
	if age < 0 && age != AnyAge {
		return fmt.Errorf("the maximum age %v is negative", age)
	}
	return nil
}

// Verify checks a receipt for an action, which is compared as it stands. Any
// error holds a [Reason].
func (v *Verifier) Verify(receipt []byte, action string) (Verified, error) {
	accepted, err := v.verify(receipt, demand{action: action})
	return accepted.Verified, err
}

// Demand is [Verifier.Verify] for the receipt that a call carries. Any error is a [*Refusal].
func (v *Verifier) Demand(call Call, action string) (Verified, error) {
	receipt := open(call).presented()
	if receipt == nil {
		return Verified{}, refuse(action, "", "The call carries no receipt.", nil)
	}
	verified, err := v.Verify(receipt, action)
	if err != nil {
		return Verified{}, refuseReceipt(action, "", err)
	}
	return verified, nil
}

// demand is what one call asks of a receipt. Zero values defer to the [Trust].
type demand struct {
	action string
	tier   Tier
	maxAge time.Duration
	needID bool
}

type accepted struct {
	Verified
	document value
}

// hash returns what a ledger entry knows the receipt by.
func (a accepted) hash() string {
	core, _ := a.document.split("@version", "payload", "public_key", "signature")
	return digest(string(core))
}

func (v *Verifier) verify(receipt []byte, want demand) (accepted, error) {
	now := readClock(v.trust.Now)

	// The issuer signed the payload.
	document, signer, err := v.authenticate(receipt)
	if err != nil {
		return accepted{}, err
	}
	payload := document.get("payload")

	// It is fresh.
	if err := checkTimes(payload, now, cmp.Or(want.maxAge, v.trust.MaxAge)); err != nil {
		return accepted{}, err
	}

	// It allows exactly this action.
	claim := payload.get("claim")
	if want.action == "" || claim.text("action_type") != want.action {
		return accepted{}, ReasonActionMismatch
	}
	outcome := claim.text("outcome")
	if !slices.Contains(v.trust.Outcomes, outcome) {
		return accepted{}, ReasonOutcomeNotAccepted
	}

	// It has an id to be spent under.
	id := strings.Trim(payload.text("receipt_id"), idPadding)
	if want.needID && id == "" {
		return accepted{}, ReasonMissingReceiptID
	}

	// The right people approved.
	if err := v.assure(document, cmp.Or(want.tier, v.trust.Tier), now); err != nil {
		return accepted{}, err
	}
	// The id outlives the call, and must not keep the whole document in memory.
	verified := Verified{ReceiptID: strings.Clone(id), Outcome: outcome, Subject: payload.text("subject"), Signer: signer}
	return accepted{verified, document}, nil
}

// idPadding is the white space of ECMAScript, which is no part of a receipt id.
const idPadding = "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a" +
	"\u2028\u2029\u202f\u205f\u3000\ufeff"

// authenticate returns the receipt in canonical form, and the key that signed it.
func (v *Verifier) authenticate(receipt []byte) (document value, signer string, err error) {
	if len(receipt) > maxReceiptBytes {
		return value{}, "", fmt.Errorf("%w: longer than %d bytes", ReasonMalformedReceipt, maxReceiptBytes)
	}
	if document, err = parse(wholeReceipt, receipt); err != nil {
		return value{}, "", fmt.Errorf("%w: %w", ReasonMalformedReceipt, err)
	}
	payload, signature := document.get("payload"), document.get("signature")
	if document.version() != receiptVersion || payload.isEmpty() || signature.get("value").isEmpty() {
		return value{}, "", ReasonMalformedReceipt
	}
	signed := []byte(payload.Raw)
	if err := strict.Check(signed); err != nil {
		return value{}, "", fmt.Errorf("%w: %w", ReasonPayloadOutsideIJSONProfile, err)
	}
	candidates := v.candidates(document)
	if len(candidates) == 0 {
		return value{}, "", ReasonNoTrustedKeysConfigured
	}
	if !signature.get("value").isString() {
		return value{}, "", ReasonBadSignatureEncoding
	}
	if !strings.EqualFold(signature.text("algorithm"), "Ed25519") {
		return value{}, "", ReasonUntrustedOrInvalidSignature
	}
	sig := decodeAnyBase64(signature.text("value"))
	for _, candidate := range candidates {
		if edkey.Verify(candidate.key, signed, sig) {
			return document, candidate.text, nil
		}
	}
	return value{}, "", ReasonUntrustedOrInvalidSignature
}

// candidates returns the keys to try, starting with the one that the receipt names.
func (v *Verifier) candidates(document value) []issuer {
	named := document.text("public_key")
	if i := slices.IndexFunc(v.issuers, func(pinned issuer) bool { return pinned.text == named }); i > 0 {
		return slices.Concat(v.issuers[i:], v.issuers[:i])
	}
	if v.trust.AllowInlineKey {
		if key, err := parseEd25519Key(named); err == nil {
			return slices.Concat(v.issuers, []issuer{{named, key}})
		}
	}
	return v.issuers
}

func checkTimes(payload value, now time.Time, maxAge time.Duration) error {
	if maxAge != AnyAge {
		created, ok := payload.get("created_at").instant()
		if !ok || now.Sub(created) > maxAge {
			return ReasonReceiptExpired
		}
		if created.Sub(now) > maxSkew {
			return ReasonReceiptNotYetValid
		}
	}
	if hasExpired(payload, now) {
		return ReasonReceiptExpired
	}
	return nil
}

// hasExpired reports whether an object has an expires_at that is past or unreadable.
func hasExpired(object value, now time.Time) bool {
	member := object.get("expires_at")
	expiry, ok := member.instant()
	return member.Exists() && (!ok || !now.Before(expiry))
}
