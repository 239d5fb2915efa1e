package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Run is one suite in a session. Its methods are not for concurrent use.
type Run struct {
	// Env holds the capabilities that the target declared or showed.
	Env *suite.Env
	// Diagnoses each name one cause of many failures.
	Diagnoses []string
	// Notes say what could not be seen.
	Notes []string
	// ExtraRuns counts the runs of the handler that neither an acceptance nor a failed case accounts for.
	ExtraRuns int

	*Session
	suite *suite.Suite
	plan  Plan
	// starting counts the goroutines that start servers ahead of their cases, and stopStarting ends them.
	starting     sync.WaitGroup
	stopStarting []context.CancelFunc
	// timeout bounds each exchange.
	timeout   time.Duration
	instances memo[setupKey, *instance]
	controls  memo[string, attempt]
	// stuck is the attempt of the plainest exchange, if the target did not accept it.
	stuck *attempt
	// unable says why a server cannot be sent the plainest exchange, and so is sent nothing.
	unable *carrier.Skip
	// unprobed says, by capability, why its probe could not be sent.
	unprobed map[string]*carrier.Skip
	// witnessed is true if the target's handler writes a witness, and
	// linesPerRun is how many lines it wrote for the plainest exchange.
	witnessed   bool
	linesPerRun int64
}

// Stuck reports whether the target did not accept the plainest exchange, so that no case will be sent.
func (r *Run) Stuck() bool { return r.stuck != nil }

// Unable says why a server cannot be sent even the plainest exchange, if it cannot. It is then sent nothing.
func (r *Run) Unable() *carrier.Skip { return r.unable }

// Prepare learns what the target can do in a suite: whether it accepts the
// plainest exchange, whether it has a witness, and what the probes find.
// An error means that the target cannot be tested at all.
func (s *Session) Prepare(ctx context.Context, tested *suite.Suite) (*Run, error) {
	return s.PrepareFor(ctx, tested, Plan{})
}

// PrepareFor is [Session.Prepare], and meanwhile starts the servers that some cases need. The caller closes the run.
func (s *Session) PrepareFor(ctx context.Context, tested *suite.Suite, plan Plan) (*Run, error) {
	r := &Run{Session: s, Env: s.envFor(tested), suite: tested, plan: plan, timeout: s.opts.Timeout, unprobed: map[string]*carrier.Skip{}}
	if s.gone {
		return r, nil
	}
	r.startFirstServers(ctx)
	if err := cmp.Or(r.learn(ctx), s.trouble()); err != nil {
		r.Close()
		return nil, s.hideIn(err)
	}
	return r, nil
}

// learn sends the plainest exchange, and then the probes.
func (r *Run) learn(ctx context.Context) error {
	plainest, isServer := r.awaitPlainest(ctx), r.Info.Carrier.IsServer()
	switch {
	case ctx.Err() != nil: // every case will be skipped
	case r.trouble() != nil:
		return r.trouble()
	case r.Info.UserStarted && r.givesUp(ctx, plainest, "before the suite "+r.suite.Name): // what it did in earlier suites stands
	case plainest.unreachable() || plainest.invalid():
		return plainest.err
	case plainest.skip() != nil && isServer:
		r.unable = &carrier.Skip{Reason: plainest.skip().Reason}
	case plainest.skip() != nil: // an adapter that only signs skips the plainest exchange
		r.answered = true
		if r.survey(ctx); r.try(ctx, single(r.suite.Plainest), unwatched).passed() { // in a variant that the survey found
			return nil
		}
		return r.checkOnlySigns(plainest.skip())
	case plainest.passed():
		r.answered = true
		if isServer {
			r.findWitness(&plainest.instance.witness)
		}
		r.survey(ctx)
		r.probe(ctx)
		r.startServers(ctx, r, r.plan.Cases)
		r.instances.each((*instance).forgetCrashes) // a probe is no case
		return r.checkWrites(ctx)
	default:
		r.stuck = &plainest
		if why := r.whyStuck(ctx); !r.stuckFor[why] {
			r.stuckFor[why] = true
			r.Diagnoses = append(r.Diagnoses, strings.TrimSpace(fmt.Sprintf(
				"%s: the target does not accept the plainest valid message, so no other case can show anything. %s", r.suite.Name, why)))
		}
	}
	return nil //nolint:nilerr // an interrupted run still has results
}

// checkOnlySigns returns an error for a target that cannot be sent the plainest exchange, though what it declares makes it a verifier.
func (r *Run) checkOnlySigns(skip *carrier.Skip) error {
	op := r.suite.Plainest.Recipe.Op()
	isVerifiers := func(c suite.Capability) bool {
		isCheck := slices.ContainsFunc(r.suite.OptionalChecks, func(check suite.OptionalCheck) bool { return check.Capability == c.Name })
		return (c.Name == op || isCheck) && slices.Contains(r.Info.Suites[r.suite.Name], c.Name)
	}
	if at := slices.IndexFunc(r.suite.Capabilities, isVerifiers); at >= 0 && !r.turnedOff(op) {
		return fmt.Errorf("the target declares %q in %s, but would verify nothing: %w", r.suite.Capabilities[at].Name, r.suite.Name, skip)
	}
	return nil
}

