// Package webbotauth is the suite "web-bot-auth", for verifiers, gates, signers and directories.
//
// Most steps describe a [verifyRecipe]: a valid one with one thing changed, before or
// after signing. The draft makes no verifier accept anything, so the suite's
// valid request satisfies every policy that we know of, and one that a policy
// may refuse is skipped if it is refused.
//
// An agent's side is tested the other way round. The target is asked for a
// [signRecipe] or a [directoryRecipe], and a scenario makes a claim about what comes back.
//
// Every target is given a [Site], from which the reference makes its verifier and its gate.
package webbotauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Name is the name of the suite.
const Name = "web-bot-auth"

// The operations, and the other capabilities.
const (
	opVerify    = "verify"
	opSign      = "sign"
	opDirectory = "directory"

	canBody        = "body"
	canDiscovery   = "discovery"
	canFreshness   = "freshness"
	canLegacy      = "legacy"
	canProof       = "proof"
	canReplay      = "replay"
	canECDSA       = "ecdsa"
	canRSA         = "rsa"
	isPermissive   = "permissive"
	isKeyIdentity  = "key-identity"
	isAgentsig     = "agentsig"
	isDraft00      = "draft-00"
	isDraft01      = "draft-01"
	isDirectoryURL = "directory-url"
	isLegacyOnly   = "legacy-only"
	isCleartext    = "cleartext"
	isWithoutURI   = "no-target-uri"
)

// Suite returns the suite.
func Suite() *suite.Suite {
	plainest := valid("", 1)
	withBody := valid("", 2)
	withBody.setBody(`{"sku":42}`)
	swapped := withBody.clone()
	swapped.Nonce, swapped.After = 3, []requestEdit{{Part: partBody, Value: new(`{"sku":43}`)}}
	neverSent := valid("", 9) // a gate that remembers good digests does not know this one
	neverSent.setBody(`{"sku":44}`)
	neverSent.After = swapped.After
	expired := script{request: valid("", 4)}
	expired.hold(-660, -600)
	future := script{request: valid("", 5)}
	future.hold(600, 660)
	write, nextWrite := valid("", 6), valid("", 7)
	write.Method, nextWrite.Method = http.MethodDelete, http.MethodDelete
	// The last exchange shows that it was the nonce that was refused, not a second deletion.
	writesOnce := forge.Probe(suite.Refused, write, write)
	writesOnce.Exchanges = append(writesOnce.Exchanges, suite.Exchange{Recipe: nextWrite, Want: accepted("")})

	s := &suite.Suite{
		Name:     Name,
		Protocol: "Web Bot Auth",
		Carriers: []core.Carrier{core.Adapter, core.Gate},
		Rules:    rules,
		Capabilities: []suite.Capability{
			{Name: opVerify, Means: "verify a request"},
			{Name: opSign, Means: "sign a request"},
			{Name: opDirectory, Means: "serve an agent's directory"},
			{Name: suite.Clock, Means: "judge at a time that it is given"},
			{
				Name: canFreshness, Means: "refuse expired and future-dated signatures",
				Probes: []*suite.Case{forge.Probe(suite.Refused, plainest, expired.request), forge.Probe(suite.Refused, plainest, future.request)},
			},
			{
				Name: canReplay, Means: "accept a nonce only once",
				Probes: []*suite.Case{forge.Probe(suite.Refused, plainest, plainest), writesOnce},
			},
			{
				Name: canBody, Means: "check a body against a covered Content-Digest",
				Probes: []*suite.Case{forge.Probe(suite.Refused, withBody, swapped), forge.Probe(suite.Refused, plainest, neverSent)},
			},
			{Name: canLegacy, Means: "read the legacy form of Signature-Agent too"},
			{Name: canECDSA, Means: "verify with P-256 keys", Probes: signedBy(keyECDSA, httpsig.ECDSAP256)},
			{Name: canRSA, Means: "verify with RSA keys", Probes: signedBy(keyRSA, httpsig.RSAPSS)},
			{Name: canDiscovery, Means: "fetch keys from the responses that it is handed"},
			{Name: canProof, Means: "use only the keys that have signed their directory, when the site says so"},
			{Name: isPermissive, Means: "be held to accepting all that the draft permits"},
			{Name: isKeyIdentity, Means: "say only which key signed, never which agent"},
			{Name: isAgentsig, Means: "be held to the policy and reason codes of @agentsig/core", Variant: true},
			{Name: isDraft00, Means: "be held to draft -00 alone", Variant: true},
			{Name: isDraft01, Means: "find keys as draft -01 says", Variant: true},
			{Name: isDirectoryURL, Means: "know an agent only by the whole URL of its directory", Variant: true},
			{Name: isLegacyOnly, Means: "read only the legacy form of Signature-Agent", Variant: true},
			{Name: isCleartext, Means: "take the scheme from its cleartext connection, not from X-Forwarded-Proto", Variant: true},
			{Name: isWithoutURI, Means: "verify the authority, path and query, but not @target-uri", Variant: true},
		},
		OptionalChecks: []suite.OptionalCheck{
			{Of: "expiry", Capability: canFreshness}, {Of: "replays", Capability: canReplay}, {Of: "bodies", Capability: canBody},
		},
		Scenarios:  scenario.Reader(Name, vocabulary, finish),
		Recipe:     decodeRecipe,
		Render:     render,
		Plainest:   suite.Exchange{Recipe: plainest, Want: accepted(agentURL)},
		PlainestID: Name + "/signature/plainest",
		Reference: core.Support{Open: openReference, Capabilities: []string{
			opVerify, opSign, opDirectory, suite.Clock, canFreshness, canReplay, canBody,
			canLegacy, canECDSA, canRSA, canDiscovery, canProof, isPermissive,
		}},
		Sources: suite.Sources{Samples: samples, Grammars: grammars},
		Preparation: suite.Preparation{Survey: survey, Fallbacks: [][]string{
			{isLegacyOnly}, {isCleartext}, {isLegacyOnly, isCleartext}, {isWithoutURI}, {isLegacyOnly, isWithoutURI},
			{isDraft01, isDirectoryURL}, {isDraft01, isDirectoryURL, isCleartext}, {isDraft01, isDirectoryURL, isWithoutURI},
		}},
		Diagnosis: suite.Diagnosis{Diagnose: diagnose, Spec: linkTo},
		Judging:   suite.Judging{Judge: judgeCapture, Fits: fits, Documents: "an agent's key set"},
		Commands:  suite.Commands{Gate: serveGate, Starter: starter},
	}
	depth.Add(s, inDepth)
	return s
}

