package webbotauth

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	ruleFields    = "WBA-FIELDS"
	ruleSignature = "WBA-SIGNATURE"
	ruleParams    = "WBA-PARAMS"
	ruleKey       = "WBA-KEY"
	ruleCoverage  = "WBA-COVERAGE"
	ruleIdentity  = "WBA-IDENTITY"
	ruleSeveral   = "WBA-SEVERAL"
	ruleTime      = "WBA-TIME"
	ruleReplay    = "WBA-REPLAY"
)

// oracle reads one signature of a case.
type oracle struct {
	grammar.Ruling
	*signature
	env          *suite.Env
	draft        *grammar.Draft
	usual        *signature
	signed, sent head
}

func judge(env *suite.Env, s *fuzzCase) (p grammar.Draft, ok bool) {
	sent := s.head
	for _, tamper := range s.tamper {
		tamper(&sent)
	}
	if !s.sendable(env) || !s.wellFormed() || !sent.wellFormed() {
		return p, false
	}
	rulings := make([]grammar.Ruling, len(s.signatures))
	for i := range s.signatures {
		o := oracle{signature: &s.signatures[i], env: env, draft: &p, usual: &signature{signatureRecipe: s.usual}, signed: s.head, sent: sent}
		o.checkParams()
		o.checkKey()
		o.checkCoverage()
		o.checkArrival()
		o.checkAgent()
		o.checkTime()
		rulings[i] = o.Ruling
	}
	ruling := s.combine(rulings)
	s.noteJunk(&ruling)

	recipe := s.recipe(sent)
	// A verifier that names only the key is not wrong to accept a good signature with a false agent.
	recipe.KeyOnly = slices.ContainsFunc(rulings, faultsOnlyTheAgent)
	p.Add(suite.Exchange{Recipe: recipe}, ruling, accepted(s.last().Agent))
	if s.replay == "" {
		return p, true
	}
	var replayed grammar.Ruling
	replayed.Refuse(ruleReplay, "the nonce has been used")
	p.AddReplay(s.replay, recipe, replayed)
	p.Need(canReplay)
	p.Case.MustWith = canReplay
	return p, env.Has(canReplay) && ruling.Strongest().Force == grammar.Context && s.last().Params.Get("nonce") != ""
}

func faultsOnlyTheAgent(r grammar.Ruling) bool {
	otherFault := func(n grammar.Note) bool { return n.Force == grammar.Fault && n.Rule != ruleIdentity }
	return r.Has(grammar.Fault) && !slices.ContainsFunc(r, otherFault)
}

// sendable is false for what a recipe cannot say, and for more signatures than are worth telling apart.
func (s *fuzzCase) sendable(env *suite.Env) bool {
	if len(s.signatures) == 1 {
		return s.junk == "" || len(s.last().Params) > 0
	}
	return len(s.signatures) == 2 && s.signatures[0].Label != s.signatures[1].Label && s.junk == "" && !env.Has(isLegacyOnly)
}

// wellFormed is false where shrinking has spoiled an escape, or left a field line that HTTP would trim.
func (h head) wellFormed() bool {
	_, err := url.PathUnescape(h.path + "?" + h.query)
	untidy := func(line string) bool { return line == "" || line != strings.TrimSpace(line) }
	return err == nil && !strings.Contains(h.path, "/.") && !slices.ContainsFunc(h.lines, untidy)
}

// permitted notes what the draft permits and a policy may refuse. A target that calls itself permissive must accept it.
// A gate may still ask more of a request that changes state.
func (o *oracle) permitted(rule, reason string) {
	if !o.env.Has(isPermissive) || o.env.Has(isAgentsig) || o.env.Carrier == core.Gate && o.sent.method != http.MethodGet {
		o.Add(grammar.Open, rule, reason)
		return
	}
	o.Add(grammar.Context, rule, reason)
	o.draft.Need(isPermissive)
}

func (o *oracle) checkParams() {
	for _, name := range []string{"created", "expires"} {
		if value := o.Params.Get(name); value != "0" && !strings.HasPrefix(value, "{now") {
			o.Refuse(ruleParams, "the parameter "+name+" is missing or no Integer")
		}
	}
	if o.Params.Get("tag") != o.usual.Params.Get("tag") {
		o.Refuse(ruleParams, "the tag is not web-bot-auth")
	}
	if o.Params.Get("nonce") != o.usual.Params.Get("nonce") {
		o.permitted(ruleParams, "the nonce is absent or unusual")
	}
	if o.Params.Get("note") != "" {
		o.permitted(ruleParams, "a parameter is unknown")
	}
}

func (o *oracle) checkKey() {
	switch keyID := o.Params.Get("keyid"); {
	case keyID == agentsKeyID && o.Key != "agent":
		o.Refuse(ruleKey, "the keyid names another key than the one that signed")
	case keyID != agentsKeyID && keyID != o.usual.Params.Get("keyid"):
		o.Refuse(ruleKey, "the keyid is no thumbprint")
	case publishers[o.Key] == "":
		o.Refuse(ruleKey, "nobody publishes the key")
	}
	switch o.Params.Get("alg") {
	case "", o.usual.Params.Get("alg"):
	case `"Ed25519"`:
		o.Add(grammar.Hardening, ruleKey, "the algorithm is named in other letter case")
	default:
		o.Refuse(ruleKey, "the algorithm is not the key's")
	}
}