// checkWrites returns an error for a server that lists none of the tools that write: the cases that matter most would all be skipped.
func (r *Run) checkWrites(ctx context.Context) error {
	if r.Info.Carrier != core.MCP || len(r.suite.Writes) == 0 {
		return nil
	}
	var missing *carrier.Skip
	for _, write := range r.suite.Writes {
		switch skip := r.try(ctx, single(suite.Exchange{Recipe: write, Want: suite.AnyAnswer}), unwatched).skip(); {
		case skip == nil:
			return nil
		case skip.Unlisted:
			missing = cmp.Or(missing, skip)
		}
	}
	if missing == nil {
		return nil
	}
	return &core.Unreachable{
		Err:  fmt.Errorf("no write could be tested: %w", missing),
		Hint: "Name each of its tools, as in --tool 'write orders.create'. To say that it has no write, name only its reads.",
	}
}

// declaredIn returns the capabilities that the target or the user claims in a suite.
func (s *Session) declaredIn(suite *suite.Suite) []string {
	declared := slices.Concat(s.Info.Suites[suite.Name], s.opts.With)
	slices.Sort(declared)
	return slices.DeleteFunc(slices.Compact(declared), s.turnedOff)
}

func (s *Session) turnedOff(capability string) bool {
	return slices.Contains(s.opts.Without, capability)
}

func single(x suite.Exchange) *suite.Case { return &suite.Case{Exchanges: []suite.Exchange{x}} }

// in returns a run of the same suite in another environment, for attempts only.
func (r *Run) in(env *suite.Env) *Run {
	return &Run{Env: env, Session: r.Session, suite: r.suite, timeout: r.timeout}
}

// findWitness looks for what the handler wrote when the plainest exchange was accepted.
func (r *Run) findWitness(w *witness) {
	r.witnessed = w.bytes > 0 || w.grows(r.opts.Linger)
	if !r.witnessed {
		r.Notes = append(r.Notes, "Execution was not observed: a handler that runs after a refusal would go unnoticed. "+r.Info.WitnessHint)
		return
	}
	runs := max(1, w.accepted.Load()) // one in each era
	if w.lines < runs && runs > 1 {
		w.grows(r.opts.Linger)
	}
	w.awaitQuiet(r.opts.Linger / 10) // it may write in pieces
	r.linesPerRun = w.lines / runs
}

// survey finds which revisions of its protocol the target speaks, and what else the suite can tell by trying.
func (r *Run) survey(ctx context.Context) {
	if r.suite.Survey == nil {
		return
	}
	variants, note := r.suite.Survey(r.Env, func(c *suite.Case) bool { return r.try(ctx, c, unwatched).passed() })
	if ctx.Err() != nil || slices.ContainsFunc(r.suite.Variants(variants), r.turnedOff) {
		return
	}
	variants = slices.DeleteFunc(variants, func(name string) bool { return r.turnedOff(name) || r.Env.Has(name) })
	r.Env.Capabilities = append(r.Env.Capabilities, variants...)
	if note != "" {
		r.Notes = append(r.Notes, r.suite.Name+": "+note)
	}
}

// probe finds the capabilities of a target that has no way to declare them.
func (r *Run) probe(ctx context.Context) {
	if r.Info.Suites != nil {
		return
	}
	for _, capability := range r.suite.Capabilities {
		if capability.Probes == nil || r.Env.Has(capability.Name) || r.turnedOff(capability.Name) {
			continue
		}
		r.Env.Capabilities = append(r.Env.Capabilities, capability.Name)
		passes := func(probe *suite.Case) bool { return r.try(ctx, probe, unwatched).passed() }
		first := capability.Probes[0]
		a := r.try(ctx, r.shared(first), unwatched)
		if a.err != nil && a.skip() == nil && r.shared(first) != first {
			a = r.try(ctx, first, unwatched)
		}
		if !a.passed() && !slices.ContainsFunc(capability.Probes[1:], passes) {
			r.unprobed[capability.Name] = a.skip()
			r.Env.Capabilities = r.Env.Capabilities[:len(r.Env.Capabilities)-1]
		}
	}
}

// Unchecked names the optional checks that some cases are about, and that the target lacks altogether.
func (r *Run) Unchecked(cases []suite.Case) (checks []string) {
	isVerifier := r.fit(single(r.suite.Plainest)) == nil && !r.Stuck() && !r.gone
	for _, check := range r.suite.OptionalChecks {
		name := check.Capability
		isAbout := func(c suite.Case) bool { return c.MustWith == name || slices.Contains(c.Needs, name) }
		if isVerifier && !r.Env.Has(name) && r.unprobed[name] == nil && slices.ContainsFunc(cases, isAbout) {
			checks = append(checks, check.Of)
		}
	}
	return checks
}
