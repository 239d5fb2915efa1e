package profile

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/internal/resign"
)

// Transport is an [http.RoundTripper] that signs each request as it is sent, so that every redirect
// and retry has a signature, a digest and a nonce of its own. Put anything that retries around it.
type Transport struct {
	Signer *Signer
	// Base is [http.DefaultTransport] if nil.
	Base http.RoundTripper
	// SignRedirect says whether to sign once redirects have left the origin of the first request. If it is nil, such
	// a request goes unsigned: otherwise any server could have a request of its choosing signed for another.
	SignRedirect func(*http.Request) bool
}

// RoundTrip implements [http.RoundTripper]. A body is held in memory, up to [httpsig.MaxBodyBytes].
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	base := cmp.Or(t.Base, http.DefaultTransport)
	if resign.LeftOrigin(r) && (t.SignRedirect == nil || !t.SignRedirect(r)) {
		return base.RoundTrip(r)
	}
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // only read
	}
	unsent, err := httpsig.FromRequest(r.WithContext(r.Context()))
	if err != nil {
		return nil, err
	}
	sign := func(r *http.Request) error {
		r.Header.Del(httpsig.FieldContentDigest)
		return t.Signer.SignRequest(r)
	}
	once := t.Signer.Profile.Nonce == Once || slices.Contains(t.Signer.Profile.Requires, "nonce")
	return resign.Request{Request: r, Content: unsent.Body, Sign: sign, Once: once}.Send(base)
}
