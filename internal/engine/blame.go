package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

const (
	// maxMisses bounds the re-runs in a row that name no case. It is enough to find one case in 65,536.
	maxMisses = 32
	// maxNamedRuns is how many cases are named for which the handler ran. More would only take longer to show the same.
	maxNamedRuns = 10
)

// longQuiet is far longer than a handler takes to run, even on a busy machine. It is waited for before a handler is accused.
func (s *Session) longQuiet() time.Duration { return min(10*s.opts.Linger, time.Second) }

// bisect sends the first half of some cases again, and then the second, and goes on within each half that shows evidence.
// It stops when it is not worth going on, or has missed maxMisses times in a row.
type bisect struct {
	// shows sends some cases, and reports whether there is evidence. names does so for one, and fails it.
	shows func([]*record) bool
	names func(*record) bool
	goOn  func() bool

	misses int
}

func (b *bisect) search(cases []*record) {
	if len(cases) == 0 || b.misses == maxMisses || !b.goOn() {
		return
	}
	b.misses++
	switch {
	case len(cases) == 1 && b.names(cases[0]):
		b.misses = 0
	case len(cases) > 1 && b.shows(cases):
		b.search(cases[:len(cases)/2])
		b.search(cases[len(cases)/2:])
	}
}

// sendAgain sends cases one after another, for what they do to the target. Only a wrong acceptance changes a result.
func (r *Run) sendAgain(ctx context.Context, cases []*record) {
	for _, c := range cases {
		if a := r.tryWays(ctx, c.sent, unwatched); a.letThrough() {
			c.replace(r.recordOf(c.sent, a))
		}
	}
}

// blameCrash names the cases that crash a process some time after they are answered. If no case crashes it alone, the run still fails.
func (r *Run) blameCrash(ctx context.Context, cases []*record, crash *carrier.Crash) {
	used := instancesOf(cases)
	b := bisect{
		goOn: func() bool { return r.canGoOn(ctx) },
		shows: func(some []*record) bool {
			r.instances.each((*instance).forgetCrashes)
			r.sendAgain(ctx, some)
			return awaitCrash(r.opts.Linger, used...) != nil
		},
		names: func(c *record) bool {
			again := r.rerunAlone(ctx, c, true)
			if again.crashed {
				c.replace(again)
			}
			return again.crashed
		},
	}
	b.search(where(cases, (*record).repeatable))
	if !slices.ContainsFunc(cases, func(c *record) bool { return c.crashed }) && ctx.Err() == nil {
		r.diagnoseOnce(fmt.Sprintf("The target %s (%s), though no case makes it do so alone: the cause is in their number or timing.%s",
			crash.What, crash.How, lastWords(r.secrets.Hide(crash.Log))))
	}
}

// blameHandler names the cases that were refused and for which the handler ran, given by how
// many runs the witness was over. If no case does that alone, the run still fails.
func (r *Run) blameHandler(ctx context.Context, in *instance, cases []*record, extraRuns int) {
	w, named, tooSlow := &in.witness, 0, false
	defer w.reset()
	w.awaitQuiet(r.opts.Linger)
	b := bisect{
		goOn: func() bool { return r.canGoOn(ctx) && named < maxNamedRuns && !tooSlow },
		shows: func(some []*record) bool {
			return !r.witnessAddsUp(w, r.opts.Linger, func() { r.sendAgain(ctx, some) }) && w.bytes > 0
		},
		names: func(c *record) bool {
			a := r.tryWays(ctx, c.sent, r.opts.Linger)
			if a.ran && a.letThrough() && named == 0 { // the first must not rest on a handler that was only slow to run for an earlier message
				w.awaitQuiet(r.longQuiet())
				a = r.tryWays(ctx, c.sent, r.longQuiet())
				tooSlow = !a.ran
			}
			w.awaitQuiet(r.opts.Linger)
			if !a.ran || !a.letThrough() {
				return false
			}
			named++
			c.replace(r.recordOf(c.sent, a))
			return true
		},
	}
	// The cases in which nothing is accepted go first: for them any growth is evidence, whatever the handler writes.
	stopped := where(cases, func(c *record) bool { return c.refused && c.accepted == 0 && c.repeatable() })
	b.search(stopped)
	sawGrowth := b.misses > 1
	b.misses = 0
	b.search(where(cases, func(c *record) bool { return c.refused && c.accepted > 0 && c.repeatable() }))

	switch {
	case named > 0:
		r.ExtraRuns += max(0, extraRuns-named)
	case ctx.Err() != nil:
	case sawGrowth && r.growsWithout(ctx, w, stopped):
		r.diagnoseExtraRuns(max(1, extraRuns))
	case extraRuns > 0 && r.writesEvenly(ctx, w, cases):
		r.diagnoseExtraRuns(extraRuns)
	case extraRuns > 0 || r.linesPerRun == 0:
		r.noteOnce("The handler does not write the same number of lines each time it runs, so a run for a refused " +
			"message would go unnoticed if it needs other messages in flight. Have it append one line.")
	}
}

func (r *Run) diagnoseExtraRuns(count int) {
	r.ExtraRuns += count
	r.diagnoseOnce("The handler ran more often than the target accepted a message, and no one case could be named for those runs. " +
		"If no failure explains them, look for state that requests share, such as a variable that is set before an await and read after it, " +
		"or for a large body that reaches the handler before it has been checked.")
}

// witnessAddsUp sends some messages, waits for a quiet spell, and reports whether the witness has gained just what they account for.
func (r *Run) witnessAddsUp(w *witness, spell time.Duration, send func()) bool {
	w.reset()
	send()
	w.awaitQuiet(spell)
	return w.addsUp(r.linesPerRun)
}

// growsWithout reports whether the witness grows for some cases though none of their messages may go ahead.
func (r *Run) growsWithout(ctx context.Context, w *witness, stopped []*record) bool {
	w.awaitQuiet(r.longQuiet())
	return !r.witnessAddsUp(w, r.opts.Linger, func() { r.sendAgain(ctx, stopped) }) && w.accepted.Load()+w.undecided.Load() == 0
}

// writesEvenly reports whether the handler writes as many lines for each valid message of some cases as it did for the plainest.
// Only then does a count of lines show a count of runs.
func (r *Run) writesEvenly(ctx context.Context, w *witness, cases []*record) bool {
	defer r.controls.clear()
	w.awaitQuiet(r.longQuiet())
	r.witnessAddsUp(w, r.longQuiet(), func() {
		for _, c := range cases {
			valid := *c.sent
			valid.Continuation = nil
			valid.Exchanges = slices.DeleteFunc(slices.Clone(valid.Exchanges), func(x suite.Exchange) bool {
				return !suite.Allows(x.Want, suite.Accepted) && !c.result.LetThrough
			})
			if c.accepted > 0 && len(valid.Exchanges) > 0 {
				r.try(ctx, &valid, unwatched)
			}
			if c.refused && hasOtherControl(c.sent) {
				r.control(ctx, c.sent, false)
			}
		}
	})
	return w.extraRuns(r.linesPerRun) == 0
}

func lastWords(log string) string {
	log = strings.Join(strings.Fields(log), " ")
	if log == "" {
		return ""
	}
	return " Its stderr ends: " + lastBytes(log, maxDetail)
}
