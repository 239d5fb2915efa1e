package profile

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// maxTries outlasts the two idle connections that package http keeps for a host.
const maxTries = 3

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
	if leftOrigin(r) && (t.SignRedirect == nil || !t.SignRedirect(r)) {
		return base.RoundTrip(r)
	}
	if r.Body != nil {
		defer r.Body.Close() //nolint:errcheck // only read
	}
	unsent, err := httpsig.FromRequest(r.WithContext(r.Context()))
	if err != nil {
		return nil, err
	}
	for tries := 1; ; tries++ {
		var reused atomic.Bool
		trace := &httptrace.ClientTrace{GotConn: func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) }}
		signed := r.Clone(httptrace.WithClientTrace(r.Context(), trace))
		setBody(signed, unsent.Body)
		signed.Header.Del(httpsig.FieldContentDigest) // a redirect may have dropped the body that it was for
		if err := t.Signer.SignRequest(signed); err != nil {
			return nil, err
		}

		// Package http repeats an idempotent request when a kept connection fails, though the server may have spent
		// its nonce. It does not if it cannot get the body again, and then the repeat is made here, newly signed.
		repeats := isIdempotent(r) && (t.Signer.Profile.Nonce == Once || slices.Contains(t.Signer.Profile.Requires, "nonce"))
		if repeats {
			signed.Body, signed.GetBody = io.NopCloser(bytes.NewReader(unsent.Body)), nil
		}
		response, err := base.RoundTrip(signed)
		if err == nil || !repeats || !reused.Load() || tries == maxTries || r.Context().Err() != nil {
			return response, err
		}
	}
}

func setBody(r *http.Request, body []byte) {
	r.ContentLength, r.Body, r.GetBody = int64(len(body)), nil, nil
	if len(body) > 0 {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, _ = r.GetBody() // it cannot fail
	}
}

// leftOrigin reports whether any of the redirects that led to a request came from another origin.
func leftOrigin(r *http.Request) bool {
	origin := func(r *http.Request) string {
		return originOf(&httpsig.Message{Target: r.URL.Scheme + "://" + r.URL.Host})
	}
	for hop := r; hop.Response != nil; {
		if hop = hop.Response.Request; hop == nil || origin(hop) != origin(r) {
			return true
		}
	}
	return false
}

func isIdempotent(r *http.Request) bool {
	safe := slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}, r.Method)
	return safe || r.Header["Idempotency-Key"] != nil || r.Header["X-Idempotency-Key"] != nil
}
