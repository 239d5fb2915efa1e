package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxAge is how old a message may be, on the real clock, when it is judged. Cases keep a margin of 20 s from every limit.
const maxAge = 15 * time.Second

// exchange sends a group of messages at the same moment, and notes in a the first that went wrong.
// It returns the error of that one, if it has one.
func (r *Run) exchange(ctx context.Context, conn carrier.Conn, group []sending, a *attempt) error {
	first := &group[0]
	if !first.context.Frozen {
		if err := first.awaitItsTime(ctx); err != nil {
			a.wrong = first
			return err
		}
	}
	r.sendTogether(ctx, conn, group)
	for i := range group {
		a.instance.witness.count(&group[i])
		a.version = cmp.Or(group[i].reply.Version, a.version)
		if group[i].wentAhead() {
			a.accepted++
		}
	}
	// A wrong acceptance comes first, whatever became of the others.
	if a.wrong = acceptedTooOften(group); a.wrong != nil {
		return nil
	}
	if i := slices.IndexFunc(group, func(s sending) bool { return s.err != nil }); i >= 0 {
		a.wrong = &group[i]
		return a.wrong.err
	}
	match(group, a)
	a.late = a.wrong != nil && !first.context.Frozen && time.Since(first.context.Now) > maxAge
	return nil
}

// acceptedTooOften returns a message that went ahead beyond the number in its group that may, with a refusal as what it wants.
func acceptedTooOften(group []sending) *sending {
	var refusal []suite.Want
	allowed := 0
	for _, s := range group {
		if suite.Allows(s.Want, suite.Accepted) {
			allowed++
		} else {
			refusal = s.Want
		}
	}
	for i := range group {
		if !group[i].wentAhead() {
			continue
		}
		if allowed--; allowed < 0 {
			group[i].Want = refusal
			return &group[i]
		}
	}
	return nil
}

// awaitItsTime waits on the real clock for a message that is to be sent later.
// Traffic that a slow target has kept waiting is signed again, or it would go stale.
func (s *sending) awaitItsTime(ctx context.Context) error {
	age := time.Since(s.context.Now)
	switch {
	case age < 0:
		pause(ctx, -age)
	case s.Repeat > 0 && age > maxAge/3:
		s.context.Start, s.context.Now = s.context.Start.Add(age), s.context.Now.Add(age)
		return s.sign()
	}
	return nil
}

func (r *Run) sendTogether(ctx context.Context, conn carrier.Conn, group []sending) {
	if len(group) == 1 {
		r.send(ctx, conn, &group[0], r.timeout)
		return
	}
	// They share the target, so each may wait for the others.
	timeout := r.timeout * time.Duration(min(len(group), 3))
	race := &carrier.Race{Size: len(group), Began: time.Now()}
	var all sync.WaitGroup
	for i := range group {
		group[i].message.Race = race
		all.Go(func() { r.send(ctx, conn, &group[i], timeout) })
	}
	all.Wait()
}

// send sends one message, and fills in its answer or its error.
func (r *Run) send(ctx context.Context, conn carrier.Conn, s *sending, timeout time.Duration) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	s.reply, s.err = conn.Send(limited, s.message)
	r.keepTrouble(s.err)
	if s.reply.Version != "" {
		r.versions.Store(s.reply.Version, nil)
	}
	unsupported, isUnsupported := errors.AsType[*core.Unsupported](s.err)
	s.replied = s.err == nil || isUnsupported || is[*carrier.Fault](s.err)
	switch {
	case s.err == nil:
		s.err = s.read()
	case isUnsupported && r.suite.HasCapability(unsupported.Capability) && !r.Env.Has(unsupported.Capability):
		s.err = lacks(unsupported.Capability)
	case isUnsupported:
		s.err = fmt.Errorf("answered unsupported: %w, but the target declares all that this case needs", s.err)
	case limited.Err() != nil && ctx.Err() == nil:
		r.hangs.note(began)
		s.err = fmt.Errorf("%w: waited %v; --timeout raises that", errHung, timeout)
	}
	s.readDressed()
}

// read fills in the answer, and says why it cannot be matched, if it cannot.
func (s *sending) read() (err error) {
	s.answer, err = s.Recipe.Read(s.context, s.message, s.reply)
	switch {
	case err != nil:
		return err
	case s.answer.Verdict == suite.NoVerdict && !suite.Allows(s.Want, suite.NoVerdict):
		return fmt.Errorf("no verdict: %s", s.answer.Detail)
	case s.answer.Doubt != nil && !suite.AnyMatches(s.Want, s.answer):
		return s.answer.Doubt
	}
	return nil
}

// match pairs each answer with an exchange of its group that wants it. Any of them may get any one's answer.
func match(group []sending, a *attempt) {
	for i := range group {
		s, unpaired := &group[i], group[i:]
		at := slices.IndexFunc(unpaired, func(other sending) bool { return suite.AnyMatches(other.Want, s.answer) })
		if at < 0 {
			a.wrong = s
			return
		}
		other := &unpaired[at]
		s.Want, other.Want = other.Want, s.Want
		s.Prefer, other.Prefer = other.Prefer, s.Prefer
		if s.Prefer != nil && a.unpreferred == nil && !suite.AnyMatches(s.Prefer, s.answer) {
			a.unpreferred = s
		}
	}
}
