package core

import (
	"encoding/json"
	"slices"
)

// Level says what a failure costs.
type Level string

// A must case fails the run. A should case only warns.
const (
	Must   Level = "must"
	Should Level = "should"
)

// Basis says where a requirement comes from.
type Basis string

// The bases of a requirement.
const (
	// Promised is in the protocol's own documents.
	Promised Basis = "promised"
	// Observed is the wire behaviour of the protocol's original implementation.
	Observed Basis = "observed"
	// Hardening is this project's advice.
	Hardening Basis = "hardening"
	// Unconfirmed is a reading that could not be checked.
	Unconfirmed Basis = "unconfirmed"
)

// Rule is a requirement that results are counted by.
type Rule struct {
	ID    string `json:"id"`
	Suite string `json:"suite"`
	Says  string `json:"says"`
}

// About describes a case to people. It is the same in a case file and in a report.
type About struct {
	// ID is suite/topic/name, and never changes.
	ID    string   `json:"id"`
	Suite string   `json:"suite"`
	Rules []string `json:"rules"`
	Level Level    `json:"level"`
	Basis Basis    `json:"basis"`
	Title string   `json:"title"`
	// Claim is the sentence of the protocol that the case is an example of.
	Claim string `json:"claim,omitempty"`
	// Hint says how implementations usually get it wrong.
	Hint string `json:"hint,omitempty"`
	// Source is file:line.
	Source string `json:"source,omitempty"`
	// Races marks a case that a faulty target may pass by luck.
	Races bool `json:"races,omitempty"`
	// Provisional marks a case whose bytes depend on an unconfirmed reading.
	Provisional bool `json:"provisional,omitempty"`
}

// Case is one test of a target.
type Case struct {
	About
	// Scenario is the Gherkin that the case came from, a step a line.
	Scenario []string `json:"-"`
	// On lists the carriers that the case is about. Empty means all.
	On []Carrier `json:"on,omitempty"`
	// Needs lists the capabilities without which the case is skipped.
	Needs []string `json:"needs,omitempty"`
	// MustWith names a capability. Unless the target declares it, the case is only a should.
	MustWith string `json:"mustWith,omitempty"`
	// Setup is the suite's description of the set-up, or nil for its plain one.
	Setup json.RawMessage `json:"setup,omitempty"`
	// Control is the valid exchange that the case was made from, if any. A
	// refusal shows nothing unless the target accepts the control.
	Control   *Exchange  `json:"-"`
	Exchanges []Exchange `json:"-"`
	// Recorded is the set-up of a case read from a vector file, whose exchanges then have an Input.
	Recorded json.RawMessage `json:"-"`
}

// IsFor reports whether the case is about targets of a carrier.
func (c *Case) IsFor(carrier Carrier) bool { return len(c.On) == 0 || slices.Contains(c.On, carrier) }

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
	Build(c *Context) (Message, error)
	// Read says what a reply means. An error means that the target broke.
	Read(c *Context, sent Message, reply Reply) (Answer, error)
}

// Signing is a [Recipe] that can ask a target to sign, and pass what it signed on to another.
type Signing interface {
	Recipe
	// Signs reports whether this one asks for a signature that a verifier should accept.
	Signs() bool
	// Relay returns the recipe that presents the signature in a reply, unchanged, to a verifier on any carrier.
	Relay(c *Context, reply Reply) (Recipe, error)
}
