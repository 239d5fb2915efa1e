// Package suite is the contract between a protocol and the harness. Each protocol has a folder below it.
//
// A [Suite] makes cases. A [Case] is a set-up, and exchanges whose payloads are
// recipes. Just before sending, a [Recipe] builds a message for the carrier of
// the target. It then reads the reply as an [Answer], which is matched against each [Want].
package suite

import (
	"encoding/json"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clock is the capability of judging at a time that the runner gives.
const Clock = "clock"

// Suite tests one protocol. Its own fields are what a case needs in order to run. Those of its
// groups may each be left out, and are read only by the part of the harness that the group names.
type Suite struct {
	// Name is the suite's, and Protocol is what people call its protocol.
	Name, Protocol string
	// Carriers lists the carriers that the suite can use. An adapter declares
	// its suites. Any other target is sent this one only by --suite, unless ByDefault.
	Carriers  []core.Carrier
	ByDefault bool
	// Rules says what each rule is about. One that is not listed takes the claim of its first case.
	Rules          []core.Rule
	Capabilities   []Capability
	OptionalChecks []OptionalCheck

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
	// Reference is the built-in implementation.
	Reference core.Support

	Sources
	Preparation
	Diagnosis
	Judging
	Commands
	Profiling
}

// Sources tell the runner and the fuzzer of cases beyond the suite's scenarios.
type Sources struct {
	// Cases makes the built-in cases, in place of the suite's files.
	Cases func() ([]Case, error)
	// Samples returns the messages that are sent through each way in of the suite's carriers.
	Samples func(carrier.Shape) Samples
	// Continued makes the cases that have a [Continuation]. Package depth sets it.
	Continued func() []Case
	// Own makes the cases for a user's own routes or tools.
	Own func(d core.Deployment) []Case
	// Grammars returns the fuzzer's grammars for a target.
	Grammars func(*Suite, *Env) ([]*Grammar, error)
	// Parts stand in for the suite, each with its own Cases, on the carriers that reach no verifier. Package clients sets them.
	Parts map[core.Carrier]*Suite
	// Credit says where the values in the vectors came from, if not from this project.
	Credit string
}

// Preparation tells the engine how to fit the suite to a target.
type Preparation struct {
	// Publish serves what a target may fetch until it is stopped, and says where in env.Settings.KeysAt.
	Publish func(env *Env) (stop func(), err error)
	// Fallbacks lists sets of variants. A target that refuses the plainest exchange
	// is tried with each, and tested with the first that it accepts.
	Fallbacks [][]string
	// Survey finds by trying cases which revisions of the protocol a target speaks.
	// It returns the variants to test it with, and a note for the report.
	Survey func(env *Env, passes func(*Case) bool) (variants []string, note string)
	// Writes holds a call, which no guard admits, of each tool that writes. An MCP server must list one of them.
	Writes []Recipe
	// Share returns a set-up that does for the built-in cases of another, and whether
	// to freeze its clock where that can be done. Servers are slow to start, so it returns few.
	Share func(setup json.RawMessage, frozen bool) (shared json.RawMessage, freeze bool)
	// Adapt returns the set-up in which a case can run on a user's own routes or tools.
	Adapt func(env *Env, c *Case) json.RawMessage
}

// Diagnosis helps the engine to say why a target fails.
type Diagnosis struct {
	// Diagnose says why a target refuses the plainest exchange. It can try other recipes.
	Diagnose func(env *Env, accepts func(Recipe) bool) string
	// Suspects returns the protocol's own faults that may be behind some results.
	Suspects func(*Env) []Suspect
	// Unenforced adds to the advice for a target that enforces nothing.
	Unenforced string
	// Spec returns a link to the source of a rule.
	Spec func(rule string) string
}

// Judging is for `explain`, `listen` and the tests of clients, which take messages that somebody else has signed.
type Judging struct {
	Judge Judge
	// Fits says how surely a message is of this protocol.
	Fits func(Capture, Given) Fit
	// Documents says, for the help, what the suite judges beside HTTP messages.
	Documents string
	// ClientTool says that the protocol's clients make MCP calls, of this tool.
	ClientTool string
	// Trace returns a new [Trace].
	Trace func() Trace
}

// Profiling is for a protocol that has application profiles.
type Profiling struct {
	// Under returns the suite under a profile, given by its name or its file, and ProfileText returns that file.
	Under       func(profile string) (*Suite, error)
	ProfileText func(profile string) ([]byte, error)
	// Profiles lists the names that are built in.
	Profiles []string
	// Unprofiled is the suite for a gate whose profile is not known. It has no
	// cases: its Find tries messages, and returns the suite under the profile that they show.
	Unprofiled *Suite
	Find       func(env *Env, try Try) (*Suite, error)
	// Profile names the profile that this suite is under. Found is its text, if it was found by trying.
	Profile, Found string
}

// Names returns the name of each of some suites.
func Names(suites []*Suite) (names []string) {
	for _, s := range suites {
		names = append(names, s.Name)
	}
	return names
}

// ScenarioReader knows a suite's vocabulary.
type ScenarioReader interface {
	// Read makes a case of every scenario and example in some files. It runs the
	// steps only of those that are wanted: any other has just what its title and tags say.
	Read(files []File, wanted func(*core.About) bool) ([]Case, error)
	Steps() []Step
}

// Step describes one phrase of a vocabulary to people.
type Step struct {
	Form     string
	Examples []string
}

// Capability is something that not every implementation has. An adapter declares it, or the user does.
type Capability struct {
	Name string
	// Means completes "the target can".
	Means string
	// Probes are for a target that cannot declare capabilities. It has this one if it passes any of them.
	Probes []*Case
	// Variant marks a profile or dialect, which changes what is sent. To lack one
	// leaves nothing untested, and a golden vector has only those that its case needs.
	Variant bool
}

// OptionalCheck is a check that the protocol leaves to the verifier. Half a check is a
// fault, so a target that makes any of it is held to all. The verdict of one that makes none says so.
type OptionalCheck struct {
	// Of names what is checked, such as "replays".
	Of string
	// Capability is the one by which a target declares the check, or is found to make it.
	Capability string
}

// CapabilityNames returns the name of each of the suite's capabilities.
func (s *Suite) CapabilityNames() (names []string) {
	for _, c := range s.Capabilities {
		names = append(names, c.Name)
	}
	return names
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
