// Package rfc9421 is the suite for HTTP Message Signatures. It tests libraries
// that verify signatures, build signature bases or sign, through an adapter.
// Under an application profile it tests servers too: see the files profile_*.go.
//
// A scenario spells out the base that its signer wrote. For a valid signature
// that is the RFC's base. For an invalid one it is the base that a careless
// verifier would build, so that nothing but the rule under test can refuse it.
// The runner signs those bytes as they are and never asks the reference for them.
//
// [Input] and [Output] are the suite's part of the adapter protocol.
package rfc9421

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421/examine"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Name is the suite's name.
const Name = "rfc9421"

const plainestID = Name + "/base/plain"

const credit = "The cases under rfc9421/examples and the keys named test-… are the examples of RFC 9421. " +
	"Copyright (c) 2024 IETF Trust and the persons identified as authors of the code. " +
	"Used under the Revised BSD License, whose text is in vectors/rfc9421/LICENSE."

var (
	plainRequest = forge.NewRequest("GET", "https://shop.example/stock")
	plainest     = Recipe{Operation: OpVerify, Message: plainRequest}
)

// Suite returns the suite.
func Suite() *suite.Suite {
	s := &suite.Suite{
		Name:         Name,
		Protocol:     "RFC 9421",
		Carriers:     []core.Carrier{core.Adapter},
		Rules:        rules(),
		Scenarios:    scenario.Reader(Name, vocabulary, finish),
		Capabilities: capabilities(),
		Recipe:       decodeRecipe,
		// Each input carries its own keys, so there is nothing to set up.
		Render:      func(*suite.Context) (json.RawMessage, error) { return json.RawMessage("{}"), nil },
		Plainest:    suite.Exchange{Recipe: plainest, Want: accepted},
		PlainestID:  plainestID,
		Reference:   core.Support{Open: openReference},
		Sources:     suite.Sources{Grammars: grammars, Credit: credit},
		Preparation: suite.Preparation{Survey: surveyLibrary},
		Diagnosis:   suite.Diagnosis{Diagnose: diagnose, Spec: linkTo},
		Judging:     suite.Judging{Judge: examine.Capture, Fits: examine.Fits},
		Commands:    suite.Commands{Gate: serveGate, Signer: newSigner, Starter: starter},
		Profiling:   suite.Profiling{Under: under, ProfileText: profile.Text, Profiles: profile.Names(), Unprofiled: unprofiled()},
	}
	for _, c := range s.Capabilities {
		if !c.Variant {
			s.Reference.Capabilities = append(s.Reference.Capabilities, c.Name)
		}
	}
	depth.Add(s, libraryInDepth)
	return s
}

// derivedNames lists the derived components that a library may lack. Nearly every case covers @method.
var derivedNames = []string{"@target-uri", "@authority", "@scheme", "@request-target", "@path", "@query", "@query-param"}

func capabilities() []suite.Capability {
	list := []suite.Capability{
		{Name: OpVerify, Means: "verify a signature"},
		{Name: OpBase, Means: "build a signature base without verifying"},
		{Name: OpSign, Means: "sign a message"},
		{Name: suite.Clock, Means: "judge at a given time"},

		// Cases that set a policy are sent only to a target that declares its part.
		{Name: "max-age", Means: "limit a signature's age"},
		{Name: "expiry", Means: "refuse an expired signature"},
		{Name: "coverage", Means: "require components to be covered"},
		{Name: "tag", Means: "require a tag"},
		{Name: "algorithms", Means: "limit the allowed algorithms"},
		{Name: "label", Means: "require a label"},
		{Name: "all", Means: "require every signature to be valid"},
		{Name: "digest", Means: "check a body against Content-Digest"},

		// The rest need no declaring. Their cases are always sent, because a library that
		// lacks a feature must still refuse its misuse. It may answer "unsupported".
		{Name: "response", Means: "handle responses"},
		{Name: "several", Means: "handle a message with several signatures"},
		{Name: "list", Means: "serialize a List with sf"},
		{Name: "item", Means: "serialize an Item with sf"},
		{Name: "sha-256", Means: "check a SHA-256 digest"},
		{Name: "sha-512", Means: "check a SHA-512 digest"},
		{Name: "parameters", Means: "sign with a given expires, nonce, alg and tag"},
		{Name: "no-policy", Means: "verify with no demands of its own"},

		// These are found by trying, under a profile.
		{Name: canReplay, Means: "accept a nonce only once"},
		{Name: canOrigin, Means: "refuse a request for another host", Variant: true},
		{Name: takesQueries, Means: "serve a request with a query parameter that it does not know"},
		{Name: isCleartext, Means: "take the scheme from its cleartext connection", Variant: true},
		{Name: hasOwnOrigin, Means: "be addressed only by the origin of its URL", Variant: true},
		{Name: takesSHA512, Means: "check a digest only by SHA-512", Variant: true},
	}
	for _, name := range derivedNames {
		list = append(list, suite.Capability{Name: name, Means: "cover " + name})
	}
	for _, param := range []string{"sf", "key", "bs", "tr", "req"} {
		list = append(list, suite.Capability{Name: param, Means: "use the component parameter " + param})
	}
	for _, algorithm := range httpsig.Algorithms() {
		list = append(list, suite.Capability{Name: string(algorithm), Means: "use the algorithm " + string(algorithm)})
		if algorithm != httpsig.Ed25519 {
			list = append(list, suite.Capability{Name: onlyKey(algorithm), Means: "be tested by " + string(algorithm) + " alone", Variant: true})
		}
	}
	return list
}

// rules has an entry for each section of the RFC that can be tested.
func rules() (list []core.Rule) {
	for _, section := range [][2]string{
		{"2.1", "Field values"},
		{"2.1.1", "Strict serialization with sf"},
		{"2.1.2", "Dictionary members with key"},
		{"2.1.3", "Wrapped lines with bs"},
		{"2.1.4", "Trailers with tr"},
		{"2.2", "Derived names are not fields"},
		{"2.2.1", "@method"},
		{"2.2.2", "@target-uri"},
		{"2.2.3", "@authority"},
		{"2.2.4", "@scheme"},
		{"2.2.5", "@request-target"},
		{"2.2.6", "@path"},
		{"2.2.7", "@query"},
		{"2.2.8", "@query-param"},
		{"2.2.9", "@status"},
		{"2.3", "Signature parameters"},
		{"2.4", "Request components with req"},
		{"2.5", "The signature base"},
		{"3.1", "Signing"},
		{"3.2", "Verifying"},
		{"3.2.1", "An application's requirements"},
		{"3.3", "Algorithms"},
		{"4", "The two signature fields"},
		{"4.3", "Several signatures"},
		{"7.2.8", "The body and Content-Digest"},
	} {
		list = append(list, core.Rule{ID: "RFC9421-" + section[0], Suite: Name, Says: section[1]})
	}
	return list
}

// diagnose looks for a signer's mistake that the target shares.
func diagnose(env *suite.Env, accepts func(suite.Recipe) bool) string {
	guesses := forge.Guesses(env, plainest)
	return forge.Diagnose(accepts, guesses,
		`Check that the adapter passes on the key from "keys" and the time, and applies no policy unless it is given one.`)
}
