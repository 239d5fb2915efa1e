package gtp

import (
	"fmt"
	"net/http"
)

// RefusalMediaType is the content type of a [Refusal].
const RefusalMediaType = "application/gtp-refusal+json"

// Status is what becomes of a turn.
type Status string

// The statuses. Only a turn that passes may go ahead.
const (
	Pass    Status = "PASS"
	Paused  Status = "PAUSED"
	Refused Status = "REFUSED"
)

// Verdict is the answer to a turn.
type Verdict struct {
	// OK is false only for a refusal. A held turn is OK and still must not go ahead.
	OK       bool   `json:"ok"`
	Status   Status `json:"status"`
	HTTPCode int    `json:"httpCode"`
	Code     string `json:"code"`
	Rule     string `json:"rule"`
	Detail   string `json:"detail"`

	// These are set when the turn passed or was held.
	Slug             string        `json:"slug,omitempty"`
	Reversibility    Reversibility `json:"reversibility,omitempty"`
	EffectiveCommit  string        `json:"effectiveCommit,omitempty"`
	Level            Level         `json:"level,omitempty"`
	ApprovalRequired bool          `json:"approvalRequired,omitempty"`

	// Step is the check that decided.
	Step Step `json:"-"`

	beforeStart bool
}

func (s Step) verdict(status Status, detail string) Verdict {
	return Verdict{
		OK: status != Refused, Status: status, Detail: detail, Step: s,
		HTTPCode: steps[s].httpCode, Code: steps[s].code, Rule: steps[s].rule,
	}
}

func (s Step) refuse(format string, args ...any) Verdict {
	return s.verdict(Refused, fmt.Sprintf(format, args...))
}

// Result is a verdict and what it is about.
type Result struct {
	Verdict Verdict `json:"verdict"`
	TurnID  string  `json:"turnId"`
	// Enforced is false at L0, where the verdict is only recorded.
	Enforced bool `json:"enforced"`
	// Driver and Slug are set once the driver is identified.
	Driver *Driver `json:"driver,omitempty"`
	Slug   string  `json:"slug,omitempty"`

	goesAhead bool
}

// GoesAhead reports whether the turn may run: it passed, or the level is L0.
// It is false for the Result that comes with an error.
func (r Result) GoesAhead() bool { return r.goesAhead }

// Refusal is the body of the answer to a turn that did not pass.
type Refusal struct {
	GTP         string        `json:"gtp"`
	Turn        string        `json:"turn"`
	Code        string        `json:"code"`
	Rule        string        `json:"rule"`
	Detail      RefusalDetail `json:"detail"`
	Recoverable bool          `json:"recoverable"`
	Recovery    string        `json:"recovery"`
}

// RefusalDetail says what was wrong.
type RefusalDetail struct {
	Message string `json:"message"`
	Slug    string `json:"slug,omitempty"`
	// BeforeStart says that the turn was refused only because it is older than the verifier's memory of nonces.
	BeforeStart bool `json:"beforeStart,omitempty"`
}

var recoveries = map[int]string{
	http.StatusBadRequest:           "Correct the envelope and sign it again.",
	http.StatusUnauthorized:         "Sign a new turn, with a new nonce, by the key registered to the driver.",
	http.StatusPaymentRequired:      "Ask the principal for more budget.",
	http.StatusForbidden:            "Correct the turn's claims, or ask the principal for the authority.",
	http.StatusLocked:               "Wait for a person to approve the write.",
	http.StatusPreconditionRequired: "Send the turn in a signed GTP envelope.",
}

// Refusal returns the refusal body, or nil if the turn passed.
func (r Result) Refusal() *Refusal {
	v := r.Verdict
	if v.Status == Pass {
		return nil
	}
	return &Refusal{
		GTP: Version, Turn: r.TurnID, Code: v.Code, Rule: v.Rule,
		Detail:      RefusalDetail{Message: v.Detail, Slug: r.Slug, BeforeStart: v.beforeStart},
		Recoverable: v.HTTPCode == http.StatusPaymentRequired || v.HTTPCode == http.StatusForbidden,
		Recovery:    recoveries[v.HTTPCode],
	}
}

// Answer is a result as the hook prints it: with its refusal body unless the turn passed.
type Answer struct {
	Result
	Refusal *Refusal `json:"refusal,omitempty"`
}

// Answer returns the result with its refusal body.
func (r Result) Answer() Answer { return Answer{Result: r, Refusal: r.Refusal()} }
