package receipt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

const (
	activationVersion = "EP-PROTECTION-ACTIVATION-v1"
	activationClaim   = "customer_pinned_gateway_configuration_not_per_action_authority_" +
		"connector_coverage_deployment_or_effect_truth"

	// maxActivationBytes bounds an activation. It leaves room for about a thousand actions.
	maxActivationBytes = 2 << 20
)

// ActivationTrust says which activation a gateway expects, and from whom.
type ActivationTrust struct {
	// Keys maps a key id to the owner who holds it.
	Keys     map[string]OwnerKey `json:"trusted_keys"`
	Expected Expected            `json:"expected,omitzero"`
	// Now is the clock, [time.Now] if nil.
	Now func() time.Time `json:"-"`
}

// An OwnerKey is a pinned Ed25519 key, exactly as [EncodeKey] writes it.
type OwnerKey struct {
	OwnerID   string `json:"issuer_id"`
	PublicKey string `json:"public_key"`
}

// Expected identifies an activation. The last three fields are optional.
type Expected struct {
	ActivationID   string `json:"activation_id"`
	TenantID       string `json:"tenant_id"`
	GatewayID      string `json:"gateway_id"`
	OwnerID        string `json:"authorizer_id"`
	MinimumEpoch   int64  `json:"minimum_epoch,omitempty"`
	PlanDigest     string `json:"plan_digest,omitempty"`
	ManifestDigest string `json:"manifest_digest,omitempty"`
}

// An Activation is an owner's signed choice of the tools that a gateway protects.
// It is configuration, and releases no call. Only [VerifyActivation] makes one.
type Activation struct {
	pins     Pins
	manifest value
	expires  time.Time
}

// Pins identify one activation, down to its bytes.
type Pins struct {
	Digest     string `json:"activation_digest"`
	OwnerID    string `json:"owner_id"`
	OwnerKeyID string `json:"owner_key_id"`
	TenantID   string `json:"tenant_id"`
	GatewayID  string `json:"gateway_id"`
}

// Pins returns what identifies the activation.
func (a *Activation) Pins() Pins { return a.pins }

// Manifest returns the action-control manifest, in canonical form.
func (a *Activation) Manifest() json.RawMessage { return json.RawMessage(a.manifest.Raw) }

// VerifyActivation checks an EP-PROTECTION-ACTIVATION-v1. Any error holds a [Reason].
func VerifyActivation(artifact []byte, trust ActivationTrust) (*Activation, error) {
	if len(artifact) > maxActivationBytes {
		return nil, fmt.Errorf("%w: longer than %d bytes", ReasonActivationShapeInvalid, maxActivationBytes)
	}
	document, err := parse(strict, artifact)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ReasonActivationShapeInvalid, err)
	}

	// It is well formed.
	owner := document.get("issuer")
	if owner.Exists() && check(owner, exactly("id", "key_id"), at("id", isID), at("key_id", isID)) != nil {
		return nil, ReasonActivationIssuerInvalid
	}
	if err := checkActivationShape(document); err != nil {
		return nil, fmt.Errorf("%w: %w", ReasonActivationShapeInvalid, err)
	}
	issued, ok1 := utcInstant(document.get("issued_at"))
	from, ok2 := utcInstant(document.get("valid_from"))
	expires, ok3 := utcInstant(document.get("expires_at"))
	if !ok1 || !ok2 || !ok3 || issued.After(from) || !from.Before(expires) {
		return nil, ReasonActivationWindowInvalid
	}

	// Its owner signed it, for this gateway.
	if err := trust.checkSignature(document); err != nil {
		return nil, err
	}
	if err := trust.Expected.match(document); err != nil {
		return nil, err
	}

	// It is in force.
	switch now := readClock(trust.Now); {
	case now.Before(from):
		return nil, ReasonActivationNotYetValid
	case !now.Before(expires):
		return nil, ReasonActivationExpired
	}
	pins := Pins{
		Digest:     digest(document.Raw),
		OwnerID:    owner.text("id"),
		OwnerKeyID: owner.text("key_id"),
		TenantID:   document.text("tenant_id"),
		GatewayID:  document.text("gateway_id"),
	}
	return &Activation{pins, document.get("plan.action_control_manifest"), expires}, nil
}

var instantPattern = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z$`)

func utcInstant(v value) (time.Time, bool) {
	t, ok := v.instant()
	return t, ok && instantPattern.MatchString(v.Str)
}

func (t ActivationTrust) checkSignature(document value) error {
	owner, proof := document.get("issuer"), document.get("proof")
	if !owner.Exists() || !proof.Exists() {
		return ReasonArtifactShapeInvalid
	}
	if err := check(proof, exactly("algorithm", "key_id", "body_digest", "signature_b64u"),
		at("algorithm", oneOf("Ed25519")), at("key_id", oneOf(owner.text("key_id"))),
		at("body_digest", isText), at("signature_b64u", isText)); err != nil {
		return fmt.Errorf("%w: %w", ReasonArtifactSignatureEnvelopeInvalid, err)
	}
	body := document.without("proof")
	if proof.text("body_digest") != digest(body) {
		return ReasonDigestMismatch
	}
	pinned, known := t.Keys[owner.text("key_id")]
	if !known || pinned.OwnerID != owner.text("id") {
		return ReasonIssuerUntrusted
	}
	key, err := parseEd25519Key(pinned.PublicKey)
	if err != nil || decode(base64URL, pinned.PublicKey) == nil {
		return ReasonPinnedKeyInvalid
	}
	signature := decode(base64URL, proof.text("signature_b64u"))
	if !edkey.Verify(key, []byte(activationVersion+"\x00"+body), signature) {
		return ReasonSignatureInvalid
	}
	return nil
}

func (e Expected) match(document value) error {
	differs := func(pin, path string) bool { return pin != "" && pin != document.text(path) }
	switch {
	case e == Expected{}:
		return ReasonActivationExpectedContextRequired
	case e.ActivationID != document.text("activation_id"), e.TenantID != document.text("tenant_id"),
		e.GatewayID != document.text("gateway_id"), e.OwnerID != document.text("issuer.id"):
		return ReasonActivationContextMismatch
	case document.get("epoch").Int() < e.MinimumEpoch:
		return ReasonActivationEpochStale
	case differs(e.PlanDigest, "plan_digest"), differs(e.ManifestDigest, "manifest_digest"):
		return ReasonActivationPinMismatch
	}
	return nil
}
