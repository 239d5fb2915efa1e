package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxHangs stops a run against a target that keeps timing out, which would otherwise take an hour.
const maxHangs = 10

// played is what the runner keeps of a case until the run is over.
type played struct {
	result               core.Result
	instance             *instance
	broke, crashed, hung bool
	// invalid is the fault of the case itself.
	invalid error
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
				plays[order[n-1]] = r.play(ctx, &cases[order[n-1]], false)
				if r.opts.Progress != nil {
					r.opts.Progress()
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
	if note := fmt.Sprintf("The run was cut short after %d exchanges got no answer within %v. --timeout raises that limit.", maxHangs, r.opts.Timeout); r.Halted() && !slices.Contains(r.Diagnoses, note) {
		r.Diagnoses = append(r.Diagnoses, note)
	}
	return results, nil
}

// Halted reports whether the session has given up on a target that keeps timing out.
func (s *Session) Halted() bool { return s.hangs.Load() >= maxHangs }

// Stuck reports whether the target did not accept the plainest exchange, so that no case will be sent.
func (r *Run) Stuck() bool { return r.stuck != nil }

// blame runs again, one at a time, every case that may have suffered for
// another's doing, so that only the guilty ones fail.
func (r *Run) blame(ctx context.Context, cases []core.Case, plays []played) {
	if r.stuck != nil {
		return
	}
	if r.witnessed {
		time.Sleep(settle)
	}
	suspect := map[*instance]bool{nil: false}
	for _, p := range plays {
		if _, seen := suspect[p.instance]; !seen {
			suspect[p.instance] = r.witnessed && !p.instance.balanced(r.linesPerRun) || p.instance.crashed.Load()
		}
	}
	r.controls.clear()
	firstCrash, reproduced := -1, false
	var unexplained played
	for i, before := range plays {
		doubted := suspect[before.instance] && (before.result.Failure == nil || before.result.Outcome == core.Blocked)
		if before.instance == nil || !before.broke && !doubted || ctx.Err() != nil {
			continue
		}
		if r.Halted() && (before.hung || !before.broke) {
			continue
		}
		if before.crashed && firstCrash < 0 {
			firstCrash, unexplained = i, before
		}
		plays[i] = r.play(ctx, &cases[i], true)
		reproduced = reproduced || plays[i].crashed
	}
	if firstCrash >= 0 && !reproduced && ctx.Err() == nil {
		unexplained.result.Failure.Detail += "; it did not when each case ran alone, so the cause is in their number or timing"
		plays[firstCrash] = unexplained
	}
	for in := range suspect {
		if in != nil {
			in.crashed.Store(false)
			in.balanced(r.linesPerRun)
		}
	}
}

// play runs a case and its control.
func (r *Run) play(ctx context.Context, c *core.Case, alone bool) played {
	result := core.Result{About: c.About}
	if c.MustWith != "" && !slices.Contains(r.declared, c.MustWith) {
		result.Level = core.Should
	}
	unrun := func(outcome core.Outcome, reason string) played {
		result.Outcome, result.Reason = outcome, reason
		return played{result: result}
	}
	var t trial
	switch t.err = r.fit(c); {
	case t.err != nil:
	case ctx.Err() != nil:
	case r.stuck != nil && c.ID == r.suite.PlainestID:
		t = *r.stuck
	case r.stuck != nil:
		return unrun(core.Blocked, "the target does not accept the plainest valid message")
	case r.Halted():
		return unrun(core.Blocked, "the run was cut short")
	default:
		t = r.try(ctx, c, alone)
	}
	if t.invalid() {
		return played{invalid: t.err}
	}
	broke := t.broke()
	judge(&result, c, t)
	if c.Control != nil && t.err == nil && !result.LetThrough && t.showsRefusal() {
		if control := r.control(ctx, c, alone); !control.passed() && control.skip() == nil {
			block(&result, c, control)
			broke = control.broke()
		}
	}
	if ctx.Err() != nil && t.skip() == nil {
		result = core.Result{About: result.About}
		return unrun(core.Skipped, "the run was interrupted")
	}
	return played{result: result, instance: t.instance, broke: broke, crashed: t.crashed(), hung: errors.Is(t.err, errHung)}
}

func (t trial) showsRefusal() bool {
	return slices.ContainsFunc(t.sendings, func(s sending) bool { return s.answer.Verdict != "" && s.answer.Verdict != core.Accepted })
}

// control plays the valid exchange that a case was made from, once for all cases that share it.
func (r *Run) control(ctx context.Context, c *core.Case, alone bool) trial {
	valid := single(*c.Control)
	valid.ID, valid.Setup, valid.Needs, valid.Recorded = c.ID, c.Setup, c.Needs, c.Recorded
	key, _ := core.Marshal([]any{c.Setup, r.freezes(valid), c.Control.Recipe.Op(), c.Control.Recipe, c.Control.Want})
	t, _ := r.controls.get(string(key), func() (trial, error) { return r.try(ctx, valid, alone), nil })
	return t
}
