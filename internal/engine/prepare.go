package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Run is one suite in a session. Its methods are not for concurrent use.
type Run struct {
	// Env holds the capabilities that the target declared or showed.
	Env *core.Env
	// Diagnoses each name one cause of many failures.
	Diagnoses []string
	// Notes say what could not be seen.
	Notes []string

	*Session
	suite     *core.Suite
	declared  []string
	instances memo[setupKey, *instance]
	controls  memo[string, trial]
	// stuck is the trial of the plainest exchange, if the target did not accept it.
	stuck *trial
	// unable says why a server cannot be sent the plainest exchange, and so is sent nothing.
	unable *core.Skip
	// unprobed says, by capability, why its probe could not be sent.
	unprobed map[string]*core.Skip
	// witnessed is true if the target's handler writes a witness, and
	// linesPerRun is how many lines it wrote for the plainest exchange.
	witnessed   bool
	linesPerRun int64
}

// Prepare learns what the target can do in a suite: whether it accepts the
// plainest exchange, whether it has a witness, and what the probes find.
// An error means that the target cannot be tested at all.
func (s *Session) Prepare(ctx context.Context, suite *core.Suite) (*Run, error) {
	r := &Run{Session: s, suite: suite, unprobed: map[string]*core.Skip{}}
	r.declared = slices.Concat(s.Info.Suites[suite.Name], s.opts.With)
	for _, capability := range suite.Capabilities {
		if slices.Contains(capability.Always, s.Info.Carrier) {
			r.declared = append(r.declared, capability.Name)
		}
	}
	r.declared = slices.DeleteFunc(r.declared, func(name string) bool { return slices.Contains(s.opts.Without, name) })
	slices.Sort(r.declared)
	r.declared = slices.Compact(r.declared)
	r.Env = &core.Env{Carrier: s.Info.Carrier, Keys: s.opts.Keys, Settings: s.opts.Settings, Capabilities: slices.Clone(r.declared)}

	plainest := r.awaitPlainest(ctx)
	switch _, unreachable := errors.AsType[*core.Unreachable](plainest.err); {
	case ctx.Err() != nil:
		return r, nil //nolint:nilerr // every case will be skipped
	case unreachable || plainest.invalid():
		return nil, s.hideIn(plainest.err)
	case plainest.skip() != nil && (r.Info.Carrier == core.Gate || r.Info.Carrier == core.MCP):
		r.unable = &core.Skip{Reason: plainest.skip().Reason}
		return r, nil
	case plainest.skip() != nil: // such as an adapter that only signs
	case !plainest.passed():
		r.stuck = &plainest
		r.Diagnoses = append(r.Diagnoses, r.diagnose(ctx, plainest))
		return r, nil
	default:
		r.findWitness(plainest.instance)
	}
	r.probe(ctx)
	r.instances.each((*instance).forgetCrashes) // a probe is no case
	return r, nil                               //nolint:nilerr // a skipped plainest exchange is no error
}

// tryPlainest sends the plainest exchange and, if that is refused, each of the suite's fallbacks.
func (r *Run) tryPlainest(ctx context.Context) trial {
	plainest := r.try(ctx, single(r.suite.Plainest), unwatched)
	for _, variants := range r.suite.Fallbacks {
		if plainest.err != nil || plainest.passed() || slices.ContainsFunc(variants, func(name string) bool { return slices.Contains(r.opts.Without, name) }) {
			continue
		}
		r.Env.Capabilities = slices.Concat(r.declared, variants)
		if other := r.try(ctx, single(r.suite.Plainest), unwatched); other.passed() {
			r.Notes = append(r.Notes, fmt.Sprintf("%s: the target accepts the plainest valid message only with %q, so it was tested that way.",
				r.suite.Name, strings.Join(variants, ",")))
			return other
		}
		r.Env.Capabilities = slices.Clone(r.declared)
	}
	return plainest
}

func single(x core.Exchange) *core.Case { return &core.Case{Exchanges: []core.Exchange{x}} }

func (r *Run) diagnose(ctx context.Context, plainest trial) string {
	text := fmt.Sprintf("%s: the target does not accept the plainest valid message, so no other case can show anything.", r.suite.Name)
	if unsupported, ok := errors.AsType[*core.Unsupported](plainest.err); ok {
		return text + fmt.Sprintf(` It declares %.80q but answers "unsupported": fill that in, or stop declaring it.`, unsupported.Capability)
	} else if plainest.wrong != nil && plainest.wrong.answer.Hint != "" {
		return text + " " + plainest.wrong.answer.Hint
	} else if plainest.err != nil {
		return text + " It gave no verdict: run it by hand on that message, and see its log."
	}
	if r.suite.Diagnose != nil {
		text += " " + r.suite.Diagnose(r.Env, func(recipe core.Recipe) bool {
			return r.hangs.Load() == 0 && r.try(ctx, single(core.Exchange{Recipe: recipe, Want: r.suite.Plainest.Want}), unwatched).passed()
		})
	}
	if r.Info.Fixed {
		text += " Check that it was started on the folder given to --fixtures: every folder has its own keys."
	}
	return text
}

