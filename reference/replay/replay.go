// Package replay remembers nonces, so that a signed message is accepted once.
//
// A verifier checks a message's signature and age, and then offers its nonce to
// a [Store]. A nonce is kept only for as long as its message would pass the age
// check, which is what keeps a store small.
//
// [Memory] serves one process. Package filestore serves short-lived processes
// on one machine, and package redisstore a fleet.
package replay

import (
	"context"
	"errors"
	"time"
)

// ErrFull means that a store has no room for another nonce. It never makes room
// by forgetting a live one.
var ErrFull = errors.New("the nonce store is full")

// ErrQuota means that one owner already holds its share of a store.
var ErrQuota = errors.New("the sender's quota of live nonces is used up")

// Store is a set of nonces that have been used. It is safe for concurrent use.
type Store interface {
	// Use records nonce until expiry, inclusive, and reports whether it was
	// unseen. Of any number of concurrent calls with one nonce, at most one
	// reports true. now is the reading of the clock that the caller judged
	// freshness by. Times count in whole milliseconds.
	//
	// expiry is the last moment at which the message could pass as fresh. Derive
	// it from the message, not from now: when the clock steps back, it is how a
	// store recognises a message that it may have accepted and since forgotten.
	// Such a message is reported as seen.
	//
	// An error means that the store cannot tell. The caller must then give no
	// verdict, and never a pass.
	Use(ctx context.Context, nonce string, now, expiry time.Time) (unseen bool, err error)
}

// Quarantining is a [Store] that can lose its state. After a loss it fails for
// every message that it may have accepted before. From an expiry alone it must
// assume that a message has been valid for as long as any can be, which is a day
// in Web Bot Auth. Told when the message became valid, it accepts new ones much sooner.
type Quarantining interface {
	Store
	// UseSince is Use for a message that could not have passed as fresh before since.
	UseSince(ctx context.Context, nonce string, since, now, expiry time.Time) (unseen bool, err error)
}

// Sharing is a [Store] that keeps one owner from taking the room that others
// need, as every store here does. An owner may hold as much as is still free, so
// about half at most, and one that holds nothing gets in until the store is full.
type Sharing interface {
	Store
	// UseAs is Use on behalf of an owner, such as the key that signed, with since
	// as in [Quarantining]. It gives [ErrQuota] for a new nonce beyond the owner's
	// share. The empty owner has no share, and may fill the store.
	UseAs(ctx context.Context, owner, nonce string, since, now, expiry time.Time) (unseen bool, err error)
}

// Offer is [Sharing.UseAs] for any store, which is told as much as it can take.
func Offer(ctx context.Context, store Store, owner, nonce string, since, now, expiry time.Time) (unseen bool, err error) {
	switch store := store.(type) {
	case Sharing:
		return store.UseAs(ctx, owner, nonce, since, now, expiry)
	case Quarantining:
		return store.UseSince(ctx, nonce, since, now, expiry)
	default:
		return store.Use(ctx, nonce, now, expiry)
	}
}
