package engine

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// excuse reads what became of a dressed message. A server need not serve so odd a
// message, so any refusal will do, and so will an error status or a closed connection.
func (s *sending) excuse() {
	if s.Dress == nil || s.message.Request == nil {
		return
	}
	switch {
	case errors.Is(s.err, wire.ErrHungUp) && !is[*carrier.Crash](s.err):
		s.answer, s.err, s.replied = suite.Answer{Verdict: suite.Stopped, Detail: "the connection was closed"}, nil, true
	case !s.replied, s.answer.Verdict == suite.Accepted && suite.Allows(s.Want, suite.Accepted):
	case carrier.TurnedAway(s.message, s.reply), s.reply.Status >= http.StatusMultipleChoices && s.answer.Verdict != suite.Accepted:
		s.answer, s.err = suite.Answer{Verdict: suite.Stopped, Detail: fmt.Sprint("HTTP ", s.reply.Status)}, nil
	}
}

// wentAhead reports whether a trial ended with a message that went ahead and should not have.
func (t trial) wentAhead() bool {
	return t.err == nil && t.wrong != nil && (t.ran || t.wrong.answer.Verdict == suite.Accepted)
}

// tryWays is [Run.try] for a case that may send samples through ways in. A sample that gets through
// without its way shows nothing about that, so it is left out, and the others are sent again.
func (r *Run) tryWays(ctx context.Context, c *suite.Case, patience time.Duration) trial {
	t, rest := r.try(ctx, c, patience), *c
	var open *suite.Plain
	for t.wentAhead() && t.wrong.Plain != nil {
		if !r.letsThrough(ctx, t.wrong.Plain, patience) {
			return r.narrow(ctx, c, t)
		}
		open = t.wrong.Plain
		rest.Exchanges = slices.DeleteFunc(slices.Clone(rest.Exchanges), func(x suite.Exchange) bool { return x.Plain.Fault == open.Fault })
		if len(rest.Exchanges) == 0 {
			break
		}
		t = r.try(ctx, &rest, patience)
	}
	if open != nil && (t.passed() || len(rest.Exchanges) == 0) {
		t.wrong, t.err = nil, &carrier.Skip{Reason: open.Fault + " even for a plain message, so no way in can be blamed"}
	}
	return t
}

// plainTries is how often a plain sample is sent before it counts as stopped. Behind a balancer, a replay gets through only at times.
const plainTries = 8

func (r *Run) letsThrough(ctx context.Context, plain *suite.Plain, patience time.Duration) bool {
	key, _ := plainjson.Marshal([]any{plain.Fault, patience != unwatched})
	t, _ := r.controls.get(string(key), func() (t trial, _ error) {
		for tries := 0; tries < plainTries && plain.Exchanges != nil && !t.wentAhead(); tries++ {
			t = r.try(ctx, &suite.Case{Exchanges: plain.Exchanges}, patience)
		}
		return t, nil
	})
	return t.wentAhead()
}

// narrow returns the trial of the least dress in which a message still goes ahead.
func (r *Run) narrow(ctx context.Context, c *suite.Case, t trial) trial {
	for _, dress := range t.wrong.Dress.Narrower() {
		alone := *c
		alone.Exchanges = slices.DeleteFunc(slices.Clone(c.Exchanges), func(x suite.Exchange) bool { return x.Salt != t.wrong.Salt })
		alone.Exchanges[len(alone.Exchanges)-1].Dress = dress
		if narrower := r.try(ctx, &alone, t.patience); narrower.wentAhead() {
			return narrower
		}
	}
	return t
}

// blameWay names the way in as the cause of a result, if a message went ahead through one.
func blameWay(result *core.Result, c *suite.Case, t trial) {
	if t.wentAhead() && t.wrong.Plain != nil {
		result.Cause, result.Hint = t.wrong.Plain.Fault+" when "+t.wrong.Dress.String(), c.Hint
	}
}
