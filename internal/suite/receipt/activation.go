package receipt

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// activationRecipe is the recipe that hands a library a protection activation to check.
// The values of its edits may hold {a minute ago}, {in a minute}, {plan digest},
// {manifest digest}, and the public keys {owner} and {ana}.
type activationRecipe struct {
	// Key names the fixture key that signs, if not the owner's.
	Key string `json:"key,omitempty"`
	// Plan is changed before its digests are taken, and the activation Before and After it is signed.
	Plan   []memberEdit `json:"plan,omitempty"`
	Before []memberEdit `json:"before,omitempty"`
	After  []memberEdit `json:"after,omitempty"`
	// Trust changes the options that it is checked with.
	Trust []memberEdit `json:"trust,omitempty"`
}

// planParts holds the paths into a plan, by the phrase for each.
var planParts = map[string]string{
	"plan":          "",
	"manifest":      "action_control_manifest.",
	"first action":  "action_control_manifest.actions.0.",
	"second action": "action_control_manifest.actions.1.",
}

type activateInput struct {
	Artifact json.RawMessage     `json:"artifact"`
	Options  ref.ActivationTrust `json:"options"`
}

func (a activationRecipe) input(c *suite.Context) (activateInput, error) {
	const ownerKey = "plan-owner"
	body := plan(c.Start)
	content, _ := body["plan"].(object)
	if err := apply(content, a.Plan, nil); err != nil {
		return activateInput{}, err
	}
	owner := encode(c.Keys.Public(ownerKey))
	planDigest := receipttest.Hash(content)
	manifestDigest := receipttest.Hash(content["action_control_manifest"])
	body["plan_digest"], body["manifest_digest"] = planDigest, manifestDigest
	placeholders := forge.Values{
		"a minute ago": receipttest.Instant(c.Start.Add(-time.Minute)), "in a minute": receipttest.Instant(c.Start.Add(time.Minute)),
		"plan digest": planDigest, "manifest digest": manifestDigest, "owner": owner, "ana": encode(authenticator(c.Keys, "ana").Public()),
	}

	before := apply(body, a.Before, placeholders)
	artifact := receipttest.SignActivation(c.Keys.Private(cmp.Or(a.Key, ownerKey)), body)
	after := apply(artifact, a.After, placeholders)
	text, err := edited(ref.ActivationTrust{
		Keys: map[string]ref.OwnerKey{receipttest.OwnerKeyID: {OwnerID: receipttest.OwnerID, PublicKey: owner}},
		Expected: ref.Expected{
			ActivationID: receipttest.ActivationID, TenantID: receipttest.TenantID, GatewayID: receipttest.GatewayID,
			OwnerID: receipttest.OwnerID, MinimumEpoch: 2,
		},
	}, a.Trust, placeholders)
	if err := errors.Join(before, after, err); err != nil {
		return activateInput{}, err
	}
	trust, err := plainjson.Decode[ref.ActivationTrust](text)
	return activateInput{receipttest.Canonical(artifact), trust}, err
}

// Op implements [suite.Recipe].
func (activationRecipe) Op() string { return opActivate }

// Build implements [suite.Recipe].
func (a activationRecipe) Build(c *suite.Context) (carrier.Message, error) {
	input, err := a.input(c)
	if err != nil {
		return carrier.Message{}, err
	}
	signer := []core.Line{{Text: "(activation is signed by): " + cmp.Or(a.Key, "its owner")}}
	return askLibrary(c, a, input, slices.Concat(signer,
		describe("(plan) ", a.Plan), describe("", a.Before), describe("(after signing) ", a.After), describe("(options) ", a.Trust))...)
}

// Read implements [suite.Recipe].
func (activationRecipe) Read(_ *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	return readOK(reply)
}