func (o *oracle) checkCoverage() {
	covered := func(component string) bool { return slices.Contains(o.covers, component) }
	switch {
	case !covered(coversAuthority) && !covered(coversURI):
		o.Refuse(ruleCoverage, "the signature does not cover the site")
	case !covered(coversAuthority) || !covered(coversURI) || !covered(coversMethod) || !covered(coversPath):
		o.permitted(ruleCoverage, "the signature covers less than some policies want")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(o.covers)))) < len(o.covers) {
		o.Refuse(ruleFields, "a component is covered twice")
	}
	if covered(coversField) && o.sent.lines == nil {
		o.Refuse(ruleFields, "a covered field is absent")
	}
}

// checkArrival compares what was signed with what arrives.
func (o *oracle) checkArrival() {
	if o.Mistake != "" {
		o.Refuse(ruleSignature, "the signature is wrong")
	}
	signed, sent := o.signed.request().message(), o.sent.request().message()
	for _, component := range o.covers {
		before, _ := signed.Lines(component) // the agent's placeholder has none, and no change reaches it
		if after, _ := sent.Lines(component); !slices.Equal(before, after) {
			o.Refuse(ruleSignature, strings.Trim(component, `"`)+" is not as it was signed")
			return
		}
	}
}

func (h head) request() HTTP {
	r := HTTP{Method: h.method, URL: "https://" + h.host + h.path + "?" + h.query}
	for _, line := range h.lines {
		r.Headers.Add(field, line)
	}
	return r
}

func (o *oracle) checkAgent() {
	publisher := publishers[o.Key]
	switch {
	case !slices.Contains(o.covers, coversAgent):
		o.Refuse(ruleIdentity, "the agent is not covered")
	case publisher != "" && strings.HasPrefix(o.Agent, publisher+"/"), publisher != "" && strings.HasPrefix(o.Agent, publisher+"#"):
		o.Add(grammar.Open, ruleIdentity, "the agent's URL is more than its origin")
	case publisher != "" && publisher != o.Agent:
		o.Refuse(ruleIdentity, "the agent does not publish the key")
	}
}

// checkTime binds only a target that declares freshness, as the draft just advises it.
func (o *oracle) checkTime() {
	given := lifetime{o.Params.Get("created"), o.Params.Get("expires")}
	for name, times := range lifetimes {
		if times != given || name == halfSpent {
			continue
		}
		if o.env.Has(canFreshness) {
			o.Refuse(ruleTime, "the signature is "+name)
			o.draft.Need(canFreshness)
		} else {
			o.Add(grammar.Hardening, ruleTime, "the signature is "+name)
		}
	}
}

// combine judges a request by its signatures. How their results add up is a
// verifier's choice, but one with a fault never counts, nor lends anything to another.
func (s *fuzzCase) combine(rulings []grammar.Ruling) (all grammar.Ruling) {
	if len(rulings) == 1 {
		return rulings[0]
	}
	good := slices.IndexFunc(rulings, func(r grammar.Ruling) bool { return !r.Has(grammar.Fault) })
	switch {
	case good < 0:
		all = slices.Concat(rulings...)
		all.Add(grammar.Context, ruleSeveral, "each of two signatures has a fault")
	case rulings[1-good].Has(grammar.Fault) && !rulings[good].Has(grammar.Open):
		fault := rulings[1-good].Strongest()
		fault.Rule, fault.Reason = ruleSeveral, "beside a good signature, "+fault.Reason
		fault.Want = append(fault.Want, accepted(s.signatures[good].Agent)...)
		all = grammar.Ruling{fault}
	default:
		all = grammar.Ruling{{
			Force: grammar.Fault, Rule: ruleSeveral, Reason: "there are two signatures",
			Want: []suite.Want{{Verdict: suite.Accepted}, {Verdict: suite.Refused}},
		}}
	}
	return all
}

// noteJunk judges text between the components and the parameters, which breaks the field or adds to what was signed.
func (s *fuzzCase) noteJunk(r *grammar.Ruling) {
	input, err := httpsig.ParseInput("()" + s.junk)
	switch {
	case s.junk == "":
	case err == nil && slices.ContainsFunc(input.Params, func(p httpsig.Param) bool { return s.last().Params.Get(p.Name) != "" }):
		r.Add(grammar.Open, ruleFields, "a parameter is given twice")
	case strings.Trim(s.junk, " ;") == "":
		r.Add(grammar.Hardening, ruleFields, "Signature-Input has a stray space or semicolon")
	default:
		r.Refuse(ruleFields, "Signature-Input is not as it was signed")
	}
}

// recipe returns the request that is signed as the case says, and then edited into the one that is sent.
func (s *fuzzCase) recipe(sent head) verifyRecipe {
	r := verifyRecipe{HTTP: s.request(), Nonce: 1}
	for _, signature := range s.signatures {
		signature.Covers = strings.Join(signature.covers, " ")
		r.Signatures = append(r.Signatures, signature.signatureRecipe)
	}
	replace := func(part, old, with string) {
		if old != with {
			r.After = append(r.After, requestEdit{Part: part, Old: old, Value: &with})
		}
	}
	replace(partMethod, s.method, sent.method)
	replace(partURL, "//"+s.host, "//"+sent.host)
	replace(partURL, s.path+"?"+s.query, sent.path+"?"+sent.query)
	replace(httpsig.FieldSignatureInput, ");", ")"+s.junk+";")
	for _, line := range sent.lines[len(s.lines):] {
		r.After = append(r.After, requestEdit{Part: field, Value: &line, Again: true})
	}
	return r
}
