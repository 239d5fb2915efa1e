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
	// because is that of its [suite.Outgoing]. before holds the earlier sendings that one which went wrong may need.
	because string
	before  []sending
}

// attempt is one sending of all of a case's messages.
type attempt struct {
	instance *instance
	sendings []sending
	// quiet, unless it is unwatched, is how long the witness must be still after an acceptance before a refusal is sent and watched.
	quiet time.Duration
	// wrong is the first sending that was not answered as wanted, and
	// unpreferred the first that was but not as preferred.
	wrong, unpreferred *sending
	// late is true if wrong was answered so long after it was signed that the time may be to blame.
	late bool
	// ran is true if the handler ran although wrong was refused or held.
	ran bool
	// accepted counts the messages that went ahead, and handled those of them whose handler has been waited for.
	accepted, handled int
	// flooded counts those of them that were sent in a flood.
	flooded int
	// era counts from 0, among the eras of its carrier that the target speaks. version is that in which the last message was sent.
	era, eras int
	version   string
	// failedIn lists the versions in which the case went wrong.
	failedIn []string
	// err says why the case was skipped, or how the target broke.
	err error
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

func (a attempt) passed() bool      { return a.err == nil && a.wrong == nil }
func (a attempt) invalid() bool     { return is[*caseError](a.err) }
func (a attempt) unreachable() bool { return is[*core.Unreachable](a.err) }
func (a attempt) crashed() bool     { return is[*carrier.Crash](a.err) }
func (a attempt) hung() bool        { return errors.Is(a.err, errHung) }

func (a attempt) skip() *carrier.Skip {
	skip, _ := errors.AsType[*carrier.Skip](a.err)
	return skip
}

// broke reports whether the target gave no reply, which may be another case's doing.
func (a attempt) broke() bool {
	return a.err != nil && a.skip() == nil && !a.invalid() && (a.wrong == nil || !a.wrong.replied || a.crashed())
}

// refused reports whether any message was refused or held, or got no verdict.
func (a attempt) refused() bool {
	return slices.ContainsFunc(a.sendings, func(s sending) bool { return s.answer.Verdict != "" && s.answer.Verdict != suite.Accepted })
}

// letThrough reports whether something went ahead that should not have.
func (a attempt) letThrough() bool {
	return a.wrong != nil && (a.ran || a.wrong.wentAhead() && !suite.Allows(a.wrong.Want, suite.Accepted))
}

// unwatched is the quiet for a case that may have others in flight beside it.
const unwatched time.Duration = 0

// tryIn is [Run.try] for one era.
func (r *Run) tryIn(ctx context.Context, c *suite.Case, quiet time.Duration, era int) attempt {
	if skip := r.fit(c); skip != nil {
		return attempt{err: skip}
	}
	if ctx.Err() != nil {
		return attempt{err: ctx.Err()}
	}
	a := attempt{quiet: quiet, era: era}
	a.err = r.sendCase(ctx, c, &a)
	r.keepTrouble(a.err)
	rejectedSetup := a.unreachable() && a.sendings == nil || errors.Is(a.err, carrier.ErrSetupRefused)
	if rejectedSetup && suite.Allows(c.Exchanges[0].Want, suite.NoVerdict) {
		return attempt{instance: a.instance} // that is how a server says that it cannot decide
	}
	if a.version != "" && a.severity() > (attempt{}).severity() {
		a.failedIn = []string{a.version}
	}
	return a
}

// sendCase fills in an attempt, and returns its error.
func (r *Run) sendCase(ctx context.Context, c *suite.Case, a *attempt) (err error) {
	base, recorded := r.contextFor(c)
	if a.instance, err = r.open(ctx, base, recorded); err != nil {
		return err
	}
	conn, err := a.instance.Begin(ctx)
	if err != nil {
		return err
	}
	defer conn.End()
	if versioned, ok := conn.(carrier.Versioned); ok {
		a.eras, a.version = versioned.Eras(), versioned.Use(a.era)
	}
	a.instance.used.Store(true)
	if a.quiet != unwatched {
		a.instance.witness.grown() // reads up to the end, so that what follows is this case's doing
	}

	if !base.Frozen {
		base.Start = startTime(ctx, c)
	}
	if a.sendings, err = build(c, base, recorded != nil); err != nil {
		return err
	}
	for rest := a.sendings; len(rest) > 0 && a.wrong == nil; {
		size := 1
		for size < len(rest) && rest[size].Together {
			size++
		}
		group := rest[:size]
		rest = rest[size:]
		watched := r.witnessed && a.quiet != unwatched && !group[0].mustPass()
		if watched {
			a.awaitHandler(r.longQuiet())
		}
		err = r.exchange(ctx, conn, group, a)
		switch {
		case !watched || err != nil || a.accepted != a.handled:
		case group[0].mayHaveRun():
			a.instance.witness.grows(r.longQuiet()) // so that its run is not taken for the next message's
			a.instance.witness.awaitQuiet(a.quiet)
		default:
			// A late run shows by the end of a row of refusals.
			a.watchHandler(&group[0], r.opts.Linger, len(rest) == 0 || suite.Allows(rest[0].Want, suite.Accepted))
		}
	}
	if c.Continuation != nil && err == nil && a.wrong == nil {
		err = r.continueCase(ctx, c, conn, base, a)
	}
	return err
}

// contextFor returns the context of a case at the frozen time and, if it is to be sent as a vector recorded it, its set-up.
func (r *Run) contextFor(c *suite.Case) (base *suite.Context, recorded []byte) {
	base = &suite.Context{Env: r.Env, Setup: c.Setup, Start: r.frozen, Now: r.frozen, Frozen: r.freezes(c), Salt: rand.Text()[:16]}
	if r.suite.Adapt != nil && !r.Info.UserStarted {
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

// awaitHandler waits until the handler has run for what has been accepted, so that whatever follows is the next message's doing.
func (a *attempt) awaitHandler(limit time.Duration) {
	w := &a.instance.witness
	if a.accepted > a.handled {
		w.grows(limit)
		w.awaitQuiet(a.quiet)
		a.handled = a.accepted
	}
}

// watchHandler notes a run of the handler after a message that did not go ahead.
func (a *attempt) watchHandler(s *sending, linger time.Duration, wait bool) {
	w := &a.instance.witness
	if w.grown() || (wait || a.wrong != nil) && w.grows(linger) {
		a.wrong, a.ran = s, true
	}
}

// watchForCrash makes a crash that follows the last message the attempt's error.
func (a *attempt) watchForCrash(linger time.Duration) {
	if len(a.sendings) == 0 || a.skip() != nil || a.crashed() {
		return
	}
	crash := awaitCrash(linger, a.instance)
	if crash == nil {
		return
	}
	a.wrong, a.err = cmp.Or(a.wrong, &a.sendings[len(a.sendings)-1]), crash
	if a.wrong.replied {
		a.err = fmt.Errorf("answered, then %w", crash)
	}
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

func (s *sending) wentAhead() bool { return s.err == nil && s.answer.Verdict == suite.Accepted }

// mayHaveRun reports whether a call got no answer, though it was right to run it.
func (s *sending) mayHaveRun() bool { return s.reply.Tool != nil && s.reply.Tool.Undecided }

func (s *sending) mustPass() bool {
	return !slices.ContainsFunc(s.Want, func(w suite.Want) bool { return w.Verdict != suite.Accepted })
}
