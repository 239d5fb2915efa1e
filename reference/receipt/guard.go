package receipt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"
)

// Config describes a [Guard].
type Config struct {
	Classifier
	Trust Trust

	// Store must be durable, or a restart would make spent receipts good again.
	// AllowEphemeral waives that, for tests, and makes a nil Store a [Memory].
	Store          Store
	AllowEphemeral bool

	// Family names the kind of action for a tool that has no [Tool.Family].
	// Without either, or if it returns "", the family is the tool's name.
	Family func(call Call) (string, error)

	// Approvals obtains a receipt for a call that comes without one.
	Approvals Approvals
	// IgnorePresented sends every call through Approvals, receipt or not.
	IgnorePresented bool

	// Logger is told when a callback or the store fails and Do answers with
	// something else, such as a refusal. It is [slog.Default] if nil.
	Logger *slog.Logger

	// lapses, if not zero, is when the activation behind a gateway expires.
	lapses time.Time
}

// ErrUnrecorded is wrapped by an error that arose after a tool ran and succeeded.
// The tool's result stands, and the call must not be repeated.
var ErrUnrecorded = errors.New("the tool ran, but that could not be recorded")

// recordTimeout bounds the bookkeeping after a tool has run, which goes ahead
// even if the caller has hung up.
const recordTimeout = 10 * time.Second

// A Guard is the [Gate] that spends receipts. It is safe for concurrent use.
type Guard struct {
	config   Config
	verifier *Verifier
}

// New returns a guard, or says what is wrong with its configuration.
func New(config Config) (*Guard, error) {
	verifier, err := NewVerifier(config.Trust)
	if err != nil {
		return nil, err
	}
	config.Tools = maps.Clone(config.Tools)
	for name, tool := range config.Tools {
		err := errors.Join(cmp.Or(tool.Tier, ClassA).validate(), validateAge(tool.MaxAge),
			checkRecordable(tool.AgentClaim, tool.Liability))
		if err != nil {
			return nil, fmt.Errorf("tool %q: %w", name, err)
		}
	}
	if !config.AllowEphemeral && (config.Store == nil || !config.Store.Durable()) {
		return nil, errors.New("a guard needs a durable store, such as pgstore's; in a test, set AllowEphemeral")
	}
	if config.Store == nil {
		config.Store = new(Memory)
	}
	return &Guard{config: config, verifier: verifier}, nil
}

// Do runs a call if it is reversible, or if a receipt releases it. The tool never
// sees the control members __ep and emilia_receipt. The error is:
//
//   - a [*Refusal] if the call was refused;
//   - the tool's own, and the receipt is spent;
//   - one that wraps [ErrUnrecorded] if the tool succeeded but the commit failed;
//   - any other if the issuer or the ledger failed or ctx ended, and the tool did not run.
func (g *Guard) Do(ctx context.Context, call Call, run Run) error {
	opened := open(call)
	needed, err := g.config.needsReceipt(ctx, opened)
	logFault(ctx, g.config.Logger, call.Tool, err)
	if !needed {
		return run(ctx, opened.Args)
	}
	request, receipt, err := g.spend(ctx, opened)
	if err != nil {
		logFault(ctx, g.config.Logger, call.Tool, err)
		return err
	}
	return g.admit(ctx, request, receipt, run)
}

// spend finds or obtains the receipt for a call, verifies it and reserves it.
func (g *Guard) spend(ctx context.Context, call openCall) (Request, accepted, error) {
	// Name the call. Everything that could keep it out of the ledger fails here.
	request, err := g.describe(call)
	if err != nil {
		return request, accepted{}, err
	}
	if err := g.checkInForce(request); err != nil {
		return request, accepted{}, err
	}

	// A presented receipt is final: if it fails, nobody is asked for another.
	var text []byte
	var verifyStage, reserveStage string // which a refusal names only for an issued receipt
	if !g.config.IgnorePresented {
		text = call.presented()
	}
	if text == nil {
		if text, err = g.config.Approvals.obtain(ctx, request); err != nil {
			return request, accepted{}, err
		}
		if err := g.checkInForce(request); err != nil { // people may take hours
			return request, accepted{}, err
		}
		verifyStage, reserveStage = "issue", "consume"
	}

	// Our own issuer's receipt is checked like any other.
	tool := g.config.Tools[call.Tool]
	receipt, err := g.verifier.verify(text, demand{action: request.Action, tier: tool.Tier, maxAge: tool.MaxAge, needID: true})
	if err != nil {
		return request, accepted{}, refuseReceipt(request.Action, verifyStage, err)
	}

	// A caller who has given up keeps the receipt, and nothing runs.
	if err := ctx.Err(); err != nil {
		return request, accepted{}, err
	}
	if err := g.reserve(ctx, receipt.ReceiptID); err != nil {
		return request, accepted{}, refuseReceipt(request.Action, reserveStage, err)
	}
	return request, receipt, nil
}

