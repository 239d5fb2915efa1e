// Package gtp is the two suites of the Governed Turn Protocol: "gtp", whose
// scenarios run on every carrier, and "gtp-mcp", for its MCP binding.
//
// Steps describe a [Turn]: a valid one with one thing changed, before or after
// signing. The turn signs itself just before it is sent, and reads the reply.
//
//	Gherkin to cases      steps.go, script.go, wants.go
//	What targets trust    fixtures.go, own_fixtures.go, substrate.go
//	A turn to a message   turn.go, draft.go, edit.go, mistakes.go, message.go
//	A reply to an answer  read.go, read_mcp.go, output.go
//	Libraries             operations.go, signer.go, library.go
//	Real deployments      deployment*.go, on internal/deploy
//	The fuzzer            fuzz_*.go
//	Commands              serve.go, keyfiles.go, flags.go, sign/
package gtp

import (
	"encoding/json"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The names of the suites.
const (
	Name      = "gtp"
	CallsName = "gtp-mcp"
)

const plainestID = Name + "/envelope/plainest"

// Suite returns the suite "gtp".
func Suite() *suite.Suite {
	plainest := Plainest()
	s := newSuite(Name, plainestID, plainest, core.Carriers()...)
	s.Capabilities = append(s.Capabilities,
		bodyCheck(plainest),
		suite.Capability{Name: opVerify, Means: "check an envelope"},
		suite.Capability{Name: opSign, Means: "sign an envelope"},
		suite.Capability{Name: opBase, Means: "show an envelope's signature base"},
		suite.Capability{Name: opParse, Means: "show the members of a field"},
	)
	s.Reference = reference(suite.Clock, capabilityBody, opVerify, opSign, opBase, opParse)
	s.OptionalChecks = []suite.OptionalCheck{{Of: "bodies", Capability: capabilityBody}}
	s.Samples, s.Documents = samples, "a GTP envelope, bare or as a hook's stdin, or an MCP call"
	s.Dialect, s.Gate, s.Signer, s.Starter = addDialectFlags, serveGate, newSigner, turnStarter
	depth.Add(s, turnsInDepth)
	return s
}

// CallsSuite returns the suite "gtp-mcp".
func CallsSuite() *suite.Suite {
	plainest := Plainest()
	plainest.Call, plainest.Body = true, new(core.Bytes(deploy.UsualBody))

	s := newSuite(CallsName, CallsName+"/binding/plainest", plainest, core.Adapter, core.MCP)
	s.Capabilities[0].Probes = nil // no case here needs the clock
	s.Capabilities = append(s.Capabilities,
		suite.Capability{Name: opVerifyCall, Means: "check an MCP call"},
		suite.Capability{Name: opSignCall, Means: "sign an MCP call"},
		suite.Capability{Name: opCanonicalize, Means: "show the canonical form of JSON"},
		guardFirst(plainest),
	)
	s.Reference = reference(suite.Clock, opVerifyCall, opSignCall, opCanonicalize)
	s.Samples, s.Starter = callSamples, callStarter()
	depth.Add(s, callsInDepth)
	return s
}

// Plainest returns the simplest turn that every verifier must pass.
func Plainest() Turn {
	t, _ := Valid("clerk", "stock.read") // both are fixtures
	t.Symbols = true                     // or the wrong base64 would work one time in fifteen
	return t
}

func newSuite(name, plainestID string, plainest Turn, carriers ...core.Carrier) *suite.Suite {
	// The frozen clock is 30 days ahead, so only a target that reads it passes the first turn and refuses the second.
	stale := plainest.Clone()
	stale.NonceName, stale.Offset = "2", -30*24*60*60
	clock := &suite.Case{Needs: []string{suite.Clock}, Exchanges: []suite.Exchange{
		{Recipe: plainest, Want: passes}, {Recipe: stale, Want: []suite.Want{{Verdict: suite.Refused}}},
	}}
	return &suite.Suite{
		Name: name, Protocol: "GTP", Carriers: carriers, ByDefault: true, Rules: rules,
		Capabilities: []suite.Capability{
			{Name: suite.Clock, Means: `judge at a time that it is given, such as a substrate's "now"`, Probes: []*suite.Case{clock}},
		},
		Scenarios:   scenario.Reader(name, vocabulary, finishCase),
		Recipe:      decodeRecipe,
		Render:      render,
		Plainest:    suite.Exchange{Recipe: plainest, Want: passes},
		PlainestID:  plainestID,
		Sources:     suite.Sources{Own: ownCases(name), Grammars: grammars},
		Preparation: suite.Preparation{Writes: unsignedWrites(plainest), Share: shareSetup, Adapt: withStandIn},
		Diagnosis: suite.Diagnosis{
			Diagnose: diagnose(plainest), Suspects: suspects(plainest), Unenforced: "A substrate with no level counts as L1, not L0.",
			Spec: func(string) string { return "https://www.npmjs.com/package/@xshieldai/governed-turn-verify" },
		},
		Judging:  suite.Judging{Judge: judgeCapture, Fits: fits, Trace: traceCase},
		Commands: suite.Commands{HeaderPrefix: "gtp-", MCP: serveMCP, SetupFile: substrateFile, Fixtures: keyFiles},
	}
}

func decodeRecipe(op string, text json.RawMessage) (suite.Recipe, error) {
	if op == opParse || op == opCanonicalize {
		return plainjson.Decode[textRecipe](text)
	}
	t, err := plainjson.Decode[Turn](text)
	if err == nil && t.Op() != op {
		err = fmt.Errorf("it is for %q, not %q", t.Op(), op)
	}
	return t, err
}

// rules are in the order of the checks.
var rules = []core.Rule{
	{ID: "GTP-INV-3", Says: "A turn needs an envelope"},
	{ID: "GTP-011", Says: "A registered key signs every field, for its own driver"},
	{ID: "GTP-YK-003", Says: "A turn is fresh, and its nonce is good once"},
	{ID: "GTP-004", Says: "An envelope is well formed, and bound to its body"},
	{ID: "GTP-006", Says: "The catalog and the session allow the capability"},
	{ID: "GTP-INV-6", Says: "The driver's own mask allows it"},
	{ID: "GTP-INV-2", Says: "A driver holds no more than its parent"},
	{ID: "GTP-INV-1", Says: "The sealed budget is above zero"},
	{ID: "GTP-010", Says: "A turn claims no more budget than is sealed"},
	{ID: "GTP-005", Says: "A write has an intent, and no intent has failed"},
	{ID: "GTP-009", Says: "The catalog says what is irreversible"},
	{ID: "GTP-007", Says: "An irreversible or paused write is held"},
	{ID: "GTP-INV-4", Says: "Nothing but the envelope and the substrate decides"},
	{ID: "GTP-013", Says: "One envelope, one verdict, whatever carried it"},
	{ID: "GTP-023", Says: "The hook's stdin, stdout and exit codes"},
	{ID: "GTP-LEVEL", Says: "L0 only records; L1 to L4 enforce"},
	{ID: "GTP-VERDICT", Says: "The form of verdicts and refusal bodies"},
	{ID: "GTP-CANON", Says: "Arguments are hashed in canonical form"},
	{ID: "GTP-SIGN", Says: "A signer writes what a verifier reads"},
}
