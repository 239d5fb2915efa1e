package suite

import (
	"encoding/json"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Case is one test of a target.
type Case struct {
	core.About
	// Scenario is the Gherkin that the case came from, a step a line.
	Scenario []string `json:"-"`
	// On lists the carriers that the case is about. Empty means all.
	On []core.Carrier `json:"on,omitempty"`
	// Needs lists the capabilities without which the case is skipped.
	Needs []string `json:"needs,omitempty"`
	// MustWith names a capability. Unless the target has it, the case is only a should.
	MustWith string `json:"mustWith,omitempty"`
	// MustStop marks a should case that is a must for a target which lets its message through.
	MustStop bool `json:"mustStop,omitempty"`
	// Setup is the suite's description of the set-up, or nil for its plain one.
	Setup json.RawMessage `json:"setup,omitempty"`
	// Control is the valid exchange that the case was made from, if any. A
	// refusal shows nothing unless the target accepts the control.
	Control   *Exchange  `json:"-"`
	Exchanges []Exchange `json:"-"`
	// Continuation, if set, follows the exchanges. Such a case cannot be stored in a file.
	Continuation Continuation `json:"-"`
	// Alone keeps other cases from being sent at the same time.
	Alone bool `json:"-"`
	// Last makes the case wait for all others, as it may leave the target's nonce store full.
	Last bool `json:"-"`
	// First, if set, is sent to a server before any case, so that all their messages come between it and Continuation. It has no result.
	First Continuation `json:"-"`
	// Recorded is the set-up of a case read from a vector file, whose exchanges then have an Input.
	Recorded json.RawMessage `json:"-"`
}

// IsFor reports whether the case is about targets of a carrier.
func (c *Case) IsFor(carrier core.Carrier) bool {
	return len(c.On) == 0 || slices.Contains(c.On, carrier)
}

// Exchange is one message and the answers that it may get.
type Exchange struct {
	Recipe Recipe `json:"-"`
	// Input is the message as a vector file recorded it.
	Input json.RawMessage `json:"input,omitempty"`
	// At is when to send, in milliseconds after the case began. A target that
	// cannot be told the time is waited for, up to MaxWait.
	At int64 `json:"at,omitempty"`
	// Together sends the message at the same moment as the one before. Among
	// messages sent together, any may get any one's answer.
	Together bool `json:"together,omitempty"`
	// Repeat sends the recipe this many times, each with nonces of its own.
	Repeat int `json:"repeat,omitempty"`
	// Optional leaves the message out for an adapter that lacks its operation.
	// The case is skipped if no message is left.
	Optional bool `json:"optional,omitempty"`
	// Needs lists the capabilities without which the message shows nothing.
	Needs []string `json:"needs,omitempty"`
	// Salt sets its nonces apart from those of the case's messages that have another.
	Salt string `json:"salt,omitempty"`
	// Cut has the signer leave out the end of what it should sign.
	Cut Cut `json:"cut,omitzero"`
	// Dress is applied to the message once it is built. Any way of turning a dressed message away counts as stopping it.
	Dress *carrier.Dress `json:"dress,omitempty"`
	// Plain is set on each message of a crossing. One of those that cannot be sent is left out, and the case goes on.
	Plain *Plain `json:"-"`
	// Want lists the acceptable answers.
	Want []Want `json:"want"`
	// Prefer, if set, narrows Want: any other acceptable answer is a warning.
	Prefer []Want `json:"prefer,omitempty"`
}

// MaxWait is the longest that a case waits on a real clock, in milliseconds.
const MaxWait = 2000

// Recipe makes a message afresh for each run. It is a suite's own type, and
// round-trips through JSON.
type Recipe interface {
	// Op names the operation, such as "verify" or "sign". An adapter is only
	// sent the operations that it declares as capabilities.
	Op() string
	// Build signs the message for c.Carrier. It returns a [*Skip] if that cannot carry it.
	// It gives the same message whenever it is given the same context.
	Build(c *Context) (carrier.Message, error)
	// Read says what a reply means. An error means that the target broke.
	Read(c *Context, sent carrier.Message, reply carrier.Reply) (Answer, error)
}

// Dated is a [Recipe] that says when its message was signed.
type Dated interface {
	// Backdated reports whether that is before its case began.
	Backdated() bool
}

// Signing is a [Recipe] that can ask a target to sign, and pass what it signed on to another.
type Signing interface {
	Recipe
	// Signs reports whether this one asks for a signature that a verifier should accept.
	Signs() bool
	// Relay returns the recipe that presents the signature in a reply, unchanged, to a verifier on any carrier.
	Relay(c *Context, reply carrier.Reply) (Recipe, error)
}
