package gtp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
)

// DefaultMaxBody is the largest body that Middleware reads unless told otherwise.
const DefaultMaxBody = 8 << 20

var errUnreadBody = errors.New("the body could not be read")

// Require lets a request reach next only if its turn goes ahead and uses the
// capability slug. The driver chooses the capability and the protocol does not tie
// it to a route, so give each route its own:
//
//	mux.Handle("DELETE /orders/{id}", verifier.Require("order.cancel", cancel))
//
// A turn that uses another is refused with 403. The rest is as in [Verifier.Middleware],
// which may also stand in front of the router: the turn is then verified only once.
func (v *Verifier) Require(slug string, next http.Handler) http.Handler {
	narrow := func(r Result) Result { return r.requiring(slug) }
	verifying := v.middleware(narrow, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if result, verified := r.Context().Value(verifiedKey{v}).(Result); verified {
			v.enforce(w, r, narrow(result), next)
		} else {
			verifying.ServeHTTP(w, r)
		}
	})
}

// requiring refuses a turn that passed or was held, unless it uses slug.
func (r Result) requiring(slug string) Result {
	if r.Verdict.Status != Refused && r.Slug != slug {
		r.Verdict, r.goesAhead = StepCatalog.refuse("this route needs %q, not %q", slug, r.Slug), !r.Enforced
	}
	return r
}

// Middleware lets a request reach next only if its turn goes ahead, whatever
// capability it uses. It is for a handler that dispatches on the result's Slug,
// or a router whose routes each have [Verifier.Require].
//
// A request that has a body or names a digest must have the digest of that
// body. The body reaches next intact, and the result is in [FromContext].
//
// A turn that is refused or held is answered with its verdict's status and the
// refusal body. A body over MaxBody is 413, and a failed store is 503.
func (v *Verifier) Middleware(next http.Handler) http.Handler {
	return v.middleware(func(r Result) Result { return r }, next)
}

func (v *Verifier) middleware(narrow func(Result) Result, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, limit := cmp.Or(r.Body, io.ReadCloser(http.NoBody)), cmp.Or(v.MaxBody, DefaultMaxBody)
		tooLarge := false
		result, err := v.check(r.Context(), FromRequest(r), func(f fields, _ Turn) error {
			content, err := io.ReadAll(io.LimitReader(body, min(limit, math.MaxInt64-1)+1))
			if err != nil {
				return fmt.Errorf("%w: %w", errUnreadBody, err)
			}
			body = io.NopCloser(io.MultiReader(bytes.NewReader(content), body))
			if tooLarge = int64(len(content)) > limit; tooLarge {
				return fmt.Errorf("the body is larger than %d bytes", limit)
			}
			if len(content) == 0 && !f.has(FieldDigest) {
				return nil
			}
			return f.matchDigest(content)
		})
		switch {
		case tooLarge && !result.GoesAhead():
			http.Error(w, result.Verdict.Detail, http.StatusRequestEntityTooLarge)
		case errors.Is(err, errUnreadBody):
			http.Error(w, errUnreadBody.Error(), http.StatusBadRequest)
		case err != nil:
			slog.ErrorContext(r.Context(), "gtp: no verdict", "error", err)
			http.Error(w, "the turn cannot be checked now", http.StatusServiceUnavailable)
		default:
			read := *r
			read.Body = body
			v.enforce(w, &read, narrow(result), next)
		}
	})
}

func (v *Verifier) enforce(w http.ResponseWriter, r *http.Request, result Result, next http.Handler) {
	if result.GoesAhead() {
		next.ServeHTTP(w, r.WithContext(context.WithValue(NewContext(r.Context(), result), verifiedKey{v}, result)))
		return
	}
	w.Header().Set("Content-Type", RefusalMediaType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(result.Verdict.HTTPCode)
	_ = json.NewEncoder(w).Encode(result.Refusal()) // the client has gone
}

// verifiedKey holds the result that one verifier gave a request. Another's does not stand in for it.
type verifiedKey struct{ by *Verifier }

type resultKey struct{}

// NewContext returns a context that holds a result.
func NewContext(ctx context.Context, r Result) context.Context {
	return context.WithValue(ctx, resultKey{}, r)
}

// FromContext returns the result for the turn that a guarded handler or tool
// is serving. At L0 this is where a refusal can be recorded.
func FromContext(ctx context.Context) (Result, bool) {
	r, ok := ctx.Value(resultKey{}).(Result)
	return r, ok
}
