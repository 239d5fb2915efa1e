// Package resign is what the signing transports share: every request that leaves has a signature of its own.
package resign

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// maxTries outlasts the two idle connections that package http keeps for a host.
const maxTries = 3

// Request is a request that has not been signed.
type Request struct {
	*http.Request
	// Content is its body, which has been read.
	Content []byte
	// Sign adds a signature to a copy of it, and may read that copy's body if it puts it back.
	Sign func(*http.Request) error
	// Once says that a signature is good only once.
	Once bool
}

// Send signs the request and sends it with next.
func (r Request) Send(next http.RoundTripper) (*http.Response, error) {
	for tries := 1; ; tries++ {
		// Package http repeats an idempotent request when a kept connection fails, though the server may have spent
		// its nonce. It is kept from that, and the repeat is made here, newly signed.
		repeats := r.Once && r.isIdempotent()
		var reused, written atomic.Bool
		trace := &httptrace.ClientTrace{
			WroteHeaders: func() { written.Store(true) },
			GotConn: func(conn httptrace.GotConnInfo) {
				if !written.Load() {
					reused.Store(conn.Reused)
				} else if repeats && !isHTTP2(conn.Conn) {
					_ = conn.Conn.Close() // nothing else stops the repeat of a request that has no body
				}
			},
		}
		signed := r.Clone(httptrace.WithClientTrace(r.Context(), trace))
		setBody(signed, r.Content)
		if last := r.Response; last != nil && last.Request != nil && last.Request.Method != r.Method {
			signed.Header.Del("Content-Digest") // a client that turns a POST into a GET drops the body, but not its digest
		}
		if err := r.Sign(signed); err != nil {
			return nil, err
		}

		if setBody(signed, r.Content); repeats {
			signed.GetBody = nil
		}
		response, err := next.RoundTrip(signed)
		if err == nil || !repeats || !reused.Load() || tries == maxTries || r.Context().Err() != nil {
			return response, err
		}
	}
}

// isHTTP2 reports whether requests share a connection. On such a one, only what the server has not begun on is repeated.
func isHTTP2(conn net.Conn) bool {
	secure, ok := conn.(interface{ ConnectionState() tls.ConnectionState })
	return ok && secure.ConnectionState().NegotiatedProtocol == "h2"
}

func setBody(r *http.Request, body []byte) {
	r.ContentLength, r.Body, r.GetBody = int64(len(body)), nil, nil
	if len(body) > 0 {
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		r.Body, _ = r.GetBody() // it cannot fail
	}
}

func (r Request) isIdempotent() bool {
	switch r.Method {
	case "", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return true
	}
	return r.Header["Idempotency-Key"] != nil || r.Header["X-Idempotency-Key"] != nil
}

// LeftOrigin reports whether any of the redirects that led to a request came from another origin.
func LeftOrigin(r *http.Request) bool {
	for hop := r; hop.Response != nil; {
		if hop = hop.Response.Request; hop == nil || origin(hop) != origin(r) {
			return true
		}
	}
	return false
}

func origin(r *http.Request) [3]string {
	scheme, port := strings.ToLower(r.URL.Scheme), "80"
	if scheme == "https" {
		port = "443"
	}
	return [3]string{scheme, strings.ToLower(r.URL.Hostname()), cmp.Or(r.URL.Port(), port)}
}
