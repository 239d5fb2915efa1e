package webbotauth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

const (
	// maxCandidates bounds the cryptography that one request can ask for.
	maxCandidates = 16
	// keysTimeout bounds the wait for the keys of several candidates together.
	keysTimeout = 4 * time.Second
)

// Config sets up a [Verifier]. Policy and Keys are required.
type Config struct {
	Policy Policy
	Keys   KeySource
	// Nonces remembers what has been accepted. Verifiers that serve one site must share
	// one. Nil is a store in this process, which a restart empties: unless Now is set,
	// a nonce that was signed before the verifier began is then refused.
	Nonces replay.Store
	// Scope keeps apart the nonces of unrelated sites that share a store.
	Scope string
	// Types gives the types of your own Structured Fields.
	Types httpsig.FieldTypes
	// Now replaces [time.Now].
	Now func() time.Time
}

// Verifier verifies requests. It is safe for concurrent use.
type Verifier struct {
	config Config
	nonces *replay.Quota
	start  replay.Start
	clock  *steadyClock
}

// NewVerifier returns a Verifier, or an error that names what is wrong with config.
func NewVerifier(config Config) (*Verifier, error) {
	if err := config.Policy.validate(); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	if config.Keys == nil {
		return nil, errors.New("a verifier needs a source of keys")
	}
	nonces, start := replay.OrMemory(config.Nonces, config.Now)
	return &Verifier{config, replay.NewQuota(nonces, config.Policy.NonceQuota), start, newSteadyClock(clock(config.Now))}, nil
}

// AcceptSignature returns a value for the Accept-Signature field that asks a
// client for a signature which the policy admits (section 5.3).
func (v *Verifier) AcceptSignature() string { return v.config.Policy.acceptSignature() }

// AcceptSignatureFor is [Verifier.AcceptSignature] for a signature that is good for
// one request like this, once: it asks for the method, the URL, any body and a nonce.
func (v *Verifier) AcceptSignatureFor(head *httpsig.Message, hasBody bool) string {
	policy := v.config.Policy
	policy.RequireNonce, policy.Cover = true, slices.Concat([]string{"@method", "@target-uri"}, policy.Cover)
	for _, field := range methodOverrides(head) {
		policy.Cover = append(policy.Cover, field.Name)
	}
	if hasBody {
		policy.Cover = append(policy.Cover, digestComponent)
	}
	return policy.acceptSignature()
}

// Verify judges a request and uses up the nonces of its good signatures. Every
// failure, of the request or of the verifier, is a result that is not [Verified].
// If a signature covers Content-Digest, the message needs its body.
func (v *Verifier) Verify(ctx context.Context, m *httpsig.Message) Result {
	return v.VerifyHead(ctx, m, func() (*httpsig.Message, error) { return m, nil })
}

// VerifyHead is [Verifier.Verify] for a request whose body has not been read.
// It calls whole, at most once, only when a key that it trusts has signed the
// body's digest, so a stranger cannot make it wait for a body or hold one.
func (v *Verifier) VerifyHead(ctx context.Context, head *httpsig.Message, whole func() (*httpsig.Message, error)) Result {
	r, err := v.parse(head)
	if err != nil {
		return Result{Verdict: refusal(err)}
	}
	r.whole = sync.OnceValues(whole)

	keysCtx := ctx
	if len(r.candidates) > 1 {
		var cancel context.CancelFunc
		keysCtx, cancel = context.WithTimeout(ctx, keysTimeout)
		defer cancel()
	}
	result := Result{Candidates: make([]Candidate, len(r.candidates))}
	var passed []*sound
	for i, signature := range r.candidates {
		c := &result.Candidates[i]
		if p, err := v.check(keysCtx, r, signature, c); err != nil {
			c.Verdict = refusal(err)
		} else {
			passed = append(passed, p)
		}
	}

	if n := len(r.candidates); n > 1 && v.config.Policy.Several == ExactlyOne {
		result.Verdict = verdict(AmbiguousSignatures, fmt.Sprintf("%d signatures are tagged %s, and one is allowed", n, Tag))
		for _, p := range passed {
			p.candidate.Verdict = result.Verdict
		}
		return result
	}
	v.admit(ctx, passed)
	result.Verdict = aggregate(result.Candidates, v.config.Policy.Several)
	return result
}

// request is what the candidates of a message share.
type request struct {
	message    *httpsig.Message
	whole      func() (*httpsig.Message, error) // the message with its body
	signatures []httpsig.Signature              // whatever their tags
	candidates []httpsig.Signature
	agents     agentField
	now        time.Time
}

