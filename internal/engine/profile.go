package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Publish serves what a suite's target may fetch, until stop is called. It comes before [Session.Prepare].
func (s *Session) Publish(tested *suite.Suite) (stop func(), err error) {
	if tested.Publish == nil {
		return func() {}, nil
	}
	env, given := s.envFor(tested), s.opts.Settings.KeysAt
	end, err := tested.Publish(env)
	if err != nil {
		return nil, err
	}
	s.opts.Settings.KeysAt = env.Settings.KeysAt
	return func() {
		end()
		s.opts.Settings.KeysAt = given
	}, nil
}

func (s *Session) envFor(tested *suite.Suite) *suite.Env {
	return &suite.Env{
		Carrier: s.Info.Carrier, Keys: s.opts.Keys, Settings: s.opts.Settings, Capabilities: s.declaredIn(tested),
		Thorough: s.opts.Thorough, UserStarted: s.Info.UserStarted,
	}
}

// Find returns a suite under the profile that the target is seen to have. An error means that none could be found.
func (s *Session) Find(ctx context.Context, unprofiled *suite.Suite) (*suite.Suite, error) {
	stop, err := s.Publish(unprofiled)
	if err != nil {
		return nil, err
	}
	defer stop()
	r := &Run{Session: s, suite: unprofiled, timeout: s.opts.Timeout, Env: s.envFor(unprofiled)}
	switch first := r.awaitPlainest(ctx); {
	case first.unreachable() || first.invalid():
		return nil, s.hideIn(first.err)
	case first.skip() != nil:
		return nil, first.skip()
	}
	found, err := unprofiled.Find(r.Env, func(exchanges ...suite.Exchange) []suite.Answer {
		if s.Halted() {
			return nil
		}
		return r.answers(ctx, exchanges)
	})
	if s.Halted() {
		err = fmt.Errorf("%w, so its profile cannot be found: waited %v; --timeout raises that", errHung, r.timeout)
	}
	return found, cmp.Or(ctx.Err(), s.trouble(), err)
}
