package webbotauth

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

const (
	text   = scenario.Quoted
	name   = scenario.Name
	part   = `([A-Za-z-]+)`
	ifItIs = `(?:, if the target is ` + name + `)?`
	reason = `(?: \(([a-z-]+)\))?`
)

// script is a scenario as far as it has been read.
type script struct {
	setup caseSetup
	// request is the one that steps speak of, and control is the first valid one.
	request    verifyRecipe
	control    *verifyRecipe
	signing    signRecipe
	publishing directoryRecipe
	web        []responseRecipe
	// proof, if not nil, was added after the request's signatures.
	proof  *signatureRecipe
	unless string
	scenario.Timeline
}

func vocabulary(s *script) []scenario.Step {
	r := &s.request
	return []scenario.Step{
		// The site and the web.
		{Phrase: `the agent also publishes the key ` + name, Do: func(key string) { s.setup.Key = key }},
		{Phrase: `the site fetches keys from any agent`, Do: func() { s.setup.Discovery = true }},
		{Phrase: `the site uses only keys that have signed their directory`, Do: func() { s.setup.Proof = true }},
		{Phrase: `the target is not ` + name, Do: func(capability string) { s.unless = capability }},
		{Phrase: name + ` publishes the key ` + name, Do: s.publish},
		{Phrase: name + ` serves ` + text, Do: s.serve},
		{Phrase: `it does so with status (\d+)`, Do: func(status int) { s.served().Status = status }},
		{Phrase: `it does so with the header ` + text, Do: s.serveHeader},
		{Phrase: `the key ` + name + ` signs that response(?:, when its body was ` + text + `)?`, Do: s.prove},
		{Phrase: `(\d+) seconds pass`, Do: func(seconds int64) { s.At += seconds * 1000 }},

		// The request, before it is signed.
		{Phrase: `a valid request(?: in the (Dictionary|legacy) form)?(, with the same nonce)?`, Do: s.begin},
		{Phrase: `its method is ` + text, Do: func(method string) { r.Method = method }},
		{Phrase: `its URL is ` + text, Do: func(url string) { r.URL = url }},
		{Phrase: `its body is ` + text + `, with a covered digest`, Do: r.setBody},
		{Phrase: `it has the header ` + text, Do: s.addHeader},
		{Phrase: `it has no Signature-Agent`, Do: func() { r.AgentField = &[]string{} }},
		{Phrase: `it has a (?:second|third) signature, by the key ` + name + ` for ` + name, Do: s.addSignature},
		{Phrase: `it has (\d{1,2}) signatures in all`, Do: func(count int) {
			for len(r.Signatures) < count {
				s.addSignature("agent", agentURL)
			}
		}},

		// The last signature that was added, to it or to a response.
		{Phrase: `it is signed by the key ` + name + `(?: for ` + name + `)?`, Do: func(key, agent string) {
			s.last().Key, s.last().Agent = key, cmp.Or(agent, s.last().Agent)
		}},
		{Phrase: `its agent is ` + text, Do: func(agent string) { s.last().Agent = agent }},
		{Phrase: `its agent is the key set at ` + text, Do: func(url string) {
			r.Form, s.last().Agent, s.last().KeySet = formDictionary, url, true
		}},
		{Phrase: `its label is ` + text, Do: func(label string) { s.last().Label = label }},
		{Phrase: `it covers ` + text, Do: func(covers string) { s.last().Covers = covers }},
		{Phrase: `it also covers ` + text, Do: func(covers string) { s.last().Covers += " " + covers }},
		{Phrase: `its parameters are ` + text, Do: func(params string) { s.last().Params = strings.Split(params, ";") }},
		{Phrase: `its parameter ` + part + ` is ` + text, Do: s.setParam},
		{Phrase: `it has no parameter ` + part, Do: func(param string) { s.setParam(param, "") }},
		{Phrase: `it holds from (-?\d+) to (-?\d+) seconds from now`, Do: s.hold},
		{Phrase: `its signature is ` + name, Do: s.makeMistake},
		{Phrase: `the signer ` + scenario.OneOf(forge.RFC9421.Names()...), Do: s.makeMistake},

		// Changes after signing.
		{Phrase: `after signing, (?:` + text + ` in )?its ` + part + ` becomes ` + text, Do: func(old, part, value string) {
			r.After = append(r.After, requestEdit{Part: part, Old: old, Value: &value})
		}},
		{Phrase: `after signing, its ` + part + ` is given again as ` + text, Do: func(part, value string) {
			r.After = append(r.After, requestEdit{Part: part, Value: &value, Again: true})
		}},
		{Phrase: `after signing, its ` + part + ` is removed`, Do: func(part string) { r.After = append(r.After, requestEdit{Part: part}) }},

		// Sending, and what must come of it. A reason in parentheses binds only under "agentsig".
		{Phrase: `it is presented(?: again)?`, Do: func() { s.present(1) }},
		{Phrase: `it is presented (\d+) times at once`, Do: s.present},
		{Phrase: `(\d+) other valid requests are accepted`, Do: func(count int) {
			other := valid("", 0)
			other.Offset = s.At / 1000
			s.SendTraffic(count, other, accepted(agentURL))
		}},
		{Phrase: `it is accepted(?: as ` + name + `)?` + ifItIs, Do: s.expectAccepted},
		{Phrase: `it is accepted under the identifier ` + name + ifItIs, Do: func(identifier, capability string) error {
			amend(s, func(r *verifyRecipe) { r.MustAcceptWith = capability })
			return s.expect([]suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{factIdentifier: identifier}}})
		}},
		{Phrase: `it is accepted \(([a-z-]+)\)`, Do: func(reason string) error {
			return s.expect([]suite.Want{{Verdict: suite.Accepted, Codes: []string{reason}}})
		}},
		{Phrase: `it is refused` + reason, Do: func(reason string) error { return s.expect(refused(reason)) }},
		{Phrase: `it is attributed to no agent` + reason, Do: func(reason string) error {
			amend(s, func(r *verifyRecipe) { r.KeyOnly = true })
			return s.expect(refused(reason))
		}},
		{Phrase: `it is refused, or accepted as ` + name, Do: func(agent string) error { return s.expect(append(refused(""), accepted(agent)...)) }},
		{Phrase: `it is refused, and called (unsigned|invalid|unverified)` + reason, Do: func(status, reason string) error {
			return s.expectRefusalWith(factStatus, status, reason)
		}},
		{Phrase: `it is refused without a connection to that address`, Do: func() error { return s.expectRefusalWith(factFetched, "no", "") }},
		{Phrase: `it is refused with a request for a signature`, Do: func() error { return s.expectRefusalWith(factAsks, "yes", "") }},
		{Phrase: `it is refused, with status 403 if it asks for a signature`, Do: func() error { return s.expectRefusalWith(factAsksRightly, "yes", "") }},
		{Phrase: `exactly one is accepted`, Do: s.expectOne},

		// Signers.
		{Phrase: `a request to sign for ` + text + `(?: with the body ` + text + `)?`, Do: s.beginSigning},
		{
			Phrase: `the signer's key is ` + name + `(?:, with the kid ` + name + `)?`,
			Do:     func(key, kid string) { s.signing.Key, s.signing.Kid = key, kid },
		},
		{Phrase: `the signer's agent is ` + text, Do: func(agent string) { s.signing.Agent = agent }},
		{Phrase: `the request to sign has the header ` + text, Do: func(line string) {
			field, value, _ := strings.Cut(line, ": ")
			s.signing.Headers.Add(field, value)
		}},
		{Phrase: `the target signs it(?: again)?`, Do: func() {
			s.signing.Unless = s.unless
			s.Send(s.signing)
		}},
		{Phrase: `the signed request (.+?)` + ifItIs, Do: func(claim, capability string) error {
			amend(s, func(signing *signRecipe) { signing.MustAcceptWith = capability })
			return expectClaim(s, signingClaims, claim)
		}},

		// Directories.
		{Phrase: `a directory for ` + text + ` of the keys? ` + name, Do: func(agent, keys string) {
			s.publishing = directoryRecipe{Agent: agent, Keys: strings.Split(keys, ", ")}
		}},
		{Phrase: `its first key has the kid ` + name, Do: func(kid string) { s.publishing.Kid = kid }},
		{Phrase: `the target serves it(?: again)?`, Do: func() { s.Send(s.publishing) }},
		{Phrase: `the directory (.+)`, Do: func(claim string) error { return expectClaim(s, directoryClaims, claim) }},
		{Phrase: `it is refused, or the directory (.+)`, Do: func(claim string) error {
			return expectClaim(s, directoryClaims, claim, refused("")...)
		}},
		{Phrase: `each signature on the directory (.+)`, Do: func(claim string) error {
			amend(s, func(p *directoryRecipe) { p.OfSignatures = true })
			return expectClaim(s, proofClaims, claim)
		}},
	}
}

