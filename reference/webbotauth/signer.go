package webbotauth

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

const (
	defaultLifetime = time.Minute
	nonceBytes      = 32
)

// SignerConfig sets up a [Signer]. Key and Agent are required.
type SignerConfig struct {
	Key httpsig.Key
	// Agent is the https origin that serves the key's directory, or the URL of
	// a JWK Set. Under [Draft01] it is always the URL of a set, so add
	// [DirectoryPath] to an origin.
	Agent string
	// Form is [Dictionary] unless set. Cloudflare needs [Legacy].
	Form Form
	// Revision is [Draft00] unless set.
	Revision Revision
	// Label is "sig1" unless set.
	Label string
	// Components are covered after the method, the target URI and the agent.
	Components []httpsig.Component
	// Types gives the types of your own Structured Fields.
	Types httpsig.FieldTypes
	// Lifetime is one minute unless set, and at most a day.
	Lifetime time.Duration
	// AllowTestKeys permits a key whose private half is published.
	AllowTestKeys bool

	// Now replaces [time.Now].
	Now func() time.Time
	// Nonce replaces the 32 random bytes that make each signature unique.
	Nonce func() string
}

// Signer signs an agent's requests. [DraftPolicy] accepts what it signs, and so
// does [AgentsigPolicy] given an Ed25519 key and the defaults. It is safe for
// concurrent use.
type Signer struct {
	config     SignerConfig
	keyID      string
	agentField string
	covered    httpsig.Input
}

// NewSigner returns a Signer, or an [*Error] that names what is wrong with config.
func NewSigner(config SignerConfig) (*Signer, error) {
	config.Form, config.Revision = cmp.Or(config.Form, Dictionary), cmp.Or(config.Revision, Draft00)
	config.Label, config.Lifetime = cmp.Or(config.Label, "sig1"), cmp.Or(config.Lifetime, defaultLifetime)
	config.Now = clock(config.Now)
	if config.Nonce == nil {
		config.Nonce = randomNonce
	}
	if !config.Form.known() || config.Revision != Draft00 && config.Revision != Draft01 {
		return nil, refuse(UnsupportedProfile, "no signature has the form %q and the revision %q", config.Form, config.Revision)
	}
	if config.Lifetime < time.Second || config.Lifetime > longestLifetime {
		return nil, refuse(InvalidSigningOptions, "a lifetime of %s is not from a second to a day", config.Lifetime)
	}

	s := &Signer{config: config}
	var err error
	if s.keyID, err = signingKeyID(config.Key, config.AllowTestKeys); err != nil {
		return nil, err
	}
	if s.agentField, err = writeAgentField(config.Agent, config.Label, config.Form, config.Revision); err != nil {
		return nil, err
	}
	s.covered.Components = append(httpsig.Components("@method", "@target-uri"), coverAgent(config.Form, config.Label))
	for _, c := range config.Components {
		if !isPlain(c, config.Form) {
			return nil, refuse(UnsupportedComponent, "a signature in the form %s cannot cover %s", config.Form, c)
		}
		s.covered = covering(s.covered, c)
	}
	return s, nil
}

// covering returns an input that covers c too, and leaves the given one as it was.
func covering(input httpsig.Input, c httpsig.Component) httpsig.Input {
	if !input.Covers(c.Name, c.Params...) {
		input.Components = append(slices.Clip(input.Components), c)
	}
	return input
}

// Sign adds Signature-Input, Signature and Signature-Agent to a request. If the
// request has a body, it covers Content-Digest too, and adds that if need be. It also
// covers any field that overrides the method, such as X-HTTP-Method-Override.
// It fails with an [*Error], and then leaves m as it was.
func (s *Signer) Sign(m *httpsig.Message) error {
	for _, name := range [...]string{httpsig.FieldSignatureInput, httpsig.FieldSignature, FieldAgent} {
		if m.Header.Values(name) != nil {
			return refuse(AlreadySigned, "the request has a %s field", name)
		}
	}
	nonce := s.config.Nonce()
	if !validNonce(nonce) {
		return refuse(NonceGenerationFailed, "the nonce has %d bytes, not 1 to %d", len(nonce), maxNonce)
	}
	input := s.covered
	input.Params = append(signatureParams(s.config.Key, s.keyID, s.config.Now(), s.config.Lifetime),
		httpsig.Param{Name: "nonce", Value: nonce}, httpsig.Param{Name: "tag", Value: Tag})

	for _, field := range methodOverrides(m) {
		input = covering(input, field)
	}

	signed := *m
	signed.Header = slices.Clip(m.Header)
	hasDigest := m.Header.Values(httpsig.FieldContentDigest) != nil
	if hasDigest || len(m.Body) > 0 {
		input = covering(input, httpsig.Component{Name: digestComponent})
		if !hasDigest {
			signed.Header.Add(httpsig.FieldContentDigest, httpsig.ContentDigest(m.Body))
		} else if err := input.CheckBody(m); err != nil {
			return signingError(err)
		}
	}

	agentLine := len(signed.Header)
	signed.Header.Add(FieldAgent, s.agentField)
	if _, err := httpsig.Sign(&signed, s.config.Label, input, s.config.Key, s.config.Types); err != nil {
		return signingError(err)
	}
	// Signature-Agent must be there to be signed, but other signers send it last.
	m.Header = slices.Delete(signed.Header, agentLine, agentLine+1)
	m.Header.Add(FieldAgent, s.agentField)
	return nil
}

// signingError gives a failure of package httpsig its reason here.
func signingError(err error) error {
	switch cause, _ := errors.AsType[httpsig.Reason](err); cause {
	case "":
		return &Error{SigningFailed, err}
	case httpsig.ErrTooLarge:
		return &Error{ResourceLimit, err}
	case httpsig.ErrUnknownComponent, httpsig.ErrUnknownFieldType:
		return &Error{UnsupportedComponent, err}
	default:
		return &Error{InvalidRequest, err}
	}
}

// signatureParams returns what both a request's signature and a directory's begin with.
func signatureParams(key httpsig.Key, keyID string, now time.Time, lifetime time.Duration) httpsig.Params {
	return httpsig.Params{
		{Name: "created", Value: now.Unix()}, {Name: "expires", Value: now.Unix() + seconds(lifetime)},
		{Name: "keyid", Value: keyID}, {Name: "alg", Value: string(key.Algorithm())},
	}
}

// signingKeyID returns the thumbprint of a key that is fit to sign with.
func signingKeyID(key httpsig.Key, allowTestKeys bool) (string, error) {
	thumbprint, err := Thumbprint(key)
	if err != nil {
		return "", &Error{InvalidSigningKey, err}
	}
	return thumbprint, checkUnpublished(thumbprint, allowTestKeys)
}

func randomNonce() string {
	nonce := make([]byte, nonceBytes)
	_, _ = rand.Read(nonce) // It never fails.
	return base64.RawURLEncoding.EncodeToString(nonce)
}
