package receipt

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	ref "github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Activation is the recipe that hands a library a protection activation to check.
// The values of its edits may hold {a minute ago} and {in a minute}.
type Activation struct {
	// Key names the fixture key that signs, if not the owner's.
	Key    string `json:"key,omitempty"`
	Before []Edit `json:"before,omitempty"`
	After  []Edit `json:"after,omitempty"`
}

type activateInput struct {
	Artifact json.RawMessage     `json:"artifact"`
	Options  ref.ActivationTrust `json:"options"`
}

func (a Activation) input(c *core.Context) (activateInput, error) {
	const ownerKey = "plan-owner"
	times := strings.NewReplacer(
		"{a minute ago}", receipttest.Instant(c.Start.Add(-time.Minute)), "{in a minute}", receipttest.Instant(c.Start.Add(time.Minute)))
	body := plan(c.Start)
	before := apply(body, a.Before, times)
	artifact := receipttest.SignActivation(c.Keys.Private(cmp.Or(a.Key, ownerKey)), body)
	after := apply(artifact, a.After, times)
	return activateInput{receipttest.Canonical(artifact), ref.ActivationTrust{
		Keys: map[string]ref.OwnerKey{receipttest.OwnerKeyID: {OwnerID: receipttest.OwnerID, PublicKey: encode(c.Keys.Public(ownerKey))}},
		Expected: ref.Expected{
			ActivationID: receipttest.ActivationID, TenantID: receipttest.TenantID, GatewayID: receipttest.GatewayID,
			OwnerID: receipttest.OwnerID, MinimumEpoch: 2,
		},
	}}, errors.Join(before, after)
}

// Op implements [core.Recipe].
func (Activation) Op() string { return opActivate }

// Build implements [core.Recipe].
func (a Activation) Build(c *core.Context) (core.Message, error) {
	input, err := a.input(c)
	if err != nil {
		return core.Message{}, err
	}
	signer := []core.Line{{Text: "(activation is signed by): " + cmp.Or(a.Key, "its owner")}}
	return askLibrary(c, a, input, slices.Concat(signer, describe("", a.Before), describe("(after signing) ", a.After))...)
}

// Read implements [core.Recipe].
func (Activation) Read(_ *core.Context, _ core.Message, reply core.Reply) (core.Answer, error) {
	return readOK(reply)
}
