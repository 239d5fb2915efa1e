package guardscript

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// A Runner is what a scripted guard runs on: a clock, and a store that logs what is asked
// of it and fails on cue. It is safe for concurrent use.
type Runner struct {
	receipt.Memory
	nowMS    atomic.Int64
	appended atomic.Int64
}

// Now is the time of the latest step.
func (p *Runner) Now() time.Time {
	if ms := p.nowMS.Load(); ms != 0 {
		return time.UnixMilli(ms)
	}
	return time.Now()
}

// SetNow sets the clock, in Unix milliseconds.
func (p *Runner) SetNow(ms int64) { p.nowMS.Store(ms) }

// playing is a step in progress, and what has been seen of it. It travels in the context.
type playing struct {
	Step
	seen Observed
}

type playingKey struct{}

func current(ctx context.Context) *playing { return ctx.Value(playingKey{}).(*playing) }

func (t *playing) log(event string) { t.seen.Events = append(t.seen.Events, event) }

// attempt logs an event, and fails if its fault is on.
func (t *playing) attempt(event, fault string) error {
	t.log(event)
	if fault != "" {
		return errors.New(event + " failed")
	}
	return nil
}

// Run makes a call on a gate that was built on this scripted.
func (p *Runner) Run(ctx context.Context, gate receipt.Gate, step Step) Observed {
	p.SetNow(step.NowMS)
	t := &playing{step, Observed{Outcome: Ran, Events: []string{}, Contexts: map[string]Context{}}}
	call := receipt.Call{Tool: step.Tool, Args: step.Args, Meta: step.Meta}
	err := gate.Do(context.WithValue(ctx, playingKey{}, t), call, func(_ context.Context, args json.RawMessage) error {
		t.seen.ToolRan, t.seen.ToolArgs = true, args
		if step.WhileRunning != nil {
			t.seen.WhileRunning = new(p.Run(ctx, gate, *step.WhileRunning))
		}
		return t.attempt("tool", step.Faults.Tool)
	})
	if refusal, ok := errors.AsType[*receipt.Refusal](err); ok {
		t.seen.Outcome, t.seen.Refusal = Refused, refusal
	} else if err != nil {
		t.seen.Outcome, t.seen.Error = Threw, err.Error()
	}
	return t.seen
}

// Reserve implements [receipt.Store].
func (p *Runner) Reserve(ctx context.Context, id string) (bool, error) {
	t := current(ctx)
	if err := t.attempt("reserve "+id, t.Faults.Reserve); err != nil {
		return false, err
	}
	return p.Memory.Reserve(ctx, id)
}

// Append implements [receipt.Store].
func (p *Runner) Append(ctx context.Context, entry receipt.Entry) error {
	t := current(ctx)
	if err := t.attempt(fmt.Sprint("append ", p.appended.Load()), t.Faults.Append); err != nil {
		return err
	}
	p.appended.Add(1)
	return p.Memory.Append(ctx, entry)
}

// Commit implements [receipt.Store].
func (p *Runner) Commit(ctx context.Context, id string) error {
	t := current(ctx)
	if err := t.attempt("commit "+id, t.Faults.Commit); err != nil {
		return err
	}
	return p.Memory.Commit(ctx, id)
}

// Durable is true, because the scripted stands in for a database.
func (*Runner) Durable() bool { return true }

// Gate returns the guard that config describes, inside its loop breaker if it has one.
func (p *Runner) Gate(config Config) (receipt.Gate, error) {
	guard, err := receipt.New(p.Options(config))
	if err != nil || config.LoopBreaker == nil {
		return guard, err
	}
	breaker, err := p.Breaker(*config.LoopBreaker)
	return nested{breaker, guard}, err
}

// Breaker returns a loop breaker on the scripted's clock.
func (p *Runner) Breaker(limits LoopLimits) (*receipt.LoopBreaker, error) {
	return receipt.NewLoopBreaker(receipt.LoopLimits{
		MaxIdentical: limits.MaxIdenticalCalls, MaxEntries: limits.MaxEntries,
		Window: time.Duration(limits.WindowMS) * time.Millisecond, Now: p.Now,
	})
}

type nested struct{ outer, inner receipt.Gate }

func (n nested) Do(ctx context.Context, call receipt.Call, run receipt.Run) error {
	return n.outer.Do(ctx, call, func(ctx context.Context, args json.RawMessage) error {
		call.Args = args
		return n.inner.Do(ctx, call, run)
	})
}

// Options returns config on the scripted's store and clock, with its approval callbacks.
func (p *Runner) Options(config Config) receipt.Config {
	options := config.Options()
	options.Store, options.Trust.Now = p, p.Now
	options.Logger = slog.New(slog.DiscardHandler) // every failure is scripted
	options.Approvals.Consent = approval("consent", config.Adapters.Consent)
	options.Approvals.Signoff = approval("signoff", config.Adapters.Signoff)
	if config.Adapters.Issue != nil {
		options.Approvals.Issue = func(ctx context.Context, request receipt.Request, _, _ receipt.Approval) (json.RawMessage, error) {
			t := current(ctx)
			t.asked("issue", request)
			issued, err := answer[struct{ Receipt json.RawMessage }](*cmp.Or(t.Issue, config.Adapters.Issue))
			return issued.Receipt, err
		}
	}
	return options
}

func approval(stage string, callback *Callback) func(context.Context, receipt.Request) (receipt.Approval, error) {
	if callback == nil {
		return nil
	}
	return func(ctx context.Context, request receipt.Request) (receipt.Approval, error) {
		current(ctx).asked(stage, request)
		return answer[receipt.Approval](*callback)
	}
}

func (t *playing) asked(stage string, request receipt.Request) {
	t.log(stage)
	t.seen.Contexts[stage] = Context{request.Tool, request.Action, request.ActionDigest, request.Args}
}
