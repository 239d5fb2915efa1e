package guardscript

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// Options returns the config in the reference's terms, with no store and no approvals.
func (c Config) Options() receipt.Config {
	tools := map[string]receipt.Tool{}
	for name, a := range c.Annotations {
		tools[name] = receipt.Tool{Effect: effect(a.Irreversible), Hints: a.Hints, Family: a.Action, Tier: a.Tier, Liability: a.Liability}
	}
	return receipt.Config{
		Classifier: receipt.Classifier{
			Tools:              tools,
			TrustReadOnlyHints: c.TrustReadOnlyHints,
			Default:            effect(c.DefaultIrreversible),
			LookUp: func(_ context.Context, tool string) (receipt.Hints, error) {
				return answer[receipt.Hints](c.Resolver[tool])
			},
			Policy: c.policy,
		},
		Trust:           c.Verify.trust(),
		Family:          func(receipt.Call) (string, error) { return c.Action, nil },
		IgnorePresented: c.EnforceDemand != nil && !*c.EnforceDemand,
	}
}

// policy runs the policy function, which answers true, false or {"irreversible": …}.
func (c Config) policy(_ context.Context, call receipt.Call) (receipt.Effect, error) {
	if irreversible, _ := answer[*bool](c.Policy[call.Tool]); irreversible != nil {
		return effect(irreversible), nil
	}
	verdict, err := answer[struct{ Irreversible *bool }](c.Policy[call.Tool])
	return effect(verdict.Irreversible), err
}

func (v VerifyOpts) trust() receipt.Trust {
	trust := receipt.Trust{
		Issuers: v.TrustedKeys, AllowInlineKey: v.AllowInlineKey, Outcomes: v.AllowedOutcomes, Tier: v.Tier,
		Approvers: v.ApproverKeys, RPID: v.RPID, Origins: v.AllowedOrigins, Quorum: v.QuorumPolicy,
	}
	if v.MaxAgeSec != nil {
		trust.MaxAge = time.Duration(*v.MaxAgeSec) * time.Second
		if trust.MaxAge == 0 {
			trust.MaxAge = receipt.AnyAge
		}
	}
	return trust
}

func effect(irreversible *bool) receipt.Effect {
	switch {
	case irreversible == nil:
		return receipt.Undecided
	case *irreversible:
		return receipt.Irreversible
	default:
		return receipt.Reversible
	}
}

// answer runs a callback. A value of another type than T is no answer.
func answer[T any](callback Callback) (T, error) {
	var none, value T
	if callback.Throw != "" {
		return none, errors.New(callback.Throw)
	}
	if fits := json.Unmarshal(callback.Return, &value) == nil; !fits {
		return none, nil
	}
	return value, nil
}
