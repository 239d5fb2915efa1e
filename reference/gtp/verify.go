package gtp

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
	"github.com/gtp-conform/gtp-conform/reference/replay"
)

// Verifier checks turns against a substrate. It is safe for concurrent use,
// and must not be copied or changed after its first check.
type Verifier struct {
	Substrate
	// Nonces is where used nonces are kept. Verifiers that guard the same tools
	// must share one store.
	//
	// If it is nil they are kept in memory, in one set for each key in the process, so a
	// verifier can be replaced without forgetting any. Those of an earlier process
	// are gone, so a turn dated before this one started is refused. A verifier that
	// has a Clock lives in a time of its own: it has its own set, and no such limit.
	Nonces  replay.Store
	Dialect Dialect
	// MaxBody bounds the body that Middleware reads. It is DefaultMaxBody if zero.
	MaxBody int64

	once      sync.Once
	ownNonces replay.Store
}

// What verifiers on the real clock use when they have no store.
var processNonces, processStart = replay.OrMemory(nil, nil)

// Check judges an envelope that came with no body. An error means that a store
// failed: there is no verdict, and the turn must not go ahead.
func (v *Verifier) Check(ctx context.Context, e Envelope) (Result, error) {
	return v.check(ctx, e, func(fields, Turn) error { return nil })
}

// CheckBody is [Verifier.Check] for an envelope that must hold the digest of body.
func (v *Verifier) CheckBody(ctx context.Context, e Envelope, body []byte) (Result, error) {
	return v.check(ctx, e, func(f fields, _ Turn) error { return f.matchDigest(body) })
}

// CheckJSON is [Verifier.Check] for an envelope that must hold the digest of the canonical form of a JSON text.
func (v *Verifier) CheckJSON(ctx context.Context, e Envelope, value []byte) (Result, error) {
	return v.check(ctx, e, func(f fields, _ Turn) error {
		body, err := canonical(value)
		if err != nil {
			return err
		}
		return f.matchDigest(body)
	})
}

// binding says why an envelope was not signed for what it came with. It runs
// only once the driver is known, so a stranger cannot make us read or hash a body.
type binding func(fields, Turn) error

func (v *Verifier) check(ctx context.Context, e Envelope, bound binding) (Result, error) {
	r := Result{Enforced: v.Level != L0}
	verdict, err := v.judge(ctx, e, bound, &r)
	if err != nil {
		return Result{Enforced: true}, err
	}
	r.Verdict, r.goesAhead = verdict, verdict.Status == Pass || !r.Enforced
	return r, nil
}

// judge runs the steps in order, and notes in r what it learns about the turn.
func (v *Verifier) judge(ctx context.Context, e Envelope, bound binding, r *Result) (Verdict, error) {
	if err := v.Dialect.Validate(); err != nil {
		return Verdict{}, err
	}

	// At least one of the ten fields is present.
	f, err := e.knownFields()
	if !slices.ContainsFunc(turnFields, f.has) {
		return StepEnvelope.refuse("the request has no GTP field"), nil
	}
	if err != nil {
		return unreadable(err), nil
	}
	turn, ambiguity := f.turn()
	r.TurnID = turn.ID

	// A registered key signed every field, the method and the path.
	params, err := f.params()
	if err != nil {
		return unreadable(err), nil
	}
	base := v.Dialect.base(e, f, params)
	if err := base.unambiguous(); err != nil {
		return unreadable(err), nil
	}
	signature, err := decodeSignature(f[FieldSignature])
	if err != nil {
		return unreadable(err), nil
	}
	key, registered := v.Keys[params.KeyID]
	if !registered {
		return StepSignature.refuse("the key %.80q is not registered", params.KeyID), nil
	}
	if !edkey.Verify(key.Public, base.Bytes(), signature) {
		return StepSignature.refuse("the signature does not verify"), nil
	}

	// The fields can be read in only one way.
	if ambiguity != nil {
		return unreadable(ambiguity), nil
	}

	// The driver names that key, and the key is registered to exactly this driver.
	if key.DriverID == "" || key.DriverType == "" {
		return StepDriver.refuse("the key is registered to no driver"), nil
	}
	if turn.Driver != (Driver{Type: key.DriverType, ID: key.DriverID, KeyID: params.KeyID}) {
		return StepDriver.refuse("gtp-driver does not name the signing key and its driver"), nil
	}
	r.Driver, r.Slug = &turn.Driver, turn.Slug

	// It was signed for the body or tool call that it came with.
	if err := bound(f, turn); errors.Is(err, errUnreadBody) {
		return Verdict{}, err
	} else if err != nil {
		return StepBody.refuse("%v", err), nil
	}

	// It was created within the window of now, either way, ends included.
	now := readClock(v.Clock).Truncate(time.Millisecond)
	window := cmp.Or(v.Window, DefaultWindow)
	seconds, _ := strconv.ParseInt(params.Created, 10, 48) // too large saturates, millions of years away
	created := time.Unix(seconds, 0)
	if now.Sub(created).Abs() > window {
		return StepFresh.refuse("created is more than %v from the verifier's clock", window), nil
	}

	// The nonce is unseen. It is now recorded for as long as the turn is fresh.
	nonces, owner, nonce := v.nonceStore(), string(key.Public), params.Nonce
	if nonces == processNonces {
		if processStart.Misses(seconds) {
			verdict := StepNonce.refuse("the turn is dated before the verifier started, so its nonce may have been used")
			verdict.beforeStart = true
			return verdict, nil
		}
		nonce = owner + nonce // unrelated verifiers share the store
	}
	unseen, err := replay.Offer(ctx, nonces, owner, nonce, created.Add(-window), now, created.Add(window))
	if err != nil {
		return Verdict{}, fmt.Errorf("nonce store: %w", err)
	}
	if !unseen {
		return StepNonce.refuse("the nonce has been used"), nil
	}

	// The session exists.
	if v.Sessions == nil || turn.Session == "" {
		return StepSession.refuse("there is no session"), nil
	}
	session, found, err := v.Sessions.Session(ctx, turn.Session)
	if err != nil {
		return Verdict{}, fmt.Errorf("session store: %w", err)
	}
	if !found {
		return StepSession.refuse("the session is unknown"), nil
	}

	return Decide(turn, session, v.Catalog, v.Level), nil
}

func (v *Verifier) nonceStore() replay.Store {
	switch {
	case v.Nonces != nil:
		return v.Nonces
	case v.Clock == nil:
		return processNonces
	}
	v.once.Do(func() { v.ownNonces = replay.NewMemory(0) })
	return v.ownNonces
}

// unreadable refuses ambiguous input: as unidentified within the two signature fields, else as malformed.
func unreadable(err error) Verdict {
	if fault, ok := errors.AsType[*fieldError](err); ok && strings.HasPrefix(fault.field, FieldSignature) {
		return StepSignature.refuse("%v", err)
	}
	return StepSyntax.refuse("%v", err)
}

var signatureEncoding = base64.RawStdEncoding.Strict()

func decodeSignature(field string) ([]byte, error) {
	unpadded := strings.TrimSuffix(strings.TrimSuffix(field, "="), "=")
	signature, err := signatureEncoding.DecodeString(unpadded)
	// The decoder skips line breaks, so the length of the text counts too.
	if err != nil || len(signature) != ed25519.SignatureSize || len(unpadded) != signatureEncoding.EncodedLen(len(signature)) {
		return nil, &fieldError{FieldSignature, "is not 64 bytes in standard base64"}
	}
	return signature, nil
}
