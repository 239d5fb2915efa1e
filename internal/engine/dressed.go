package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// readDressed reads what became of a dressed message. A server need not serve so odd a
// message, so any refusal will do, and so will an error status or a closed connection.
func (s *sending) readDressed() {
	if s.reply.Tool != nil && s.message.Call.Dress != nil {
		s.readDressedCall()
	}
	if s.Dress == nil || s.message.Request == nil {
		return
	}
	switch {
	case errors.Is(s.err, carrier.ErrHungUp) && !is[*carrier.Crash](s.err):
		s.answer, s.err, s.replied = suite.Answer{Verdict: suite.Stopped, Detail: "the connection was closed"}, nil, true
	case s.replied && carrier.IsCatchAll(s.context.Settings.Deployment, s.message.Request, s.reply):
		s.answer, s.err = suite.Answer{Verdict: suite.Stopped, Detail: "a page that is not the route's"}, nil
	case !s.replied, s.answer.Verdict == suite.Accepted && suite.Allows(s.Want, suite.Accepted):
	case carrier.TurnedAway(s.message, s.reply), s.reply.Status >= http.StatusMultipleChoices && s.answer.Verdict != suite.Accepted:
		s.answer, s.err = suite.Answer{Verdict: suite.Stopped, Detail: fmt.Sprint("HTTP ", s.reply.Status)}, nil
	}
}

// readDressedCall reads what became of a dressed call. Any failure will do, and so will a run of the call that was signed.
func (s *sending) readDressedCall() {
	switch reply := s.reply.Tool; {
	case reply.Failed:
		s.answer, s.err = suite.Answer{Verdict: suite.Stopped, Detail: reply.Text}, nil
	case s.wentAhead() && s.Dress.Call.MayRun && !reply.Swapped:
		s.Want = []suite.Want{{Verdict: suite.Accepted}}
	}
}

// tryWays is [Run.try] for a case that may send samples through ways in. A sample that gets through
// without its way shows nothing about that, so it is left out, and the others are sent again.
func (r *Run) tryWays(ctx context.Context, c *suite.Case, quiet time.Duration) attempt {
	a, rest := r.try(ctx, c, quiet), *c
	var skip *carrier.Skip
	for a.letThrough() && a.wrong.Plain != nil {
		wrong, plain := a.wrong, r.tryPlain(ctx, a.wrong.Plain, quiet)
		showsNothing := func(x suite.Exchange) bool {
			return x.Plain != nil && x.Plain.Fault == wrong.Plain.Fault && x.Plain.Method == wrong.Plain.Method
		}
		switch {
		case plain.letThrough():
			what := cmp.Or(wrong.Plain.Method, "message")
			skip = &carrier.Skip{Reason: wrong.Plain.Fault + " even for a plain " + what + ", so no way in can be blamed"}
			r.wentAhead.CompareAndSwap(nil, skip)
		case !a.ran && wrong.isHead() && plain.refusedInBody():
			showsNothing = func(x suite.Exchange) bool { return x.Dress == wrong.Dress }
		default:
			return r.narrow(ctx, c, a)
		}
		if rest.Exchanges = slices.DeleteFunc(slices.Clone(rest.Exchanges), showsNothing); len(rest.Exchanges) == 0 {
			a.wrong, a.err = nil, cmp.Or(skip, &carrier.Skip{Reason: "the gate refuses in a body, and HEAD gets none", Inapplicable: true})
			return a
		}
		a = r.try(ctx, &rest, quiet)
	}
	if skip != nil && a.passed() {
		a.err = skip
	}
	return a
}

func (s *sending) isHead() bool {
	return s.message.Request != nil && s.message.Request.Method == http.MethodHead
}

// refusedInBody reports whether the last message was refused by a gate that only observes, and so answers 2xx to everything.
func (a attempt) refusedInBody() bool {
	return a.passed() && len(a.sendings) > 0 && a.sendings[len(a.sendings)-1].reply.Status < http.StatusMultipleChoices
}

// replayTries is how often a plain replay is sent before it counts as stopped. Behind a balancer, it gets through only at times.
const replayTries = 8

func (r *Run) tryPlain(ctx context.Context, plain *suite.Plain, quiet time.Duration) attempt {
	key, _ := plainjson.Marshal([]any{plain.Fault, plain.Method, quiet != unwatched})
	a, _ := r.controls.get(string(key), func() (a attempt, _ error) {
		tries := min(1, len(plain.Exchanges))
		if len(plain.Exchanges) > 1 && quiet == unwatched {
			tries = replayTries
		}
		for ; tries > 0 && !a.letThrough(); tries-- {
			a = r.try(ctx, &suite.Case{Exchanges: plain.Exchanges}, quiet)
		}
		return a, nil
	})
	return a
}

// narrow returns the attempt of the least dress in which a message still goes ahead.
func (r *Run) narrow(ctx context.Context, c *suite.Case, a attempt) attempt {
	for _, dress := range a.wrong.Dress.Narrower() {
		alone := *c
		alone.Exchanges = slices.DeleteFunc(slices.Clone(c.Exchanges), func(x suite.Exchange) bool { return x.Salt != a.wrong.Salt })
		alone.Exchanges[len(alone.Exchanges)-1].Dress = dress
		if narrower := r.try(ctx, &alone, a.quiet); narrower.letThrough() {
			return narrower
		}
	}
	return a
}

// holeOf says what it means if a message goes ahead through its way in.
func holeOf(x suite.Exchange) string { return x.Plain.Fault + " when " + x.Dress.String() }