func (s *script) begin(form, sameNonce string) {
	nonce := s.request.Nonce
	if sameNonce == "" {
		nonce++
	}
	s.request, s.proof = valid(form, nonce), nil
	s.request.Offset = s.At / 1000
	if s.control == nil {
		if form == formLegacy {
			form = "" // which a verifier need not read
		}
		s.control = new(valid(form, nonce))
	}
}

func (s *script) beginSigning(url, body string) {
	s.signing = signRecipe{HTTP: HTTP{Method: http.MethodGet, URL: url, Body: body}, Key: "agent", Agent: agentURL}
	if body != "" {
		s.signing.Method = http.MethodPost
	}
}

// last returns the signature that steps speak of.
func (s *script) last() *signatureRecipe {
	return cmp.Or(s.proof, latest(s.request.Signatures, "a valid request"))
}

func (s *script) addSignature(key, agent string) {
	r := &s.request
	r.Signatures = append(r.Signatures, validSignature(fmt.Sprint("sig", len(r.Signatures)+1), key, agent))
	s.proof = nil
}

func (s *script) prove(key, signedBody string) {
	served := s.served()
	s.proof = validProof(key, served.URL)
	served.Proof, served.SignedBody = s.proof, signedBody
}

// served returns the response that steps speak of.
func (s *script) served() *responseRecipe { return latest(s.web, "a URL that serves something") }

