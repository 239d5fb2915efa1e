package webbotauth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

const (
	// maxCandidates bounds the cryptography that one request can ask for.
	maxCandidates = 16
	// keysTimeout bounds the wait for the keys of several candidates together.
	keysTimeout = 4 * time.Second
	// maxClockStep is the most, in seconds, that the clock may run backwards.
	// Further back, signatures that had expired would pass again.
	maxClockStep = 30
)

// Config sets up a [Verifier]. Policy and Keys are required.
type Config struct {
	Policy Policy
	Keys   KeySource
	// Nonces remembers what has been accepted; nil is a store in this process.
	// Verifiers that serve one site must share one.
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
	latest atomic.Int64 // the highest reading of the clock
}

// NewVerifier returns a Verifier, or an error that names what is wrong with config.
func NewVerifier(config Config) (*Verifier, error) {
	if err := config.Policy.validate(); err != nil {
		return nil, fmt.Errorf("policy: %w", err)
	}
	if config.Keys == nil {
		return nil, errors.New("a verifier needs a source of keys")
	}
	if config.Nonces == nil {
		config.Nonces = replay.NewMemory(0)
	}
	config.Now = clock(config.Now)
	return &Verifier{config: config, nonces: replay.NewQuota(config.Nonces, config.Policy.NonceQuota)}, nil
}

// Verify judges a request and uses up the nonces of its good signatures. Every
// failure, of the request or of the verifier, is a result that is not [Verified].
// If a signature covers Content-Digest, the message needs its body.
func (v *Verifier) Verify(ctx context.Context, m *httpsig.Message) Result {
	r, err := v.parse(m)
	if err != nil {
		return Result{Verdict: refusal(err)}
	}

	keysCtx := ctx
	if len(r.candidates) > 1 {
		var cancel context.CancelFunc
		keysCtx, cancel = context.WithTimeout(ctx, keysTimeout)
		defer cancel()
	}
	result := Result{Candidates: make([]Candidate, len(r.candidates))}
	var passed []*proof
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
	signatures []httpsig.Signature // whatever their tags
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

	if r.now, err = v.now(); err != nil {
		return r, err
	}
	r.agents, err = parseAgentField(m.Header.Values(FieldAgent))
	return r, err
}

func (v *Verifier) now() (time.Time, error) {
	now := v.config.Now()
	for {
		latest := v.latest.Load()
		if behind := latest - now.Unix(); behind > maxClockStep {
			return now, refuse(ClockUnavailable, "the clock has stepped back by %d s", behind)
		}
		if now.Unix() <= latest || v.latest.CompareAndSwap(latest, now.Unix()) {
			return now, nil
		}
	}
}

// admit turns sound signatures into verified ones by using up their nonces.
// Those with one key and nonce share one use, for the longest of their lives.
func (v *Verifier) admit(ctx context.Context, passed []*proof) {
	slices.SortStableFunc(passed, func(a, b *proof) int { return b.nonceExpiry.Compare(a.nonceExpiry) })
	uses := map[[2]string]error{}
	for _, p := range passed {
		now, err := v.now() // Finding the key may have taken seconds.
		if err == nil {
			err = v.config.Policy.checkTime(p.created, p.expires, now)
		}
		if id := [2]string{p.identity.Thumbprint, p.nonce}; err == nil && p.nonce != "" {
			if _, used := uses[id]; !used {
				uses[id] = v.useNonce(ctx, p, now)
			}
			err = uses[id]
		}
		c := p.candidate
		if err != nil {
			c.Verdict = refusal(err)
			continue
		}
		c.Identity, c.VerifiedAt, c.BodyProtected = p.identity, now, p.coversBody
		c.Verdict = verdict(NonceAbsent, "")
		if p.nonce != "" {
			c.Verdict, c.ReplayProtected = verdict(NonceConsumed, ""), true
		}
	}
}

func (v *Verifier) useNonce(ctx context.Context, p *proof, now time.Time) error {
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
