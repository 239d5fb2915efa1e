package profile

import (
	"cmp"
	"crypto/rand"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Signer signs requests as a profile demands. Profile, Key and KeyID are required. It is safe for concurrent use.
type Signer struct {
	Profile *Profile
	Key     httpsig.Key
	KeyID   string
	// Now is the clock; nil is [time.Now].
	Now func() time.Time
}

// Sign adds a signature to a request's header, after any Content-Digest, Content-Length or Date that it must
// cover and the request lacks. It fails, and leaves the message as it was, as [httpsig.Sign] does or with the
// first [Violation] of what it would have sent.
func (s *Signer) Sign(m *httpsig.Message) (httpsig.Signature, error) {
	p, now := s.Profile, time.Now()
	if p == nil || s.KeyID == "" {
		return httpsig.Signature{}, errors.New("a signer needs a profile, a key and its id")
	}
	if s.Now != nil {
		now = s.Now()
	}

	signed := *m
	signed.Header = slices.Clip(m.Header)
	input := httpsig.Input{Params: s.params(now)}
	for _, c := range p.coverage(m) {
		input.Components = append(input.Components, httpsig.Component{Name: c.name})
		switch {
		case m.Header.Values(c.name) != nil:
		case c.name == contentDigest:
			signed.Header.Add(httpsig.FieldContentDigest, p.digest(m.Body))
		case c.name == "content-length":
			signed.Header.Add("Content-Length", strconv.Itoa(len(m.Body)))
		case c.name == "date":
			signed.Header.Add("Date", now.UTC().Format(http.TimeFormat))
		}
	}

	signature, err := httpsig.Sign(&signed, cmp.Or(p.Label, "sig1"), input, s.Key, nil)
	if err != nil {
		return signature, err
	}
	if broken := p.Violations(&signed, signature, s.Key.Algorithm(), now); broken != nil {
		return httpsig.Signature{}, refuse(broken[0].Reason, "%s", broken[0].Detail)
	}
	m.Header = signed.Header
	return signature, nil
}

func (s *Signer) params(now time.Time) (params httpsig.Params) {
	p, required := s.Profile, s.Profile.required()
	add := func(name string, value any, usual bool) {
		if slices.Contains(required, name) || usual && !slices.Contains(p.Forbids, name) {
			params = append(params, httpsig.Param{Name: name, Value: value})
		}
	}
	add("created", now.Unix(), true)
	add("expires", now.Add(cmp.Or(p.MaxLifetime, httpsig.DefaultMaxAge)).Unix(), false)
	add("keyid", s.KeyID, true)
	add("alg", string(s.Key.Algorithm()), false)
	add("nonce", rand.Text(), p.Nonce == Once)
	add("tag", p.Tag, false)
	return params
}

func (p *Profile) digest(body []byte) string {
	if len(p.Digests) == 0 || p.Digests[0] == "sha-256" {
		return httpsig.ContentDigest(body)
	}
	sum := sha512.Sum512(body)
	return "sha-512=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
}

// SignRequest signs a request that is sent once. A redirect or a retry needs a new signature, which [Transport] makes.
func (s *Signer) SignRequest(r *http.Request) error {
	return httpsig.SignRequestWith(r, func(m *httpsig.Message) error {
		_, err := s.Sign(m)
		return err
	})
}