// signedBy returns the probe that a target passes if it verifies with a key of another kind.
func signedBy(key string, algorithm httpsig.Algorithm) []*suite.Case {
	r := valid("", 8)
	r.Signatures[0].Key = key
	r.Signatures[0].Params.Set("alg", strconv.Quote(string(algorithm)))
	setup, _ := plainjson.Marshal(caseSetup{Key: key}) // it is only text
	return []*suite.Case{{Setup: setup, Exchanges: []suite.Exchange{{Recipe: r, Want: accepted("")}}}}
}

func decodeRecipe(op string, text json.RawMessage) (suite.Recipe, error) {
	switch op {
	case opVerify:
		return plainjson.Decode[verifyRecipe](text)
	case opSign:
		return plainjson.Decode[signRecipe](text)
	case opFetch:
		return plainjson.Decode[fetchRecipe](text)
	case opDirectory:
		return plainjson.Decode[directoryRecipe](text)
	}
	return nil, fmt.Errorf("the suite has no operation %q", op)
}

var rules = []core.Rule{
	{ID: "WBA-FIELDS", Says: "Both signature fields are there, and well formed"},
	{ID: "WBA-SIGNATURE", Says: "The key signed exactly what arrived"},
	{ID: "WBA-PARAMS", Says: "A signature has its tag, times and keyid"},
	{ID: "WBA-KEY", Says: "keyid is the thumbprint of a public key"},
	{ID: "WBA-COVERAGE", Says: "A signature covers the site"},
	{ID: "WBA-AGENT", Says: "Signature-Agent is a Dictionary of https URLs"},
	{ID: "WBA-IDENTITY", Says: "An agent is covered, and publishes the key"},
	{ID: "WBA-SEVERAL", Says: "Each of several signatures stands alone"},
	{ID: "WBA-TIME", Says: "A signature counts only while it is fresh"},
	{ID: "WBA-REPLAY", Says: "A tracked nonce is good once"},
	{ID: "WBA-BODY", Says: "A covered digest is that of the body"},
	{ID: "WBA-TLS", Says: "Signatures travel over TLS"},
	{ID: "WBA-RESULT", Says: "A refusal says what kind it is"},
	{ID: "WBA-DISCOVERY", Says: "Keys come from the agent's own, current directory"},
	{ID: "WBA-PROOF", Says: "A directory's signature is checked before it is relied on"},
	{ID: "WBA-SIGN", Says: "A signer writes what the draft requires"},
	{ID: "WBA-DIRECTORY", Says: "A directory lists an agent's public keys, and they sign it"},
	{ID: "WBA-AGENTSIG", Says: "The local policy of @agentsig/core"},
}
