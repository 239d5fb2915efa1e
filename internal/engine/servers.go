package engine

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxStarting bounds the servers that start at once, before any case needs them.
const maxStarting = 8

// Plan says what a run is going to be given, so that its servers need not be waited for.
type Plan struct {
	Cases []suite.Case
	// Share lets the cases run in the set-ups of [suite.Preparation.Share], which suit only the built-in cases.
	Share bool
}

// Close gives up on the servers that are still starting. It comes before the target is closed.
func (r *Run) Close() {
	for _, stop := range r.stopStarting {
		stop()
	}
	r.starting.Wait()
}

// startsServers reports whether each set-up takes a process of its own.
func (r *Run) startsServers() bool {
	return r.Info.Carrier.IsServer() && !r.Info.UserStarted && !r.Info.InProcess
}

// startFirstServers starts those that are needed whatever the probes find: their own, and all that do not depend on the clock.
func (r *Run) startFirstServers(ctx context.Context) {
	env := *r.Env
	if !r.turnedOff(suite.Clock) && slices.ContainsFunc(r.suite.Capabilities, isClockProbe) {
		env.Capabilities = append(slices.Clone(env.Capabilities), suite.Clock)
	}
	withClock := r.in(&env)
	withClock.plan = r.plan
	cases := []suite.Case{*single(r.suite.Plainest)}
	if at := slices.IndexFunc(r.suite.Capabilities, isClockProbe); at >= 0 {
		cases = append(cases, *r.suite.Capabilities[at].Probes[0])
	}
	for _, c := range r.plan.Cases {
		if !withClock.freezes(withClock.shared(&c)) {
			cases = append(cases, c)
		}
	}
	r.startServers(ctx, withClock, cases)
}

func isClockProbe(c suite.Capability) bool { return c.Name == suite.Clock && c.Probes != nil }

// startServers starts the server of each case that fits a target, which is as another run sees it.
func (r *Run) startServers(ctx context.Context, target *Run, cases []suite.Case) {
	if !r.startsServers() || len(r.plan.Cases) == 0 {
		return
	}
	var instances []*instance
	for i := range cases {
		if c := target.shared(&cases[i]); target.fit(c) == nil {
			base, _ := target.contextFor(c)
			if in, err := r.open(ctx, base, nil); err == nil && !slices.Contains(instances, in) { // its case will show an error
				instances = append(instances, in)
			}
		}
	}
	ctx, stop := context.WithCancel(ctx)
	r.stopStarting = append(r.stopStarting, stop)
	r.starting.Go(func() {
		var starting errgroup.Group
		starting.SetLimit(maxStarting)
		for _, in := range instances {
			starting.Go(func() error { return in.start(ctx) })
		}
		_ = starting.Wait() // a server remembers why it did not start
	})
}

func (in *instance) start(ctx context.Context) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	conn, err := in.Begin(ctx)
	if err == nil {
		conn.End()
	}
	return err
}

// shared returns a case as it runs on a server that it shares with cases of other set-ups, or else the case itself.
func (r *Run) shared(c *suite.Case) *suite.Case {
	if !r.plan.Share || r.suite.Share == nil || !r.startsServers() || r.fit(c) != nil {
		return c
	}
	setup, freeze := r.suite.Share(c.Setup, r.freezes(c))
	moved := *c
	if moved.Setup = setup; freeze && r.Env.Has(suite.Clock) && !movesClock(c) {
		moved.Needs = append(slices.Clip(c.Needs), suite.Clock)
	}
	if string(setup) == string(c.Setup) && r.freezes(&moved) == r.freezes(c) {
		return c
	}
	return &moved
}

// tryShared runs a case on a shared server. Only a pass stands there: the rest
// of that set-up may be to blame for anything else, so the case then gets its own.
func (r *Run) tryShared(ctx context.Context, c *suite.Case, mayCrash bool) *record {
	moved := r.shared(c)
	first := r.tryWithControl(ctx, moved, mayCrash)
	if moved == c {
		return first
	}
	if first.result.Outcome == core.Pass && first.instance != nil && first.instance.used.Load() {
		return first
	}
	own := r.tryWithControl(ctx, c, mayCrash)
	if first.result.LetThrough && !own.result.LetThrough {
		first.onlyShared = true
		return first
	}
	return own
}
