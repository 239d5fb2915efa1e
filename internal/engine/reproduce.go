package engine

import (
	"bytes"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxBefore is how many earlier messages are kept with one that went wrong.
const maxBefore = 8

// wrongSending returns the sending that went wrong, if any, with the earlier ones that it may need.
func (a attempt) wrongSending() *sending {
	s := a.wrong
	if s == nil && a.unpreferred == nil {
		return nil
	} else if s == nil {
		s = a.unpreferred
	}
	kept := *s
	for _, earlier := range a.sendings[:max(0, min(s.number-1, len(a.sendings)))] {
		follows := s.because != "" && earlier.number == s.number-1
		if earlier.context != nil && (earlier.context.Salt == s.context.Salt || follows) {
			kept.before = append(kept.before, earlier)
		}
	}
	kept.before = slices.Clone(kept.before[max(0, len(kept.before)-maxBefore):])
	return &kept
}

// isCopy reports whether the message had been sent before.
func (s *sending) isCopy() bool {
	return s != nil && slices.ContainsFunc(s.before, func(b sending) bool { return bytes.Equal(b.message.Wire(), s.message.Wire()) })
}

// history returns the exchanges that send the earlier messages again, whatever becomes of them, and then this one.
func (s *sending) history() (exchanges []suite.Exchange) {
	for _, b := range append(slices.Clip(s.before), *s) {
		x := suite.Exchange{Recipe: b.Recipe, At: b.At, Cut: b.context.Cut, Want: suite.AnyAnswer}
		if b.context.Salt != s.context.Salt {
			x.Salt = "other"
		}
		exchanges = append(exchanges, x)
	}
	exchanges[len(exchanges)-1].Want = s.Want
	return exchanges
}

// reproduce makes a failure's messages again with the published keys, so that nothing in them is good at the user's own server.
func (r *Run) reproduce(rules []string, s *sending) *core.Reproduction {
	again := &core.Reproduction{}
	if r.suite.Spec != nil && len(rules) > 0 {
		again.Spec = r.suite.Spec(rules[0])
	}
	if s == nil || s.message.Client != nil {
		return again
	}
	env := *r.Env
	env.Keys = suite.GoldenKeys
	var messages []carrier.Message
	for _, one := range append(slices.Clip(s.before), *s) {
		one.context = new(*one.context)
		if one.context.Env = &env; one.sign() != nil {
			return again
		}
		messages = append(messages, one.message)
	}
	frozen, last := *s.context, messages[len(messages)-1]
	frozen.Env, frozen.Frozen = &env, true
	setup, _ := r.suite.Render(&frozen) // it has been rendered before
	text := func(raw []byte) string { return r.secrets.Hide(clip.Text(string(raw), maxWire)) }
	again.Time, again.Setup, again.Base = frozen.Now.Unix(), r.secrets.Hide(string(setup)), text(last.Base)
	for _, m := range messages {
		again.Messages = append(again.Messages, text(m.Wire()))
	}
	again.Script = r.secrets.Hide(r.Info.Script(messages))
	return again
}
