package webbotauth

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The forms of Signature-Agent that a recipe can insist on.
const (
	formDictionary = "Dictionary"
	formLegacy     = "legacy"
)

type verifyInput struct {
	HTTP
	// Web is all that a fetch can find during this operation.
	Web []Response `json:"web,omitempty"`
}

// verifyRecipe is the recipe for a signed request. Its text may hold the placeholders of [filler].
type verifyRecipe struct {
	HTTP
	// Form is that of Signature-Agent, or empty for the one that the target reads.
	Form string `json:"form,omitempty"`
	// AgentField, if not nil, holds the field's lines, in place of a member for each signature.
	AgentField *[]string         `json:"agentField,omitempty"`
	Signatures []signatureRecipe `json:"signatures"`
	// Nonce tells the nonces of a case apart. Offset moves {now}, in seconds.
	Nonce  int   `json:"nonce"`
	Offset int64 `json:"offset,omitempty"`
	// After lists the changes made after signing.
	After []requestEdit `json:"after,omitempty"`
	// Web is what can be fetched.
	Web []responseRecipe `json:"web,omitempty"`

	conditions
	// KeyOnly marks a request whose signature is good, and whose only fault is the agent that it claims.
	KeyOnly bool `json:"keyOnly,omitempty"`

	// relayed is true if a target has signed the request, which is sent as it is.
	relayed bool
}

// signatureRecipe is the recipe for one signature.
type signatureRecipe struct {
	Label string `json:"label"`
	Key   string `json:"key"`
	Agent string `json:"agent"`
	// KeySet says that Agent is the URL of a JWK Set, which draft -00 marks with a type.
	KeySet bool `json:"keySet,omitempty"`
	// Covers is the text between the parentheses.
	Covers string       `json:"covers"`
	Params forge.Params `json:"params"`
	// Mistake names one of [forge.RFC9421].
	Mistake string `json:"forgery,omitempty"`
}

// coversFor puts @query in place of @target-uri for a target with "no-target-uri",
// if the authority and the path are covered too, so that the whole URL still is.
func (s signatureRecipe) coversFor(env *suite.Env) string {
	covers := func(name string) bool { return strings.Contains(s.Covers, `"`+name+`"`) }
	if env.Has(isWithoutURI) && covers("@authority") && covers("@path") && !covers("@query") {
		return strings.ReplaceAll(s.Covers, `"@target-uri"`, `"@query"`)
	}
	return s.Covers
}

// valid returns a request that every known policy accepts.
func valid(form string, nonce int) verifyRecipe {
	return verifyRecipe{
		HTTP: HTTP{Method: http.MethodGet, URL: shopURL}, Form: form, Nonce: nonce,
		Signatures: []signatureRecipe{validSignature("sig1", "agent", agentURL)},
	}
}

// validSignature is a little old, as some verifiers allow no clock skew at all.
func validSignature(label, key, agent string) signatureRecipe {
	return signatureRecipe{
		Label: label, Key: key, Agent: agent,
		Covers: `"@method" "@authority" "@path" "@target-uri" {agent}`,
		Params: forge.Params{"created={now-5}", "expires={now+55}", `keyid="{keyid}"`, `alg="ed25519"`, `nonce="{nonce}"`, `tag="web-bot-auth"`},
	}
}

func (r verifyRecipe) clone() verifyRecipe {
	r.Headers = slices.Clone(r.Headers)
	r.After = slices.Clone(r.After)
	r.Web = slices.Clone(r.Web)
	r.Signatures = slices.Clone(r.Signatures)
	return r
}

func (r *verifyRecipe) setBody(body string) {
	r.Method, r.Body = http.MethodPost, body
	r.Headers.Add("Content-Type", "application/json")
	r.Headers.Add(httpsig.FieldContentDigest, forge.ContentDigest([]byte(body)))
	r.Signatures[0].Covers += ` "content-digest"`
}

func (r verifyRecipe) legacy(env *suite.Env) bool {
	return r.Form == formLegacy || r.Form == "" && env.Has(isLegacyOnly)
}

