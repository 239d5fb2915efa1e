package webbotauth

import (
	"cmp"
	"net/http"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/internal/resign"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/method"
)

// SignRequest signs a request for one sending. Its body can still be read. A
// client that follows redirects or retries needs [Signer.Transport] instead.
func (s *Signer) SignRequest(r *http.Request) error {
	return httpsig.SignRequestWith(r, s.Sign)
}

// Transport returns a transport that signs each request and sends it with next
// or, if that is nil, [http.DefaultTransport]. Wrap any layer that retries around it.
//
// Each redirect gets a signature of its own, and so does each retry that an
// [http.Transport] makes by itself. A request that changes state is sent unsigned
// once it has been redirected to another origin, or any site that the agent posts
// to could have it post, under its own name, to any other.
func (s *Signer) Transport(next http.RoundTripper) http.RoundTripper {
	return signingTransport{s, cmp.Or(next, http.DefaultTransport)}
}

type signingTransport struct {
	signer *Signer
	next   http.RoundTripper
}

func (t signingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if method.ChangesState(r) && resign.LeftOrigin(r) {
		return t.next.RoundTrip(r)
	}
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // only read
	}
	unsent, err := httpsig.FromRequest(r.WithContext(r.Context()))
	if err != nil {
		return nil, err
	}
	return resign.Request{Request: r, Content: unsent.Body, Sign: t.signer.SignRequest, Once: true}.Send(t.next)
}
