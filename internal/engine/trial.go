package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// errHung marks an exchange that got no answer in time.
var errHung = errors.New("no answer in time")

// caseError is the fault of a case, not of the target.
type caseError struct{ error }

// sending is one message of a case, and what became of it.
type sending struct {
	core.Exchange
	context *core.Context
	message core.Message
	answer  core.Answer
	reply   core.Reply
	// replied is true if the target gave a reply, even one that makes no sense.
	replied bool
	err     error
}

// trial is one playing of a case.
type trial struct {
	instance *instance
	sendings []sending
	// wrong is the first sending that was not answered as wanted, and
	// unpreferred the first that was but not as preferred.
	wrong, unpreferred *sending
	// ran is true if the handler ran although wrong was refused or held.
	ran bool
	// lag is how long after the answer that was seen, or a crash.
	lag time.Duration
	// err says why the case was skipped, or how the target broke.
	err error
}

func (t trial) passed() bool { return t.err == nil && t.wrong == nil }

func (t trial) skip() *core.Skip {
	skip, _ := errors.AsType[*core.Skip](t.err)
	return skip
}

func (t trial) invalid() bool {
	_, invalid := errors.AsType[*caseError](t.err)
	return invalid
}

// broke reports whether the target gave no reply, which may be another case's doing.
func (t trial) broke() bool {
	return t.err != nil && t.skip() == nil && !t.invalid() && (t.wrong == nil || !t.wrong.replied || t.crashed())
}

func (t trial) crashed() bool {
	_, crashed := errors.AsType[*core.Crash](t.err)
	return crashed
}

// unwatched is the patience for a case that has others in flight beside it.
const unwatched time.Duration = 0

// try plays a case once. With patience nothing else is in flight, and the target
// is watched for that long after it answers, for a crash or a run of its handler.
func (r *Run) try(ctx context.Context, c *core.Case, patience time.Duration) (t trial) {
	if t.err = cmp.Or(r.fit(c), ctx.Err()); t.err != nil {
		return t
	}
	base := &core.Context{Env: r.Env, Setup: c.Setup, Start: r.frozen, Now: r.frozen, Frozen: r.freezes(c), Salt: rand.Text()[:16]}
	if r.suite.Adapt != nil && !r.Info.Fixed {
		base.Setup = r.suite.Adapt(r.Env, c)
	}
	var recorded []byte
	if c.Recorded != nil && base.Frozen && r.Info.Carrier == core.Adapter && r.Env.Settings.GTP == (gtp.Dialect{}) &&
		slices.Equal(r.suite.Variants(r.Env.Capabilities), r.suite.Variants(c.Needs)) {
		golden := *r.Env
		golden.Keys = core.GoldenKeys
		recorded, base.Env, base.Start, base.Salt = c.Recorded, &golden, core.GoldenTime, core.GoldenSalt
	}
	if t.instance, t.err = r.open(ctx, base, recorded); t.err != nil {
		return t
	}
	conn, err := t.instance.Begin(ctx)
	if t.err = err; err != nil {
		return t
	}
	defer conn.End()
	if patience != unwatched {
		defer t.watchForCrash(patience)()
	}

	if !base.Frozen {
		base.Start = time.Now()
	}
	if t.sendings, t.err = build(c, base, recorded != nil); t.err != nil {
		return t
	}
	for rest := t.sendings; len(rest) > 0 && t.passed(); {
		size := 1
		for size < len(rest) && rest[size].Together {
			size++
		}
		r.sendGroup(ctx, conn, rest[:size], &t, patience)
		rest = rest[size:]
	}
	return t
}

// watchForCrash returns the function that blames the trial for a target that has answered it and then ended.
func (t *trial) watchForCrash(patience time.Duration) func() {
	before, crash := t.instance.crashCount()
	return func() {
		answered := time.Now()
		if crash == nil || t.err != nil || len(t.sendings) == 0 {
			return // a target that has never crashed is not waited for
		}
		if within(patience, func() bool {
			var count int
			count, crash = t.instance.crashCount()
			return count > before
		}) {
			t.wrong = cmp.Or(t.wrong, &t.sendings[len(t.sendings)-1])
			t.err, t.lag = fmt.Errorf("answered, then %w", crash), time.Since(answered)
		}
	}
}