// Op implements [suite.Recipe].
func (verifyRecipe) Op() string { return opVerify }

// Build implements [suite.Recipe].
func (r verifyRecipe) Build(c *suite.Context) (m carrier.Message, err error) {
	if err := r.skip(c.Env); err != nil {
		return m, err
	}
	if len(r.Signatures) == 0 {
		return m, errors.New("the recipe has no signature")
	}
	r = r.byDirectoryURL(c.Env)
	first := filler{c, r, r.Signatures[0]}
	sent, err := r.sign(first, &m.Base)
	if err != nil {
		return m, err
	}
	for _, edit := range r.After {
		if err := sent.apply(edit, first); err != nil {
			return m, err
		}
	}
	if len(r.After) > 0 {
		m.Base = nil // a verifier builds another
	}
	m.Lines = sent.lines()
	if c.Carrier == core.Gate {
		m.Request = sent.forGate(c.Env)
		return m, nil
	}
	input := verifyInput{HTTP: sent}
	if input.Web, err = r.web(first); err != nil {
		return m, err
	}
	for _, response := range input.Web {
		m.Lines = append(m.Lines, core.Line{
			Text: fmt.Sprintf("%s serves: %d %s", response.URL, response.Status, response.Body), Role: core.Essential,
		})
	}
	m.Operation, err = c.Operation(opVerify, input)
	return m, err
}

// sign returns the signed request, and sets base to that of its last signature.
func (r verifyRecipe) sign(f filler, base *core.Bytes) (HTTP, error) {
	sent := r.HTTP
	if r.relayed {
		return sent, nil
	}
	sent.URL, sent.Headers = addressed(f.Env, r.URL), slices.Clone(r.Headers)
	for _, line := range r.agentLines(f.Env) {
		text, err := f.fill(line)
		if err != nil {
			return sent, err
		}
		sent.Headers.Add(ref.FieldAgent, text)
	}
	unsigned := sent.Headers
	var signatures []forge.Signature
	for _, f.signature = range r.Signatures {
		signature, err := f.sign(sent.message())
		if err != nil {
			return sent, err
		}
		signatures, *base = append(signatures, signature), core.Bytes(signature.Base().String())
		sent.Headers = slices.Concat(unsigned, forge.SignatureFields(signatures...))
	}
	return sent, nil
}

// addressed returns a URL as the target will see it.
func addressed(env *suite.Env, url string) string {
	if parts := strings.SplitN(url, "/", 4); len(parts) == 4 { // scheme, nothing, authority, target
		parts[3] = carrier.Locate(env.Settings.Deployment, "/"+parts[3], shopTarget)[1:]
		url = strings.Join(parts, "/")
	}
	if env.Has(isCleartext) {
		return strings.Replace(url, "https://", "http://", 1)
	}
	return url
}

func (r verifyRecipe) agentLines(env *suite.Env) []string {
	if r.AgentField != nil {
		return *r.AgentField
	}
	if r.legacy(env) {
		return []string{`"` + r.Signatures[0].Agent + `"`}
	}
	members := make([]string, len(r.Signatures))
	for i, s := range r.Signatures {
		members[i] = s.Label + `="` + s.Agent + `"`
		if s.KeySet && !env.Has(isDraft01) {
			members[i] += ";type=jwks_uri"
		}
	}
	return []string{strings.Join(members, ", ")}
}

// sign makes the filler's signature of a message.
func (f filler) sign(m *forge.Message) (forge.Signature, error) {
	s := f.signature
	covers, coversErr := f.fill(s.coversFor(f.Env))
	params, paramsErr := f.fill(s.Params.String())
	signature := forge.Signature{Label: s.Label, Key: fixtureKey(f.Keys, s.Key), Covers: covers, Params: params, Mistake: s.Mistake, Cut: f.Cut}
	if err := errors.Join(coversErr, paramsErr); err != nil {
		return signature, err
	}
	err := signature.Sign(m)
	return signature, err
}
