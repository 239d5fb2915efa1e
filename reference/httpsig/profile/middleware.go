package profile

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

type signaturesKey struct{}

// FromContext returns the signatures that admitted the request which ctx belongs to. Their keyid says who sent it.
func FromContext(ctx context.Context) []httpsig.Signature {
	signatures, _ := ctx.Value(signaturesKey{}).([]httpsig.Signature)
	return signatures
}

// Middleware passes to next the requests that verify, with their bodies still to be read. It answers a
// refusal with 401, a body past [httpsig.MaxBodyBytes] with 413, a sender past its share of
// the nonce store with 429, and any other failure of the keys or the store with 503.
func (v *Verifier) Middleware(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.WithContext(r.Context()) // a copy, as reading the body replaces it
		signatures, err := v.verify(r.Context(), v.headOf(r), func() ([]byte, error) {
			m, err := httpsig.FromRequest(r)
			if err != nil && !errors.Is(err, httpsig.ErrTooLarge) {
				err = refuse(httpsig.ErrDigest, "the body did not arrive whole")
			}
			return m.Body, err
		})
		switch refusal, refused := errors.AsType[*httpsig.Error](err); {
		case err == nil:
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), signaturesKey{}, signatures)))
		case errors.Is(err, httpsig.ErrTooLarge):
			http.Error(w, err.Error(), http.StatusRequestEntityTooLarge)
		case refused:
			http.Error(w, refusal.Error(), http.StatusUnauthorized)
		case errors.Is(err, replay.ErrQuota):
			http.Error(w, replay.ErrQuota.Error(), http.StatusTooManyRequests)
		default:
			slog.ErrorContext(r.Context(), "a signature could not be checked", "cause", err)
			http.Error(w, "the signature could not be checked", http.StatusServiceUnavailable)
		}
	})
}

// headOf takes a request that came in the clear to have come through a proxy, unless its http origin is listed.
func (v *Verifier) headOf(r *http.Request) *httpsig.Message {
	head := httpsig.RequestHead(r)
	if !slices.Contains(v.origins, originOf(head)) {
		head.Scheme = "https"
	}
	return head
}
