package webbotauth

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/method"
)

// maxNonce is nearly three times the 64 random bytes in base64 that signers use.
const maxNonce = 256

func validNonce(nonce string) bool { return nonce != "" && len(nonce) <= maxNonce }

// sound is a signature that has passed every check but that of its nonce.
type sound struct {
	claims
	candidate     *Candidate
	identity      Identity
	coversBody    bool
	coversRequest bool
	nonceExpiry   time.Time
}

// check judges one signature alone, and describes it in c. What needs no key
// comes first, so that a request that is bound to fail causes no fetch.
func (v *Verifier) check(ctx context.Context, r request, s httpsig.Signature, c *Candidate) (*sound, error) {
	policy := &v.config.Policy
	c.Label, c.Form, c.Covered = s.Label, r.agents.form, make([]string, len(s.Components))
	for i, component := range s.Components {
		c.Covered[i] = component.String()
	}

	// The request is of a kind that the policy admits.
	if err := policy.checkProfile(r, s); err != nil {
		return nil, err
	}

	// It names an agent (section 5.2.1).
	memberName := policy.memberOf(s)
	member, err := r.agents.member(memberName)
	if err != nil {
		return nil, err
	}
	c.ClaimedAgent = member.url
	agent, err := member.agent(policy)
	if err != nil {
		return nil, err
	}

	// The signature covers the site and that agent (sections 5.2 and 5.2.2).
	if err := policy.checkCoverage(r, s, memberName); err != nil {
		return nil, err
	}

	// It has the required parameters, and is fresh.
	claims, err := policy.readClaims(s.Params)
	if err != nil {
		return nil, err
	}
	if err := policy.checkTime(claims.created, claims.expires, r.now); err != nil {
		return nil, err
	}

	// Its key is looked up under the agent, never by keyid alone (section 5.4).
	key, err := v.config.Keys.Key(ctx, agent, claims.keyID)
	if err != nil {
		// If finding the key would not have helped, the algorithm is the better reason.
		if alg, stated := s.Params.Text("alg"); stated && !slices.Contains(policy.Algorithms, httpsig.Algorithm(alg)) {
			return nil, refuse(UnsupportedAlgorithm, "alg %q is not allowed", alg)
		}
		return nil, err
	}
	public, err := key.use(s.Params, policy.Algorithms)
	if err != nil {
		return nil, err
	}
	if err := checkUnpublished(claims.keyID, policy.AllowTestKeys); err != nil {
		return nil, err
	}

	// The key made it, and a covered digest is that of the body.
	if err := s.Verify(r.message, public, v.config.Types); err != nil {
		return nil, translate(err)
	}
	coversBody := slices.ContainsFunc(s.Components, func(c httpsig.Component) bool { return c.Name == digestComponent })
	if coversBody {
		if err := r.checkBody(s); err != nil {
			return nil, err
		}
	}

	identity := Identity{Thumbprint: claims.keyID}
	if key.Trust != "" {
		identity.Agent, identity.Directory, identity.Trust = agent.URL, agent.identifier(), key.Trust
	}
	return &sound{claims, c, identity, coversBody, coversRequest(s.Input, r.message), policy.nonceExpiry(claims.created, claims.expires)}, nil
}

func (r request) checkBody(s httpsig.Signature) error {
	whole, err := r.whole()
	if err != nil {
		return &Error{ResourceLimit, err}
	}
	if err := s.CheckBody(whole); err != nil {
		return translate(err)
	}
	return nil
}

func (p *Policy) checkProfile(r request, s httpsig.Signature) error {
	if !slices.Contains(p.Forms, r.agents.form) {
		return refuse(ProfileDisallowed, "Signature-Agent has the form %s, which is not allowed", r.agents.form)
	}
	scheme := r.message.Scheme
	if own, _, absolute := strings.Cut(r.message.Target, "://"); absolute && !strings.HasPrefix(own, "/") {
		scheme = own
	}
	if !p.AllowCleartext && !strings.EqualFold(scheme, "https") {
		return refuse(ProfileDisallowed, "the request did not travel over TLS")
	}
	if !p.PlainComponentsOnly {
		return nil
	}
	for _, c := range s.Components {
		if !isPlain(c, r.agents.form) {
			return refuse(UnsupportedProfile, "covering %s is not allowed", c)
		}
	}
	return nil
}

// isPlain reports whether a component is neither a signature, a trailer nor,
// with the legacy form, one that Cloudflare refuses.
func isPlain(c httpsig.Component, form Form) bool {
	if form == Legacy && (len(c.Params) > 0 || c.Name == "@status") {
		return false
	}
	return c.Name != "signature" && c.Name != "signature-input" && c.Params.Get("tr") == nil
}

