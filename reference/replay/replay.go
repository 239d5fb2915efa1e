// Package replay remembers nonces, so that a signed message is accepted once.
package replay

import (
	"context"
	"time"
)

// Store is a set of nonces that have been used. It is safe for concurrent use.
type Store interface {
	// Use records nonce until expiry, inclusive, and reports whether it was
	// unseen. Of any number of concurrent calls with one nonce, at most one
	// reports true. now is the reading of the clock that the caller judged
	// freshness by.
	//
	// An error means that the store cannot tell. The caller must then give no
	// verdict, and never a pass.
	Use(ctx context.Context, nonce string, now, expiry time.Time) (unseen bool, err error)
}
