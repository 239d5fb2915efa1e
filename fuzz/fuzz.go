// Package fuzz looks for inputs that a verifier gets wrong, beyond those that the scenarios list.
//
// It starts from a valid message and changes a few things, before and after
// signing. An oracle works out every answer that the protocol allows, and the
// engine sends the case and matches it like any other. Each wrong answer is
// confirmed, shrunk and grouped by cause into a [Finding].
//
// [Run] fuzzes any target for a time. [Test] lets `go test -fuzz` steer by the
// coverage of a Go library. This package's own tests hold the native fuzz
// targets of the project's parsers.
package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/fuzz/internal/agents"
	"github.com/gtp-conform/gtp-conform/fuzz/internal/grammar"
	"github.com/gtp-conform/gtp-conform/fuzz/internal/messages"
	"github.com/gtp-conform/gtp-conform/fuzz/internal/receipts"
	"github.com/gtp-conform/gtp-conform/fuzz/internal/turns"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/runner/suite/gtp"
	"github.com/gtp-conform/gtp-conform/runner/suite/receipt"
	"github.com/gtp-conform/gtp-conform/runner/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/runner/suite/webbotauth"
)

// generators holds the grammars of each suite.
var generators = map[string]func(*core.Suite, *core.Env) ([]*grammar.Grammar, error){
	gtp.Name:        turns.Grammars,
	gtp.CallsName:   turns.Grammars,
	rfc9421.Name:    messages.Grammars,
	webbotauth.Name: agents.Grammars,
	receipt.Name:    receipts.Grammars,
}

// maxFindings ends a run against a target so broken that more would not be read.
const maxFindings = 100

// Options are the settings of a run. It ends at the first limit that it reaches, or with its context.
type Options struct {
	core.Options
	// Suites are those to fuzz. If empty, they are all that the target can carry.
	Suites []string
	// Seed decides the cases. A target that answers as before is sent the same ones in the same order.
	Seed int64
	// Duration and Cases are limits, unless they are zero.
	Duration time.Duration
	Cases    int
	// Strict makes a should finding fail the run.
	Strict bool
	// OnProgress, if set, is called after each batch of cases, about once a second.
	OnProgress func(*Report)
	// OnFinding, if set, is called with each new finding. An error ends the run.
	OnFinding func(*Finding) error
}

// Report is what a run found.
type Report struct {
	Target string
	Suites []string
	// Cases were sent, and Edges counts the kinds of case among them that the oracle tells apart.
	Cases, Edges int
	Elapsed      time.Duration
	// Findings are in the order that they were found.
	Findings []*Finding
	// Unconfirmed counts wrong answers that did not come again, and Flukes holds the first few of them.
	Unconfirmed int
	Flukes      []core.Result
	// Diagnoses name faults that no single case shows, such as a crash under load. Notes say what could not be seen.
	Diagnoses, Notes []string
	// Stopped says why the target could not be fuzzed to the end, if it could not.
	Stopped string

	strict bool
}

// Failed reports whether the target breaks a must or, in a strict run, a should.
func (r *Report) Failed() bool {
	return len(r.Diagnoses) > 0 || slices.ContainsFunc(r.Findings, func(f *Finding) bool { return f.Result.FailsRun(r.strict) })
}

// Run fuzzes a target, and closes it. If ctx ends, the report holds what was
// found until then. An error means that the target could not be fuzzed at all.
func Run(ctx context.Context, target core.Target, opts Options) (report *Report, err error) {
	defer func() { err = errors.Join(err, target.Close()) }()
	c, err := start(ctx, target, opts)
	if err != nil {
		return nil, err
	}
	c.started = time.Now()
	for round := 0; err == nil && c.goesOn(ctx); round++ {
		err = c.round(ctx, c.subjects[round%len(c.subjects)])
	}
	c.report.Elapsed = time.Since(c.started)
	if err == nil && c.report.Cases == 0 && ctx.Err() == nil && c.report.Stopped == "" {
		err = errors.New("the target could not be sent any case")
	}
	return &c.report, err
}

// campaign is a run in progress.
type campaign struct {
	opts     Options
	subjects []*subject
	started  time.Time
	report   Report
	// batch is how many cases the engine is given at once, and idle counts rounds in which it sent none.
	batch, idle int
}

// subject is one suite of the target.
type subject struct {
	*engine.Run
	suite    *core.Suite
	explorer *explorer
}