func (r *Run) findWitness(in *instance) {
	if r.Info.Carrier != core.Gate && r.Info.Carrier != core.MCP {
		return
	}
	if r.witnessed = in.witness.await(r.opts.Linger); r.witnessed {
		time.Sleep(r.opts.Linger / glances) // it may write in pieces
		in.witness.grown()
		r.linesPerRun = in.witness.lines
		return
	}
	r.Notes = append(r.Notes, "Execution was not observed: a handler that runs after a refusal would go unnoticed. "+
		"To check that, have the handler append a line to the file named in GTP_WITNESS.")
}

// probe finds the capabilities of a target that has no way to declare them.
func (r *Run) probe(ctx context.Context) {
	if r.Info.Suites != nil {
		return
	}
	for _, capability := range r.suite.Capabilities {
		if capability.Probe == nil || r.Env.Has(capability.Name) || slices.Contains(r.opts.Without, capability.Name) {
			continue
		}
		r.Env.Capabilities = append(r.Env.Capabilities, capability.Name)
		if t := r.try(ctx, capability.Probe, unwatched); !t.passed() {
			r.unprobed[capability.Name] = t.skip()
			r.Env.Capabilities = r.Env.Capabilities[:len(r.Env.Capabilities)-1]
		}
	}
}

// fit says why a case cannot run on this target, if it cannot.
func (r *Run) fit(c *core.Case) error {
	if len(c.On) > 0 && !slices.Contains(c.On, r.Info.Carrier) {
		nouns := make([]string, len(c.On))
		for i, carrier := range c.On {
			nouns[i] = carrier.Noun()
		}
		return core.Cannot("only for %s", strings.Join(nouns, " or "))
	}
	if r.unable != nil {
		return r.unable
	}
	for _, variant := range r.suite.Variants(c.Needs) {
		if !r.Env.Has(variant) {
			return core.Cannot("only with %q", variant)
		}
	}
	needs := slices.Clip(c.Needs)
	for _, x := range exchangesFor(r.Env, c) {
		if r.Info.Carrier == core.Adapter {
			needs = append(needs, x.Recipe.Op())
		}
		if x.At > core.MaxWait || x.At < 0 {
			needs = append(needs, core.Clock)
		}
	}
	for _, need := range needs {
		if skip := r.unprobed[need]; skip != nil {
			return skip
		} else if !r.Env.Has(need) {
			return lacks(need)
		}
	}
	if slices.Contains(needs, core.Clock) && !r.timeMoves() && movesClock(c) {
		return core.Cannot("the clock of a running server cannot be moved")
	}
	if r.Info.Fixed && (c.Setup != nil || slices.Contains(needs, core.Clock)) {
		return &core.Skip{Reason: "it needs another set-up, so a command that the runner can start rather than a URL"}
	}
	return nil
}

// exchangesFor leaves out the optional exchanges that a target cannot answer, unless that is all of them.
func exchangesFor(env *core.Env, c *core.Case) []core.Exchange {
	unanswerable := func(x core.Exchange) bool {
		return x.Optional && env.Carrier == core.Adapter && !env.Has(x.Recipe.Op())
	}
	if rest := slices.DeleteFunc(slices.Clone(c.Exchanges), unanswerable); len(rest) > 0 {
		return rest
	}
	return c.Exchanges
}

func lacks(capability string) error {
	return &core.Skip{Reason: fmt.Sprintf("the target lacks the capability %q", capability)}
}

func movesClock(c *core.Case) bool {
	return slices.ContainsFunc(c.Exchanges, func(x core.Exchange) bool { return x.At != 0 })
}

// timeMoves reports whether the carrier gives the time with each message rather than once at the start.
func (r *Run) timeMoves() bool { return r.Info.Carrier == core.Adapter || r.Info.Carrier == core.Hook }

// freezes reports whether a case is judged at the runner's time. Hooks and
// servers keep their own clock where they can, since that is the one they are deployed with.
func (r *Run) freezes(c *core.Case) bool {
	return r.Env.Has(core.Clock) &&
		(r.Info.Carrier == core.Adapter || slices.Contains(c.Needs, core.Clock) || movesClock(c) && r.timeMoves())
}
