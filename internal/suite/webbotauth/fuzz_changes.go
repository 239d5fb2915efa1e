package webbotauth

import (
	"slices"
	"strconv"
	"strings"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
)

// grammars returns the grammar for verifying.
//
// What varies is what the draft gives rules for: coverage, parameters, keys,
// attribution, and several signatures. The suite rfc9421 has the signature base.
func grammars(s *suite.Suite, env *suite.Env) ([]*suite.Grammar, error) {
	valid := s.Plainest.Recipe.(verifyRecipe)
	start := func() fuzzCase {
		s := fuzzCase{head: head{method: valid.Method, host: shopHost, path: "/items", query: "sku=42"}, usual: valid.Signatures[0]}
		s.addSignature()
		return s
	}
	kinds := slices.Concat(coverageKinds, parameterKinds, identityKinds, tamperingKinds)
	if len(env.Settings.Routes) == 0 { // a user's own routes are taken as they are listed
		kinds = append(kinds, targetKinds...)
	}
	return []*suite.Grammar{grammar.New(valid.Op(), 1, ruleSignature, kinds, start, judge)}, nil
}

// field is the one ordinary field.
const field = "accept"

// publishers says which agent publishes each key.
var publishers = map[string]string{"agent": agentURL, "agent-old": agentURL, "agent-next": agentURL, "other": otherURL}

// head is all of a request that a signature can cover, but for its agent.
type head struct {
	method, host, path, query string
	// lines are those of field.
	lines []string
}

// signature is a recipe whose components are still a list.
type signature struct {
	signatureRecipe
	covers []string
}

// fuzzCase is a request, its signatures, and what becomes of it afterwards. Changes apply to the last signature.
type fuzzCase struct {
	head
	usual      signatureRecipe
	signatures []signature
	// tamper changes the head after signing, and junk is put into Signature-Input, after the components.
	tamper []func(*head)
	junk   string
	replay grammar.Replay
}

type (
	kind   = grammar.Kind[fuzzCase]
	change = suite.Change
)

func (s *fuzzCase) addSignature() {
	added := signature{signatureRecipe: s.usual, covers: strings.Fields(s.usual.Covers)}
	added.Label = "sig" + strconv.Itoa(len(s.signatures)+1)
	s.signatures = append(s.signatures, added)
}

func (s *fuzzCase) last() *signature { return &s.signatures[len(s.signatures)-1] }

func (s *signature) uncover(components ...string) {
	s.covers = slices.DeleteFunc(s.covers, func(c string) bool { return slices.Contains(components, c) })
}

// set gives a parameter a value, and puts it last. Given none, it removes it.
func (s *signature) set(name, value string) {
	s.Params.Set(name, "")
	s.Params.Set(name, value)
}

// The components. The recipe writes the agent's in the form that the target reads.
const (
	coversMethod    = `"@method"`
	coversAuthority = `"@authority"`
	coversURI       = `"@target-uri"`
	coversPath      = `"@path"`
	coversQuery     = `"@query"`
	coversField     = `"` + field + `"`
	coversAgent     = `{agent}`
)

var coverageKinds = []kind{
	{
		Name: "do not cover %s", Weight: 4, Parts: []string{coversMethod, coversAuthority, coversURI, coversPath, coversAgent},
		Apply: func(s *fuzzCase, c change) {
			s.last().uncover(c.Part)
		},
	},
	{
		Name: "cover neither the authority nor the target URI", Weight: 2,
		Apply: func(s *fuzzCase, _ change) { s.last().uncover(coversAuthority, coversURI) },
	},
	{Name: "cover nothing", Apply: func(s *fuzzCase, _ change) { s.last().covers = nil }},
	{Name: "also cover %s", Weight: 2, Parts: []string{coversQuery, coversField, coversAuthority}, Apply: func(s *fuzzCase, c change) {
		s.last().covers = append(s.last().covers, c.Part)
	}},
	{Name: "cover a field line", Weight: 2, Text: decoy, Apply: func(s *fuzzCase, c change) {
		s.lines = append(s.lines, c.Text)
		s.last().uncover(coversField)
		s.last().covers = append(s.last().covers, coversField)
	}},
	{Name: "rotate the components", Apply: func(s *fuzzCase, c change) { s.last().covers = rotated(s.last().covers, c.N) }},
}

