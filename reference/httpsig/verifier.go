package httpsig

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// DefaultMaxAge is how long a signature counts unless [Verifier.MaxAge] says otherwise.
	DefaultMaxAge = 5 * time.Minute
	// DefaultSkew is how far ahead a signer's clock may be unless [Verifier.Skew] says otherwise.
	DefaultSkew = 30 * time.Second
	// AnyAge as [Verifier.MaxAge] accepts a signature of any age, or with no created parameter.
	AnyAge time.Duration = -1
)

// KeyResolver finds the trusted key for a keyid, which is "" if the signature has none.
type KeyResolver interface {
	// ResolveKey fails with [ErrUnknownKey] if there is no such key.
	ResolveKey(keyID string) (Key, error)
}

// Keys is a fixed set of trusted keys, by keyid.
type Keys map[string]Key

// ResolveKey implements [KeyResolver].
func (k Keys) ResolveKey(keyID string) (Key, error) {
	key, ok := k[keyID]
	if !ok {
		return Key{}, refuse(ErrUnknownKey, "no trusted key has the id %q", keyID)
	}
	return key, nil
}

// Verifier verifies messages under a policy (sections 3.2 and 3.2.1). Only Keys must
// be set. It is safe for concurrent use.
type Verifier struct {
	Keys  KeyResolver
	Types FieldTypes

	// Label and Tag, where set, choose the signatures that apply.
	Label, Tag string
	// Algorithms is the allowed set; nil allows each key's own algorithm.
	Algorithms []Algorithm
	// Coverage says what a signature must cover; nil is [CoverMessage].
	Coverage Coverage
	// MaxAge is the greatest age of a signature; zero is [DefaultMaxAge]. A signature's
	// own expires parameter is always enforced.
	MaxAge time.Duration
	// Skew is how far in the future created may be; zero is [DefaultSkew], and less is none.
	Skew time.Duration
	// Now is the clock; nil is [time.Now].
	Now func() time.Time
}

// Verify returns the signatures that apply to the message, all of them verified. A
// signature applies if it has the wanted label and tag and its key is trusted. One
// that applies and fails refuses the message, whatever the others do. A covered
// Content-Digest is checked against the body. Nonces are the caller's to record,
// from the signatures returned.
//
// It fails with [ErrNoSignature] or [ErrUnknownKey] if none applies; with an error of
// [Signatures], [Signature.Verify] or the resolver; or with [ErrAlgorithm],
// [ErrCoverage], [ErrTooOld], [ErrTooNew], [ErrExpired] or [ErrDigest].
func (v *Verifier) Verify(m *Message) ([]Signature, error) {
	if v.Keys == nil {
		return nil, refuse(ErrUnknownKey, "the verifier has no keys")
	}
	signatures, err := Signatures(m)
	if err != nil {
		return nil, err
	}
	var unknownKey error
	verified := signatures[:0]
	for _, signature := range signatures {
		if !v.wants(signature) {
			continue
		}
		keyID, _ := signature.Params.Text("keyid")
		key, err := v.Keys.ResolveKey(keyID)
		if errors.Is(err, ErrUnknownKey) {
			unknownKey = err
			continue
		}
		if err != nil {
			return nil, err
		}
		if err := v.verify(m, signature, key); err != nil {
			return nil, err
		}
		verified = append(verified, signature)
	}
	if len(verified) == 0 {
		return nil, cmp.Or(unknownKey, refuse(ErrNoSignature, "no signature has the wanted label and tag"))
	}
	return verified, nil
}

func (v *Verifier) wants(s Signature) bool {
	tag, _ := s.Params.Text("tag")
	return (v.Label == "" || v.Label == s.Label) && (v.Tag == "" || v.Tag == tag)
}

// verify runs the cheap checks first, so that most bad messages cost no cryptography.
func (v *Verifier) verify(m *Message, s Signature, key Key) error {
	if v.Algorithms != nil && !slices.Contains(v.Algorithms, key.algorithm) {
		return refuse(ErrAlgorithm, "%s is not allowed", key.algorithm)
	}
	if err := v.checkTime(s.Params); err != nil {
		return err
	}
	coverage := v.Coverage
	if coverage == nil {
		coverage = CoverMessage
	}
	if err := coverage(m, s.Input); err != nil {
		return err
	}
	if err := s.Verify(m, key, v.Types); err != nil {
		return err
	}
	return s.CheckBody(m)
}

// checkTime counts in whole seconds, which cannot overflow for a 15-digit Integer.
func (v *Verifier) checkTime(params Params) error {
	now := readClock(v.Now).Unix()
	maxAge := int64(cmp.Or(v.MaxAge, DefaultMaxAge) / time.Second)
	skew := int64(max(0, cmp.Or(v.Skew, DefaultSkew)) / time.Second)
	created, dated := params.Int("created")
	expires, expiring := params.Int("expires")
	switch {
	case expiring && now > expires:
		return refuse(ErrExpired, "the signature expired %d s ago", now-expires)
	case dated && created-now > skew:
		return refuse(ErrTooNew, "the signature was created %d s from now", created-now)
	case v.MaxAge == AnyAge:
	case !dated:
		return refuse(ErrTooOld, "the signature has no created parameter to show its age")
	case now-created > maxAge:
		return refuse(ErrTooOld, "the signature is %d s old, and the limit is %d s", now-created, maxAge)
	}
	return nil
}

func readClock(now func() time.Time) time.Time {
	if now == nil {
		return time.Now()
	}
	return now()
}

// Coverage decides whether a signature covers enough of a message. It fails with [ErrCoverage].
type Coverage func(*Message, Input) error

// Cover requires each of the components. With none, it accepts a signature that covers nothing.
func Cover(components ...Component) Coverage {
	return func(_ *Message, input Input) error {
		covered := map[selector]bool{}
		for _, component := range input.Components {
			if s, err := selectorOf(component); err == nil {
				covered[s] = true
			}
		}
		for _, component := range components {
			if s, err := selectorOf(component); err != nil || !covered[s] {
				return uncovered(component)
			}
		}
		return nil
	}
}

func uncovered(c Component) error { return blame(c, refuse(ErrCoverage, "it must be covered")) }

// CoverMessage requires what stops a signature from being moved to another message.
// For a request that is @method, and either @target-uri or all of @authority, @path and
// (if there is a query) @query. For a response it is @status. A body needs content-digest.
func CoverMessage(m *Message, input Input) error {
	required := make([]string, 0, 4)
	switch {
	case m.IsResponse():
		required = append(required, "@status")
	case input.Covers("@target-uri"):
		required = append(required, "@method")
	case strings.Contains(m.Target, "?"):
		required = append(required, "@method", "@authority", "@path", "@query")
	default:
		required = append(required, "@method", "@authority", "@path")
	}
	if (len(m.Body) > 0 || m.unread) && !input.coversBody() {
		required = append(required, contentDigest)
	}
	for _, name := range required {
		if !input.Covers(name) {
			return uncovered(Component{Name: name})
		}
	}
	return nil
}
