package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// investigate follows up what the cases did when they ran together, by one rule: a crash, or a run
// of the handler that no acceptance accounts for, fails the run, and cases are sent again only to name the cause.
func (r *Run) investigate(ctx context.Context, cases []*record, linger bool) {
	if r.Stuck() || ctx.Err() != nil {
		return
	}
	used := instancesOf(cases)
	unsettled := func(in *instance) bool {
		return linger && (r.witnessed || in.isProcess()) || r.witnessed && !in.witness.addsUp(r.linesPerRun)
	}
	if slices.ContainsFunc(used, unsettled) {
		pause(ctx, r.opts.Linger)
	}
	var crash *carrier.Crash
	crashed, extraRuns := map[*instance]bool{}, map[*instance]int{}
	for _, in := range used {
		if latest := in.newCrash(); latest != nil {
			crash, crashed[in] = latest, true
		}
		if r.witnessed && !in.witness.addsUp(r.linesPerRun) {
			in.witness.awaitQuiet(r.opts.Linger)
			extraRuns[in] = in.witness.extraRuns(r.linesPerRun)
		}
	}

	unanswered := where(cases, func(c *record) bool { return c.broke })
	if len(unanswered) == 0 || !r.findsGone(ctx, unanswered) {
		r.rerunUnanswered(ctx, cases, crash != nil)
	}
	if crash != nil {
		r.blameCrash(ctx, where(cases, func(c *record) bool { return crashed[c.instance] }), crash)
	} else if len(unanswered) > 0 && r.canGoOn(ctx) && !slices.ContainsFunc(unanswered, func(c *record) bool { return c.broke }) {
		r.noteOnce(fmt.Sprintf("The target gave no answer to %s among other cases, and did when run alone. "+
			"Look for a race or a limit on connections, or lower --jobs.", names(unanswered)))
	}
	for _, in := range used {
		if extra, doubted := extraRuns[in]; doubted {
			r.blameHandler(ctx, in, where(cases, func(c *record) bool { return c.instance == in }), extra)
		}
	}
	if r.isolateLogs(ctx, cases); crash != nil {
		r.instances.each((*instance).forgetCrashes)
	}
}

// canGoOn reports whether it is any use to send a case again.
func (r *Run) canGoOn(ctx context.Context) bool {
	return ctx.Err() == nil && !r.gone && !r.Halted() && r.trouble() == nil
}

// rerunUnanswered runs again, one at a time, the cases that may have suffered for
// another's doing: those that got no answer or a late one, and those that were put off.
func (r *Run) rerunUnanswered(ctx context.Context, cases []*record, mayCrash bool) {
	// A target that timed out only among many cases is slow, not stuck. Those
	// that timed out go first: if one does so alone too, the rest are not waited for.
	hangsBefore, hangsLeft := r.hangs.Load(), maxHangs
	if r.Halted() {
		hangsBefore, hangsLeft = 0, 1
	}
	for _, c := range slices.Concat(
		where(cases, func(c *record) bool { return c.broke || c.late }), where(cases, func(c *record) bool { return c.postponed }),
	) {
		if hangsLeft == 0 {
			if c.broke {
				c.setAside(core.Blocked, cutShort)
			}
			continue
		}
		r.hangs.Store(0) // so that it is sent
		again := r.rerunAlone(ctx, c, mayCrash)
		if ctx.Err() != nil {
			return
		}
		if c.replace(again); again.hung {
			hangsLeft--
		}
	}
	if r.hangs.Store(hangsBefore); hangsLeft == 0 { // no case counts twice
		r.hangs.Store(maxHangs)
	}
}

// rerunAlone runs a case with nothing else in flight, and with an empty log. If the target is known to crash it is
// watched after its answer. A crash counts only if it comes again on the new process, which has seen no other case.
func (r *Run) rerunAlone(ctx context.Context, c *record, mayCrash bool) (again *record) {
	for range 2 {
		r.controls.clear()
		r.instances.each((*instance).forgetCrashes)
		if c.instance != nil {
			c.instance.takeLog()
		}
		if again = r.runCase(ctx, c.sent, mayCrash); !again.crashed {
			break
		}
	}
	return again
}

// isolateLogs gives each case that a running process failed on its own stderr, in place of that of all the cases in flight.
func (r *Run) isolateLogs(ctx context.Context, cases []*record) {
	for _, c := range cases {
		f := c.result.Failure
		if f == nil || f.Log == "" || !c.repeatable() || !r.canGoOn(ctx) {
			continue
		}
		if _, logged := c.instance.takeLog(); !logged {
			continue
		}
		again := r.recordOf(c.sent, r.try(ctx, c.sent, unwatched))
		pause(ctx, r.opts.Linger/20) // stderr is read apart from the answer
		if log, _ := c.instance.takeLog(); again.result.Failure != nil && again.result.Failure.Got == f.Got {
			f.Log = r.secrets.Hide(lastBytes(log, maxLog))
		}
	}
}

// findsGone reports whether the target no longer answers at all. It cannot be
// restarted, so the first case that got no answer stands for them all.
func (r *Run) findsGone(ctx context.Context, unanswered []*record) bool {
	defer r.hangs.Store(r.hangs.Load()) // only cases count
	slices.SortStableFunc(unanswered, func(a, b *record) int { return a.began.Compare(b.began) })
	when := fmt.Sprintf("at about %s (with --jobs 1, the cause is that case or the one before it)", unanswered[0].result.ID)
	if !r.givesUp(ctx, r.try(ctx, single(r.suite.Plainest), unwatched), when) {
		return false
	}
	for _, c := range unanswered[1:] {
		c.setAside(core.Blocked, stoppedAnswering)
	}
	return true
}

// givesUp sends nothing more to a target that has answered the plainest exchange before and now does not, and reports whether that is so.
func (r *Run) givesUp(ctx context.Context, plainest attempt, when string) bool {
	if r.answered && plainest.broke() && !plainest.crashed() && ctx.Err() == nil {
		r.gone = true
		r.diagnoseOnce(fmt.Sprintf("The target stopped answering, %s, and did not come back.", when))
	}
	return r.gone
}

func instancesOf(cases []*record) (used []*instance) {
	for _, c := range cases {
		if c.instance != nil && !slices.Contains(used, c.instance) {
			used = append(used, c.instance)
		}
	}
	return used
}

func where(cases []*record, holds func(*record) bool) []*record {
	return slices.DeleteFunc(slices.Clone(cases), func(c *record) bool { return !holds(c) })
}

func names(cases []*record) string {
	if others := len(cases) - 1; others > 0 {
		return fmt.Sprintf("%s and %d more", cases[0].result.ID, others)
	}
	return cases[0].result.ID
}
