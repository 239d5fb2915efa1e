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
// signed its digest, and the handler can then still read it.
package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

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

// Action is what to do with a request.
type Action int

// The zero Action denies.
const (
	Deny Action = iota
	// AllowVerified lets a request through if it is verified, and else denies it.
	AllowVerified
	// AllowAnonymous lets a request through whatever its signatures are.
	AllowAnonymous
	// RateLimit answers 429.
	RateLimit
)

// Decision is a policy's answer.
type Decision struct {
	Action Action
	// RetryAfter, with [RateLimit], tells the client how long to wait.
	RetryAfter time.Duration
}

// Enforcement says which requests go through. The zero value admits those that
// are verified, from any agent whose key the verifier finds.
type Enforcement struct {
	// Decide is the site's policy. To panic or overrun Timeout is to deny. It is
	// given a copy of the request without the body. A request with a
	// [Rejection] never goes through.
	Decide func(*http.Request, Outcome) Decision
	// Timeout is one second unless set.
	Timeout time.Duration
	// AllowUnsignedBody admits a body that not every verified signature vouches
	// for by Content-Digest. Anonymous requests that have a body need it too.
	AllowUnsignedBody bool
	// Refuse replaces the empty response to a request that does not go through.
	// The status is 400 for a rejection, 429 for [RateLimit], and else 401.
	Refuse func(w http.ResponseWriter, status int, outcome Outcome)
}

// Enforce returns a handler that verifies each request and passes to next only
// what the enforcement admits. A refusal does not give a nonce back.
func Enforce(config Config, enforcement Enforcement, next http.Handler) (http.Handler, error) {
	if enforcement.Refuse == nil {
		enforcement.Refuse = func(w http.ResponseWriter, status int, _ Outcome) { w.WriteHeader(status) }
	}
	return Observe(config, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outcome, _ := FromContext(r.Context())
		switch decision := enforcement.decide(r, outcome); {
		case decision.Action == RateLimit:
			if decision.RetryAfter > 0 {
				w.Header().Set("Retry-After", strconv.Itoa(int((decision.RetryAfter+time.Second-1)/time.Second)))
			}
			enforcement.Refuse(w, http.StatusTooManyRequests, outcome)
		case outcome.Rejection != "":
			enforcement.Refuse(w, http.StatusBadRequest, outcome)
		case enforcement.admits(r, outcome, decision.Action):
			next.ServeHTTP(w, r)
		default:
			if outcome.Result.Status != webbotauth.Verified {
				w.Header().Set("Accept-Signature", config.Verifier.AcceptSignature())
			}
			enforcement.Refuse(w, http.StatusUnauthorized, outcome)
		}
	}))
}

func (e Enforcement) admits(r *http.Request, outcome Outcome, action Action) bool {
	verified := outcome.Result.Verified()
	// One signature is not enough: its agent could have added the body to another's request.
	bodySigned := len(verified) > 0 && !slices.ContainsFunc(verified, func(c webbotauth.Candidate) bool { return !c.BodyProtected })
	bodySafe := r.ContentLength == 0 || e.AllowUnsignedBody || bodySigned
	return bodySafe && (action == AllowAnonymous || action == AllowVerified && len(verified) > 0)
}

func (e Enforcement) decide(r *http.Request, outcome Outcome) Decision {
	if e.Decide == nil {
		return Decision{Action: AllowVerified}
	}
	ctx, cancel := context.WithTimeout(r.Context(), cmp.Or(e.Timeout, time.Second))
	defer cancel()
	head := r.Clone(ctx)
	head.Body = http.NoBody
	decided := make(chan Decision, 1)
	go func() {
		var decision Decision
		defer func() {
			if cause := recover(); cause != nil {
				slog.ErrorContext(ctx, "the Web Bot Auth policy panicked", "cause", cause)
			}
			decided <- decision
		}()
		decision = e.Decide(head, outcome)
	}()
	select {
	case decision := <-decided:
		return decision
	case <-ctx.Done():
		return Decision{}
	}
}
