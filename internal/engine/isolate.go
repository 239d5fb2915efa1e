package engine

import (
	"context"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// glances is how many cases are watched, each briefly, in the time that a target may linger.
const glances = 10

func (s *Session) glance() time.Duration { return s.opts.Linger / glances }

// longQuiet is far longer than a handler takes to run, even on a busy machine.
func (s *Session) longQuiet() time.Duration { return min(10*s.opts.Linger, time.Second) }

// isolation runs suspects one at a time.
//
// Harm, which is a crash or a run of the handler after a refusal, may show as
// long after its cause as a target may linger. To wait that long for each of
// hundreds of cases would be slow, so each gets only a glance. Harm that is seen
// may then be an earlier case's doing, so a case is blamed only if it does the
// same again on a target that has been left to calm down.
type isolation struct {
	*inquiry
	// recent holds the cases whose harm may be yet to show.
	recent []int
	// proven is set once some case is blamed.
	proven bool
	// lags is set once the harm of some case has taken longer than a glance to show.
	lags bool
	// futile is set when looking back has found nothing: the cause is in no one case.
	futile bool
}

func (q *isolation) run(ctx context.Context, suspects []int) {
	// A target that timed out only among many cases is slow, not stuck, and is given the rest one at a time.
	hangsBefore, hangsLeft := q.hangs.get(), maxHangs
	if q.Halted() {
		hangsBefore, hangsLeft = 0, 1
	}
	q.controls.clear()
	for n, i := range suspects {
		if hangsLeft == 0 {
			if q.plays[i].broke {
				q.plays[i].setAside(core.Blocked, cutShort)
			}
			continue
		}
		p := q.play(ctx, &q.cases[i], q.glance())
		if ctx.Err() != nil {
			return
		}
		if p.hung {
			hangsLeft--
		}
		if n == len(suspects)-1 {
			pause(ctx, q.opts.Linger)
		}
		q.weigh(ctx, i, p)
	}
	if hangsLeft == 0 {
		q.hangs.set(maxHangs)
	} else {
		q.hangs.set(hangsBefore) // no case counts twice
	}
}

// weigh takes the new play of a case, or looks into the harm that came with it.
func (q *isolation) weigh(ctx context.Context, i int, p played) {
	stirred := q.stirred()
	switch {
	case p.harmed() && q.proven && len(q.recent) == 0: // no other case can be the cause
		q.keep(i, p)
	case p.harmed():
		pause(ctx, q.opts.Linger)
		guilty := q.confirm(ctx, i, 1)
		q.lags = q.lags || q.plays[i].lag > q.glance()
		if q.lags || !guilty {
			q.lookBack(ctx)
		}
		q.recent = nil
	default:
		q.keep(i, p)
		if p.refused || q.crash != nil {
			q.recent = append(q.recent[max(0, len(q.recent)-glances):], i)
		}
		if stirred {
			pause(ctx, q.opts.Linger)
			q.lookBack(ctx)
			q.recent = nil
		}
	}
}

// lookBack seeks the cause of some harm among the recent cases.
func (q *isolation) lookBack(ctx context.Context) {
	if q.futile {
		return
	}
	for _, i := range q.recent {
		if q.confirm(ctx, i, 2) {
			q.lags = true
		}
	}
	q.futile = !q.proven
}

// confirm reports whether a case does harm so many times running, when watched for as long as it may take.
func (q *isolation) confirm(ctx context.Context, i, times int) bool {
	var p played
	for range times {
		q.controls.clear()
		p = q.play(ctx, &q.cases[i], q.opts.Linger)
		if !p.harmed() {
			break
		}
	}
	// The first blame decides the run, and is the precedent for the rest. It must not rest on a
	// handler that was merely slow to run for an earlier message, so all is left to fall quiet first.
	if p.ran && !q.proven {
		p.instance.witness.awaitQuiet(q.longQuiet(), 10*q.longQuiet())
		p = q.play(ctx, &q.cases[i], q.opts.Linger)
	}
	q.stirred() // what it has stirred up is accounted for
	if ctx.Err() == nil {
		q.keep(i, p)
	}
	q.proven = q.proven || p.harmed()
	return p.harmed()
}

// keep takes a new play of a case if it shows harm, or if the first showed nothing.
// An answer is otherwise final: a case with a fixed nonce passes only once on one server.
func (q *isolation) keep(i int, p played) {
	before := q.plays[i]
	if p.harmed() || before.broke || before.late || before.postponed {
		q.plays[i] = p
	}
	if p.instance != nil {
		q.used[p.instance] = true
	}
}

// stirred reports whether, since it was last asked, a process has crashed or a handler has run too often.
func (q *isolation) stirred() (stirred bool) {
	for in := range q.used {
		if q.crashedAgain(in) {
			stirred = true
		}
		if q.linesPerRun > 0 && in.witness.excess(q.linesPerRun) > 0 {
			in.witness.restart()
			stirred = true
		}
	}
	return stirred
}