func (v *Verifier) parse(m *httpsig.Message) (r request, err error) {
	size := 0
	for _, field := range m.Header {
		size += len(field.Name) + len(field.Value) + len(": \r\n")
	}
	if limit := v.config.Policy.MaxHeadBytes; max(size, len(m.Target)) > limit {
		return r, refuse(ResourceLimit, "the header or the target is longer than %d bytes", limit)
	}

	r.message = m
	if r.signatures, err = httpsig.Signatures(m); err != nil {
		return r, translate(err)
	}
	for _, signature := range r.signatures {
		if signature.RepeatedParam {
			return r, refuse(MalformedSignature, "a signature names a parameter twice")
		}
		if tag, _ := signature.Params.Text("tag"); tag == Tag {
			r.candidates = append(r.candidates, signature)
		}
	}
	if len(r.candidates) == 0 {
		return r, refuse(NoCandidate, "no signature is tagged %s", Tag)
	}
	if len(r.candidates) > maxCandidates {
		return r, refuse(ResourceLimit, "more than %d signatures are tagged %s", maxCandidates, Tag)
	}

	if r.now, err = v.clock.now(); err != nil {
		return r, err
	}
	r.agents, err = parseAgentField(m.Header.Values(FieldAgent))
	return r, err
}

// nonceUse tells apart the nonces of one request.
type nonceUse struct{ thumbprint, nonce string }

// admit turns sound signatures into verified ones by using up their nonces.
// Those with one key and nonce share one use, for the longest of their lives.
func (v *Verifier) admit(ctx context.Context, passed []*sound) {
	slices.SortStableFunc(passed, func(a, b *sound) int { return b.nonceExpiry.Compare(a.nonceExpiry) })
	uses := map[nonceUse]error{}
	for _, p := range passed {
		if err := v.admitOne(ctx, p, uses); err != nil {
			p.candidate.Verdict = refusal(err)
		}
	}
}

func (v *Verifier) admitOne(ctx context.Context, p *sound, uses map[nonceUse]error) error {
	// Finding the key and reading the body may have taken a while.
	now, err := v.clock.now()
	if err != nil {
		return err
	}
	if err := v.config.Policy.checkTime(p.created, p.expires, now); err != nil {
		return err
	}

	reason := NonceAbsent
	if p.nonce != "" {
		use := nonceUse{p.identity.Thumbprint, p.nonce}
		if _, tried := uses[use]; !tried {
			uses[use] = v.useNonce(ctx, p, now)
		}
		if err := uses[use]; err != nil {
			return err
		}
		reason = NonceConsumed
	}
	c := p.candidate
	c.Verdict, c.Identity, c.VerifiedAt = verdict(reason, ""), p.identity, now
	c.ReplayProtected, c.BodyProtected, c.RequestProtected = reason == NonceConsumed, p.coversBody, p.coversRequest
	return nil
}

func (v *Verifier) useNonce(ctx context.Context, p *sound, now time.Time) error {
	if v.start.Misses(p.created) {
		return refuse(ReplayStoreUnavailable, "the signature is %d s older than this verifier, which cannot tell whether its "+
			"nonce was used before a restart: sign again, or give the verifier a nonce store", int64(v.start)-p.created)
	}
	// Neither a thumbprint nor a nonce can hold a line feed.
	record := Tag + "\n" + p.identity.Thumbprint + "\n" + p.nonce + "\n" + v.config.Scope
	since := time.Unix(p.created-seconds(v.config.Policy.ClockSkew), 0)
	unseen, err := v.nonces.Use(ctx, p.identity.Thumbprint, record, since, now, p.nonceExpiry)
	switch {
	case errors.Is(err, replay.ErrQuota):
		return &Error{QuotaExceeded, err}
	case err != nil:
		return &Error{ReplayStoreUnavailable, err}
	case !unseen:
		return refuse(ReplayDetected, "the nonce has been used")
	}
	return nil
}

// aggregate gives a failed request the verdict of its first failed candidate.
func aggregate(candidates []Candidate, several Several) Verdict {
	var success, failure Verdict
	for _, c := range candidates {
		switch {
		case c.Status == Verified && success.Reason != NonceAbsent:
			success = c.Verdict
		case c.Status != Verified && failure.Reason == "":
			failure = c.Verdict
		}
	}
	if success.Reason == "" || several == AllOf && failure.Reason != "" {
		return failure
	}
	return success
}

var reasons = map[httpsig.Reason]Reason{
	httpsig.ErrNoSignature:      NoSignature,
	httpsig.ErrTooLarge:         ResourceLimit,
	httpsig.ErrMissingComponent: InsufficientCoverage,
	httpsig.ErrUnknownComponent: UnsupportedProfile,
	httpsig.ErrUnknownFieldType: UnsupportedProfile,
	httpsig.ErrMismatch:         SignatureMismatch,
	httpsig.ErrDigest:           DigestMismatch,
}

// translate gives a refusal by RFC 9421 its reason here.
func translate(err error) error {
	cause, _ := errors.AsType[httpsig.Reason](err)
	if reason, ok := reasons[cause]; ok {
		return &Error{reason, err}
	}
	return &Error{MalformedSignature, err}
}
