package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// glances is how many cases are watched, each briefly, in the time that a target may linger.
const glances = 10

// inquiry finds out which cases are to blame for what went wrong while many were in flight.
type inquiry struct {
	*Run
	cases []core.Case
	plays []played
	// instances are those that the cases used.
	instances []*instance
	// crash is the first that was seen, if any.
	crash *core.Crash
}

// blame runs again, one at a time, every case that may have suffered for
// another's doing or done harm unseen, so that only the guilty ones fail.
func (r *Run) blame(ctx context.Context, cases []core.Case, plays []played) {
	q := &inquiry{Run: r, cases: cases, plays: plays}
	for _, p := range plays {
		if p.instance != nil && !slices.Contains(q.instances, p.instance) {
			q.instances = append(q.instances, p.instance)
		}
	}
	if r.stuck != nil || ctx.Err() != nil {
		return
	}
	suspects, broken := q.suspects(ctx), q.where(func(p played) bool { return p.broke })
	if len(broken) > 0 && q.isGone(ctx, broken) {
		return
	}
	q.isolate(ctx, suspects)

	recovered := slices.DeleteFunc(slices.Clone(broken), func(i int) bool { return plays[i].broke })
	switch {
	case ctx.Err() != nil || slices.ContainsFunc(plays, func(p played) bool { return p.crashed }):
	case q.crash != nil:
		r.diagnoseOnce(fmt.Sprintf("The target ended (%s), though no case makes it do so alone: the cause is in their number or timing.%s",
			q.crash.How, lastWords(q.secrets.Hide(q.crash.Log))))
	case len(recovered) > 0 && len(recovered) == len(broken):
		r.Notes = append(r.Notes, fmt.Sprintf("The target gave no answer to %s among other cases, and did when run alone. "+
			"Look for a race or a limit on connections, or lower --jobs.", q.names(recovered)))
	}
}

// suspects lists the cases that got no answer, all that shared a process which
// ended, and all that were refused by one whose witness does not add up.
func (q *inquiry) suspects(ctx context.Context) []int {
	if q.witnessed || slices.ContainsFunc(q.instances, (*instance).mortal) {
		pause(ctx, q.opts.Linger)
	}
	crashed, unbalanced := map[*instance]bool{}, map[*instance]bool{}
	for _, in := range q.instances {
		crashed[in], unbalanced[in] = q.crashedAgain(in), q.witnessed && !in.balanced(q.linesPerRun)
	}
	return q.where(func(p played) bool {
		doubted := crashed[p.instance] || unbalanced[p.instance] && p.refused
		return p.broke || doubted && !q.Halted() && p.result.Outcome != core.Skipped
	})
}

// crashedAgain reports whether an instance's process has ended since it was last asked.
func (q *inquiry) crashedAgain(in *instance) bool {
	crash := in.newCrash()
	q.crash = cmp.Or(q.crash, crash)
	return crash != nil
}

// isGone reports whether the target no longer answers at all. It cannot be
// restarted, so the first case that got no answer stands for them all.
func (q *inquiry) isGone(ctx context.Context, broken []int) bool {
	if t := q.try(ctx, single(q.suite.Plainest), unwatched); !t.broke() || t.crashed() || ctx.Err() != nil {
		return false
	}
	slices.SortStableFunc(broken, func(i, j int) int { return q.plays[i].began.Compare(q.plays[j].began) })
	q.diagnoseOnce(fmt.Sprintf("The target stopped answering, at about %s, and did not come back. With --jobs 1, "+
		"the cause is that case or the one before it.", q.cases[broken[0]].ID))
	for _, i := range broken[1:] {
		q.plays[i].setAside(core.Blocked, "the target had stopped answering")
	}
	return true
}

// isolate runs the suspects alone, and watches each only briefly. What is seen
// may then be an earlier case's doing, so a case is blamed only if it does the
// same again on a target that has been left to calm down.
func (q *inquiry) isolate(ctx context.Context, suspects []int) {
	var (
		glance = q.opts.Linger / glances
		// recent holds the cases whose doing may be yet to show.
		recent []int
		// proven is set once some case is blamed, and lags once its harm has shown only after a glance.
		proven, lags bool
		// futile is set when looking back has found nothing: the cause is in no one case.
		futile bool
		hangs  = maxHangs
	)
	if q.Halted() {
		hangs = 1
	}
	q.controls.clear()
	for n, i := range suspects {
		if hangs == 0 {
			if q.plays[i].broke {
				q.plays[i].setAside(core.Blocked, cutShort)
				q.diagnoseOnce(q.cutShortDiagnosis())
			}
			continue
		}
		p := q.play(ctx, &q.cases[i], glance)
		if ctx.Err() != nil {
			return
		} else if p.hung {
			hangs--
		}
		if n == len(suspects)-1 {
			pause(ctx, q.opts.Linger)
		}
		stirred := q.stirred()
		if !p.harmed() || proven && len(recent) == 0 {
			q.keep(i, p)
			if !p.harmed() && (p.refused || q.crash != nil) {
				recent = append(recent[max(0, len(recent)-glances):], i)
			}
			if p.harmed() || !stirred {
				continue
			}
		}

		pause(ctx, q.opts.Linger)
		guilty := p.harmed() && q.confirm(ctx, i, 1)
		proven, lags = proven || guilty, lags || q.plays[i].lag > glance
		if !futile && (lags || !guilty) {
			for _, j := range recent {
				if q.confirm(ctx, j, 2) {
					proven, lags = true, true
				}
			}
			futile = !proven
		}
		recent = nil
	}
}

// confirm reports whether a case does harm so many times running, when watched for as long as it may take.
func (q *inquiry) confirm(ctx context.Context, i, times int) bool {
	var p played
	for range times {
		q.controls.clear()
		if p = q.play(ctx, &q.cases[i], q.opts.Linger); !p.harmed() {
			break
		}
	}
	q.stirred()
	if ctx.Err() == nil {
		q.keep(i, p)
	}
	return p.harmed()
}

// keep takes a new play of a case, unless the first found a fault that has nothing to do with the inquiry.
func (q *inquiry) keep(i int, p played) {
	if before := q.plays[i]; p.harmed() || before.broke || before.result.Outcome == core.Pass && !p.broke {
		q.plays[i] = p
	}
}

// stirred reports whether, since it was last asked, a process has ended or a handler has run too often.
func (q *inquiry) stirred() (stirred bool) {
	for _, in := range q.instances {
		crashed := q.crashedAgain(in)
		stirred = q.witnessed && in.surplus(q.linesPerRun) || crashed || stirred
	}
	return stirred
}

func (q *inquiry) where(holds func(played) bool) (indexes []int) {
	for i, p := range q.plays {
		if p.instance != nil && holds(p) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (q *inquiry) names(indexes []int) string {
	if others := len(indexes) - 1; others > 0 {
		return fmt.Sprintf("%s and %d more", q.cases[indexes[0]].ID, others)
	}
	return q.cases[indexes[0]].ID
}

func lastWords(log string) string {
	if log = strings.Join(strings.Fields(log), " "); log == "" {
		return ""
	}
	return " Its stderr ends: " + strings.ToValidUTF8(log[max(0, len(log)-maxDetail):], "")
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
