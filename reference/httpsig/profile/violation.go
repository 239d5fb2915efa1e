package profile

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/internal/sfv"
)

// Reasons for a refusal, beside those of package httpsig.
const (
	// ErrParameter is a parameter or a label that is missing, forbidden or not the profile's.
	ErrParameter httpsig.Reason = "wrong-parameter"
	// ErrOrigin is a request for another server.
	ErrOrigin httpsig.Reason = "wrong-origin"
	// ErrReplayed is a nonce that has been used.
	ErrReplayed httpsig.Reason = "replayed"
)

// Violation is a demand that a signature breaks. [Profile.SourceOf] says where it comes from.
type Violation struct {
	Demand Demand
	Reason httpsig.Reason
	Detail string
}

// Violations lists every demand that one signature of a request breaks at a time, whether or not servers
// must enforce it. The message has its body. algorithm is that of the signer's key, or "" if that is not known.
//
// An expires that has passed and a covered digest that is not the body's count under any profile.
// It does not verify the signature, which [httpsig.Signature.Verify] does, and remembers no nonce.
func (p *Profile) Violations(m *httpsig.Message, s httpsig.Signature, algorithm httpsig.Algorithm, now time.Time) (found []Violation) {
	unless := func(holds bool, d Demand, reason httpsig.Reason, format string, args ...any) {
		if !holds {
			found = append(found, Violation{d, reason, fmt.Sprintf(format, args...)})
		}
	}

	for _, c := range p.coverage(m) {
		unless(s.Covers(c.name), c.demand, httpsig.ErrCoverage, "the signature does not cover %s", c.name)
	}

	for _, name := range p.required() {
		unless(name == "tag" || s.Params.Get(name) != nil, Requires, ErrParameter, "the signature has no %s parameter", name)
	}
	for _, name := range p.Forbids {
		unless(s.Params.Get(name) == nil, Forbids, ErrParameter, "the signature has the parameter %s, which the profile forbids", name)
	}
	tag, _ := s.Params.Text("tag")
	keyID, named := s.Params.Text("keyid")
	unless(p.Tag == "" || tag == p.Tag, Tag, ErrParameter, "the signature's tag is %.80q, not %q", tag, p.Tag)
	unless(p.Label == "" || s.Label == p.Label, Label, ErrParameter, "the signature's label is %.80q, not %q", s.Label, p.Label)
	unless(p.KeyID != KeyIDURL || !named || isURL(keyID), KeyID, ErrParameter, "the keyid %.200q is not a URL", keyID)

	alg, _ := s.Params.Text("alg")
	algorithm = cmp.Or(algorithm, httpsig.Algorithm(alg))
	unless(algorithm == "" || slices.Contains(p.Algorithms, algorithm), Algorithms, httpsig.ErrAlgorithm,
		"the algorithm is %.80q, not one of %q", algorithm, p.Algorithms)

	// Times are whole seconds, which cannot overflow for a 15-digit Integer.
	created, dated := s.Params.Int("created")
	expires, expiring := s.Params.Int("expires")
	unless(!dated || p.MaxAge.Most == 0 || now.Unix()-created <= seconds(p.MaxAge.Most), MaxAge, httpsig.ErrTooOld,
		"the signature is %d s old, and the limit is %s", now.Unix()-created, short(p.MaxAge.Most))
	unless(!dated || !expiring || p.MaxLifetime == 0 || expires-created <= seconds(p.MaxLifetime), MaxLifetime, ErrParameter,
		"the signature lasts %d s, and the limit is %s", expires-created, short(p.MaxLifetime))
	unless(!expiring || now.Unix() <= expires, Expires, httpsig.ErrExpired, "the signature expired %d s ago", now.Unix()-expires)

	if wrong, ok := errors.AsType[*httpsig.Error](s.CheckBody(m)); ok {
		unless(false, Digests, wrong.Reason, "%s", wrong.Detail)
	} else if s.Covers(contentDigest) && p.Digests != nil {
		unless(p.hasDigest(m), Digests, httpsig.ErrDigest, "Content-Digest has none of %q", p.Digests)
	}
	return found
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

func isURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

func (p *Profile) hasDigest(m *httpsig.Message) bool {
	field, err := sfv.Parse(httpsfv.UnmarshalDictionary, m.Header.Values(contentDigest))
	return err == nil && slices.ContainsFunc(field.Names(), func(name string) bool { return slices.Contains(p.Digests, name) })
}
