package engine

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The reasons for which a case is not sent.
const (
	cutShort         = "the run was cut short"
	stoppedAnswering = "the target had stopped answering"
)

// played is what is kept of a case until the run is over.
type played struct {
	result core.Result
	// instance is nil if the case was not sent.
	instance *instance
	began    time.Time
	// postponed is true if it was not sent because the target kept timing out.
	postponed bool
	// These are as in the trial of the case or, if that is what went wrong, of its control.
	broke, hung, crashed, late, ran bool
	lag                             time.Duration
	// refused is true if the case itself got a refusal or a hold.
	refused bool
	// invalid is the fault of the case itself.
	invalid error
}

// harmed reports whether something was seen that is only this case's doing if the target was calm before it.
func (p played) harmed() bool { return p.crashed || p.ran }

// setAside gives the case an outcome that says nothing of the target.
func (p *played) setAside(outcome core.Outcome, reason string) {
	p.result = core.Result{About: p.result.About, Outcome: outcome, Reason: reason}
}

// Cases runs cases and returns their results in the same order. If ctx ends
// first, the cases not yet run are skipped. An error means that a case is invalid.
func (r *Run) Cases(ctx context.Context, cases []suite.Case) ([]core.Result, error) {
	defer r.controls.clear()
	plays := make([]played, len(cases))
	// A server that the user started is not restarted, so what it may die of waits until the must cases are done.
	canWait := func(c *suite.Case) bool { return r.Info.Fixed && r.levelOf(c) == core.Should }
	r.playAll(ctx, cases, plays, func(c *suite.Case) bool { return !canWait(c) })
	r.playAll(ctx, cases, plays, canWait)
	r.blame(ctx, cases, plays)
	if r.Halted() {
		r.diagnoseOnce(fmt.Sprintf("The run was cut short: %d times, the target gave no answer within %v. --timeout raises that limit.",
			maxHangs, r.opts.Timeout))
	}

	results := make([]core.Result, len(cases))
	for i, p := range plays {
		if p.invalid != nil {
			return nil, p.invalid
		}
		results[i] = p.result
	}
	return results, nil
}

// playAll plays the chosen cases in parallel, starting with those that wait or repeat.
func (r *Run) playAll(ctx context.Context, cases []suite.Case, plays []played, chosen func(*suite.Case) bool) {
	takesLong := func(x suite.Exchange) bool { return x.At > 0 || x.Repeat > 0 }
	queue := make(chan int, len(cases))
	for _, long := range []bool{true, false} {
		for i := range cases {
			if chosen(&cases[i]) && long == slices.ContainsFunc(cases[i].Exchanges, takesLong) {
				queue <- i
			}
		}
	}
	close(queue)

	var workers sync.WaitGroup
	for range min(r.opts.Jobs, len(queue)) {
		workers.Go(func() {
			for i := range queue {
				plays[i] = r.play(ctx, &cases[i], unwatched)
				if r.Progress != nil {
					r.Progress()
				}
			}
		})
	}
	workers.Wait()
}

// levelOf returns what a failure of a case costs this target.
func (r *Run) levelOf(c *suite.Case) core.Level {
	if c.MustWith != "" && !slices.Contains(r.declared, c.MustWith) {
		return core.Should
	}
	return c.Level
}

// Glance runs one case, and does not linger to see whether the target then crashes
// or runs its handler. It is for varying a case whose answer is already known to be wrong.
func (r *Run) Glance(ctx context.Context, c *suite.Case) (core.Result, error) {
	defer r.controls.clear()
	p := r.play(ctx, c, unwatched)
	return p.result, p.invalid
}

func (r *Run) diagnoseOnce(diagnosis string) {
	if !slices.Contains(r.Diagnoses, diagnosis) {
		r.Diagnoses = append(r.Diagnoses, diagnosis)
	}
}

// play runs a case and its control. See [Run.try] for patience.
func (r *Run) play(ctx context.Context, c *suite.Case, patience time.Duration) (p played) {
	p.result.About, p.began = c.About, time.Now()
	p.result.Level = r.levelOf(c)
	skip := r.fit(c)
	// A target that is stuck or gone has not been probed, so what it seems to lack is not known.
	if skip != nil && (!r.Stuck() && !r.gone || skip.Inapplicable || r.Info.Suites != nil) {
		judge(&p.result, c, trial{err: skip})
		return p
	}
	switch {
	case r.gone:
		p.setAside(core.Blocked, stoppedAnswering)
	case r.Stuck() && c.ID == r.suite.PlainestID:
		judge(&p.result, c, *r.stuck)
	case r.Stuck():
		p.setAside(core.Blocked, "the target does not accept the plainest valid message")
	case r.Halted() && patience == unwatched:
		p.postponed = true
		p.setAside(core.Blocked, cutShort)
	default:
		r.tryWithControl(ctx, c, patience, &p)
	}
	if ctx.Err() != nil {
		p.setAside(core.Skipped, "the run was interrupted")
	}
	p.result = r.hide(p.result) // here, where every result is made
	return p
}

// tryWithControl sends a case and, if its refusal would otherwise show nothing, its control.
func (r *Run) tryWithControl(ctx context.Context, c *suite.Case, patience time.Duration, p *played) {
	t := r.tryWays(ctx, c, patience)
	if t.invalid() {
		p.invalid = t.err
		return
	}
	judge(&p.result, c, t)
	blameWay(&p.result, c, t)
	p.instance, p.refused = t.instance, t.refused()
	if p.refused && t.err == nil && !p.result.LetThrough && hasOtherControl(c) {
		if control := r.control(ctx, c, patience); !control.passed() && control.skip() == nil {
			block(&p.result, c, control)
			t = control
		}
	}
	p.broke, p.hung, p.crashed = t.broke(), t.hung(), t.crashed()
	p.late, p.ran, p.lag = t.late, t.ran, t.lag
}

// hasOtherControl reports whether a case has a control, and sends more than that. To refuse a valid message is a failure, not a block.
func hasOtherControl(c *suite.Case) bool {
	return c.Control != nil && (len(c.Exchanges) > 1 || !reflect.DeepEqual(c.Exchanges[0].Recipe, c.Control.Recipe))
}

// control sends the valid exchange that a case was made from, once for all cases that share it.
func (r *Run) control(ctx context.Context, c *suite.Case, patience time.Duration) trial {
	valid := single(*c.Control)
	valid.ID, valid.Setup, valid.Needs, valid.Recorded = c.ID, c.Setup, c.Needs, c.Recorded
	key, _ := plainjson.Marshal([]any{c.Setup, r.freezes(valid), c.Control.Recipe.Op(), c.Control.Recipe, c.Control.Want})
	t, _ := r.controls.get(string(key), func() (trial, error) { return r.try(ctx, valid, patience), nil })
	return t
}