func rotated(list []string, by int) []string {
	at := by % (len(list) + 1)
	return slices.Concat(list[at:], list[:at])
}

// decoy returns printable text that misleads a verifier which searches a field instead of parsing it.
func decoy(c gofuzz.Continue, _ string) string {
	return grammar.From(c, grammar.Words, []string{" ", ",", ";", "=", `"`, `\`, "(", ")", ":", "$&"},
		[]string{`;tag="web-bot-auth"`, "web-bot-auth", `"@authority"`, "@target-uri", ";expires=99999999999", ";created=1", ", sig2=(", `keyid="x"`})
}

// lifetimes holds created and expires, by what they make of a signature. Each keeps far from any limit that a policy may set.
var lifetimes = map[string]lifetime{
	halfSpent:      {"{now-25}", "{now+35}"},
	"expired":      {"{now-660}", "{now-600}"},
	"long expired": {"{now-86460}", "0"},
	"not yet good": {"{now+600}", "{now+660}"},
}

type lifetime struct{ created, expires string }

// halfSpent is the one of them that is good.
const halfSpent = "half spent"

var parameterKinds = []kind{
	{
		Name: "leave out %s", Weight: 4, Parts: []string{"created", "expires", "keyid", "tag", "alg", "nonce"},
		Apply: func(s *fuzzCase, c change) { s.last().set(c.Part, "") },
	},
	{Name: "give %s another type", Weight: 2, Parts: []string{"created", "expires", "keyid", "tag"}, Apply: func(s *fuzzCase, c change) {
		s.last().set(c.Part, []string{"web-bot-auth", "?0", "1.5", ":dGVh:"}[c.N%4])
	}},
	{
		Name: "insert text in the tag", Weight: 2, Text: decoy,
		Apply: func(s *fuzzCase, c change) { s.last().set("tag", strconv.Quote(c.Splice("web-bot-auth"))) },
	},
	{Name: "write the keyid %s", Weight: 2, Parts: []string{"padded", "shortened", "hex", "recased", "overlong"}, Apply: func(s *fuzzCase, c change) {
		s.last().set("keyid", `"{misspelt:`+c.Part+`}"`)
	}},
	{Name: "name the key %s", Parts: grammar.Inherited, Apply: func(s *fuzzCase, c change) { s.last().set("keyid", strconv.Quote(c.Part)) }},
	{Name: "name the algorithm %s", Parts: []string{"EdDSA", "Ed25519", "hmac-sha256", "rsa-pss-sha512", "none"}, Apply: func(s *fuzzCase, c change) {
		s.last().set("alg", strconv.Quote(c.Part))
	}},
	{Name: "add an unknown parameter", Weight: 3, Text: decoy, Apply: func(s *fuzzCase, c change) { s.last().set("note", strconv.Quote(c.Text)) }},
	{
		Name: "put text before the nonce", Weight: 2, Text: decoy,
		Apply: func(s *fuzzCase, c change) { s.last().set("nonce", strconv.Quote(c.Text+"{nonce}")) },
	},
	{Name: "make the signature %s", Weight: 2, Parts: grammar.Keys(lifetimes), Apply: func(s *fuzzCase, c change) {
		s.last().set("created", lifetimes[c.Part].created)
		s.last().set("expires", lifetimes[c.Part].expires)
	}},
	{Name: "rotate the parameters", Apply: func(s *fuzzCase, c change) { s.last().Params = rotated(s.last().Params, c.N) }},
	{Name: "use the label %s", Parts: []string{"a", "*", "sig-b.2_", "constructor"}, Apply: func(s *fuzzCase, c change) { s.last().Label = c.Part }},
}

// lookalikes are not the agent. They are a fixed list, all under .example, since a verifier may try to fetch from them.
var lookalikes = []string{
	otherURL, agentURL + ".stranger.example", agentURL + "@other.example", agentURL + ":80", agentURL + ":4430",
	"https://www.agent.example", "https://xagent.example", "http://agent.example", otherURL + "/" + agentURL, otherURL + "#" + agentURL,
}

var identityKinds = []kind{
	{
		Name: "sign with the key %s", Weight: 3, Parts: append(grammar.Keys(publishers), "stranger"),
		Apply: func(s *fuzzCase, c change) { s.last().Key = c.Part },
	},
	{Name: "name the key of the agent", Apply: func(s *fuzzCase, _ change) { s.last().set("keyid", agentsKeyID) }},
	{Name: "claim to be %s", Weight: 3, Parts: lookalikes, Apply: func(s *fuzzCase, c change) { s.last().Agent = c.Part }},
	{Name: "sign as the other agent", Apply: func(s *fuzzCase, _ change) { s.last().Key, s.last().Agent = "other", otherURL }},
	{Name: "the signer %s", Weight: 2, Parts: forge.Forgeries.Names(), Apply: func(s *fuzzCase, c change) { s.last().Mistake = c.Part }},
	{Name: "add a signature", Weight: 3, Apply: func(s *fuzzCase, _ change) { s.addSignature() }},
	{Name: "add a signature by the other agent", Weight: 3, Apply: func(s *fuzzCase, _ change) {
		s.addSignature()
		s.last().Key, s.last().Agent = "other", otherURL
	}},
}

const agentsKeyID = `"{keyid:agent}"`

var otherHosts = []string{"api." + shopHost, shopHost + ":8443"}

func targetText(c gofuzz.Continue, _ string) string {
	return grammar.From(c, grammar.Words, grammar.Words, []string{"%20", "%2F", "%2f", "%7e", "%41", "%C3%A9", "+", "=", "&", ",", ":", "@"})
}

func afterwards(do func(*head, change)) func(*fuzzCase, change) {
	return func(s *fuzzCase, c change) { s.tamper = append(s.tamper, func(h *head) { do(h, c) }) }
}

var targetKinds = []kind{
	{Name: "use the method %s", Parts: []string{"POST", "DELETE"}, Apply: func(s *fuzzCase, c change) { s.method = c.Part }},
	{Name: "go to %s", Parts: otherHosts, Apply: func(s *fuzzCase, c change) { s.host = c.Part }},
	{Name: "extend the path", Weight: 2, Text: targetText, Apply: func(s *fuzzCase, c change) { s.path += "/" + c.Text }},
	{Name: "extend the query", Weight: 2, Text: targetText, Apply: func(s *fuzzCase, c change) { s.query += c.Text }},
	{Name: "after signing, change the method", Apply: afterwards(func(h *head, _ change) { h.method = "DELETE" })},
	{Name: "after signing, go to %s", Weight: 2, Parts: otherHosts, Apply: afterwards(func(h *head, c change) { h.host = c.Part })},
	{Name: "after signing, extend the path", Text: targetText, Apply: afterwards(func(h *head, c change) { h.path += c.Text })},
	{Name: "after signing, extend the query", Text: targetText, Apply: afterwards(func(h *head, c change) { h.query += c.Text })},
}

var tamperingKinds = []kind{
	{
		Name: "after signing, add a field line", Text: decoy,
		Apply: afterwards(func(h *head, c change) { h.lines = append(slices.Clone(h.lines), c.Text) }),
	},
	{Name: "after signing, insert text in Signature-Input", Weight: 2, Text: decoy, Apply: func(s *fuzzCase, c change) { s.junk += c.Text }},
	{Name: "send it again %s", Weight: 2, Parts: grammar.Replays, Apply: func(s *fuzzCase, c change) { s.replay = grammar.Replay(c.Part) }},
}
