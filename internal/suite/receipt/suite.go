// Package receipt is the suite "receipt-guard", for guards that run an
// irreversible MCP tool only against a signed, single-use receipt.
//
// Steps describe a [callRecipe]: a valid one with one thing changed. Its [receiptRecipe] is
// signed just before it is sent. [ledgerRecipe], [chainRecipe] and [activationRecipe] are the
// recipes for what lies around a call.
package receipt

import (
	"encoding/json"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Name is the name of the suite.
const Name = "receipt-guard"

// The operations of an adapter.
const (
	opCall         = "call"
	opDemand       = "demand"
	opReadLedger   = "read-ledger"
	opVerifyLedger = "verify-ledger"
	opActivate     = "activate"
)

var capabilities = []suite.Capability{
	{Name: suite.Clock, Means: "judge at a time that it is given"},
	{Name: opCall, Means: "guard a tool call"},
	{Name: opDemand, Means: "check a call's receipt without spending it"},
	{Name: opReadLedger, Means: "show its ledger"},
	{Name: opVerifyLedger, Means: "check a ledger that it is given"},
	{Name: opActivate, Means: "check a protection activation"},
	{Name: "callbacks", Means: "take a policy, a hint resolver and approval callbacks"},
	{Name: "faults", Means: "run on a tool and stores that log their use and fail on cue"},
	{Name: "reentry", Means: "be called from inside a tool"},
	{Name: "loop-breaker", Means: "put a loop breaker outside its guard"},
	{Name: "gateway", Means: "build a guard from a protection activation"},
	{Name: "live-guard", Means: "leave the decision to a receipt service that it stands in for"},
}

// Suite returns the suite. An MCP server is sent it only when it is asked for by
// name, because a server must be written for its fixtures.
func Suite() *suite.Suite {
	s := &suite.Suite{
		Name: Name, Carriers: []core.Carrier{core.Adapter, core.MCP}, Rules: rules, Capabilities: capabilities,
		Scenarios:  scenario.Reader(Name, vocabulary, finish),
		Recipe:     decodeRecipe,
		Render:     render,
		Plainest:   suite.Exchange{Recipe: valid("pay", "1"), Want: runs},
		PlainestID: Name + "/carriers/plainest",
		Sources:    suite.Sources{Samples: samples, Grammars: grammars},
		Diagnosis: suite.Diagnosis{
			Diagnose: diagnose, Spec: func(string) string { return "https://www.npmjs.com/package/@emilia-protocol/mcp-guard" },
		},
		Commands: suite.Commands{MCP: serveMCP, Starter: starter},
	}
	s.Reference = core.Support{Capabilities: s.CapabilityNames(), Open: openReference}
	depth.Add(s, inDepth)
	return s
}

func decodeRecipe(op string, text json.RawMessage) (suite.Recipe, error) {
	switch op {
	case opReadLedger:
		return plainjson.Decode[ledgerRecipe](text)
	case opVerifyLedger:
		return plainjson.Decode[chainRecipe](text)
	case opActivate:
		return plainjson.Decode[activationRecipe](text)
	}
	call, err := plainjson.Decode[callRecipe](text)
	if err == nil && call.Op() != op {
		err = fmt.Errorf("it is for %q, not %q", call.Op(), op)
	}
	return call, err
}

// diagnose looks for the mistake that a guard's own issuer would have to share.
func diagnose(env *suite.Env, accepts func(suite.Recipe) bool) string {
	changed := func(change func(*callRecipe)) suite.Recipe {
		call := valid("pay", "1")
		change(&call)
		return call
	}
	guesses := []forge.Guess{
		{
			Recipe: changed(func(c *callRecipe) { c.Control, c.Meta = "{}", placements["_meta"].meta }),
			Advice: "It finds a receipt in _meta, but not in __ep.receipt. Pass it the arguments whole.",
		},
		{
			Recipe: changed(func(c *callRecipe) { c.Receipt.Signoffs = []signoffRecipe{{By: "ana"}} }),
			Advice: "It wants a signoff. The set-up's verifyOpts.assuranceClass is software.",
		},
		{
			Recipe: changed(func(c *callRecipe) { c.Receipt.Before = []memberEdit{{pathAction, `"{family}"`}} }),
			Advice: `It wants the bare family as the action. Add ":sha256:" and the digest of the call.`,
		},
		{
			Recipe: changed(func(c *callRecipe) { c.Receipt.Family = c.Tool }),
			Advice: "It takes the tool's name for the family. Use the action of the tool's annotation.",
		},
		{Recipe: changed(func(c *callRecipe) { c.Receipt.Hashed = defaultArgs }), Advice: `It hashes the arguments alone. Hash {"args":…,"tool":…}.`},
	}
	mistaken := forge.Guesses(env, valid("pay", "1"))
	return forge.Diagnose(accepts, append(guesses, mistaken...),
		"Check that it trusts verifyOpts.trustedKeys, which are SubjectPublicKeyInfo in base64url, and verifies the payload in RFC 8785 form.")
}

// Mistakes implements [forge.Fallible].
func (callRecipe) Mistakes() forge.Mistakes { return forge.OfAnySignature }

// SignedWith implements [forge.Fallible].
func (c callRecipe) SignedWith(mistake string) suite.Recipe {
	c.Receipt.Mistake = mistake
	return c
}

// rules are in the order that a call meets them. The numbers are this
// project's own, and have gaps because each stands for several related checks.
var rules = []core.Rule{
	{ID: "EP-01", Says: "A caller can mark a call irreversible, never reversible"},
	{ID: "EP-02", Says: "Annotation, then hints, then policy, then the default"},
	{ID: "EP-07", Says: "A registry's hints cannot overrule the owner"},
	{ID: "EP-08", Says: "A reversible call loses its control members too"},
	{ID: "EP-09", Says: "A receipt travels in one of four carriers"},
	{ID: "EP-11", Says: "An encoded carrier is clean base64 of clean JSON"},
	{ID: "EP-13", Says: "An irreversible tool sees only the bound arguments"},
	{ID: "EP-16", Says: "What is hashed or signed is in canonical form"},
	{ID: "EP-23", Says: "A pinned issuer signs the payload"},
	{ID: "EP-26", Says: "The signature is Ed25519"},
	{ID: "EP-27", Says: "A receipt is for exactly one tool and its arguments"},
	{ID: "EP-29", Says: "Arguments that cannot be bound exactly are refused"},
	{ID: "EP-32", Says: "A receipt is a well-formed EP-RECEIPT-v1"},
	{ID: "EP-36", Says: "A receipt is fresh"},
	{ID: "EP-40", Says: "Its outcome is one that allows"},
	{ID: "EP-42", Says: "Its evidence reaches the tool's tier"},
	{ID: "EP-46", Says: "The demand hook checks a receipt on its own"},
	{ID: "EP-48", Says: "A misspelt tier does not lower the bar"},
	{ID: "EP-50", Says: "A class A signoff is a full WebAuthn assertion"},
	{ID: "EP-51", Says: "A proof fits one receipt"},
	{ID: "EP-53", Says: "A quorum policy that is unsound releases nothing"},
	{ID: "EP-54", Says: "A quorum is distinct people on the roster"},
	{ID: "EP-55", Says: "A quorum heeds the initiator, roles, order and window"},
	{ID: "EP-56", Says: "An embedded signoff is a live approval"},
	{ID: "EP-60", Says: "A receipt is good once"},
	{ID: "EP-61", Says: "A failure never makes a receipt good again"},
	{ID: "EP-67", Says: "Consent, then signoff, then the issuer"},
	{ID: "EP-70", Says: "An issued receipt is checked and spent like any other"},
	{ID: "EP-72", Says: "A refusal says what to bring"},
	{ID: "EP-75", Says: "Every admitted call is in the ledger first"},
	{ID: "EP-78", Says: "No receipt is spent on an entry that cannot be written"},
	{ID: "EP-79", Says: "A broken chain is noticed"},
	{ID: "EP-86", Says: "The loop breaker stops a repeated call"},
	{ID: "EP-90", Says: "A breaker outside the guard hides nothing from it"},
	{ID: "EP-92", Says: "An activation and its plan are well formed"},
	{ID: "EP-94", Says: "An activation is signed by its owner, for this gateway"},
	{ID: "EP-96", Says: "A gateway protects what its activation says"},
	{ID: "EP-97", Says: "A gateway keeps to its activation's time limits"},
	{ID: "EP-99", Says: "A live guard runs a tool only on a consumed receipt"},
	{ID: "EP-GTP", Says: "A receipt releases a call that GTP holds"},
}
