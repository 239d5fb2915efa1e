package webbotauth

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The forms of Signature-Agent that a recipe can insist on.
const (
	formDictionary = "Dictionary"
	formLegacy     = "legacy"
)

// HTTP is a request as an adapter is given it.
type HTTP struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Headers are names and values, in order.
	Headers [][2]string `json:"headers,omitzero"`
	Body    string      `json:"body,omitempty"`
}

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

	// Unless names a capability with which the request has no meaning.
	Unless string `json:"unless,omitempty"`
	// OwedWith names a capability. A target without it may refuse the request, and is then skipped.
	OwedWith string `json:"owedWith,omitempty"`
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
	// Covers is the text between the parentheses. Each of Params is "name=value".
	Covers string   `json:"covers"`
	Params []string `json:"params"`
	// Forgery names one of the [forgeries].
	Forgery string `json:"forgery,omitempty"`
}

// member returns the signature's member of the field Signature.
func (s Signature) member(value []byte) string {
	return s.Label + "=:" + base64.StdEncoding.EncodeToString(value) + ":"
}

// Edit changes the method, the URL, the body or a field.
type Edit struct {
	Part string `json:"part"`
	// Old, if set, is the text in the part that Value replaces. Otherwise Value
	// replaces all of it, or with Again is one more line. A nil Value removes the part.
	Old   string  `json:"old,omitempty"`
	Value *string `json:"value"`
	Again bool    `json:"again,omitempty"`
}

const (
	partMethod = "method"
	partURL    = "URL"
	partBody   = "body"
)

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
	r.Headers, r.After, r.Web, r.Signatures = slices.Clone(r.Headers), slices.Clone(r.After), slices.Clone(r.Web), slices.Clone(r.Signatures)
	for i := range r.Signatures {
		r.Signatures[i].Params = slices.Clone(r.Signatures[i].Params)
	}
	return r
}

func (r *Request) setBody(body string) {
	r.Method, r.Body = http.MethodPost, body
	r.Headers = append(r.Headers, [2]string{"Content-Type", "application/json"}, [2]string{httpsig.FieldContentDigest, httpsig.ContentDigest([]byte(body))})
	r.Signatures[0].Covers += ` "content-digest"`
}

func (r Request) legacy(env *core.Env) bool {
	return r.Form == formLegacy || r.Form == "" && env.Has(isLegacyOnly)
}

// Op implements [core.Recipe].
func (Request) Op() string { return opVerify }

