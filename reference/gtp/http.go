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

// Middleware lets a request reach next only if its turn goes ahead. Put it
// outside any router, since the signature covers the path exactly as sent.
//
// The driver chooses the capability, and the protocol does not tie it to a
// route. So a handler must check that the result's Slug is the one it serves.
//
// A request that has a body or names a digest must have the digest of that
// body. The body reaches next intact, and the result is in [FromContext].
//
// A turn that is refused or held is answered with its verdict's status and the
// refusal body. A body over MaxBody is 413, and a failed store is 503.
func (v *Verifier) Middleware(next http.Handler) http.Handler {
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
		case !result.GoesAhead():
			w.Header().Set("Content-Type", RefusalMediaType)
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.WriteHeader(result.Verdict.HTTPCode)
			_ = json.NewEncoder(w).Encode(result.Refusal()) // the client has gone
		default:
			r = r.WithContext(NewContext(r.Context(), result))
			r.Body = body
			next.ServeHTTP(w, r)
		}
	})
}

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
