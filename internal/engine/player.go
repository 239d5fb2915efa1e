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

var (
	notAhead  = []suite.Want{{Verdict: suite.Stopped}, {Verdict: suite.NoVerdict}}
	anyAnswer = append([]suite.Want{{Verdict: suite.Accepted}}, notAhead...)
)

// player is the [suite.Player] of one attempt.
type player struct {
	run     *Run
	ctx     context.Context
	conn    carrier.Conn
	base    *suite.Context
	attempt *attempt
	// err is how the target broke, or what is wrong with the case.
	err error
}

// playOn runs the Play of a case whose exchanges have gone well, and returns the attempt's error.
func (r *Run) playOn(ctx context.Context, c *suite.Case, conn carrier.Conn, base *suite.Context, a *attempt) error {
	p := &player{run: r, ctx: ctx, conn: conn, base: base, attempt: a}
	if err := c.Play(p); !p.over() {
		return err
	}
	return p.err
}

func (p *player) over() bool { return p.err != nil || p.attempt.wrong != nil || p.ctx.Err() != nil }

func (p *player) Fresh() *suite.Context {
	fresh := *p.base
	fresh.Salt = rand.Text()[:len(fresh.Salt)]
	if !fresh.Frozen {
		fresh.Start = time.Now()
	}
	fresh.Now = fresh.Start
	return &fresh
}

// sign returns the sending of a move.
func (p *player) sign(m suite.Move) (sending, error) {
	s := sending{Exchange: suite.Exchange{Recipe: m.Recipe, Want: anyAnswer}, context: m.Context}
	if s.context == nil {
		s.context = p.Fresh()
	}
	err := s.sign()
	if s.message.Request != nil && m.KeepAlive {
		s.message.Request.KeepAlive = true
	}
	return s, err
}

func (p *player) Send(moves ...suite.Move) bool {
	if p.over() {
		return false
	}
	group := make([]sending, len(moves))
	for i, m := range moves {
		var err error
		if group[i], err = p.sign(m); err != nil {
			if !is[*carrier.Skip](err) {
				p.err = &caseError{err}
			}
			return false
		}
	}
	a := p.attempt
	_ = p.run.exchange(p.ctx, p.conn, group, a) // each sending holds its own error
	a.late, a.wrong = false, nil
	for i := range group {
		s := &group[i]
		s.number = len(a.sendings) + 1
		s.because = moves[i].Because
		if moves[i].Context != nil || moves[i].KeepAlive {
			a.sendings = append(a.sendings, *s)
		} else {
			a.sendings = append(a.sendings, sending{answer: s.answer}) // no later message needs this one, which may be large
		}
		if moves[i].Because != "" {
			s.Want = notAhead[:1]
			s.message.Lines = append(s.message.Lines, core.Line{Text: "(must be stopped): " + moves[i].Because, Role: core.Essential})
		}
		switch {
		case p.over():
		case moves[i].Because != "" && s.wentAhead():
			a.wrong = s
		case s.brokeTarget():
			a.wrong, p.err = s, s.err
		}
	}
	return !slices.ContainsFunc(group, func(s sending) bool { return !s.wentAhead() })
}

// brokeTarget is false for any way of turning a message away, such as a status of 500 or a closed connection.
func (s *sending) brokeTarget() bool { return is[*carrier.Crash](s.err) || errors.Is(s.err, errHung) }

func (p *player) Flood(valid suite.Recipe, count int, limit time.Duration) {
	if p.over() {
		return
	}
	senders := p.run.opts.Jobs
	if p.base.Carrier == core.Hook {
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
				s, err := p.sign(suite.Move{Recipe: valid, KeepAlive: true})
				if s.err = err; err == nil {
					p.run.send(p.ctx, p.conn, &s, p.run.timeout)
					p.attempt.instance.witness.count(&s)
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
	p.attempt.flooded += int(accepted.Load())
	p.attempt.accepted += int(accepted.Load())
	if s := turnedAway.Load(); s != nil && s.brokeTarget() {
		s.number = len(p.attempt.sendings)
		p.attempt.wrong, p.err = s, fmt.Errorf("%w, after %d valid messages", s.err, accepted.Load())
	}
}

func (p *player) Wait(until time.Time) {
	if !p.over() {
		pause(p.ctx, time.Until(until))
	}
}

func (p *player) Remembers() bool {
	in := p.attempt.instance
	kept, tells := in.Instance.(interface{ Restarted() bool })
	return p.base.Carrier.IsServer() && (!in.isProcess() || tells && !kept.Restarted())
}

// PlayFirst plays the [suite.Case.First] of each case that has one.
func (r *Run) PlayFirst(ctx context.Context, cases []suite.Case) {
	for _, c := range cases {
		if c.Play = c.First; c.Play != nil && r.Info.Carrier.IsServer() && !r.Stuck() && !r.gone {
			r.try(ctx, &c, unwatched)
		}
	}
}