// Build implements [core.Recipe].
func (r Request) Build(c *core.Context) (m core.Message, err error) {
	if c.Has(r.Unless) {
		return m, core.Cannot("not for a target with %q", r.Unless)
	}
	if len(r.Signatures) == 0 {
		return m, errors.New("the recipe has no signature")
	}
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
		m.Lines = append(m.Lines, core.Line{Text: fmt.Sprintf("%s serves: %d %s", response.URL, response.Status, response.Body), Role: core.Essential})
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
func addressed(env *core.Env, url string) string {
	if parts := strings.SplitN(url, "/", 4); len(parts) == 4 { // scheme, nothing, authority, target
		parts[3] = env.Settings.Locate("/"+parts[3], shopTarget)[1:]
		url = strings.Join(parts, "/")
	}
	if env.Has(isCleartext) {
		return strings.Replace(url, "https://", "http://", 1)
	}
	return url
}

func (r Request) agentLines(env *core.Env) []string {
	if r.AgentField != nil {
		return *r.AgentField
	}
	if r.legacy(env) {
		return []string{`"` + r.Signatures[0].Agent + `"`}
	}
	members := make([]string, len(r.Signatures))
	for i, s := range r.Signatures {
		members[i] = s.Label + `="` + s.Agent + `"`
	}
	return []string{strings.Join(members, ", ")}
}

// sign signs even what RFC 9421 gives no base for, as a verifier that forgets
// the rule would build it: a component that has no value gets an empty one.
func (f filler) sign(m *httpsig.Message, base *core.Bytes) (input string, value []byte, err error) {
	covers, problem := f.fill("(" + f.signature.Covers + ")")
	params, err := f.fill(strings.Join(append([]string{""}, f.signature.Params...), ";"))
	parsed, malformed := httpsig.ParseInput(covers)
	if err := errors.Join(problem, err, malformed); err != nil {
		return "", nil, err
	}
	*base = nil
	for _, component := range parsed.Components {
		line := component.String() + ": "
		if alone, err := httpsig.Base(m, httpsig.Input{Components: []httpsig.Component{component}}, nil); err == nil {
			line, _, _ = strings.Cut(string(alone), "\n")
		}
		*base = append(*base, line+"\n"...)
	}
	*base = append(*base, `"@signature-params": `+covers+params...)

	k := fixtureKey(f.Keys, f.signature.Key)
	if value, err = k.Sign(*base); err != nil || f.signature.Forgery == "" {
		return covers + params, value, err
	}
	forge := forgeries[f.signature.Forgery]
	if forge == nil {
		return "", nil, fmt.Errorf("no forgery is called %q", f.signature.Forgery)
	}
	return covers + params, forge(value, *base, k), nil
}

func (h *HTTP) apply(e Edit, f filler) error {
	old, err := f.fill(e.Old)
	value, problem := f.fill(*cmp.Or(e.Value, new("")))
	if err := errors.Join(err, problem); err != nil {
		return err
	}
	line := slices.IndexFunc(h.Headers, func(field [2]string) bool { return field[0] == e.Part })
	part := map[string]*string{partMethod: &h.Method, partURL: &h.URL, partBody: &h.Body}[e.Part]
	switch {
	case e.Again || part == nil && line < 0 && e.Value != nil && old == "":
		h.Headers = append(h.Headers, [2]string{e.Part, value})
		return nil
	case part == nil && line < 0:
		return fmt.Errorf("the request has no %s", e.Part)
	case part == nil && e.Value == nil:
		h.Headers = slices.Delete(h.Headers, line, line+1)
		return nil
	case part == nil:
		part = &h.Headers[line][1]
	}
	switch {
	case old == "":
		*part = value
	case strings.Contains(*part, old):
		*part = strings.Replace(*part, old, value, 1)
	default:
		return fmt.Errorf("the %s %q does not hold %q", e.Part, *part, old)
	}
	return nil
}

func (h HTTP) message() *httpsig.Message {
	return &httpsig.Message{Method: h.Method, Target: h.URL, Header: fields(h.Headers), Body: []byte(h.Body)}
}

func fields(headers [][2]string) (section httpsig.Fields) {
	for _, field := range headers {
		section.Add(field[0], field[1])
	}
	return section
}

// forGate sends the request as a proxy that has ended TLS would pass it on.
func (h HTTP) forGate(env *core.Env) *core.Request {
	scheme, rest, _ := strings.Cut(h.URL, "://")
	host, path, _ := strings.Cut(rest, "/")
	r := &core.Request{Method: h.Method, Target: "/" + path, Body: []byte(h.Body), Headers: []core.Header{{Name: "Host", Value: host}}}
	if !env.Has(isCleartext) {
		r.Headers = append(r.Headers, core.Header{Name: "X-Forwarded-Host", Value: host}, core.Header{Name: "X-Forwarded-Proto", Value: scheme})
	}
	for _, field := range h.Headers {
		r.Headers = append(r.Headers, core.Header{Name: field[0], Value: field[1]})
	}
	return r
}

func (h HTTP) lines() []core.Line {
	lines := []core.Line{{Text: "request: " + h.Method + " " + h.URL, Role: core.Essential}}
	roles := map[string]core.LineRole{ref.FieldAgent: core.Essential, httpsig.FieldSignatureInput: core.Essential, httpsig.FieldSignature: core.Noise}
	for _, field := range h.Headers {
		lines = append(lines, core.Line{Text: field[0] + ": " + field[1], Role: roles[field[0]]})
	}
	if h.Body != "" {
		lines = append(lines, core.Line{Text: "body: " + h.Body})
	}
	return lines
}
