package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// errHung marks an exchange that got no answer in time.
var errHung = errors.New("no answer in time")

// caseError is the fault of a case, not of the target.
type caseError struct{ error }

// sending is one message of a case, and what became of it.
type sending struct {
	suite.Exchange
	// number counts from 1 within the case.
	number  int
	context *suite.Context
	message carrier.Message
	answer  suite.Answer
	reply   carrier.Reply
	// replied is true if the target gave a reply, even one that makes no sense.
	replied bool
	err     error
}

// trial is one sending of all of a case's messages.
type trial struct {
	instance *instance
	sendings []sending
	// patience is how long the target is watched after it answers, for a crash or a run of its handler.
	patience time.Duration
	// wrong is the first sending that was not answered as wanted, and
	// unpreferred the first that was but not as preferred.
	wrong, unpreferred *sending
	// late is true if wrong was answered so long after it was signed that the time may be to blame.
	late bool
	// ran is true if the handler ran although wrong was refused or held.
	ran bool
	// lag is how long after the answer that was seen, or a crash.
	lag time.Duration
	// accepted counts the messages that went ahead. unsettled is true if the handler may still be at work for one of them.
	accepted  int
	unsettled bool
	// flooded counts those of them that were sent in a flood.
	flooded int
	// err says why the case was skipped, or how the target broke.
	err error
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (t trial) passed() bool      { return t.err == nil && t.wrong == nil }
func (t trial) invalid() bool     { return is[*caseError](t.err) }
func (t trial) unreachable() bool { return is[*core.Unreachable](t.err) }
func (t trial) crashed() bool     { return is[*carrier.Crash](t.err) }
func (t trial) hung() bool        { return errors.Is(t.err, errHung) }

func (t trial) skip() *carrier.Skip {
	skip, _ := errors.AsType[*carrier.Skip](t.err)
	return skip
}

// broke reports whether the target gave no reply, which may be another case's doing.
func (t trial) broke() bool {
	return t.err != nil && t.skip() == nil && !t.invalid() && (t.wrong == nil || !t.wrong.replied || t.crashed())
}

// refused reports whether any message was refused or held, or got no verdict.
func (t trial) refused() bool {
	return slices.ContainsFunc(t.sendings, func(s sending) bool { return s.answer.Verdict != "" && s.answer.Verdict != suite.Accepted })
}

// unwatched is the patience for a case that has others in flight beside it.
const unwatched time.Duration = 0

// try sends a case once. With patience nothing else is in flight, and the target is watched for that long after it answers.
func (r *Run) try(ctx context.Context, c *suite.Case, patience time.Duration) trial {
	if skip := r.fit(c); skip != nil {
		return trial{err: skip}
	}
	if ctx.Err() != nil {
		return trial{err: ctx.Err()}
	}
	t := trial{patience: patience}
	t.err = r.conduct(ctx, c, &t)
	rejectedSetup := t.unreachable() && t.sendings == nil || errors.Is(t.err, carrier.ErrSetupRefused)
	if rejectedSetup && suite.Allows(c.Exchanges[0].Want, suite.NoVerdict) {
		return trial{instance: t.instance} // that is how a server says that it cannot decide
	}
	return t
}

// conduct fills in a trial, and returns its error.
func (r *Run) conduct(ctx context.Context, c *suite.Case, t *trial) (err error) {
	base, recorded := r.contextFor(c)
	if t.instance, err = r.open(ctx, base, recorded); err != nil {
		return err
	}
	conn, err := t.instance.Begin(ctx)
	if err != nil {
		return err
	}
	defer conn.End()
	crashesBefore := 0
	if t.patience != unwatched {
		crashesBefore, _ = t.instance.crashes()
	}

	if !base.Frozen {
		base.Start = startTime(ctx, c)
	}
	if t.sendings, err = build(c, base, recorded != nil); err != nil {
		return err
	}
	for rest := t.sendings; len(rest) > 0 && t.wrong == nil; {
		size := 1
		for size < len(rest) && rest[size].Together {
			size++
		}
		err = r.exchange(ctx, conn, rest[:size], t)
		rest = rest[size:]
	}
	if c.Play != nil && err == nil && t.wrong == nil {
		err = r.playOn(ctx, c, conn, base, t)
	}
	// A target that has never crashed is not waited for.
	if crashesBefore > 0 && !is[*carrier.Skip](err) && !is[*carrier.Crash](err) {
		return t.watchForCrash(crashesBefore, err)
	}
	return err
}

// contextFor returns the context of a case at the frozen time and, if it is to be sent as a vector recorded it, its set-up.
func (r *Run) contextFor(c *suite.Case) (base *suite.Context, recorded []byte) {
	base = &suite.Context{Env: r.Env, Setup: c.Setup, Start: r.frozen, Now: r.frozen, Frozen: r.freezes(c), Salt: rand.Text()[:16]}
	if r.suite.Adapt != nil && !r.Info.Fixed {
		base.Setup = r.suite.Adapt(r.Env, c)
	}
	if c.Recorded == nil || !base.Frozen || r.Info.Carrier != core.Adapter {
		return base, nil
	}
	sameDialect := reflect.ValueOf(r.Env.Settings.Dialect()).IsZero() && slices.Equal(r.suite.Variants(r.Env.Capabilities), r.suite.Variants(c.Needs))
	if !sameDialect {
		return base, nil
	}
	return r.Env.Golden(base.Setup), c.Recorded
}

// startTime returns when a case begins on the real clock. Signatures count
// whole seconds, so one that waits does not begin just before a second ends.
func startTime(ctx context.Context, c *suite.Case) time.Time {
	const tooLate = 300 * time.Millisecond
	if left := time.Second - time.Duration(time.Now().Nanosecond()); left < tooLate && movesClock(c) {
		pause(ctx, left)
	}
	return time.Now()
}

// watchForCrash returns the trial's error: a crash that follows its last message, or else err.
func (t *trial) watchForCrash(crashesBefore int, err error) error {
	answered := time.Now()
	var crash *carrier.Crash
	crashed := within(t.patience, func() bool {
		var count int
		count, crash = t.instance.crashes()
		return count > crashesBefore
	})
	if !crashed {
		return err
	}
	t.wrong, t.lag = cmp.Or(t.wrong, &t.sendings[len(t.sendings)-1]), time.Since(answered)
	if !t.wrong.replied {
		return crash
	}
	return fmt.Errorf("answered, then %w", crash)
}

// build signs every message before any is sent, so that a case is run whole or skipped whole.
func build(c *suite.Case, base *suite.Context, recorded bool) ([]sending, error) {
	sendings := make([]sending, 0, len(c.Exchanges))
	var leftOut error
	for _, x := range exchangesFor(base.Env, c) {
		for _, context := range base.Contexts(x) {
			s := sending{Exchange: x, number: len(sendings) + 1, context: context}
			if err := s.sign(); is[*carrier.Skip](err) && x.Plain != nil {
				leftOut = cmp.Or(leftOut, err) // the other forms of a way in can do without it
				continue
			} else if is[*carrier.Skip](err) {
				return nil, err
			} else if err != nil {
				return nil, &caseError{fmt.Errorf("%s: %w", c.ID, err)}
			}
			if recorded && x.Input != nil {
				s.message.Operation.Input = x.Input
			}
			sendings = append(sendings, s)
		}
	}
	if len(sendings) == 0 {
		return nil, leftOut
	}
	return sendings, nil
}

func (s *sending) sign() (err error) {
	for _, need := range s.Needs {
		if !s.context.Has(need) {
			return carrier.Cannot("%s", lacks(need).Reason)
		}
	}
	if s.message, err = s.Recipe.Build(s.context); err != nil {
		return err
	}
	if s.message, err = s.Dress.Apply(s.message, s.context.Settings.Deployment); err != nil {
		return err
	}
	return carrier.Permit(s.context.Settings.Deployment, s.message) // whatever suite it came from
}
