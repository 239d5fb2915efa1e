package receipt

import (
	"context"
	"encoding/json"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Effect says whether a call can be undone.
type Effect int

// The zero Effect leaves the question to the next rule.
const (
	Undecided Effect = iota
	Reversible
	Irreversible
)

// Hints are a tool's MCP annotations.
type Hints struct {
	Destructive bool `json:"destructiveHint,omitempty"`
	ReadOnly    bool `json:"readOnlyHint,omitempty"`
}

// A Tool is what the server's owner has settled about one tool.
type Tool struct {
	Effect Effect
	Hints  Hints
	// Family names the kind of action, and Tier and MaxAge say what its receipt
	// needs. Each replaces the guard's own setting when it is not zero.
	Family string
	Tier   Tier
	MaxAge time.Duration
	// AgentClaim and Liability go into the ledger in place of the caller's own.
	AgentClaim, Liability json.RawMessage
}

// A Classifier decides which calls need a receipt. The zero value says that all do.
type Classifier struct {
	Tools map[string]Tool
	// LookUp fetches the hints that a registry gives a tool. An error counts as a
	// destructive hint.
	LookUp func(ctx context.Context, tool string) (Hints, error)
	// TrustReadOnlyHints lets a read-only hint, from Tools or LookUp, waive the receipt.
	TrustReadOnlyHints bool
	// Policy judges a call by its arguments. An error counts as [Irreversible], and
	// so do arguments that it might read otherwise than the tool, as with a repeated name.
	Policy func(ctx context.Context, call Call) (Effect, error)
	// Default decides when nothing else has. Anything but [Reversible] needs a receipt.
	Default Effect
}

// needsReceipt asks each source in turn, and the first that answers decides. If a
// callback fails the answer is true, and the error is a [fault].
func (c *Classifier) needsReceipt(ctx context.Context, call openCall) (bool, error) {
	// The caller can raise the stakes, and never lower them.
	if call.Held || call.control.get("__ep.irreversible").isTrue() {
		return true, nil
	}

	// The owner has settled it.
	tool := c.Tools[call.Tool]
	if tool.Effect != Undecided {
		return tool.Effect != Reversible, nil
	}

	// The tool's hints.
	var listed Hints
	if c.LookUp != nil {
		var err error
		if listed, err = c.LookUp(ctx, call.Tool); err != nil {
			return true, fault{"LookUp", err}
		}
	}
	if tool.Hints.Destructive || listed.Destructive {
		return true, nil
	}
	if c.TrustReadOnlyHints && (tool.Hints.ReadOnly || listed.ReadOnly) {
		return false, nil
	}

	// The policy, which is shown only a call that is all arguments, which can be read in one way.
	if c.Policy != nil {
		if call.OtherInput || !jsontext.Value(call.Args).IsValid() {
			return true, nil
		}
		effect, err := c.Policy(ctx, call.Call)
		if err != nil {
			return true, fault{"Policy", err}
		}
		if effect != Undecided {
			return effect != Reversible, nil
		}
	}
	return c.Default != Reversible, nil
}
