package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// campaign is a run in progress.
type campaign struct {
	opts     Options
	subjects []*subject
	// knownFile is nil if there is none.
	knownFile *known.File
	started   time.Time
	report    Report
	// batch is how many cases the engine is given at once, and idle counts rounds in which it sent none.
	batch, idle int
}

// subject is one suite of the target.
type subject struct {
	*engine.Run
	suite    *suite.Suite
	explorer *explorer
	// knownCases are found when there is first something to compare with them.
	knownCases []knownCase
	triedKnown bool
}

func start(ctx context.Context, target core.Target, opts Options) (*campaign, error) {
	if opts.Duration < 0 || opts.Cases < 0 {
		return nil, errors.New("the duration and the number of cases cannot be negative")
	}
	knownFile, err := readKnown(opts.KnownFailures)
	if err != nil {
		return nil, err
	}
	session, err := runner.Start(ctx, target, opts.Options)
	if err != nil {
		return nil, err
	}
	suites, err := choose(opts.Suites, opts.Settings.Profile, &session.Info)
	if err != nil {
		return nil, err
	}
	c := &campaign{opts: opts, knownFile: knownFile, batch: minBatch, report: Report{Target: session.Info.Name, strict: opts.Strict}}
	for _, suite := range suites {
		suite = suite.For(session.Info.Carrier)
		stop, err := session.Publish(suite)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, stop)
		run, err := session.Prepare(ctx, suite)
		if err != nil {
			return nil, err
		}
		grammars, err := grammarsFor(run, suite)
		if err != nil {
			return nil, err
		}
		if len(grammars) > 0 {
			c.subjects = append(c.subjects, &subject{Run: run, suite: suite, explorer: newExplorer(opts.Seed, run.Env, grammars)})
			c.report.Suites = append(c.report.Suites, suite.Name)
		}
	}
	if len(c.subjects) == 0 {
		return nil, errors.New("the target has nothing to fuzz: it must verify, guard calls, parse, canonicalize or build bases")
	}
	return c, nil
}

// grammarsFor returns those of a suite's grammars whose operations the target has, or says why it cannot be fuzzed.
func grammarsFor(run *engine.Run, s *suite.Suite) ([]*suite.Grammar, error) {
	if run.Stuck() {
		return nil, &core.Unreachable{
			Err:  errors.New(run.Diagnoses[0]),
			Hint: "`gtp-conform run` with the same target shows the message and the answer.",
		}
	}
	if skip := run.Unable(); skip != nil {
		return nil, fmt.Errorf("nothing of %s can be sent: %w", s.Name, skip)
	}
	grammars, err := s.Grammars(s, run.Env)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(grammar.WithWays(s, run.Env.Carrier, grammars), func(g *suite.Grammar) bool {
		if run.Env.Carrier == core.Adapter {
			return !run.Env.Has(g.Op)
		}
		return g.Op != s.Plainest.Recipe.Op()
	}), nil
}

// choose returns the named suites, or else all that the target carries unasked.
func choose(names []string, profile string, info *carrier.Info) (suites []*suite.Suite, err error) {
	if profile != "" {
		s, err := runner.Under(profile, names...)
		if err != nil {
			return nil, err
		}
		return []*suite.Suite{s}, engine.Carries(info, s, true)
	}
	if len(names) == 0 {
		return slices.DeleteFunc(runner.Suites(), func(s *suite.Suite) bool {
			return s.Grammars == nil || engine.Carries(info, s, false) != nil
		}), nil
	}
	for _, name := range names {
		s, err := runner.FindSuite(name)
		if err != nil {
			return nil, err
		}
		if s.Grammars == nil {
			return nil, fmt.Errorf("the suite %s cannot be fuzzed", s.Name)
		}
		if s.Unprofiled != nil && info.Carrier == core.Gate {
			return nil, errors.New("a gate is fuzzed under --profile; `gtp-conform profile` with the same target finds one")
		}
		if err := engine.Carries(info, s, true); err != nil {
			return nil, err
		}
		if !slices.Contains(suites, s) {
			suites = append(suites, s)
		}
	}
	return suites, nil
}

// maxIdle ends a run in which every case is skipped, as by a server that lists none of the tools.
const maxIdle = 20

func (c *campaign) goesOn(ctx context.Context) bool {
	r := &c.report
	if len(r.Findings) >= maxFindings {
		r.Stopped = fmt.Sprintf("it has %d findings; fix some and fuzz again", maxFindings)
	}
	return ctx.Err() == nil && r.Stopped == "" && !c.subjects[0].Halted() && c.idle < maxIdle &&
		!c.overdue() && (c.opts.Cases == 0 || r.Cases < c.opts.Cases)
}

func (c *campaign) overdue() bool {
	return c.opts.Duration > 0 && time.Since(c.started) >= c.opts.Duration
}

// A batch grows until it takes about batchTime, so that a slow target ends on time and a fast one is kept busy.
const (
	minBatch  = 16
	batchTime = time.Second
)

// round draws cases and sends them in batches. How many it draws is fixed, so the cases do not depend on the target's speed.
func (c *campaign) round(ctx context.Context, s *subject) error {
	c.idle++
	for trials := s.explorer.round(); len(trials) > 0 && c.goesOn(ctx); {
		size := min(c.batch, len(trials))
		if c.opts.Cases > 0 {
			size = min(size, c.opts.Cases-c.report.Cases)
		}
		if err := c.sendBatch(ctx, s, trials[:size]); err != nil {
			return err
		}
		trials = trials[size:]

		c.report.Diagnoses = drain(c.report.Diagnoses, &s.Diagnoses)
		c.report.Notes = drain(c.report.Notes, &s.Notes)
		c.report.Elapsed = time.Since(c.started)
		if c.opts.OnProgress != nil {
			c.opts.OnProgress(&c.report)
		}
	}
	return nil
}

// sendBatch sends some cases, learns from each result, and sizes the next batch.
func (c *campaign) sendBatch(ctx context.Context, s *subject, trials []trial) error {
	began := time.Now()
	results, err := s.send(ctx, trials...)
	if err != nil {
		return err
	}
	if took := time.Since(began); took < batchTime/2 && len(trials) == c.batch {
		c.batch *= 2
	} else if took > 2*batchTime {
		c.batch = max(minBatch, c.batch/2)
	}

	for i, result := range results {
		if result.Outcome == core.Skipped || result.Outcome == core.Blocked {
			continue
		}
		c.idle = 0
		c.report.Cases++
		if s.explorer.learn(trials[i], result) {
			c.report.Edges++
		}
		if err := c.triage(ctx, s, trials[i], result); err != nil {
			return err
		}
	}
	return nil
}

// maxRemarks bounds the flukes, the diagnoses and the notes of a run, which may come with every batch.
const maxRemarks = 5

// drain moves the engine's new remarks to a list.
func drain(list []string, remarks *[]string) []string {
	for _, remark := range *remarks {
		if len(list) < maxRemarks && !slices.Contains(list, remark) {
			list = append(list, remark)
		}
	}
	*remarks = nil
	return list
}

const fuzzedID = "a fuzzed case"

func (s *subject) send(ctx context.Context, trials ...trial) ([]core.Result, error) {
	cases := make([]suite.Case, len(trials))
	for i, t := range trials {
		cases[i] = t.Case
		cases[i].ID = fuzzedID
	}
	return s.Cases(ctx, cases)
}
