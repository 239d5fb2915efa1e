package httpsig

import (
	"cmp"
	"errors"
	"slices"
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
//
// It checks that the authority was signed, not that it is yours. A server that answers
// to any Host must check that itself.
type Verifier struct {
	Keys  KeyResolver
	Types FieldTypes

	// Label and Tag, where set, choose the signatures that apply.
	Label, Tag string
	// Algorithms is the allowed set; nil allows each key's own algorithm.
	Algorithms []Algorithm
	// Components must be covered, as well as what [Input.CheckCoversMessage] asks for.
	Components []Component
	// AllowPartial drops the second of those demands. A signature that leaves out the
	// method, the target or the body can then be moved to another message.
	AllowPartial bool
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
// from the signatures returned. Labels are not signed, so anyone can send one signature
// under two: to demand several signers, count different keyids.
//
// It fails with [ErrNoSignature] or [ErrUnknownKey] if none applies; with an error of
// [Signatures], [Signature.Verify] or the resolver; or with [ErrAlgorithm],
// [ErrCoverage], [ErrTooOld], [ErrTooNew], [ErrExpired] or [ErrDigest].
func (v *Verifier) Verify(m *Message) ([]Signature, error) {
	if v.Keys == nil {
		return nil, refuse(ErrUnknownKey, "the verifier has no keys")
	}
	message, err := newView(m, v.Types)
	if err != nil {
		return nil, err
	}
	signatures, err := m.signatures()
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
		if err := v.verify(message, signature, key); err != nil {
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
func (v *Verifier) verify(message *view, s Signature, key Key) error {
	if v.Algorithms != nil && !slices.Contains(v.Algorithms, key.algorithm) {
		return refuse(ErrAlgorithm, "%s is not allowed", key.algorithm)
	}
	if err := v.checkTime(s.Params); err != nil {
		return err
	}
	if err := s.CheckCovers(v.Components...); err != nil {
		return err
	}
	if !v.AllowPartial {
		if err := s.CheckCoversMessage(message.Message); err != nil {
			return err
		}
	}
	if err := message.verify(s, key); err != nil {
		return err
	}
	return message.checkBody(s.Input)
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
