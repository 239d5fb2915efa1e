package rfc9421

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// canOrigin is a check that no profile demands.
const canOrigin = "origins"

// The variants of a server under a profile.
const isCleartext, hasOwnOrigin, takesSHA512, takesQueries = "cleartext", "own-origin", "sha-512-only", "any-query"

// under returns the suite under the profile of a name or a path.
func under(nameOrPath string) (*suite.Suite, error) {
	p, err := profile.Load(nameOrPath)
	if err != nil {
		return nil, err
	}
	return demands{p}.suite(nameOrPath), nil
}

func (p demands) suite(file string) *suite.Suite {
	s := Suite()
	s.Profile, s.SetupFile = p.Name, Name+"-"+p.Name+".json"
	s.Carriers = []core.Carrier{core.Adapter, core.Gate}
	s.OptionalChecks = slices.DeleteFunc([]suite.OptionalCheck{
		{Of: "age", Capability: canAge}, {Of: "expiry", Capability: canExpiry},
		{Of: "bodies", Capability: canDigest}, {Of: "replays", Capability: canReplay},
	}, func(check suite.OptionalCheck) bool { return p.demandFor(check.Capability) != "" })
	for _, d := range profile.Demands() {
		s.Rules = append(s.Rules, core.Rule{ID: ruleOf(d), Says: demandTexts[d].says})
	}
	s.Scenarios = scenario.Reader(Name, profiledVocabulary, p.finish)
	s.Cases = func() ([]suite.Case, error) { return p.cases(s, file) }
	s.Own, s.Recipe = p.casesOfRoutes, p.decodeRecipe
	s.Render = p.render
	s.Plainest = suite.Exchange{Recipe: p.valid(), Want: accepted}
	s.Fallbacks = [][]string{{isCleartext}, {hasOwnOrigin}}
	if p.Digests == nil {
		s.Fallbacks = append(s.Fallbacks, []string{takesSHA512}, []string{isCleartext, takesSHA512})
	}
	s.Survey, s.Diagnose, s.Suspects = p.survey, p.diagnose, unmetDemands
	s.Samples, s.Grammars = p.samples, p.grammars
	depth.Add(s, func() depth.Subject { return p.inDepth(s) })
	s.Fixtures = func(env *suite.Env) []suite.File {
		return fixtureFiles(s.SetupFile, p.site(env, p.Algorithms), p.documents(env, p.Algorithms))
	}
	p.addClients(s)
	if p.publishes() {
		s.Publish = func(env *suite.Env) (func(), error) {
			return p.publish(env, func() []suite.File { return p.documents(env, p.algorithmsToServe()) })
		}
	}
	return s
}

// algorithmsToServe spares a run the making of keys that no case signs with.
func (p demands) algorithmsToServe() []httpsig.Algorithm {
	if p.level(profile.Algorithms) == "" {
		return p.Algorithms
	}
	return p.allAlgorithms()
}

func (p demands) decodeRecipe(op string, text json.RawMessage) (suite.Recipe, error) {
	if name := profileOf(text); name != p.Name || op != OpVerify {
		return nil, fmt.Errorf("it was not made under the profile %s, but %s", p.Name, cmp.Or(name, "under none"))
	}
	r, err := plainjson.Decode[profiled](text)
	r.of = p
	return r, cmp.Or(err, r.check())
}

// profileOf returns the name of the profile that a stored recipe was made under, if any.
func profileOf(recipe json.RawMessage) string {
	var r struct{ Profile string }
	_ = json.Unmarshal(recipe, &r) // decoding the recipe reports what is wrong with it
	return r.Profile
}

// ownCases returns those of the RFC's own scenarios that verify a request.
var ownCases = sync.OnceValues(func() ([]suite.Case, error) {
	files := slices.DeleteFunc(casefile.BuiltInFiles(&suite.Suite{Name: Name}), func(f suite.File) bool {
		return path.Ext(f.Path) != ".feature" || slices.Contains([]string{"signing.feature", "response.feature", "policy.feature"}, path.Base(f.Path))
	})
	return scenario.Reader(Name, vocabulary, finish).Read(files, casefile.Every)
})

