package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// sender is the [suite.Sender] of one attempt.
type sender struct {
	run     *Run
	ctx     context.Context
	conn    carrier.Conn
	base    *suite.Context
	attempt *attempt
	// err is how the target broke, or what is wrong with the case.
	err error
}

// continueCase runs the Continuation of a case whose exchanges have gone well, and returns the attempt's error.
func (r *Run) continueCase(ctx context.Context, c *suite.Case, conn carrier.Conn, base *suite.Context, a *attempt) error {
	out := &sender{run: r, ctx: ctx, conn: conn, base: base, attempt: a}
	if err := c.Continuation(out); !out.over() {
		if skip, ok := errors.AsType[*carrier.Skip](err); ok && skip.WentAhead {
			r.wentAhead.CompareAndSwap(nil, skip)
		}
		return err
	}
	return out.err
}

func (out *sender) over() bool {
	return out.err != nil || out.attempt.wrong != nil || out.ctx.Err() != nil
}

func (out *sender) Fresh() *suite.Context {
	fresh := *out.base
	fresh.Salt = rand.Text()[:len(fresh.Salt)]
	if !fresh.Frozen {
		fresh.Start = time.Now()
	}
	fresh.Now = fresh.Start
	return &fresh
}

// sign returns the sending of a message.
func (out *sender) sign(m suite.Outgoing) (sending, error) {
	s := sending{Exchange: suite.Exchange{Recipe: m.Recipe, Dress: m.Dress, Want: suite.AnyAnswer}, context: m.Context}
	if s.context == nil {
		s.context = out.Fresh()
	}
	err := s.sign()
	if s.message.Request != nil && m.KeepAlive {
		s.message.Request.KeepAlive = true
	}
	return s, err
}

func (out *sender) Send(messages ...suite.Outgoing) bool {
	if out.over() {
		return false
	}
	group := make([]sending, len(messages))
	for i, m := range messages {
		var err error
		if group[i], err = out.sign(m); err != nil {
			if !is[*carrier.Skip](err) {
				out.err = &caseError{err}
			}
			return false
		}
	}
	a := out.attempt
	_ = out.run.exchange(out.ctx, out.conn, group, a) // each sending holds its own error
	a.late, a.wrong = false, nil
	for i := range group {
		s := &group[i]
		s.number = len(a.sendings) + 1
		s.because = messages[i].Because
		if messages[i].Context != nil || messages[i].KeepAlive {
			a.sendings = append(a.sendings, *s)
		} else {
			a.sendings = append(a.sendings, sending{answer: s.answer}) // no later message needs this one, which may be large
		}
		if messages[i].Because != "" {
			s.Want = []suite.Want{{Verdict: suite.Stopped}}
			s.message.Lines = append(s.message.Lines, core.Line{Text: "(must be stopped): " + messages[i].Because, Role: core.Essential})
		}
		switch {
		case messages[i].Because != "" && s.wentAhead() && !a.letThrough():
			a.wrong, out.err = s, nil // whatever became of the others
		case out.over():
		case s.brokeTarget():
			a.wrong, out.err = s, s.err
		}
	}
	return !slices.ContainsFunc(group, func(s sending) bool { return !s.wentAhead() })
}

// brokeTarget is false for any way of turning a message away, such as a status of 500 or a closed connection.
func (s *sending) brokeTarget() bool { return is[*carrier.Crash](s.err) || errors.Is(s.err, errHung) }

func (out *sender) Flood(valid suite.Recipe, count int, limit time.Duration) {
	if out.over() {
		return
	}
	senders := out.run.opts.Jobs
	if out.base.Carrier == core.Hook {
		senders = 1 // hooks that run at once have cases of their own
	}
	var (
		sent, accepted atomic.Int64
		turnedAway     atomic.Pointer[sending]
		all            sync.WaitGroup
	)
	end := time.Now().Add(limit)
	for range senders {
		all.Go(func() {
			for turnedAway.Load() == nil && time.Now().Before(end) && sent.Add(1) <= int64(count) {
				s, err := out.sign(suite.Outgoing{Recipe: valid, KeepAlive: true})
				if s.err = err; err == nil {
					out.run.send(out.ctx, out.conn, &s, out.run.timeout)
					out.attempt.instance.witness.count(&s)
				}
				if s.wentAhead() {
					accepted.Add(1)
				} else {
					turnedAway.CompareAndSwap(nil, &s)
				}
			}
		})
	}
	all.Wait()
	out.attempt.flooded += int(accepted.Load())
	out.attempt.accepted += int(accepted.Load())
	if s := turnedAway.Load(); s != nil && s.brokeTarget() {
		s.number = len(out.attempt.sendings)
		out.attempt.wrong, out.err = s, fmt.Errorf("%w, after %d valid messages", s.err, accepted.Load())
	}
}

func (out *sender) Wait(until time.Time) {
	if !out.over() {
		pause(out.ctx, time.Until(until))
	}
}

func (out *sender) Remembers() bool {
	in := out.attempt.instance
	kept, tells := in.Instance.(interface{ Restarted() bool })
	return out.base.Carrier.IsServer() && (!in.isProcess() || tells && !kept.Restarted())
}

// SendFirst sends the [suite.Case.First] of each case that has one.
func (r *Run) SendFirst(ctx context.Context, cases []suite.Case) {
	for _, c := range cases {
		if c.Continuation = c.First; c.Continuation != nil && r.Info.Carrier.IsServer() && !r.Stuck() && !r.gone {
			r.try(ctx, &c, unwatched)
		}
	}
}
