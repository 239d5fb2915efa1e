package webbotauth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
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

// Request is the recipe for a signed request. Its text may hold the placeholders of [filler].
type Request struct {
	HTTP
	// Form is that of Signature-Agent, or empty for the one that the target reads.
	Form string `json:"form,omitempty"`
	// AgentField, if not nil, holds the field's lines, in place of a member for each signature.
	AgentField *[]string   `json:"agentField,omitempty"`
	Signatures []Signature `json:"signatures"`
	// Nonce tells the nonces of a case apart. Offset moves {now}, in seconds.
	Nonce  int   `json:"nonce"`
	Offset int64 `json:"offset,omitempty"`
	// After lists the changes made after signing.
	After []Edit `json:"after,omitempty"`
	// Web is what can be fetched.
	Web []Served `json:"web,omitempty"`

	Terms
	// KeyOnly marks a request whose signature is good, and whose only fault is the agent that it claims.
	KeyOnly bool `json:"keyOnly,omitempty"`

	// relayed is true if a target has signed the request, which is sent as it is.
	relayed bool
}

// Signature is the recipe for one signature.
type Signature struct {
	Label string `json:"label"`
	Key   string `json:"key"`
	Agent string `json:"agent"`
	// KeySet says that Agent is the URL of a JWK Set, which draft -00 marks with a type.
	KeySet bool `json:"keySet,omitempty"`
	// Covers is the text between the parentheses. Each of Params is "name=value".
	Covers string   `json:"covers"`
	Params []string `json:"params"`
	// Forgery names one of the [forgeries].
	Forgery string `json:"forgery,omitempty"`
}

// coversFor puts @query in place of @target-uri for a target with "no-target-uri",
// if the authority and the path are covered too, so that the whole URL still is.
func (s Signature) coversFor(env *suite.Env) string {
	covers := func(name string) bool { return strings.Contains(s.Covers, `"`+name+`"`) }
	if env.Has(isWithoutURI) && covers("@authority") && covers("@path") && !covers("@query") {
		return strings.ReplaceAll(s.Covers, `"@target-uri"`, `"@query"`)
	}
	return s.Covers
}

// member returns the signature's member of the field Signature.
func (s Signature) member(value []byte) string {
	return s.Label + "=:" + base64.StdEncoding.EncodeToString(value) + ":"
}

// forgeries make a wrong signature from the right one, its base and its key.
var forgeries = map[string]func(value, base []byte, k key) []byte{
	"flipped in its first bit": func(value, _ []byte, _ key) []byte { value[0] ^= 1; return value },
	"one byte short":           func(value, _ []byte, _ key) []byte { return value[:len(value)-1] },
	"one byte long":            func(value, _ []byte, _ key) []byte { return append(value, 0) },
	"empty":                    func([]byte, []byte, key) []byte { return nil },
	"all zeros":                func(value, _ []byte, _ key) []byte { return make([]byte, len(value)) },
	"an HMAC under the public key": func(_, base []byte, k key) []byte {
		secret, _ := base64.RawURLEncoding.DecodeString(k.public.X)
		mac := hmac.New(sha256.New, secret)
		mac.Write(base)
		return mac.Sum(nil)
	},
}

// valid returns a request that every known policy accepts.
func valid(form string, nonce int) Request {
	return Request{
		HTTP: HTTP{Method: http.MethodGet, URL: shopURL}, Form: form, Nonce: nonce,
		Signatures: []Signature{validSignature("sig1", "agent", agentURL)},
	}
}

// validSignature is a little old, as some verifiers allow no clock skew at all.
func validSignature(label, key, agent string) Signature {
	return Signature{
		Label: label, Key: key, Agent: agent,
		Covers: `"@method" "@authority" "@path" "@target-uri" {agent}`,
		Params: []string{"created={now-5}", "expires={now+55}", `keyid="{keyid}"`, `alg="ed25519"`, `nonce="{nonce}"`, `tag="web-bot-auth"`},
	}
}

func (r Request) clone() Request {
	r.Headers = slices.Clone(r.Headers)
	r.After = slices.Clone(r.After)
	r.Web = slices.Clone(r.Web)
	r.Signatures = slices.Clone(r.Signatures)
	for i := range r.Signatures {
		r.Signatures[i].Params = slices.Clone(r.Signatures[i].Params)
	}
	return r
}

func (r *Request) setBody(body string) {
	r.Method, r.Body = http.MethodPost, body
	r.Headers = append(r.Headers, [2]string{"Content-Type", "application/json"},
		[2]string{httpsig.FieldContentDigest, httpsig.ContentDigest([]byte(body))})
	r.Signatures[0].Covers += ` "content-digest"`
}

func (r Request) legacy(env *suite.Env) bool {
	return r.Form == formLegacy || r.Form == "" && env.Has(isLegacyOnly)
}

// Op implements [core.Recipe].
func (Request) Op() string { return opVerify }

// Build implements [core.Recipe].
func (r Request) Build(c *suite.Context) (m carrier.Message, err error) {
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
func (r Request) sign(f filler, base *core.Bytes) (HTTP, error) {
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
		sent.Headers = append(sent.Headers, [2]string{ref.FieldAgent, text})
	}
	unsigned := slices.Clip(sent.Headers)
	var inputs, values []string
	for _, f.signature = range r.Signatures {
		input, value, err := f.sign(sent.message(), base)
		if err != nil {
			return sent, err
		}
		inputs = append(inputs, f.signature.Label+"="+input)
		values = append(values, f.signature.member(value))
		sent.Headers = append(unsigned, //nolint:gocritic // each signature rewrites the two fields
			[2]string{httpsig.FieldSignatureInput, strings.Join(inputs, ", ")}, [2]string{httpsig.FieldSignature, strings.Join(values, ", ")})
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

func (r Request) agentLines(env *suite.Env) []string {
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

// baseLine returns a component's line of the base. Where RFC 9421 gives it none,
// it returns what a lax verifier would build: the value without regard to the
// component's parameters or, failing that, an empty one.
func baseLine(m *httpsig.Message, component httpsig.Component) string {
	for _, c := range []httpsig.Component{component, {Name: component.Name}} {
		if base, err := httpsig.Base(m, httpsig.Input{Components: []httpsig.Component{c}}, nil); err == nil {
			line, _, _ := strings.Cut(string(base), "\n")
			return component.String() + strings.TrimPrefix(line, c.String()) + "\n"
		}
	}
	return component.String() + ": \n"
}

// sign returns the signature's input and value, and sets base. It signs even what RFC 9421 gives no base for.
func (f filler) sign(m *httpsig.Message, base *core.Bytes) (input string, value []byte, err error) {
	covers, coversErr := f.fill("(" + f.signature.coversFor(f.Env) + ")")
	params, paramsErr := f.fill(strings.Join(append([]string{""}, f.signature.Params...), ";"))
	parsed, parseErr := httpsig.ParseInput(covers)
	if err := errors.Join(coversErr, paramsErr, parseErr); err != nil {
		return "", nil, err
	}
	*base = nil
	for _, component := range parsed.Components {
		*base = append(*base, baseLine(m, component)...)
	}
	*base = append(*base, `"@signature-params": `+covers+params...)

	k := fixtureKey(f.Keys, f.signature.Key)
	value, err = k.Sign(*base)
	if err != nil || f.signature.Forgery == "" {
		return covers + params, value, err
	}
	forge := forgeries[f.signature.Forgery]
	if forge == nil {
		return "", nil, fmt.Errorf("no forgery is called %q", f.signature.Forgery)
	}
	return covers + params, forge(value, *base, k), nil
}