// cases returns the valid request, the cases of the profile's demands, the scenarios for every profile, and the RFC's own.
func (p demands) cases(s *suite.Suite, file string) ([]suite.Case, error) {
	common, err := casefile.Load(s, casefile.BuiltInFiles(&suite.Suite{Name: Name + "/profile"}), casefile.Every)
	if err != nil {
		return nil, err
	}
	own, err := ownCases()
	plain := suite.Case{Exchanges: []suite.Exchange{s.Plainest}, About: core.About{
		ID: plainestID, Suite: Name, Rules: []string{ruleBase}, Level: core.Must, Basis: core.Promised,
		Title: "The valid request is accepted", Source: file,
	}}
	return slices.Concat([]suite.Case{plain}, p.casesOfDemands(file), common, p.moved(own)), err
}

// samples returns the requests that are sent through a gate's ways in.
func (p demands) samples(shape carrier.Shape) suite.Samples {
	r := p.valid()
	r.Shape = shape
	bare := r.with(unsigned)
	if shape.Method == http.MethodGet { // an exemption may be for callers with no credentials, or for those with some
		for _, name := range p.CoversIfSent {
			bare.After = append(bare.After, edit{Part: name})
		}
	}
	s := suite.Samples{Rule: "RFC9421-3.2", Valid: r, Binds: map[ways.Part][]string{}, Stopped: []suite.Sample{
		{Fault: "the check is skipped", Recipe: bare},
		{Fault: "a forged signature is accepted", Recipe: r.with(func(r *profiled) { r.Mistake = "flips the last bit" })},
	}}
	if p.binds(p.demandFor(canAge)) {
		s.Stopped = append(s.Stopped, suite.Sample{
			Fault: "an old signature is accepted", Recipe: r.with(aged(p.MaxAge.Most + time.Hour)), Needs: []string{canAge},
		})
	}
	if p.binds(p.demandFor(canReplay)) {
		s.Stopped = append(s.Stopped, suite.Sample{Fault: "a replay is accepted", Recipe: r, Replayed: true, Needs: []string{canReplay}})
	}
	for part, components := range map[ways.Part][]string{
		ways.Method: {"@method"}, ways.Path: {"@target-uri", "@request-target", "@path"},
		ways.Query: {"@target-uri", "@request-target", "@query"},
		ways.Host:  {"@target-uri", "@authority", "host"}, ways.Site: {"@target-uri", "@authority", "host"},
		ways.Body: {contentDigest}, ways.NoBody: {contentDigest},
	} {
		if p.binds(p.covering(components...)) {
			s.Binds[part] = map[ways.Part][]string{ways.Body: {canDigest}, ways.NoBody: {canCoverage}, ways.Site: {canOrigin}}[part]
		}
	}
	return s
}

// diagnose says why a server refuses the valid request.
func (p demands) diagnose(env *suite.Env, accepts func(suite.Recipe) bool) string {
	guesses := forge.Guesses(env, p.valid())
	demanding := func(what string, change func(*profiled)) {
		advice := "It does accept that request with " + what + ", which the profile does not ask for. Correct the server or the profile."
		guesses = append(guesses, forge.Guess{Recipe: p.valid().with(change), Advice: advice})
	}
	for _, name := range []string{"created", "expires", "alg", "nonce"} {
		demanding("the parameter "+name, sending(name))
	}
	for _, name := range append(slices.Clone(derivedNames[:6]), "@method", contentDigest, "content-type", "content-length", "date", "host") {
		demanding(name+" covered", adding(name))
	}

	first := p.requestsTo(env.Settings.Deployment)[0]
	otherwise := fmt.Sprintf("Check that it serves %s %s, or give your own with --route, and that it trusts the keys in its set-up.",
		first.Method, first.Path)
	if env.Carrier == core.Gate {
		scheme, authority := originFor(env)
		otherwise += fmt.Sprintf(" The request is for %s://%s; --header 'Host: NAME' changes that.", scheme, authority)
		if p.publishes() {
			otherwise += " If it fetches keys, let it reach loopback, or publish them and give --keys-at."
		}
		otherwise += " `gtp-conform profile` with the same target finds out what it demands."
	}
	return forge.Diagnose(accepts, guesses, otherwise)
}

// unmetDemands names the demand behind each request that was let through.
func unmetDemands(*suite.Env) (suspects []suite.Suspect) {
	for d, text := range demandTexts {
		title := text.fault
		if d == profile.Signatures {
			title = "a good signature is refused beside another"
		}
		suspects = append(suspects, suite.Suspect{Title: title, Explains: func(r *core.Result) bool {
			isTampered := strings.Contains(r.ID, "/changed.") || strings.Contains(r.ID, "/shortened.")
			return slices.Contains(r.Rules, ruleOf(d)) && (r.LetThrough && !isTampered || d == profile.Signatures && r.Outcome == core.Fail)
		}})
	}
	return suspects
}
