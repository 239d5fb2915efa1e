package receipt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
)

// Approvals obtains a receipt while the call waits: consent, then a signoff, then
// the issuer. A step that is nil refuses, so by default a call without a receipt
// is refused at the stage "consent".
//
// An approval is no evidence. The receipt that Issue returns must reach the tier
// by itself, and is spent at once.
type Approvals struct {
	Consent func(ctx context.Context, request Request) (Approval, error)
	Signoff func(ctx context.Context, request Request) (Approval, error)
	Issue   func(ctx context.Context, request Request, consent, signoff Approval) (json.RawMessage, error)
}

// A Request is a call that awaits approval. Each callback gets its own copy.
type Request struct {
	Tool string
	Binding
	Meta json.RawMessage
	// AgentClaim and Liability are as in [Entry].
	AgentClaim, Liability json.RawMessage
}

// An Approval is a person's answer.
type Approval struct {
	Approved bool `json:"approved"`
	// Reason is shown to the agent if the answer is no.
	Reason string `json:"reason,omitempty"`
	// Evidence is passed on to the issuer: a WebAuthn assertion, say.
	Evidence json.RawMessage `json:"evidence,omitempty"`
}

func (a Approvals) obtain(ctx context.Context, request Request) (json.RawMessage, error) {
	consent, err := ask(ctx, "consent", a.Consent, request)
	if err != nil {
		return nil, err
	}
	signoff, err := ask(ctx, "signoff", a.Signoff, request)
	if err != nil {
		return nil, err
	}
	var receipt json.RawMessage
	if a.Issue != nil {
		if receipt, err = a.Issue(ctx, request.clone(), consent, signoff); err != nil {
			return nil, fmt.Errorf("issuing a receipt: %w", err)
		}
	}
	if len(receipt) == 0 {
		return nil, refuse(request.Action, "issue", "The call was approved, but no receipt was issued.", nil)
	}
	return receipt, nil
}

func ask(ctx context.Context, stage string, person func(context.Context, Request) (Approval, error), request Request) (Approval, error) {
	if person == nil {
		return Approval{}, refuse(request.Action, stage, "This call needs a receipt, and the server cannot ask for "+stage+".", nil)
	}
	answer, err := person(ctx, request.clone())
	switch {
	case err != nil:
		return Approval{}, refuse(request.Action, stage, "Asking for "+stage+" failed.", fault{"the " + stage + " callback", err})
	case answer.Approved:
		return answer, nil
	case answer.Reason == "":
		return Approval{}, refuse(request.Action, stage, "The request for "+stage+" was declined.", nil)
	default:
		return Approval{}, refuse(request.Action, stage, "The request for "+stage+" was declined: "+answer.Reason, nil)
	}
}

func (r Request) clone() Request {
	r.Args, r.Meta = slices.Clone(r.Args), slices.Clone(r.Meta)
	r.AgentClaim, r.Liability = slices.Clone(r.AgentClaim), slices.Clone(r.Liability)
	return r
}
