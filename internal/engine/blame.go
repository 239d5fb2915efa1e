package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// inquiry finds out which cases are to blame for what went wrong while many were in flight.
type inquiry struct {
	*Run
	cases []suite.Case
	plays []played
	// used holds the instances that the cases used.
	used map[*instance]bool
	// crash is the first that was seen, if any.
	crash *carrier.Crash
}

// blame runs again, one at a time, every case that may have suffered for
// another's doing or done harm unseen, so that only the guilty ones fail.
func (r *Run) blame(ctx context.Context, cases []suite.Case, plays []played) {
	if r.Stuck() || ctx.Err() != nil {
		return
	}
	q := &inquiry{Run: r, cases: cases, plays: plays, used: map[*instance]bool{}}
	for _, p := range plays {
		if p.instance != nil {
			q.used[p.instance] = true
		}
	}
	suspects, broken := q.suspects(ctx), q.where(func(p played) bool { return p.broke })
	if len(broken) > 0 && q.isGone(ctx, broken) {
		return
	}
	(&isolation{inquiry: q}).run(ctx, suspects)

	switch {
	case ctx.Err() != nil || slices.ContainsFunc(plays, func(p played) bool { return p.crashed }):
	case q.crash != nil:
		r.diagnoseOnce(fmt.Sprintf("The target %s (%s), though no case makes it do so alone: the cause is in their number or timing.%s",
			q.crash.What, q.crash.How, lastWords(q.secrets.Hide(q.crash.Log))))
	case len(broken) > 0 && !slices.ContainsFunc(broken, func(i int) bool { return plays[i].broke }):
		r.Notes = append(r.Notes, fmt.Sprintf("The target gave no answer to %s among other cases, and did when run alone. "+
			"Look for a race or a limit on connections, or lower --jobs.", q.names(broken)))
	}
}

// suspects lists the cases that got no answer or a late one, all that shared a process
// which crashed, and all that were refused by one whose witness does not add up.
func (q *inquiry) suspects(ctx context.Context) []int {
	mayLinger := q.witnessed
	for in := range q.used {
		mayLinger = mayLinger || in.mortal()
	}
	if mayLinger {
		pause(ctx, q.opts.Linger)
	}
	crashed, unbalanced := map[*instance]bool{}, map[*instance]bool{}
	for in := range q.used {
		crashed[in] = q.crashedAgain(in)
		if q.witnessed {
			unbalanced[in] = q.linesPerRun == 0 || in.witness.excess(q.linesPerRun) != 0
			in.witness.restart()
		}
	}
	unanswered := func(p played) bool { return p.broke || p.late }
	doubted := func(p played) bool {
		return (crashed[p.instance] || unbalanced[p.instance] && p.refused) && p.result.Outcome != core.Skipped
	}
	if !q.Halted() {
		return q.where(func(p played) bool { return unanswered(p) || doubted(p) })
	}
	// Those that timed out go first: if one does so alone too, the rest are not waited for.
	return append(q.where(unanswered), q.where(func(p played) bool { return !unanswered(p) && (doubted(p) || p.postponed) })...)
}

// crashedAgain reports whether an instance's process has crashed since it was last asked.
func (q *inquiry) crashedAgain(in *instance) bool {
	crash := in.newCrash()
	q.crash = cmp.Or(q.crash, crash)
	return crash != nil
}

// isGone reports whether the target no longer answers at all. It cannot be
// restarted, so the first case that got no answer stands for them all.
func (q *inquiry) isGone(ctx context.Context, broken []int) bool {
	hangs := q.hangs.get()
	defer q.hangs.set(hangs) // only cases count
	if t := q.try(ctx, single(q.suite.Plainest), unwatched); !t.broke() || t.crashed() || ctx.Err() != nil {
		return false
	}
	slices.SortStableFunc(broken, func(i, j int) int { return q.plays[i].began.Compare(q.plays[j].began) })
	q.toldGone = true
	q.diagnoseOnce(fmt.Sprintf("The target stopped answering, at about %s, and did not come back. With --jobs 1, "+
		"the cause is that case or the one before it.", q.cases[broken[0]].ID))
	for _, i := range broken[1:] {
		q.plays[i].setAside(core.Blocked, stoppedAnswering)
	}
	return true
}

func (q *inquiry) where(holds func(played) bool) (indexes []int) {
	for i, p := range q.plays {
		if holds(p) {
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
	log = strings.Join(strings.Fields(log), " ")
	if log == "" {
		return ""
	}
	return " Its stderr ends: " + lastBytes(log, maxDetail)
}
