package gtp

import "net/http"

// Step is one of the checks that a turn goes through. They run in the order of their values.
type Step int

// The steps of a check.
const (
	StepEnvelope Step = iota
	StepSignature
	StepSyntax
	StepDriver
	StepBody
	StepFresh
	StepNonce
	StepSession
	StepCapability
	StepCatalog
	StepTrust
	StepParent
	StepBudget
	StepBudgetClaim
	StepIntent
	StepIntentVerdict
	StepReversibility
	StepCommit
	// StepPassed follows the last check.
	StepPassed
)

// steps gives each step's demand, and the answer to a turn that stops there.
var steps = [...]struct {
	demand     string
	httpCode   int
	code, rule string
}{
	StepEnvelope:      {"there is an envelope", http.StatusPreconditionRequired, "GTP_ENVELOPE_REQUIRED", "GTP-INV-3"},
	StepSignature:     {"a registered key signed it", http.StatusUnauthorized, "GTP_UNIDENTIFIED", "GTP-011"},
	StepSyntax:        {"its fields can be read in only one way", http.StatusBadRequest, "GTP_ENVELOPE_MALFORMED", "GTP-004"},
	StepDriver:        {"the key is registered to the driver it names", http.StatusUnauthorized, "GTP_UNIDENTIFIED", "GTP-011"},
	StepBody:          {"it was signed for this body or tool call", http.StatusBadRequest, "GTP_ENVELOPE_MALFORMED", "GTP-004"},
	StepFresh:         {"it was created within the window", http.StatusUnauthorized, "GTP_UNIDENTIFIED", "GTP-YK-003"},
	StepNonce:         {"its nonce is unseen", http.StatusUnauthorized, "GTP_UNIDENTIFIED", "GTP-YK-003"},
	StepSession:       {"its session exists", http.StatusUnauthorized, "GTP_UNIDENTIFIED", "GTP-011"},
	StepCapability:    {"it names a slug, a bit and a verb", http.StatusBadRequest, "GTP_ENVELOPE_MALFORMED", "GTP-004"},
	StepCatalog:       {"the catalog and the session allow the capability", http.StatusForbidden, "GTP_CAPABILITY_DENIED", "GTP-006"},
	StepTrust:         {"the driver is trusted with the capability", http.StatusForbidden, "GTP_CAPABILITY_DENIED", "GTP-INV-6"},
	StepParent:        {"the driver holds no more than its parent", http.StatusForbidden, "GTP_CAPABILITY_DENIED", "GTP-INV-2"},
	StepBudget:        {"the sealed budget is above zero", http.StatusPaymentRequired, "GTP_BUDGET_EXHAUSTED", "GTP-INV-1"},
	StepBudgetClaim:   {"it claims no more budget than is sealed", http.StatusForbidden, "GTP_AUTHORITY_LIE", "GTP-010"},
	StepIntent:        {"a write has an intent", http.StatusForbidden, "GTP_INTENT_MISSING", "GTP-005"},
	StepIntentVerdict: {"its intent did not fail", http.StatusForbidden, "GTP_INTENT_REFUSED", "GTP-005"},
	StepReversibility: {"it agrees with the catalog on reversibility", http.StatusForbidden, "GTP_REVERSIBILITY_MISMATCH", "GTP-009"},
	StepCommit:        {"it may commit without approval", http.StatusLocked, "GTP_PAUSED", "GTP-007"},
	StepPassed:        {"it passes", http.StatusOK, "GTP_PASS", "GTP-006"},
}

// String says what the step demands of a turn.
func (s Step) String() string { return steps[s].demand }