func (g *Guard) checkInForce(request Request) error {
	if lapses := g.config.lapses; !lapses.IsZero() && !readClock(g.config.Trust.Now).Before(lapses) {
		return refuse(request.Action, "configure", "This gateway's protection plan has expired.", ReasonActivationExpired)
	}
	return nil
}

// describe binds a call. Any error is a [*Refusal].
func (g *Guard) describe(call openCall) (Request, error) {
	tool := g.config.Tools[call.Tool]
	family := tool.Family
	if family == "" && g.config.Family != nil {
		var err error
		if family, err = g.config.Family(call.Call); err != nil {
			return Request{}, refuseBinding(call.Tool, "its kind of action is unknown", fault{"Family", err})
		}
	}
	binding, err := call.bind(cmp.Or(family, call.Tool))
	if err != nil {
		return Request{}, refuseBinding(call.Tool, err.Error(), err)
	}
	request := Request{
		Tool: call.Tool, Binding: binding, Meta: call.Meta,
		AgentClaim: pinnedOr(tool.AgentClaim, call.control.get("__ep.agent_claim")),
		Liability:  pinnedOr(tool.Liability, call.control.get("__ep.liability")),
	}
	if err := checkRecordable(request.AgentClaim, request.Liability); err != nil {
		return Request{}, refuseBinding(call.Tool, err.Error(), err)
	}
	return request, nil
}

func pinnedOr(pinned json.RawMessage, sent value) json.RawMessage {
	if len(pinned) != 0 {
		return pinned
	}
	if sent.isEmpty() {
		return nil
	}
	return json.RawMessage(sent.Raw)
}

// maxClaimBytes bounds what a caller can add to a ledger entry on its own word.
const maxClaimBytes = 64 << 10

// checkRecordable checks values that will be members of a ledger entry.
func checkRecordable(claims ...json.RawMessage) error {
	for _, claim := range claims {
		if len(claim) > maxClaimBytes {
			return fmt.Errorf("agent_claim or liability is longer than %d bytes", maxClaimBytes)
		}
		if len(claim) == 0 {
			continue
		}
		if _, err := strictMember.JSON(claim); err != nil {
			return fmt.Errorf("agent_claim or liability has %w", err)
		}
	}
	return nil
}

func (g *Guard) reserve(ctx context.Context, id string) error {
	unspent, err := g.config.Store.Reserve(ctx, id)
	if err != nil {
		return errors.Join(ReasonConsumptionStoreUnavailable, fault{"Store.Reserve", err})
	}
	if !unspent {
		return ReasonReplayRefused
	}
	return nil
}

// admit records and runs a call whose receipt is reserved, and then commits the receipt.
func (g *Guard) admit(ctx context.Context, request Request, receipt accepted, run Run) error {
	err := g.config.Store.Append(ctx, Entry{
		At:           readClock(g.config.Trust.Now).UTC().Format("2006-01-02T15:04:05.000Z"),
		Tool:         request.Tool,
		Action:       request.Action,
		ActionDigest: request.ActionDigest,
		Receipt:      Ref{ID: receipt.ReceiptID, Hash: receipt.hash()},
		Verified:     receipt.Verified,
		AgentClaim:   request.AgentClaim,
		Liability:    request.Liability,
	})
	if err != nil {
		err = fmt.Errorf("the ledger did not take the call, so the tool did not run: %w", err)
	} else {
		err = run(ctx, request.Args)
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	if commitErr := g.config.Store.Commit(ctx, receipt.ReceiptID); commitErr != nil {
		if err == nil {
			return fmt.Errorf("%w: %w", ErrUnrecorded, commitErr)
		}
		logFault(ctx, g.config.Logger, request.Tool, fault{"Store.Commit", commitErr})
	}
	return err
}