func start(ctx context.Context, target core.Target, opts Options) (*campaign, error) {
	if opts.Duration < 0 || opts.Cases < 0 {
		return nil, errors.New("the duration and the number of cases cannot be negative")
	}
	if err := runner.CheckCapabilities(slices.Concat(opts.With, opts.Without)); err != nil {
		return nil, err
	}
	session, err := engine.Start(ctx, target, opts.Options)
	if err != nil {
		return nil, err
	}
	suites, err := choose(opts.Suites, &session.Info)
	if err != nil {
		return nil, err
	}
	c := &campaign{opts: opts, batch: minBatch, report: Report{Target: session.Info.Name, strict: opts.Strict}}
	for _, suite := range suites {
		run, err := session.Prepare(ctx, suite)
		if err != nil {
			return nil, err
		}
		if run.Stuck() {
			return nil, &core.Unreachable{
				Err:  errors.New(run.Diagnoses[0]),
				Hint: "`gtp-conform run` with the same target shows the message and the answer.",
			}
		}
		if skip := run.Unable(); skip != nil {
			return nil, fmt.Errorf("nothing of %s can be sent: %w", suite.Name, skip)
		}
		grammars, err := generators[suite.Name](suite, run.Env)
		if err != nil {
			return nil, err
		}
		grammars = slices.DeleteFunc(grammars, func(g *grammar.Grammar) bool {
			if run.Env.Carrier == core.Adapter {
				return !run.Env.Has(g.Op)
			}
			return g.Op != suite.Plainest.Recipe.Op()
		})
		if len(grammars) > 0 {
			c.subjects = append(c.subjects, &subject{run, suite, newExplorer(opts.Seed, run.Env, grammars)})
			c.report.Suites = append(c.report.Suites, suite.Name)
		}
	}
	if len(c.subjects) == 0 {
		return nil, errors.New("the target has nothing to fuzz: it must verify, guard calls, parse, canonicalize or build bases")
	}
	return c, nil
}

// choose returns the named suites, or else all that the target carries unasked.
func choose(names []string, info *core.Info) (suites []*core.Suite, err error) {
	asked := len(names) > 0
	if !asked {
		for _, suite := range runner.Suites() {
			if generators[suite.Name] != nil {
				names = append(names, suite.Name)
			}
		}
	}
	for _, name := range names {
		suite, err := runner.FindSuite(name)
		if err != nil {
			return nil, err
		}
		if generators[suite.Name] == nil {
			return nil, fmt.Errorf("the suite %s cannot be fuzzed", suite.Name)
		}
		if err := runner.Carries(info, suite, asked); err != nil && asked {
			return nil, err
		} else if err == nil && !slices.Contains(suites, suite) {
			suites = append(suites, suite)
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

// round draws cases and sends them. Its size is fixed, so the cases do not depend on the target's speed.
func (c *campaign) round(ctx context.Context, s *subject) error {
	c.idle++
	for trials := s.explorer.round(); len(trials) > 0 && c.goesOn(ctx); {
		size := min(c.batch, len(trials))
		if c.opts.Cases > 0 {
			size = min(size, c.opts.Cases-c.report.Cases)
		}
		began := time.Now()
		results, err := s.send(ctx, trials[:size]...)
		if err != nil {
			return err
		}
		if took := time.Since(began); took < batchTime/2 && size == c.batch {
			c.batch *= 2
		} else if took > 2*batchTime {
			c.batch = max(minBatch, c.batch/2)
		}
		for i, result := range results {
			if result.Outcome == core.Skipped || result.Outcome == core.Blocked {
				continue
			}
			c.idle, c.report.Cases = 0, c.report.Cases+1
			if s.explorer.learn(trials[i], result) {
				c.report.Edges++
			}
			if err := c.triage(ctx, s, trials[i], result); err != nil {
				return err
			}
		}
		c.report.Diagnoses = drain(c.report.Diagnoses, &s.Diagnoses)
		c.report.Notes = drain(c.report.Notes, &s.Notes)
		trials, c.report.Elapsed = trials[size:], time.Since(c.started)
		if c.opts.OnProgress != nil {
			c.opts.OnProgress(&c.report)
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

func (s *subject) send(ctx context.Context, trials ...trial) ([]core.Result, error) {
	cases := make([]core.Case, len(trials))
	for i, t := range trials {
		cases[i] = t.Case
		cases[i].ID = "a fuzzed case"
	}
	return s.Cases(ctx, cases)
}