// build signs every message before any is sent, so that a case is run whole or skipped whole.
func build(c *core.Case, base *core.Context, recorded bool) ([]sending, error) {
	sendings := make([]sending, 0, len(c.Exchanges))
	for _, x := range exchangesFor(base.Env, c) {
		for _, context := range base.Contexts(x) {
			message, err := x.Recipe.Build(context)
			if err == nil {
				err = context.Settings.Permit(message) // whatever suite it came from
			}
			if _, skipped := errors.AsType[*core.Skip](err); skipped {
				return nil, err
			} else if err != nil {
				return nil, &caseError{fmt.Errorf("%s: %w", c.ID, err)}
			}
			if recorded && x.Input != nil {
				message.Operation.Input = x.Input
			}
			sendings = append(sendings, sending{Exchange: x, context: context, message: message})
		}
	}
	return sendings, nil
}

// sendGroup sends messages at the same moment, and notes in t what went wrong.
func (r *Run) sendGroup(ctx context.Context, conn core.Conn, group []sending, t *trial, patience time.Duration) {
	if first := group[0]; first.At > 0 && !first.context.Frozen {
		pause(ctx, time.Until(first.context.Now))
	}
	in := t.instance
	watched := patience != unwatched && r.witnessed
	calm := watched && slices.ContainsFunc(group[0].Want, func(w core.Want) bool { return w.Verdict != core.Accepted }) &&
		in.calm(r.opts.Linger, patience)
	if watched {
		in.witness.grown()
	}
	// Messages sent together share the target, so each may wait for the others.
	timeout := r.opts.Timeout * time.Duration(min(len(group), 3))
	var others sync.WaitGroup
	for i := 1; i < len(group); i++ {
		others.Go(func() { r.send(ctx, conn, &group[i], timeout) })
	}
	r.send(ctx, conn, &group[0], timeout)
	others.Wait()

	accepted := 0
	for i, s := range group {
		if s.err != nil && t.err == nil {
			t.wrong, t.err = &group[i], s.err
		}
		if s.answer.Verdict == core.Accepted {
			accepted++
		}
	}
	in.accepted.Add(int64(accepted))
	if watched && accepted > 0 {
		in.owed = in.witness.size + 1
	}
	if t.err != nil {
		return
	}
	match(group, t)
	if answered := time.Now(); calm && accepted == 0 && in.witness.await(patience) {
		t.wrong, t.ran, t.lag = &group[0], true, time.Since(answered)
	}
}

func (r *Run) send(ctx context.Context, conn core.Conn, s *sending, timeout time.Duration) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	reply, err := conn.Send(limited, s.message)
	_, faulted := errors.AsType[*core.Fault](err)
	s.reply, s.replied = reply, err == nil || faulted
	if err == nil {
		s.answer, err = s.Recipe.Read(s.context, s.message, reply)
	} else if limited.Err() != nil && ctx.Err() == nil {
		if last := r.lastHang.Load(); (last == nil || began.After(*last)) && r.lastHang.CompareAndSwap(last, new(time.Now())) {
			r.hangs.Add(1)
		}
		err = fmt.Errorf("%w: waited %v; --timeout raises that", errHung, timeout)
	}
	if unsupported, ok := errors.AsType[*core.Unsupported](err); ok {
		s.replied = true
		name := unsupported.Capability
		if !r.Env.Has(name) && slices.ContainsFunc(r.suite.Capabilities, func(c core.Capability) bool { return c.Name == name }) {
			err = lacks(name)
		} else {
			err = fmt.Errorf("answered unsupported: %w, but the target declares all that this case needs", err)
		}
	}
	if err == nil && s.answer.Verdict == core.NoVerdict && !core.Allows(s.Want, core.NoVerdict) {
		err = fmt.Errorf("no verdict: %s", s.answer.Detail)
	}
	if err == nil && s.answer.Doubt != nil && !core.AnyMatches(s.Want, s.answer) {
		err = s.answer.Doubt
	}
	s.err = err
}

// match pairs each answer with an exchange of its group that wants it.
func match(group []sending, t *trial) {
	for i := range group {
		j := i + slices.IndexFunc(group[i:], func(s sending) bool { return core.AnyMatches(s.Want, group[i].answer) })
		if j < i {
			t.wrong = &group[i]
			return
		}
		group[i].Want, group[j].Want = group[j].Want, group[i].Want
		group[i].Prefer, group[j].Prefer = group[j].Prefer, group[i].Prefer
		if s := &group[i]; s.Prefer != nil && t.unpreferred == nil && !core.AnyMatches(s.Prefer, s.answer) {
			t.unpreferred = s
		}
	}
}