// memberOf returns the name of a signature's member of Signature-Agent. That is
// its label, unless an intermediary has relabelled it (section 6.6.1).
func (p *Policy) memberOf(s httpsig.Signature) string {
	if covered := coveredMembers(s, agentComponent); !p.MatchLabel && len(covered) == 1 {
		return covered[0]
	}
	return s.Label
}

// coveredMembers returns the members of a Dictionary header that a signature covers.
func coveredMembers(s httpsig.Signature, field string) []string {
	var names []string
	for _, c := range s.Components {
		if name, ok := c.Params.Text("key"); ok && c.Name == field && c.Params.Get("tr") == nil {
			names = append(names, name)
		}
	}
	return names
}

func (p *Policy) checkCoverage(r request, s httpsig.Signature, member string) error {
	if !coversSite(s.Input) {
		return refuse(InsufficientCoverage, `the signature covers neither "@authority" nor "@target-uri"`)
	}
	if agent := coverAgent(r.agents.form, member); !s.Covers(agent.Name, agent.Params...) {
		return refuse(InsufficientCoverage, "the signature does not cover %s", agent)
	}
	for _, name := range p.Cover {
		if !s.Covers(name) {
			return refuse(InsufficientCoverage, "the signature does not cover %q", name)
		}
	}

	// To cover another signature is to cover its input and all that it covers.
	// No key has been checked yet, so the cost must stay linear in the header.
	labels := coveredMembers(s, "signature")
	if labels == nil {
		return nil
	}
	var needed []httpsig.Component
	for _, label := range labels {
		needed = append(needed, httpsig.Component{Name: "signature-input", Params: httpsig.Params{{Name: "key", Value: label}}})
	}
	for _, inner := range r.signatures {
		if slices.Contains(labels, inner.Label) {
			needed = append(needed, inner.Components...)
		}
	}
	if err := s.CheckCovers(needed...); err != nil {
		return refuse(InsufficientCoverage, "the signature covers another but not all that goes with it: %w", err)
	}
	return nil
}

func coversSite(input httpsig.Input) bool {
	return input.Covers("@authority") || input.Covers("@target-uri")
}

// coversRequest reports whether a signature cannot be moved to another method or URL.
func coversRequest(input httpsig.Input, m *httpsig.Message) bool {
	coversPath := input.Covers("@path") && (input.Covers("@query") || !strings.Contains(m.Target, "?"))
	coversURL := input.Covers("@target-uri") || input.Covers("@authority") && (coversPath || input.Covers("@request-target"))
	return coversURL && input.Covers("@method") && input.CheckCovers(methodOverrides(m)...) == nil
}

// methodOverrides returns the fields of a request by which frameworks let it stand for one with another method.
func methodOverrides(m *httpsig.Message) (fields []httpsig.Component) {
	for _, field := range m.Header {
		if method.IsOverride(field.Name) {
			fields = append(fields, httpsig.Component{Name: strings.ToLower(field.Name)})
		}
	}
	return fields
}

// coverAgent returns the component through which a signature covers its agent.
func coverAgent(form Form, member string) httpsig.Component {
	if form == Legacy {
		return httpsig.Component{Name: agentComponent}
	}
	return httpsig.Component{Name: agentComponent, Params: httpsig.Params{{Name: "key", Value: member}}}
}

// claims are a signature's parameters. The nonce is empty only if there is none.
type claims struct {
	created, expires int64
	keyID, nonce     string
}

func (p *Policy) readClaims(params httpsig.Params) (claims, error) {
	for _, name := range [...]string{"created", "expires", "keyid"} {
		if params.Get(name) == nil {
			return claims{}, refuse(MissingParameter, "the signature has no %s parameter", name)
		}
	}
	var c claims
	c.created, _ = params.Int("created")
	c.expires, _ = params.Int("expires")
	c.keyID, _ = params.Text("keyid")
	if sum, err := base64.RawURLEncoding.Strict().DecodeString(c.keyID); err != nil || len(sum) != sha256.Size {
		return claims{}, refuse(InvalidParameter, "keyid is not a SHA-256 thumbprint in unpadded base64url")
	}

	nonce, hasNonce := params.Text("nonce")
	switch {
	case !hasNonce && p.RequireNonce:
		return claims{}, refuse(NonceRequired, "the signature has no nonce")
	case hasNonce && !validNonce(nonce):
		return claims{}, refuse(NonceInvalid, "the nonce has %d bytes, not 1 to %d", len(nonce), maxNonce)
	}
	c.nonce = nonce

	if alg, stated := params.Text("alg"); stated && !slices.Contains(httpsig.Algorithms(), httpsig.Algorithm(alg)) {
		return claims{}, refuse(UnsupportedAlgorithm, "alg %q is not a name that RFC 9421 registers", alg)
	}
	return c, nil
}