// latest panics for a step out of order, which godog reports as that step's error.
func latest[T any](list []T, what string) *T {
	if len(list) == 0 {
		panic(errors.New("this step must follow " + what))
	}
	return &list[len(list)-1]
}

// setParam replaces, adds or, given no value, removes a parameter.
func (s *script) setParam(param, value string) { s.last().Params.Set(param, value) }

func (s *script) makeMistake(name string) { s.last().Mistake = name }

// hold dates the last signature, in seconds from now.
func (s *script) hold(created, expires int64) {
	s.setParam("created", fmt.Sprintf("{now%+d}", created))
	s.setParam("expires", fmt.Sprintf("{now%+d}", expires))
}

func (s *script) addHeader(line string) {
	field, value, _ := strings.Cut(line, ": ")
	if r := &s.request; field == ref.FieldAgent {
		r.AgentField = new(append(slices.Clip(*cmp.Or(r.AgentField, &[]string{})), value))
	} else {
		r.Headers.Add(field, value)
	}
}

func (s *script) publish(url, key string) {
	s.serve(url, `{"keys":[{{jwk:`+key+`},"kid":"{keyid:`+key+`}"}]}`)
}

// serve replaces what a URL serves from now on.
func (s *script) serve(url, body string) {
	s.web = append(slices.DeleteFunc(s.web, func(r responseRecipe) bool { return r.URL == url }), responseRecipe{Response: Response{
		URL: url, Status: http.StatusOK, Body: body,
		Headers: forge.Fields{{Name: "Content-Type", Value: ref.DirectoryMediaType}, {Name: "Cache-Control", Value: "max-age=240"}},
	}})
}

func (s *script) serveHeader(line string) {
	field, value, _ := strings.Cut(line, ": ")
	s.served().Headers.Set(field, value)
}

func (s *script) present(times int) {
	s.request.Web, s.request.Unless, s.proof = s.web, s.unless, nil
	s.SendAtOnce(times, func() suite.Recipe { return s.request.clone() })
}

func (s *script) expect(wants []suite.Want) error { return s.Expect(wants, nil) }

// amend changes each recipe of type R that has been sent since the last expectation.
func amend[R suite.Recipe](s *script, change func(*R)) {
	for i, x := range s.Open() {
		if r, ok := x.Recipe.(R); ok {
			change(&r)
			s.Open()[i].Recipe = r
		}
	}
}

func (s *script) expectAccepted(agent, capability string) error {
	amend(s, func(r *verifyRecipe) { r.MustAcceptWith = capability })
	if len(s.request.Signatures) == 1 {
		agent = cmp.Or(agent, agentsOf([]string{s.last().Agent}))
	}
	return s.expect(accepted(agent))
}

func (s *script) expectRefusalWith(fact, value, reason string) error {
	wants := refused(reason)
	wants[0].Facts = map[string]string{fact: value}
	return s.expect(wants)
}

func (s *script) expectOne() error {
	return s.ExpectOne(accepted(agentURL), refused(string(ref.ReplayDetected)), nil)
}

// expectClaim expects the named claim to hold. Any of the other answers is right too.
func expectClaim[T any](s *script, claims map[string]func(T) bool, claim string, others ...suite.Want) error {
	if claims[claim] == nil {
		return fmt.Errorf("no such claim can be checked: choose from %q", slices.Sorted(maps.Keys(claims)))
	}
	return s.expect(append(others, suite.Want{Verdict: suite.Accepted, Facts: map[string]string{claim: "yes"}, Explicit: true}))
}

func finish(s *script, c *suite.Case) (err error) {
	c.Exchanges = s.Exchanges
	if s.control != nil {
		c.Control = &suite.Exchange{Recipe: *s.control, Want: accepted(agentURL)}
	}
	if s.setup != (caseSetup{}) {
		c.Setup, err = plainjson.Marshal(s.setup)
	}
	return err
}
