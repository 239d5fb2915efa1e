package engine

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxHangs stops a run against a target that keeps timing out, which would
// otherwise take an hour. Time-outs that overlap count as one.
const maxHangs = 5

const cutShort = "the run was cut short"

// played is what the runner keeps of a case until the run is over.
type played struct {
	result   core.Result
	instance *instance
	began    time.Time
	// broke is true if the case or its control got no answer, and refused if the case got a refusal or a hold.
	broke, hung, refused bool
	// crashed is true if the target ended, and ran if its handler ran after a refusal, lag after the answer.
	crashed, ran bool
	lag          time.Duration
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
func (r *Run) Cases(ctx context.Context, cases []core.Case) ([]core.Result, error) {
	defer r.controls.clear()
	plays := make([]played, len(cases))

	// Cases that wait or repeat take longest, so they start first.
	var order, quick []int
	for i, c := range cases {
		if slices.ContainsFunc(c.Exchanges, func(x core.Exchange) bool { return x.At > 0 || x.Repeat > 0 }) {
			order = append(order, i)
		} else {
			quick = append(quick, i)
		}
	}
	order = append(order, quick...)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(r.opts.Jobs, len(cases)) {
		workers.Go(func() {
			for n := next.Add(1); n <= int64(len(order)); n = next.Add(1) {
				plays[order[n-1]] = r.play(ctx, &cases[order[n-1]], unwatched)
				if r.Progress != nil {
					r.Progress()
				}
			}
		})
	}
	workers.Wait()
	r.blame(ctx, cases, plays)

	results := make([]core.Result, len(cases))
	for i, p := range plays {
		if p.invalid != nil {
			return nil, p.invalid
		}
		results[i] = p.result
	}
	if r.Halted() {
		r.diagnoseOnce(r.cutShortDiagnosis())
	}
	return results, nil
}

// Glance runs one case, and does not linger to see whether the target then crashes
// or runs its handler. It is for varying a case whose answer is already known to be wrong.
func (r *Run) Glance(ctx context.Context, c *core.Case) (core.Result, error) {
	defer r.controls.clear()
	p := r.play(ctx, c, unwatched)
	return p.result, p.invalid
}

func (r *Run) cutShortDiagnosis() string {
	return fmt.Sprintf("The run was cut short: %d times, the target gave no answer within %v. --timeout raises that limit.", maxHangs, r.opts.Timeout)
}

func (r *Run) diagnoseOnce(diagnosis string) {
	if !slices.Contains(r.Diagnoses, diagnosis) {
		r.Diagnoses = append(r.Diagnoses, diagnosis)
	}
}

// Halted reports whether the session has given up on a target that keeps timing out.
func (s *Session) Halted() bool { return s.hangs.Load() >= maxHangs }

// Stuck reports whether the target did not accept the plainest exchange, so that no case will be sent.
func (r *Run) Stuck() bool { return r.stuck != nil }

// play runs a case and its control. See [Run.try] for patience.
func (r *Run) play(ctx context.Context, c *core.Case, patience time.Duration) played {
	p := played{result: core.Result{About: c.About}, began: time.Now()}
	if c.MustWith != "" && !slices.Contains(r.declared, c.MustWith) {
		p.result.Level = core.Should
	}
	unrun := func(outcome core.Outcome, reason string) played {
		p.setAside(outcome, reason)
		return played{result: p.result}
	}
	var t trial
	switch t.err = r.fit(c); {
	// A stuck target has not been probed, so what it seems to lack is not known.
	case t.err != nil && (r.stuck == nil || t.skip().Inapplicable || r.Info.Suites != nil):
	case ctx.Err() != nil:
	case r.stuck != nil && c.ID == r.suite.PlainestID:
		t = *r.stuck
	case r.stuck != nil:
		return unrun(core.Blocked, "the target does not accept the plainest valid message")
	case r.Halted() && patience == unwatched:
		return unrun(core.Blocked, cutShort)
	default:
		t = r.try(ctx, c, patience)
	}
	if t.invalid() {
		return played{invalid: t.err}
	}
	judge(&p.result, c, t)
	p.instance, p.refused = t.instance, t.showsRefusal()
	if c.Control != nil && !isOwnControl(c) && r.stuck == nil && t.err == nil && !p.result.LetThrough && p.refused {
		if control := r.control(ctx, c, patience); !control.passed() && control.skip() == nil {
			block(&p.result, c, control)
			t = control
		}
	}
	if ctx.Err() != nil && t.skip() == nil {
		return unrun(core.Skipped, "the run was interrupted")
	}
	p.result = r.hide(p.result) // here, where every result is made
	p.broke, p.hung, p.crashed, p.ran, p.lag = t.broke(), errors.Is(t.err, errHung), t.crashed(), t.ran, t.lag
	return p
}

// isOwnControl reports whether a case sends only the valid message. To refuse that is a failure, not a block.
func isOwnControl(c *core.Case) bool {
	return len(c.Exchanges) == 1 && reflect.DeepEqual(c.Exchanges[0].Recipe, c.Control.Recipe)
}

func (t trial) showsRefusal() bool {
	return slices.ContainsFunc(t.sendings, func(s sending) bool { return s.answer.Verdict != "" && s.answer.Verdict != core.Accepted })
}

// control plays the valid exchange that a case was made from, once for all cases that share it.
func (r *Run) control(ctx context.Context, c *core.Case, patience time.Duration) trial {
	valid := single(*c.Control)
	valid.ID, valid.Setup, valid.Needs, valid.Recorded = c.ID, c.Setup, c.Needs, c.Recorded
	key, _ := core.Marshal([]any{c.Setup, r.freezes(valid), c.Control.Recipe.Op(), c.Control.Recipe, c.Control.Want})
	t, _ := r.controls.get(string(key), func() (trial, error) { return r.try(ctx, valid, patience), nil })
	return t
}
