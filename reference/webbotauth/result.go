package webbotauth

import (
	"errors"
	"fmt"
	"time"
)

// Status says what a request's signatures show about its sender.
type Status string

// A request that is Verified is not thereby authorized.
const (
	Unsigned   Status = "unsigned"   // nothing is claimed
	Verified   Status = "verified"   // the claim holds
	Invalid    Status = "invalid"    // the claim is false or malformed
	Unverified Status = "unverified" // the verifier cannot decide
)

// Reason is the cause of a [Status], or of a refusal to sign. All but
// [DigestMismatch] are spelled as @agentsig/core spells them. Test an error for
// one with [errors.Is].
type Reason string

func (r Reason) Error() string { return string(r) }

// Reasons for [Unsigned].
const (
	NoSignature Reason = "no-signature"
	NoCandidate Reason = "no-web-bot-auth-candidate"
)

// Reasons for [Verified].
const (
	NonceConsumed Reason = "nonce-consumed"
	NonceAbsent   Reason = "nonce-absent-optional"
)

// Reasons for [Invalid].
const (
	MalformedSignature   Reason = "malformed-signature"
	MalformedAgent       Reason = "malformed-agent"
	AmbiguousSignatures  Reason = "ambiguous-signatures"
	AgentLabelMismatch   Reason = "agent-label-mismatch"
	AgentBindingMismatch Reason = "agent-binding-mismatch"
	MissingParameter     Reason = "missing-required-parameter"
	InvalidParameter     Reason = "invalid-parameter"
	InvalidTimeRange     Reason = "invalid-time-range"
	CreatedInFuture      Reason = "created-in-future"
	SignatureExpired     Reason = "signature-expired"
	SignatureTooOld      Reason = "signature-too-old"
	LifetimeExceeded     Reason = "lifetime-exceeded"
	InsufficientCoverage Reason = "insufficient-coverage"
	AlgorithmMismatch    Reason = "algorithm-mismatch"
	SignatureMismatch    Reason = "signature-mismatch"
	DigestMismatch       Reason = "content-digest-mismatch"
	NonceRequired        Reason = "nonce-required"
	NonceInvalid         Reason = "nonce-invalid"
	ReplayDetected       Reason = "replay-detected"
)

// Reasons for [Unverified].
const (
	UnsupportedProfile       Reason = "unsupported-profile"
	UnsupportedAlgorithm     Reason = "unsupported-algorithm"
	UnsupportedDiscoveryType Reason = "unsupported-discovery-type"
	ProfileDisallowed        Reason = "profile-disallowed"
	UnknownKey               Reason = "unknown-key"
	ResourceLimit            Reason = "resource-limit"
	ReplayStoreUnavailable   Reason = "replay-store-unavailable"
	QuotaExceeded            Reason = "per-key-quota-exceeded"
	ClockUnavailable         Reason = "clock-unavailable"
	TestKeyDisallowed        Reason = "test-key-disallowed"
)

// Reasons for which nothing is signed. A signer also gives [UnsupportedProfile],
// [TestKeyDisallowed] and [ResourceLimit].
const (
	AlreadySigned         Reason = "existing-signature-headers"
	InvalidSigningKey     Reason = "invalid-signing-key"
	InvalidAgent          Reason = "invalid-agent-origin"
	InvalidLabel          Reason = "invalid-label"
	InvalidRequest        Reason = "invalid-request"
	InvalidSigningOptions Reason = "invalid-signing-options"
	UnsupportedComponent  Reason = "unsupported-component"
	NonceGenerationFailed Reason = "nonce-generation-failed"
	SigningFailed         Reason = "signing-failed"
)

// Status returns the one status that r belongs to.
func (r Reason) Status() Status {
	switch r {
	case NoSignature, NoCandidate:
		return Unsigned
	case NonceConsumed, NonceAbsent:
		return Verified
	case UnsupportedProfile, UnsupportedAlgorithm, UnsupportedDiscoveryType, ProfileDisallowed,
		UnknownKey, ResourceLimit, ReplayStoreUnavailable, QuotaExceeded,
		ClockUnavailable, TestKeyDisallowed:
		return Unverified
	default:
		return Invalid
	}
}

// Error is a refusal with its reason. A [KeySource] returns one to choose the
// reason in the result.
type Error struct {
	Reason Reason
	Err    error
}

func (e *Error) Error() string { return string(e.Reason) + ": " + e.Err.Error() }

// Unwrap returns the reason and the cause.
func (e *Error) Unwrap() []error { return []error{e.Reason, e.Err} }

func refuse(reason Reason, format string, args ...any) error {
	return &Error{reason, fmt.Errorf(format, args...)}
}

// Verdict is a status with its cause.
type Verdict struct {
	Status Status `json:"status"`
	Reason Reason `json:"reason"`
	// Detail explains a refusal to the operator. It may describe their network
	// or store, so it is not for the sender.
	Detail string `json:"detail,omitempty"`
}

func verdict(reason Reason, detail string) Verdict { return Verdict{reason.Status(), reason, detail} }

// refusal returns the verdict for a failed check. Only a [KeySource] fails
// without naming a reason.
func refusal(err error) Verdict {
	if named, ok := errors.AsType[*Error](err); ok && named.Reason.Status() != Verified {
		return verdict(named.Reason, named.Err.Error())
	}
	return verdict(UnknownKey, err.Error())
}

// Result is the verdict on a request.
type Result struct {
	Verdict
	// Candidates are the signatures tagged web-bot-auth, in field order.
	Candidates []Candidate `json:"candidates,omitempty"`
}

// Verified returns the candidates that the request is attributed to, which is
// none unless the request as a whole is verified.
func (r Result) Verified() []Candidate {
	var verified []Candidate
	for _, c := range r.Candidates {
		if r.Status == Verified && c.Status == Verified {
			verified = append(verified, c)
		}
	}
	return verified
}

// Candidate is the verdict on one signature.
type Candidate struct {
	Verdict
	Label string `json:"label"`
	Form  Form   `json:"profile,omitempty"`
	// ClaimedAgent is the URL that the sender wrote. Decide by Identity instead.
	ClaimedAgent string   `json:"claimedAgent,omitempty"`
	Covered      []string `json:"coveredComponents,omitempty"`

	// The rest is set only on a verified candidate.

	Identity        Identity  `json:"identity,omitzero"`
	VerifiedAt      time.Time `json:"verifiedAt,omitzero"`
	ReplayProtected bool      `json:"replayProtected,omitempty"`
	BodyProtected   bool      `json:"bodyProtected,omitempty"`
	// RequestProtected says that the signature covers the method, any field that overrides it, and the whole URL.
	RequestProtected bool `json:"requestProtected,omitempty"`
}

// Identity is who signed.
type Identity struct {
	Thumbprint string `json:"thumbprint"`
	// Agent is the [Agent.URL] that is known to publish the key. It is empty for
	// a key held by other means, which proves only its thumbprint.
	Agent string `json:"agent,omitempty"`
	// Directory is the drafts' identifier of the agent: where its keys are, without a query.
	Directory string `json:"directoryUrl,omitempty"`
	// Trust says how the key is known to be the agent's.
	Trust Trust `json:"trustSource,omitempty"`
}

// Trust is the evidence that ties a key to an agent.
type Trust string

// The kinds of evidence.
const (
	TrustConfigured Trust = "local-configuration"
	TrustFetched    Trust = "directory-https"
)
