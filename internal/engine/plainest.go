package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// retryPause spaces out the messages to a server that is still starting.
	retryPause = 200 * time.Millisecond
	// maxDrops is how often such a server may hang up on the plainest exchange, unless the user has said to wait longer.
	maxDrops = 3
)

// awaitPlainest sends the plainest exchange until it gets a verdict or the wait
// is over. A proxy takes connections long before the application behind it is up.
func (r *Run) awaitPlainest(ctx context.Context) attempt {
	if r.Info.Carrier == core.Hook { // its first run may have to fetch or compile it
		r.timeout = core.StartLimit(r.opts.Timeout)
		defer func() { r.timeout = r.opts.Timeout }()
	}
	for tries := 1; ; tries++ {
		a := r.tryPlainest(ctx)
		if a.err == nil || a.skip() != nil || a.invalid() || r.trouble() != nil || ctx.Err() != nil {
			return a
		}
		dropped := errors.Is(a.err, carrier.ErrHungUp) && tries <= maxDrops
		unreachable, _ := errors.AsType[*core.Unreachable](a.err)
		if unreachable != nil && unreachable.Lasting || !dropped && time.Now().After(r.readyBy) {
			return a
		}
		pause(ctx, retryPause)
		r.hangs.Store(0)
		if a.unreachable() {
			r.instances.clear() // one that has failed to start is not started again
			r.servers.clear()
		}
	}
}

// tryPlainest sends the plainest exchange and, if that is refused, each of the suite's fallbacks.
func (r *Run) tryPlainest(ctx context.Context) attempt {
	plainest := r.try(ctx, single(r.suite.Plainest), unwatched)
	if plainest.err != nil || plainest.passed() {
		return plainest
	}
	for _, variants := range r.suite.Fallbacks {
		if slices.ContainsFunc(variants, r.turnedOff) {
			continue
		}
		r.Env.Capabilities = append(r.declaredIn(r.suite), variants...)
		if other := r.try(ctx, single(r.suite.Plainest), unwatched); other.passed() {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the target accepts the plainest valid message only with %q, so it was tested that way.",
				r.suite.Name, strings.Join(variants, ",")))
			return other
		}
	}
	r.Env.Capabilities = r.declaredIn(r.suite)
	return plainest
}

// whyStuck says what to do about a target that does not accept the plainest exchange.
func (r *Run) whyStuck(ctx context.Context) string {
	unsupported, isUnsupported := errors.AsType[*core.Unsupported](r.stuck.err)
	switch {
	case isUnsupported:
		return fmt.Sprintf(`It declares %.80q but answers "unsupported": fill that in, or stop declaring it.`, unsupported.Capability)
	case r.stuck.wrong != nil && r.stuck.wrong.answer.Hint != "":
		return r.stuck.wrong.answer.Hint
	case r.stuck.hung():
		return strings.TrimSpace("It gave no answer in time. " + r.Info.SilenceHint)
	case r.stuck.err != nil:
		return "It gave no verdict: run it by hand on that message, and see its log."
	case r.ignoresClock(ctx):
		return `It accepts that message on the real clock only: judge at the time that you are given, or go without the capability "clock".`
	}
	var advice []string
	if r.suite.Diagnose != nil {
		found := false
		advice = append(advice, r.suite.Diagnose(r.Env, func(recipe suite.Recipe) bool {
			found = r.hangs.Load() == 0 && r.try(ctx, single(suite.Exchange{Recipe: recipe, Want: r.suite.Plainest.Want}), unwatched).passed()
			return found
		}))
		if !found && r.getsPastSignature(ctx) {
			return "Its signature verifies, since a forged copy gets another answer. Look at the later check that the answer names."
		}
	}
	if r.Info.UserStarted {
		advice = append(advice, "Check that it was started on the folder given to --fixtures: every folder has its own keys.")
	}
	return strings.Join(advice, " ")
}

// getsPastSignature reports whether the target refuses the plainest exchange in another way than a forgery of it.
func (r *Run) getsPastSignature(ctx context.Context) bool {
	a := r.try(ctx, r.forgery(), unwatched)
	return r.hangs.Load() == 0 && a.passed() && a.refused() && r.stuck.wrong != nil && a.sendings[0].answer.String() != r.stuck.wrong.answer.String()
}

// ignoresClock reports whether a target that refuses the plainest exchange at the runner's time accepts it at its own.
func (r *Run) ignoresClock(ctx context.Context) bool {
	plainest, env := single(r.suite.Plainest), *r.Env
	env.Capabilities = slices.DeleteFunc(slices.Clone(env.Capabilities), func(name string) bool { return name == suite.Clock })
	return r.freezes(plainest) && r.in(&env).try(ctx, plainest, unwatched).passed()
}
