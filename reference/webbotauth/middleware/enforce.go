package middleware

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/method"
)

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
	// ChangesState says which requests count as verified only if each signature
	// covers the method and the URL, and has a nonce. Unless it is set, that is all
	// but GET, HEAD, OPTIONS and TRACE, and those too if they open a WebSocket, or
	// carry _method in the query or a field such as X-HTTP-Method-Override.
	ChangesState func(*http.Request) bool
	// AllowUnsignedBody admits a body that not every verified signature vouches
	// for by Content-Digest. Anonymous requests that have a body need it too.
	AllowUnsignedBody bool
	// Refuse replaces the empty response to a request that does not go through.
	// The status is 400 for a rejection, 429 for [RateLimit], and else 403.
	Refuse func(w http.ResponseWriter, status int, outcome Outcome)
}

// Enforce returns a handler that verifies each request and passes to next only
// what the enforcement admits. A refusal does not give a nonce back.
func Enforce(config Config, enforcement Enforcement, next http.Handler) (http.Handler, error) {
	if enforcement.Refuse == nil {
		enforcement.Refuse = func(w http.ResponseWriter, status int, _ Outcome) { w.WriteHeader(status) }
	}
	if enforcement.ChangesState == nil {
		enforcement.ChangesState = method.ChangesState
	}
	if enforcement.Timeout < 0 {
		return nil, fmt.Errorf("a timeout of %s denies every request", enforcement.Timeout)
	}
	return Observe(config, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outcome, _ := FromContext(r.Context())
		changesState := enforcement.ChangesState(r)
		if verdict, found := reusable(outcome.Result); changesState && found {
			// Neither Decide nor a handler that admits anonymous requests may take it for the agent's.
			outcome.Result.Verdict = verdict
			r = r.WithContext(context.WithValue(r.Context(), outcomeKey{}, record{outcome, config}))
		}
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
		case r.ContentLength < 0 && enforcement.admits(withoutBody(r), outcome, decision.Action) && isEmpty(r.Body):
			next.ServeHTTP(w, withoutBody(r))
		default:
			needsDigest := r.ContentLength != 0 && !enforcement.AllowUnsignedBody
			switch {
			case enforcement.admits(r, outcome, AllowVerified): // A better signature would not help.
			case changesState || needsDigest:
				w.Header().Set("Accept-Signature", config.Verifier.AcceptSignatureFor(httpsig.RequestHead(r), needsDigest))
			default:
				w.Header().Set("Accept-Signature", config.Verifier.AcceptSignature())
			}
			enforcement.Refuse(w, http.StatusForbidden, outcome)
		}
	}))
}

func withoutBody(r *http.Request) *http.Request {
	head := *r
	head.Body, head.ContentLength, head.TransferEncoding = http.NoBody, 0, nil
	return &head
}

// isEmpty uses up the first byte of a body that is not.
func isEmpty(body io.Reader) bool {
	_, err := io.ReadFull(body, make([]byte, 1))
	return errors.Is(err, io.EOF)
}

// reusable returns the verdict on a request with a good signature that whoever has seen it could send
// again, or for another request. One is enough: a second agent could have put it beside its own.
func reusable(result webbotauth.Result) (webbotauth.Verdict, bool) {
	for _, c := range result.Verified() {
		verdict := webbotauth.Verdict{Status: webbotauth.Invalid, Detail: "the request changes state, so its signature " + c.Label}
		switch {
		case !c.RequestProtected:
			verdict.Reason = webbotauth.InsufficientCoverage
			verdict.Detail += ` must cover "@method", the whole URL, and any field that overrides the method`
		case !c.ReplayProtected:
			verdict.Reason = webbotauth.NonceRequired
			verdict.Detail += " must have a nonce"
		default:
			continue
		}
		return verdict, true
	}
	return webbotauth.Verdict{}, false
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
