package engine

import (
	"cmp"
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

// Cases runs cases and returns their results in the same order. If ctx ends first, the cases
// not yet run are skipped. An error means that a case is invalid, or that the runner is in trouble.
func (r *Run) Cases(ctx context.Context, cases []suite.Case) ([]core.Result, error) {
	return r.runCases(ctx, cases, true)
}

// Case is [Run.Cases] for one case of very many. It does not linger for a target in process, which
// answers as its handler returns. A run of the handler that comes later still shows with a later case.
func (r *Run) Case(ctx context.Context, c suite.Case) (core.Result, error) {
	results, err := r.runCases(ctx, []suite.Case{c}, !r.Info.InProcess)
	if err != nil {
		return core.Result{}, err
	}
	return results[0], nil
}

// Answer runs one case, and does not look at whether the target then crashes or runs
// its handler. It is for varying a case whose answer is already known to be wrong.
func (r *Run) Answer(ctx context.Context, c *suite.Case) (core.Result, error) {
	defer r.controls.clear()
	one := r.runCase(ctx, c, false)
	return one.result, cmp.Or(one.invalid, r.trouble())
}

func (r *Run) runCases(ctx context.Context, cases []suite.Case, linger bool) ([]core.Result, error) {
	defer r.controls.clear()
	records := make([]*record, len(cases))
	// A server that the user started is not restarted, so what it may die of waits until the must cases are done.
	canWait := func(c *suite.Case) bool { return r.Info.UserStarted && r.levelOf(c) == core.Should }
	r.runTogether(ctx, cases, records, func(c *suite.Case) bool { return !canWait(c) && !c.Alone })
	for i := range cases {
		if alone := &cases[i]; alone.Alone && !canWait(alone) {
			r.runTogether(ctx, cases, records, func(c *suite.Case) bool { return c == alone })
		}
	}
	r.runTogether(ctx, cases, records, canWait)
	r.investigate(ctx, records, linger)
	if r.Halted() {
		r.diagnoseOnce(fmt.Sprintf("The run was cut short: %d times, the target gave no answer within %v. --timeout raises that limit.",
			maxHangs, r.opts.Timeout))
	}

	results := make([]core.Result, len(cases))
	for i, c := range records {
		if c.invalid != nil {
			return nil, c.invalid
		}
		if results[i] = c.result; c.result.Failure != nil {
			r.failed[c.result.ID] = c
		}
	}
	return results, r.trouble()
}

// runTogether runs the chosen cases in parallel. Those that wait or send many messages start
// first, but leave one worker to the rest, so that the first results come at once.
func (r *Run) runTogether(ctx context.Context, cases []suite.Case, records []*record, chosen func(*suite.Case) bool) {
	short, long := make(chan int, len(cases)), make(chan int, len(cases))
	var later []int
	for i := range cases {
		switch c := &cases[i]; {
		case !chosen(c):
		case c.Continuation != nil || slices.ContainsFunc(c.Exchanges, takesLong):
			long <- i
		case c.Setup != nil || r.startsServers() && r.freezes(c):
			later = append(later, i) // its server may still be starting
		default:
			short <- i
		}
	}
	for _, i := range later {
		short <- i
	}
	close(short)
	close(long)

	var workers sync.WaitGroup
	for worker := range min(r.opts.Jobs, len(short)+len(long)) {
		queues := []chan int{long, short}
		if worker == 1 {
			slices.Reverse(queues)
		}
		workers.Go(func() {
			for _, queue := range queues {
				for i := range queue {
					records[i] = r.runCase(ctx, &cases[i], false)
					r.report(records[i])
				}
			}
		})
	}
	workers.Wait()
}

func takesLong(x suite.Exchange) bool { return x.At > 0 || x.Repeat > 0 || x.Plain != nil }

// report tells of a case that has been run once. One that is to be run again has no result yet.
func (r *Run) report(c *record) {
	switch {
	case r.Progress == nil:
	case c.broke || c.late || c.postponed:
		r.Progress(core.Result{About: c.result.About})
	default:
		r.Progress(c.result)
	}
}

// levelOf returns what a failure of a case costs this target.
func (r *Run) levelOf(c *suite.Case) core.Level {
	if c.MustWith != "" && !r.Env.Has(c.MustWith) {
		return core.Should
	}
	return c.Level
}

func (r *Run) diagnoseOnce(diagnosis string) {
	if !slices.Contains(r.Diagnoses, diagnosis) {
		r.Diagnoses = append(r.Diagnoses, diagnosis)
	}
}

func (r *Run) noteOnce(note string) {
	if !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}

// runCase runs a case and its control, unless there is a reason not to send it. If the target may crash, it is watched for that.
func (r *Run) runCase(ctx context.Context, c *suite.Case, mayCrash bool) *record {
	began, one := time.Now(), &record{sent: c, result: core.Result{About: c.About}}
	one.result.Level = r.levelOf(c)
	switch skip := r.fit(c); {
	// A target that is stuck or gone has not been probed, so what it seems to lack is not known.
	case skip != nil && (!r.Stuck() && !r.gone || skip.Inapplicable || r.Info.Suites != nil):
		return r.recordOf(c, attempt{err: skip})
	case r.gone:
		one.setAside(core.Blocked, stoppedAnswering)
	case r.Stuck() && c.ID == r.suite.PlainestID:
		one = r.recordOf(c, *r.stuck)
	case r.Stuck():
		one.setAside(core.Blocked, "the target does not accept the plainest valid message")
	case r.Halted() || r.trouble() != nil:
		one.postponed = true
		one.setAside(core.Blocked, cutShort)
	default:
		one = r.tryShared(ctx, c, mayCrash)
	}
	if one.began = began; ctx.Err() != nil && !one.result.LetThrough {
		one.setAside(core.Skipped, "the run was interrupted")
	}
	return one
}

// tryWithControl sends a case and, if its refusal would otherwise show nothing, its control.
func (r *Run) tryWithControl(ctx context.Context, c *suite.Case, mayCrash bool) *record {
	a := r.tryAndWatch(ctx, c, mayCrash)
	one := r.recordOf(c, a)
	if a.refused() && a.err == nil && !a.letThrough() && hasOtherControl(c) {
		if control := r.control(ctx, c, mayCrash); !control.passed() && control.skip() == nil {
			block(&one.result, c, control)
			one.result = r.hide(one.result)
			one.noteBreak(control)
		}
	}
	return one
}

func (r *Run) tryAndWatch(ctx context.Context, c *suite.Case, mayCrash bool) attempt {
	a := r.tryWays(ctx, c, unwatched)
	if mayCrash {
		a.watchForCrash(r.opts.Linger)
	}
	return a
}

// hasOtherControl reports whether a case has a control, and sends more than that. To refuse a valid message is a failure, not a block.
func hasOtherControl(c *suite.Case) bool {
	return c.Control != nil && (len(c.Exchanges) > 1 || !reflect.DeepEqual(c.Exchanges[0].Recipe, c.Control.Recipe))
}

// control sends the valid exchange that a case was made from, once for all cases that share it.
func (r *Run) control(ctx context.Context, c *suite.Case, mayCrash bool) attempt {
	valid := single(*c.Control)
	valid.ID, valid.Setup, valid.Needs, valid.Recorded = c.ID, c.Setup, c.Needs, c.Recorded
	key, _ := plainjson.Marshal([]any{c.Setup, r.freezes(valid), c.Control.Recipe.Op(), c.Control.Recipe, c.Control.Want})
	a, _ := r.controls.get(string(key), func() (attempt, error) { return r.tryAndWatch(ctx, valid, mayCrash), nil })
	return a
}
