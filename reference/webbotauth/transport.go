package webbotauth

import (
	"errors"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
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
	if next == nil {
		next = http.DefaultTransport
	}
	return signingTransport{s, next}
}

type signingTransport struct {
	signer *Signer
	next   http.RoundTripper
}

func (t signingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if method.ChangesState(r) && crossedOrigins(r) {
		return t.next.RoundTrip(r)
	}
	r = r.Clone(r.Context())
	if last := r.Response; last != nil && last.Request != nil && last.Request.Method != r.Method {
		r.Header.Del(httpsig.FieldContentDigest) // A client that turns a POST into a GET drops the body, but not its digest.
	}
	var unsigned httpsig.Message
	err := httpsig.SignRequestWith(r, func(m *httpsig.Message) error {
		unsigned = *m
		return t.signer.Sign(m)
	})
	// An empty body of unknown length would be sent in chunks, and look like one that is not signed.
	if r.Body != nil && (err != nil || len(unsigned.Body) == 0) {
		err, r.Body = errors.Join(err, r.Body.Close()), http.NoBody
	}
	if err != nil {
		return nil, err
	}
	if _, retries := t.next.(*http.Transport); retries {
		r = r.WithContext(httptrace.WithClientTrace(r.Context(), t.signRetries(r.Header, unsigned)))
	}
	return t.next.RoundTrip(r)
}

// signRetries renews the signature in header when a request that has been written is
// given another connection. An [http.Transport] does that if a server hangs up on an
// idempotent request, whose nonce the server may have used.
func (t signingTransport) signRetries(header http.Header, unsigned httpsig.Message) *httptrace.ClientTrace {
	var written atomic.Bool
	return &httptrace.ClientTrace{
		WroteHeaders: func() { written.Store(true) },
		GotConn: func(httptrace.GotConnInfo) {
			// If signing fails now, the old signature goes out, which is at worst refused.
			if m := unsigned; written.Swap(false) && t.signer.Sign(&m) == nil {
				for _, name := range [...]string{httpsig.FieldSignatureInput, httpsig.FieldSignature} {
					header[name] = m.Header.Values(name)
				}
			}
		},
	}
}

// crossedOrigins reports whether any of the redirects that led to a request came from another origin.
func crossedOrigins(r *http.Request) bool {
	for hop := r; hop.Response != nil; {
		hop = hop.Response.Request
		if hop == nil || hop.URL.Scheme != r.URL.Scheme || !strings.EqualFold(hop.URL.Host, r.URL.Host) {
			return true
		}
	}
	return false
}
