package receipt

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
)

// A Refusal tells an agent why a tool did not run and what to bring. Its JSON is
// meant to be the tool's result.
type Refusal struct {
	Refused bool   `json:"ep_refused"`
	Status  int    `json:"status"` // 402, or 429 from a [LoopBreaker]
	Code    string `json:"code"`
	Type    string `json:"type,omitempty"`
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	// Stage is "bind", "consent", "signoff", "issue", "consume" or "configure",
	// and empty when a presented receipt was rejected.
	Stage    string     `json:"stage,omitempty"`
	Required *Required  `json:"required,omitempty"`
	Rejected *Rejection `json:"rejected,omitempty"`

	// Reason and RetryAfterMS are set by a [LoopBreaker].
	Reason       Reason `json:"reason,omitempty"`
	RetryAfterMS int64  `json:"retry_after_ms,omitempty"`

	cause error
}

// Required says which receipt to bring, and how.
type Required struct {
	Action          string `json:"action"`
	Status          int    `json:"status"`
	ChallengeHeader string `json:"challenge_header"`
	ProofHeader     string `json:"proof_header"`
	Header          string `json:"header"`
	RetryWith       string `json:"retry_with"`
	How             string `json:"how"`
	LearnMore       string `json:"learn_more"`
	unstated
}

// unstated holds the members of the HTTP challenge that are null over MCP.
type unstated struct {
	ActionHash        *struct{} `json:"action_hash"`
	Manifest          *struct{} `json:"manifest"`
	AcceptableIssuers *struct{} `json:"acceptable_issuers"`
	AssuranceClass    *struct{} `json:"assurance_class"`
	Quorum            *struct{} `json:"quorum"`
	MaxAgeSec         *struct{} `json:"max_age_sec"`
	Authorization     *struct{} `json:"authorization"`
	RequiredFields    *struct{} `json:"required_fields"`
	CAIDSelector      *struct{} `json:"caid_selector"`
}

// A Rejection names the check that failed.
type Rejection struct {
	OK     bool   `json:"ok"`
	Reason Reason `json:"reason"`
	// HaveTier and NeedTier are set when the receipt's evidence fell short.
	HaveTier Tier `json:"have_tier,omitempty"`
	NeedTier Tier `json:"need_tier,omitempty"`
}

func (r *Refusal) Error() string { return r.Code + ": " + r.Detail }

// Unwrap returns the cause: a [Reason], the error of a store or callback, or
// both. The text of such an error is for the operator, and is not in the JSON.
func (r *Refusal) Unwrap() error { return r.cause }

func refuse(action, stage, detail string, cause error) *Refusal {
	refusal := &Refusal{
		Refused: true,
		Status:  http.StatusPaymentRequired,
		Code:    "emilia_receipt_required",
		Type:    "https://emiliaprotocol.ai/errors/emilia_receipt_required",
		Title:   "EMILIA Receipt Required",
		Detail:  detail,
		Stage:   stage,
		Required: &Required{
			Action:          action,
			Status:          http.StatusPaymentRequired,
			ChallengeHeader: "Receipt-Required",
			ProofHeader:     "X-EMILIA-Receipt",
			Header:          "X-EMILIA-Receipt: base64(<EP-RECEIPT-v1 JSON>)",
			RetryWith:       "__ep.receipt = <EP-RECEIPT-v1 JSON>  (or __ep.receipt_b64 = base64(JSON))",
			How:             "Have this exact action approved, then repeat the call with the receipt in __ep.receipt.",
			LearnMore:       "https://www.emiliaprotocol.ai/agent-guard",
		},
		cause: cause,
	}
	if reason, ok := errors.AsType[Reason](cause); ok {
		refusal.Rejected = &Rejection{Reason: reason}
	}
	if short, ok := errors.AsType[shortfall](cause); ok {
		refusal.Rejected.HaveTier, refusal.Rejected.NeedTier = short.have, short.need
	}
	return refusal
}

// refuseReceipt refuses a call whose receipt failed a check. cause holds a [Reason].
func refuseReceipt(action, stage string, cause error) *Refusal {
	reason, _ := errors.AsType[Reason](cause)
	return refuse(action, stage, fmt.Sprintf("The receipt does not release this call (%s).", reason), cause)
}

// refuseBinding refuses a call that no receipt could name. The agent is told why, and not the cause.
func refuseBinding(tool, why string, cause error) *Refusal {
	return refuse(cmp.Or(tool, "mcp.tool"), "bind", "No receipt can name this call: "+why+".", errors.Join(ReasonActionBindingInvalid, cause))
}
