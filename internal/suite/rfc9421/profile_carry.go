package rfc9421

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Op implements [suite.Recipe].
func (profiled) Op() string { return OpVerify }

// Build implements [suite.Recipe].
func (r profiled) Build(c *suite.Context) (m carrier.Message, err error) {
	if r.Shape != (carrier.Shape{}) && !r.of.speaksOf(r.Shape.Method) {
		return m, carrier.Cannot("the profile does not say that a %s is signed", r.Shape.Method)
	}
	d, err := r.draft(c)
	if err == nil {
		err = d.sign(c)
	}
	if err != nil {
		return m, err
	}
	if c.Carrier == core.Gate {
		m.Request, err = d.forGate(c.Env)
	} else {
		m.Operation, err = c.Operation(OpVerify, d.forAdapter(c))
	}

	// What the user has added to each request is secret.
	shown := d.signature.Base()
	for name := range addedHeaders(c.Env) {
		shown = shown.With(strings.ToLower(name), func(string) string { return hidden })
		d.sent.Headers.Set(name, hidden)
	}
	m.Lines = d.show(shown)
	if d.Seen == nil && d.After == nil && d.Lines == nil && d.SentInput == "" && !d.Unsigned {
		m.Base = core.Bytes(shown.String())
	}
	return m, err
}

const hidden = "(hidden)"

// speaksOf reports whether requests by a method must be signed. A profile with no read among its samples leaves reads open.
func (p demands) speaksOf(method string) bool {
	isRead := func(method string) bool { return method == http.MethodGet || method == http.MethodHead }
	return !isRead(method) || slices.ContainsFunc(p.requests(), func(r profile.Request) bool { return isRead(r.Method) })
}

// forGate returns the request as a proxy that has ended TLS would pass it on. The user's own headers are added as it is sent.
func (d *profiledDraft) forGate(env *suite.Env) (*carrier.Request, error) {
	m := d.sent
	for name := range addedHeaders(env) {
		if m.Headers.Get(name) != env.Settings.Added.Get(name) {
			return nil, carrier.Cannot("it changes %s, which --header sets", name)
		}
		m.Headers.Remove(name)
	}
	if len(m.Body) > 0 {
		m.Headers.Remove("Content-Length") // sending adds it, for the body as it then is
	}
	if m.Headers.Get("Host") != d.values["authority"] && len(env.Settings.Routes) > 0 {
		return nil, carrier.Cannot("it is for another site")
	}
	if m.Scheme == "https" && env.Settings.Added.Get("X-Forwarded-Proto") == "" {
		m.Headers.Add("X-Forwarded-Host", m.Headers.Get("Host"))
		m.Headers.Add("X-Forwarded-Proto", m.Scheme)
	}
	return m.Wire(), nil
}

// forAdapter gives a library the trusted keys, and as much of the profile as a policy can hold.
func (d *profiledDraft) forAdapter(c *suite.Context) Input {
	p := d.of
	input := Input{Message: complete(d.sent), Label: cmp.Or(p.Label, d.signature.Label), Policy: verifyPolicy{
		MaxAge: seconds(p.MaxAge.Most), Expiry: p.Expires == profile.Enforced, Tag: p.Tag,
		Digest: d.sent.Headers.Values(contentDigest) != nil,
	}}
	if !slices.Contains(p.Algorithms, d.key.Alg) {
		input.Policy.Algorithms = p.Algorithms
	}
	for _, required := range p.coverage(&d.sent) {
		input.Policy.Coverage = append(input.Policy.Coverage, componentsOf(httpsig.Components(required.component))...)
	}
	second := p.key(c.Env, secondSigner, p.Algorithms[0])
	switch usual := p.key(c.Env, usualSigner, d.key.Alg).forVerifier(); {
	case d.Signer == secondSigner:
		input.Keys = []adapterKey{second.forVerifier(), usual}
	case strings.Contains(d.signature.Params, second.id):
		input.Keys = []adapterKey{usual, second.forVerifier()}
	default:
		input.Keys = []adapterKey{usual}
	}
	return input
}

func (d *profiledDraft) show(base forge.Base) []core.Line {
	lines := []core.Line{{Text: "request: " + d.sent.Method + " " + d.sent.AbsoluteURI(), Role: core.Essential}}
	for _, field := range d.sent.Headers {
		line := core.Line{Text: field.Name + ": " + field.Value}
		if field.Name == httpsig.FieldSignatureInput {
			line.Role = core.Essential
		} else if field.Name == httpsig.FieldSignature && d.Sent == nil {
			line.Role = core.Noise
		}
		lines = append(lines, line)
	}
	if len(d.sent.Body) > 0 {
		lines = append(lines, core.Line{Text: "body: " + string(d.sent.Body)})
	}
	if string(d.seen.Body) != string(d.sent.Body) {
		lines = append(lines, core.Line{Text: fmt.Sprintf("signed body: %q", []byte(d.seen.Body))})
	}
	for _, line := range base.Lines[:len(base.Lines)-1] {
		if !d.Unsigned {
			lines = append(lines, core.Line{Text: "signed: " + line})
		}
	}
	if d.Mistake != "" {
		lines = append(lines, core.Line{Text: fmt.Sprintf("signer: %s, with %s", d.Mistake, d.key.Alg)})
	}
	return lines
}

// factAsks is the Accept-Signature of a gate's answer.
const factAsks = "asks"

// Read implements [suite.Recipe].
func (r profiled) Read(c *suite.Context, sent carrier.Message, reply carrier.Reply) (a suite.Answer, err error) {
	if c.Carrier == core.Gate {
		a, err = readStatus(c.Settings.Deployment, sent.Request, reply)
	} else {
		a, err = Recipe{Operation: OpVerify}.Read(c, sent, reply)
	}
	if a.Verdict != suite.Refused || !r.Optional && r.With == "" {
		return a, err
	}
	if d, err := r.draft(c); err == nil && d.Optional {
		a.Doubt = &carrier.Skip{Reason: "the target refuses this or has no such route, and the profile does not need it", Inapplicable: true}
	}
	return a, nil
}

func readStatus(to core.Deployment, sent *carrier.Request, reply carrier.Reply) (suite.Answer, error) {
	byApplication := to.AppStatuses
	if route, _ := carrier.RouteOf(to, sent.Method, sent.Target); route != nil {
		byApplication = slices.Concat(byApplication, route.AppStatuses)
	}
	a := suite.Answer{Verdict: suite.Refused, Detail: strings.TrimSpace(fmt.Sprintf("HTTP %d %s", reply.Status, reply.Body))}
	switch {
	case reply.Status < http.StatusMultipleChoices || slices.Contains(byApplication, reply.Status):
		a.Verdict = suite.Accepted
	case reply.Status >= http.StatusInternalServerError:
		return suite.Answer{}, fmt.Errorf("HTTP %d: %.200q", reply.Status, reply.Body)
	default:
		a.Facts = map[string]string{factAsks: strings.Join(reply.Header.Values("Accept-Signature"), ", ")}
	}
	return a, nil
}
