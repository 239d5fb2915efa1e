package httpsig

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"
)

// Signer signs messages so that a default [Verifier] accepts them. Only Key and KeyID
// must be set. It is safe for concurrent use.
type Signer struct {
	Key   Key
	KeyID string
	Types FieldTypes

	// Label names the signature; "" is "sig1".
	Label string
	// Components are covered after the usual ones: @method, @authority, @path and @query
	// of a request or @status of a response, then any content-type and content-digest.
	Components []Component
	// Params follow created and keyid. Put tag or nonce here.
	Params Params
	// Lifetime, if set, adds an expires parameter.
	Lifetime time.Duration
	// Now is the clock; nil is [time.Now].
	Now func() time.Time
}

// Sign adds a signature to the message's header, after a Content-Digest if there is a
// body without one. It fails as [Sign] does, or with [ErrDigest] if the message has a
// wrong digest, and then leaves the message as it was.
func (s *Signer) Sign(m *Message) (Signature, error) {
	if m.unread {
		return Signature{}, errors.New("the body has not been read, so it cannot be signed")
	}
	signed := *m
	signed.Header = slices.Clip(m.Header)
	digested := len(m.Body) > 0 && m.Header.Values(FieldContentDigest) == nil
	if digested {
		signed.Header.Add(FieldContentDigest, ContentDigest(m.Body))
	}
	input := s.input(&signed)
	if !digested || len(m.Trailer) > 0 { // our own digest needs no check
		if err := input.CheckBody(&signed); err != nil {
			return Signature{}, err
		}
	}
	signature, err := Sign(&signed, cmp.Or(s.Label, "sig1"), input, s.Key, s.Types)
	if err == nil {
		m.Header = signed.Header
	}
	return signature, err
}

func (s *Signer) input(m *Message) Input {
	names := []string{"@method", "@authority", "@path", "@query"}
	if m.IsResponse() {
		names = []string{"@status"}
	}
	for _, name := range [...]string{"content-type", contentDigest} {
		if m.Header.Values(name) != nil {
			names = append(names, name)
		}
	}
	usual := Input{Components: Components(names...)}
	input := usual
	for _, component := range s.Components {
		if !usual.Covers(component.Name, component.Params...) {
			input.Components = append(input.Components, component)
		}
	}

	now := readClock(s.Now)
	input.Params = Params{{"created", now.Unix()}}
	if s.Lifetime != 0 {
		input.Params = append(input.Params, Param{"expires", now.Add(s.Lifetime).Unix()})
	}
	if s.KeyID != "" {
		input.Params = append(input.Params, Param{"keyid", s.KeyID})
	}
	input.Params = append(input.Params, s.Params...)
	return input
}

// SignRequest signs a request that is about to be sent. It fails as [FromRequest] and [Signer.Sign] do.
func (s *Signer) SignRequest(r *http.Request) error {
	return SignRequestWith(r, func(m *Message) error {
		_, err := s.Sign(m)
		return err
	})
}
