package webbotauth

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Why a [Signer] refuses, spelled as @agentsig/core spells it. Test with
// [errors.Is]. A label, component or request that RFC 9421 rules out gives an
// error of [httpsig.Sign] instead.
var (
	ErrAlreadySigned  = errors.New("existing-signature-headers")
	ErrSigningKey     = errors.New("invalid-signing-key")
	ErrTestKey        = errors.New("test-key-disallowed")
	ErrAgent          = errors.New("invalid-agent-origin")
	ErrSigningOptions = errors.New("invalid-signing-options")
)

const (
	defaultLifetime = time.Minute
	nonceBytes      = 32
)

// Signer signs requests so that both [DraftPolicy] and, with an Ed25519 key,
// [AgentsigPolicy] accept them. Only Key and Agent must be set. It is safe for
// concurrent use.
type Signer struct {
	Key httpsig.Key
	// Agent is the https origin that serves the key's [Directory], or the URL of
	// a JWK Set. Under [Draft01] it is always the URL of a set.
	Agent string
	// Form is [Dictionary] unless set. Cloudflare needs [Legacy].
	Form Form
	// Revision is [Draft00] unless set.
	Revision Revision
	// Label is "sig1" unless set.
	Label string
	// Components are covered after the method, the target URI, the agent and the
	// Content-Digest of any body.
	Components []httpsig.Component
	Types      httpsig.FieldTypes
	// Lifetime is one minute unless set, and at most a day.
	Lifetime time.Duration
	// AllowTestKeys permits a key whose private half is published.
	AllowTestKeys bool

	// Now replaces [time.Now].
	Now func() time.Time
	// Nonce replaces the 32 random bytes that make each signature unique.
	Nonce func() string
}

// Sign adds Signature-Input, Signature and Signature-Agent to a request, after a
// Content-Digest if it has a body without one. If it fails, m is as it was.
func (s *Signer) Sign(m *httpsig.Message) error {
	for _, name := range [...]string{httpsig.FieldSignatureInput, httpsig.FieldSignature, FieldAgent} {
		if m.Header.Values(name) != nil {
			return fmt.Errorf("%w: the request has a %s field", ErrAlreadySigned, name)
		}
	}
	label, form := cmp.Or(s.Label, "sig1"), cmp.Or(s.Form, Dictionary)
	agent, err := s.agentField(label, form)
	if err != nil {
		return err
	}
	params, err := s.params()
	if err != nil {
		return err
	}

	signed := *m
	signed.Header = slices.Clone(m.Header)
	input := httpsig.Input{Components: append(httpsig.Components("@method", "@target-uri"), coverAgent(form, label)), Params: params}
	if len(m.Body) > 0 && m.Header.Values(httpsig.FieldContentDigest) == nil {
		signed.Header.Add(httpsig.FieldContentDigest, httpsig.ContentDigest(m.Body))
	}
	if signed.Header.Values(httpsig.FieldContentDigest) != nil {
		input.Components = append(input.Components, httpsig.Component{Name: digestComponent})
	}
	for _, c := range s.Components {
		if !input.Covers(c.Name, c.Params...) {
			input.Components = append(input.Components, c)
		}
	}
	if err := input.CheckBody(&signed); err != nil {
		return err
	}

	at := len(signed.Header)
	signed.Header.Add(FieldAgent, agent)
	if _, err := httpsig.Sign(&signed, label, input, s.Key, s.Types); err != nil {
		return err
	}
	m.Header = slices.Delete(signed.Header, at, at+1)
	m.Header.Add(FieldAgent, agent)
	return nil
}

func (s *Signer) agentField(label string, form Form) (string, error) {
	revision := cmp.Or(s.Revision, Draft00)
	if form != Dictionary && form != Legacy || revision != Draft00 && revision != Draft01 {
		return "", fmt.Errorf("%w: form %q or revision %q is unknown", ErrSigningOptions, form, revision)
	}
	at, target, err := splitAgentURL(s.Agent)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrAgent, err)
	}
	// A valid URL holds nothing that Go and Structured Fields quote differently.
	value := strconv.Quote(at.String() + target)
	switch {
	case len(s.Agent) > maxAgentURL:
		return "", fmt.Errorf("%w: the URL is longer than %d bytes", ErrAgent, maxAgentURL)
	case target == "" || target == "/":
		value = strconv.Quote(at.String())
	case revision == Draft00 && form == Legacy:
		return "", fmt.Errorf("%w: the legacy form needs a bare origin, not %q", ErrAgent, s.Agent)
	case revision == Draft00:
		value += ";type=jwks_uri"
	}
	if form == Legacy {
		return value, nil
	}
	return label + "=" + value, nil
}

func (s *Signer) params() (httpsig.Params, error) {
	keyID, err := signingThumbprint(s.Key, s.AllowTestKeys)
	if err != nil {
		return nil, err
	}
	lifetime := cmp.Or(s.Lifetime, defaultLifetime)
	if lifetime < time.Second || lifetime > longestLifetime {
		return nil, fmt.Errorf("%w: a lifetime of %s is not from a second to a day", ErrSigningOptions, lifetime)
	}
	nonce := randomNonce
	if s.Nonce != nil {
		nonce = s.Nonce
	}
	text := nonce()
	if text == "" || len(text) > maxNonce {
		return nil, fmt.Errorf("%w: the nonce has %d bytes, not 1 to %d", ErrSigningOptions, len(text), maxNonce)
	}
	return append(signatureParams(s.Key, keyID, clock(s.Now)(), lifetime),
		httpsig.Param{Name: "nonce", Value: text}, httpsig.Param{Name: "tag", Value: Tag}), nil
}

func signatureParams(key httpsig.Key, keyID string, now time.Time, lifetime time.Duration) httpsig.Params {
	return httpsig.Params{
		{Name: "created", Value: now.Unix()}, {Name: "expires", Value: now.Unix() + seconds(lifetime)},
		{Name: "keyid", Value: keyID}, {Name: "alg", Value: string(key.Algorithm())},
	}
}

func signingThumbprint(key httpsig.Key, allowTestKeys bool) (string, error) {
	thumbprint, err := Thumbprint(key)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrSigningKey, err)
	}
	if !allowTestKeys && slices.Contains(testKeys, thumbprint) {
		return "", fmt.Errorf("%w: the private half of the key %s is published", ErrTestKey, thumbprint)
	}
	return thumbprint, nil
}

func randomNonce() string {
	nonce := make([]byte, nonceBytes)
	_, _ = rand.Read(nonce) // It never fails.
	return base64.RawURLEncoding.EncodeToString(nonce)
}

func clock(now func() time.Time) func() time.Time {
	if now == nil {
		return time.Now
	}
	return now
}

// SignRequest signs a request that is about to be sent. Its body can still be read.
func (s *Signer) SignRequest(r *http.Request) error {
	return httpsig.SignRequestWith(r, s.Sign)
}

// Transport returns a transport that signs each request, every redirect
// included, and sends it with next or, if that is nil, [http.DefaultTransport].
func (s *Signer) Transport(next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return signingTransport{s, next}
}

type signingTransport struct {
	signer *Signer
	next   http.RoundTripper
}

func (t signingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if err := t.signer.SignRequest(r); err != nil {
		if r.Body != nil {
			err = errors.Join(err, r.Body.Close())
		}
		return nil, err
	}
	return t.next.RoundTrip(r)
}
