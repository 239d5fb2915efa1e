package core

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

// Clock is the capability of judging at a time that the runner gives.
const Clock = "clock"

// Suite tests one protocol.
type Suite struct {
	Name string
	// Credit says where the values in its vectors came from, if not from this project.
	Credit string
	// Carriers lists the carriers that the suite can use. Unasked lists those on
	// which it runs without --suite; an adapter declares its own suites.
	Carriers, Unasked []Carrier
	// Rules says what each rule is about. One that is not listed takes the claim of its first case.
	Rules []Rule
	// Capabilities lists those that cases may need.
	Capabilities []Capability

	// Scenarios turns Gherkin into cases.
	Scenarios ScenarioReader
	// Recipe decodes a recipe from a case file.
	Recipe func(op string, text json.RawMessage) (Recipe, error)
	// Render writes the set-up that c.Setup describes. Where a target reads the
	// time from its set-up, c.Frozen says to put c.Now in it.
	Render func(c *Context) (json.RawMessage, error)

	// Plainest is the simplest exchange that any implementation accepts, in the
	// plain set-up, and PlainestID is the case that sends it. Nothing else runs
	// on a target that does not accept it.
	Plainest   Exchange
	PlainestID string
	// Fallbacks lists sets of variants. A target that refuses the plainest exchange
	// is tried with each, and tested with the first that it accepts.
	Fallbacks [][]string
	// Diagnose, if set, says why a target refuses the plainest exchange. It can try other recipes.
	Diagnose func(env *Env, accepts func(Recipe) bool) string
	// Review, if set, returns a diagnosis for each cause that it finds behind
	// some failures, and names the cause in their results. It can try other exchanges.
	Review func(env *Env, results []Result, try Try) []string

	// Own, if set, makes the cases for a user's own routes or tools.
	Own func(d Deployment) []Case
	// Adapt, if set, returns the set-up in which a case can run on a user's own routes or tools.
	Adapt func(env *Env, c *Case) json.RawMessage

	// Reference is the built-in implementation.
	Reference Support
}

// ScenarioReader makes a case of every scenario and example in some files. It runs the
// steps only of those that are wanted: any other has just what its title and tags say.
type ScenarioReader func(files []File, wanted func(*About) bool) ([]Case, error)

// Try sends exchanges as one case, whatever they want, and returns their answers, or nil unless each got a verdict.
type Try func(exchanges ...Exchange) []Answer

// Capability is something that not every implementation has.
type Capability struct {
	Name string
	// Means completes "the target can".
	Means string
	// Always lists the carriers whose targets have it without saying.
	Always []Carrier
	// Probe, if set, is a case that a target which cannot declare capabilities passes only if it has this one.
	Probe *Case
	// Variant marks a profile or dialect, which changes what is sent. To lack one
	// leaves nothing untested, and a golden vector has only those that its case needs.
	Variant bool
}

// HasCapability reports whether a name is that of one of the suite's capabilities.
func (s *Suite) HasCapability(name string) bool {
	return slices.ContainsFunc(s.Capabilities, func(c Capability) bool { return c.Name == name })
}

// Variants returns the variants among some capabilities, in the suite's order.
func (s *Suite) Variants(capabilities []string) (names []string) {
	for _, c := range s.Capabilities {
		if c.Variant && slices.Contains(capabilities, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// File is a text file that has been read.
type File struct {
	Path string
	Text []byte
}

// Settings are what the user says about a target.
type Settings struct {
	// GTP holds the details of GTP that its documents leave open.
	GTP gtp.Dialect `yaml:"gtp,omitempty"`

	Deployment `yaml:",inline"`
}

// Env is what stays the same for all cases of one suite in a run.
type Env struct {
	Carrier  Carrier
	Keys     *Keys
	Settings Settings
	// Capabilities were declared or found by a probe.
	Capabilities []string
}

// Has reports whether the target has a capability.
func (e *Env) Has(capability string) bool { return slices.Contains(e.Capabilities, capability) }

// Context is what a recipe needs to build its message.
type Context struct {
	*Env
	// Setup is the case's description of its set-up.
	Setup json.RawMessage
	// Start is when the case began, and Now is when this message is sent.
	Start, Now time.Time
	// Frozen is true when the target judges at Now rather than by its own clock.
	Frozen bool
	// Salt is different for every run of every case, except in golden vectors.
	Salt string
}

// SetupOf decodes a case's description of its set-up. The plain one is the zero T.
func SetupOf[T any](c *Context) (setup T, err error) {
	if c.Setup == nil {
		return setup, nil
	}
	return Decode[T](c.Setup)
}

// Nonce returns the same text for the same name within a case, and is new in each run of it.
func (c *Context) Nonce(name string) string { return c.Salt + "-" + name }

// Operation returns the message that asks an adapter for op.
func (c *Context) Operation(op string, input any) (*Operation, error) {
	text, err := Marshal(input)
	operation := &Operation{Op: op, Input: text}
	if c.Frozen {
		operation.Now = c.Now
	}
	return operation, err
}

// Contexts returns the context of each sending of an exchange, in a case whose context is c.
func (c *Context) Contexts(x Exchange) []*Context {
	contexts := make([]*Context, max(1, x.Repeat))
	for i := range contexts {
		own := *c
		own.Now = c.Start.Add(time.Duration(x.At) * time.Millisecond)
		if x.Repeat > 0 {
			own.Salt += "r" + strconv.Itoa(i)
		}
		contexts[i] = &own
	}
	return contexts
}

// GoldenTime is the frozen clock of golden vectors.
var GoldenTime = time.Unix(1798880400, 0)

// GoldenSalt starts every nonce of the golden vectors, each of which has a nonce store of its own.
const GoldenSalt = "golden"
