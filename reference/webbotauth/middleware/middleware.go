// Package middleware puts a Web Bot Auth verifier in front of an [http.Handler].
//
// A signature covers the URL that the client addressed, so the middleware must
// know it. It takes the scheme from the connection and the authority from Host,
// or both from the forwarding fields of a trusted [Ingress], and then requires
// one of the site's own origins. Without that list, a signature made for any
// other site could be replayed here under that site's Host.
//
// [Observe] records an [Outcome] and lets every request through. [Enforce] asks
// a policy what to do with it. Neither reads a body unless a trusted key has
// signed its digest, and the handler can then still read it. Enforce may read one
// byte, to learn whether a body of unknown length is empty.
package middleware

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/origin"
)

// Config describes the site. Verifier and Origins are required.
type Config struct {
	Verifier *webbotauth.Verifier
	// Origins are those that clients address, such as "https://shop.example".
	Origins []string
	// Ingress is the proxy in front of the server. If it is nil, forwarding
	// fields are ignored.
	Ingress *Ingress
}

// Outcome is what the middleware found out about a request.
type Outcome struct {
	// Rejection is set if the request could not be put to the verifier. Result is
	// then empty.
	Rejection Rejection
	Result    webbotauth.Result
	// Client is the address that the ingress reported. Nothing authenticates it.
	Client string
}

type outcomeKey struct{}

// record lets a second layer of the same middleware reuse an outcome, where
// verifying again would look like a replay.
type record struct {
	Outcome
	config Config
}

// FromContext returns the outcome of the request that ctx belongs to.
func FromContext(ctx context.Context) (Outcome, bool) {
	r, ok := ctx.Value(outcomeKey{}).(record)
	return r.Outcome, ok
}

// Observe returns a handler that verifies each request, which uses up its nonce,
// and passes it to next whatever the outcome.
func Observe(config Config, next http.Handler) (http.Handler, error) {
	origins, err := origin.ParseSet(config.Origins)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the site's origins: %w", err)
	case config.Verifier == nil || len(origins) == 0:
		return nil, errors.New("the middleware needs a verifier and the site's origins")
	case config.Ingress != nil:
		if err := config.Ingress.validate(); err != nil {
			return nil, err
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if earlier, ok := r.Context().Value(outcomeKey{}).(record); ok {
			if !earlier.config.same(config) {
				http.Error(w, "Web Bot Auth is installed twice, with different settings", http.StatusInternalServerError)
				return
			}
			next.ServeHTTP(w, r)
			return
		}
		r = r.WithContext(r.Context()) // A copy, as reading the body replaces it.
		outcome := config.judge(r, origins)
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), outcomeKey{}, record{outcome, config})))
	}), nil
}

func (c Config) same(other Config) bool {
	return c.Verifier == other.Verifier && c.Ingress == other.Ingress && slices.Equal(c.Origins, other.Origins)
}

func (c Config) judge(r *http.Request, origins map[origin.Origin]bool) Outcome {
	v, rejection := locate(r, c.Ingress, origins)
	if rejection != "" {
		return Outcome{Rejection: rejection}
	}
	head := httpsig.RequestHead(r)
	head.Scheme = v.scheme
	head.Header = slices.DeleteFunc(head.Header, func(f httpsig.Field) bool { return f.Name == "Host" })
	head.Header.Add("Host", v.authority)
	result := c.Verifier.VerifyHead(r.Context(), head, func() (*httpsig.Message, error) { return httpsig.FromRequest(r) })
	return Outcome{Result: result, Client: v.client}
}
