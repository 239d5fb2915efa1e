// Package clients tests the programs that sign, by what they put on the wire, in any protocol.
//
// A case asks a client for one request, with an awkward URL or body, or has the listener redirect or
// refuse it. The suite's [suite.Judge] judges each request that arrives. An [Observer] adds what
// spans requests: a signature that follows a redirect, an unsigned retry, a nonce that is used again.
package clients

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Protocol is what a suite adds to its judge, so that its clients can be tested.
type Protocol struct {
	// Identity says who a client signs as.
	Identity func(*suite.Env) (Identity, error)
	// Relay returns the recipe that presents a client's request, unchanged, to a verifier, or an error if none could accept it.
	Relay func(*suite.Context, carrier.Arrival) (suite.Recipe, error)
	// Tool, if set, says that its clients make MCP calls, of this tool.
	Tool string
	// TLS says that its verifiers take only what was signed for an https URL.
	TLS bool
	// Directory, if set, tests the keys that its clients publish.
	Directory *suite.Suite
	// ByDefault makes it the protocol of a client for which no suite is named.
	ByDefault bool
}

// Identity is a client's key, and any variables that tell it the rest of what the suite's verifiers accept.
type Identity struct {
	KeyID string
	Key   forge.Key
	Env   map[string]string
}

const opSend = "send"

// tester is a protocol and its suite.
type tester struct {
	Protocol
	suite *suite.Suite
}

// Add gives a suite its parts for clients and their directories, and returns it.
func Add(s *suite.Suite, p Protocol) *suite.Suite {
	t, decodeOther := &tester{p, s}, s.Recipe
	s.Recipe = func(op string, text json.RawMessage) (suite.Recipe, error) {
		if op != opSend {
			return decodeOther(op, text)
		}
		run, err := plainjson.Decode[carrier.ClientRun](text)
		return recipe{ClientRun: run, tester: t}, err
	}
	plainest := t.exchange(post(usualBody))
	plainest.Want, plainest.Prefer = []suite.Want{{Verdict: suite.Accepted}}, nil // one fault of a client hides no other
	s.ClientTool = p.Tool
	s.Parts = map[core.Carrier]*suite.Suite{core.Client: {
		Name: s.Name, Carriers: []core.Carrier{core.Client}, ByDefault: p.ByDefault, Recipe: s.Recipe, Render: t.render, Plainest: plainest,
		Sources: suite.Sources{Cases: t.cases, Grammars: t.grammars}, Profiling: suite.Profiling{Profile: s.Profile},
	}}
	if p.Directory != nil {
		s.Parts[core.Directory] = p.Directory
	}
	return s
}

func (t *tester) render(c *suite.Context) (json.RawMessage, error) {
	identity, err := t.Identity(c.Env)
	if err != nil {
		return nil, err
	}
	jwk := identity.Key.PrivateJWK()
	jwk.Kid = identity.KeyID
	key, err := plainjson.Marshal(jwk)
	if err != nil {
		return nil, err
	}
	return plainjson.Marshal(carrier.ClientSetup{Key: key, Env: identity.Env, Tool: t.Tool})
}

// The facts of an answer, each "yes" or "no". Its verdict is always that the client has sent something.
const (
	factFaults   = "faults"
	factWarnings = "warnings"
)

func (t *tester) exchange(run carrier.ClientRun) suite.Exchange {
	without := func(fact string) []suite.Want {
		return []suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{fact: "no"}}}
	}
	return suite.Exchange{Recipe: recipe{ClientRun: run, tester: t}, Want: without(factFaults), Prefer: without(factWarnings)}
}

// recipe asks a client for a request.
type recipe struct {
	carrier.ClientRun
	tester *tester
	// relayed is true if verifiers are sent the request too.
	relayed bool
}

func (recipe) Op() string { return opSend }

func (r recipe) Build(c *suite.Context) (m carrier.Message, err error) {
	switch {
	case c.Carrier != core.Client:
		return m, carrier.Cannot("only a client sends requests")
	case r.DefaultPort && !c.Thorough:
		return m, carrier.Cannot("only with --thorough, as it listens on port 80")
	}
	m.Client = &r.ClientRun
	m.Lines = []core.Line{{Text: "asked for: " + r.Method + " " + r.Path, Role: core.Essential}}
	if r.Body != "" {
		m.Lines = append(m.Lines, core.Line{Text: "body: " + r.Body})
	}
	for _, response := range r.Responses {
		m.Lines = append(m.Lines, core.Line{Text: fmt.Sprint("answered with: ", response.Status, " ", response.Path)})
	}
	return m, nil
}

func (r recipe) Read(c *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	switch {
	case reply.Arrivals == nil:
		return suite.Answer{}, carrier.Cannot("the client declined the request, with exit status %d", reply.Status)
	case reply.Arrivals[0].Request == nil && strings.Contains(r.Path, " "):
		return suite.Answer{}, carrier.Cannot("the client's HTTP library leaves it to its caller to escape a space")
	}
	identity, err := r.tester.Identity(c.Env)
	if err != nil {
		return suite.Answer{}, err
	}
	key := suite.PublicKey{ID: identity.KeyID, Thumbprint: identity.Key.Thumbprint(), Source: "$GTP_KEY", Key: identity.Key.Parsed()}
	observer := Observer{
		Judge: r.tester.suite.Judge, Given: suite.Given{Keys: []suite.PublicKey{key}, Settings: c.Settings}, Scheme: "http", Body: []byte(r.Body),
	}
	if r.TLS {
		observer.Scheme = "https"
	}
	var requests []Observation
	for _, arrival := range reply.Arrivals {
		seen := observer.Observe(context.Background(), arrival)
		if seen.Err != nil {
			return suite.Answer{}, seen.Err
		}
		requests = append(requests, seen)
	}

	a := suite.Answer{Verdict: suite.Accepted, Finding: Finding(requests...), Facts: map[string]string{factFaults: "no", factWarnings: "no"}}
	if a.Finding != nil && a.Finding.Warning {
		a.Facts[factWarnings] = "yes"
	} else if a.Finding != nil {
		a.Facts[factFaults] = "yes"
	}
	return a, nil
}

// Signs implements [suite.Signing].
func (r recipe) Signs() bool { return r.relayed }

// Relay implements [suite.Signing].
func (r recipe) Relay(c *suite.Context, reply carrier.Reply) (suite.Recipe, error) {
	first := reply.Arrivals[0]
	if first.Request == nil {
		return nil, errors.New(first.Unreadable)
	}
	return r.tester.Relay(c, first)
}

// Relayed returns a request that came over TLS, without what was only about its connection.
func Relayed(a carrier.Arrival) forge.Message {
	m := forge.Message{Method: a.Request.Method, Scheme: "https", Target: a.Request.Target, Body: a.Request.Body}
	m.Headers = forge.FieldsOf(a.Request.Headers)
	m.Headers.Remove("Connection")
	m.Headers.Remove("Accept-Encoding")
	return m
}
