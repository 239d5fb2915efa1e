// Package suite is the contract between a protocol and the harness. Each protocol has a folder below it.
//
// A [Suite] makes cases. A [Case] is a set-up, and exchanges whose payloads are
// recipes. Just before sending, a [Recipe] builds a message for the carrier of
// the target. It then reads the reply as an [Answer], which is matched against each [Want].
package suite

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clock is the capability of judging at a time that the runner gives.
const Clock = "clock"

// PrivateDir is the part of a fixtures folder that only its owner can read.
const PrivateDir = "private"

// Suite tests one protocol.
type Suite struct {
	Name string
	// Credit says where the values in its vectors came from, if not from this project.
	Credit string
	// Carriers lists the carriers that the suite can use. Unasked lists those on
	// which it runs without --suite; an adapter declares its own suites.
	Carriers, Unasked []core.Carrier
	// Rules says what each rule is about. One that is not listed takes the claim of its first case.
	Rules []core.Rule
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
	// Survey, if set, finds by trying cases which revisions of the protocol a target speaks.
	// It returns the variants to test it with, and a note for the report.
	Survey func(env *Env, passes func(*Case) bool) (variants []string, note string)
	// Diagnose, if set, says why a target refuses the plainest exchange. It can try other recipes.
	Diagnose func(env *Env, accepts func(Recipe) bool) string
	// Suspects, if set, returns the protocol's own faults that may be behind some results.
	Suspects func(*Env) []Suspect
	// Unenforced, if set, adds to the advice for a target that enforces nothing.
	Unenforced string
	// Spec, if set, returns a link to the source of a rule.
	Spec func(rule string) string

	// Samples, if set, returns the messages that are sent through each way in of the suite's carriers.
	Samples func(carrier.Shape) Samples

	// Continued make the cases that have a [Continuation]. Package depth adds them.
	Continued []func() []Case

	// Share, if set, returns a set-up that does for the built-in cases of another, and whether
	// to freeze its clock where that can be done. Servers are slow to start, so it returns few.
	Share func(setup json.RawMessage, frozen bool) (shared json.RawMessage, freeze bool)
	// Writes holds a call, which no guard admits, of each tool that writes. An MCP server must list one of them.
	Writes []Recipe

	// Own, if set, makes the cases for a user's own routes or tools.
	Own func(d core.Deployment) []Case
	// Adapt, if set, returns the set-up in which a case can run on a user's own routes or tools.
	Adapt func(env *Env, c *Case) json.RawMessage

	// Judge, if set, judges a message that somebody else has signed.
	Judge Judge
	// Fits, if set, says how surely such a message is of this protocol.
	Fits func(Capture, Given) Fit
	// Trace, if set, returns a new [Trace].
	Trace func() Trace
	// Clients, if set, tests the programs that sign.
	Clients *Clients

	// Grammars, if set, returns the fuzzer's grammars for a target.
	Grammars func(*Suite, *Env) ([]*Grammar, error)

	// Under, if set, returns the suite under an application profile, given by its name or its file. That suite has the
	// profile's name in Profile. Profiles lists the names that are built in, and ProfileText returns the file of any.
	Under       func(profile string) (*Suite, error)
	Profiles    []string
	ProfileText func(profile string) ([]byte, error)
	Profile     string
	// Unprofiled, if set, is the suite for a gate whose profile is not known. It has no cases: its Find tries
	// messages, and returns the suite under the profile that they show, whose Found is the text of that profile.
	Unprofiled *Suite
	Find       func(env *Env, try Try) (*Suite, error)
	Found      string
	// Cases, if set, makes the built-in cases, in place of the suite's files.
	Cases func() ([]Case, error)
	// Publish, if set, serves what a target may fetch until it is stopped, and says where in env.Settings.KeysAt.
	Publish func(env *Env) (stop func(), err error)
	// Fixtures, if set, returns the suite's files for a fixtures folder, which are no part of the folder's digest.
	Fixtures func(env *Env) []File

	// Reference is the built-in implementation. Gate and MCP, if set, make it a server.
	Reference core.Support
	Gate      func(Server) (http.Handler, error)
	MCP       func(Server) (*mcp.Server, error)

	// Starter fills in the programs that `init` writes.
	Starter Starter

	// SetupFile names the plain set-up in a fixtures folder. It is NAME.json if empty.
	SetupFile string
	// KeyFiles, if set, returns more files for a fixtures folder. Secrets go under [PrivateDir].
	KeyFiles func(*core.Keys) []File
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

// Capability is something that not every implementation has.
type Capability struct {
	Name string
	// Means completes "the target can".
	Means string
	// Probe, if set, is a case that a target which cannot declare capabilities passes only if it has this one.
	Probe *Case
	// Check names what is checked, such as "replays", if the capability is a check that the protocol leaves
	// optional. A target that has it is held to all its cases, and the verdict of one that lacks it says so.
	Check string
	// Parts are more probes of such a check. Half a check is a fault, so a target that passes any probe has the capability.
	Parts []*Case
	// Variant marks a profile or dialect, which changes what is sent. To lack one
	// leaves nothing untested, and a golden vector has only those that its case needs.
	Variant bool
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
