// Package runner checks an implementation against the conformance suites.
//
// From a Go test, [Test] runs every case as a subtest:
//
//	func TestConformance(t *testing.T) {
//		runner.Test(t, runner.Handler(func(substrate []byte) (http.Handler, error) {
//			return newGate(substrate)
//		}))
//	}
//
// [Handler] wraps an HTTP gate and [GTP] a verifier. A [Spec] describes a
// command or a URL. [Run] returns a report, which package reports renders.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/near"
	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/casefile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Options are the settings of a run. The zero value runs all that the target can carry.
type Options struct {
	Filter
	core.Options
	// Strict makes warnings fail the run.
	Strict bool
	// KnownFailures names a file of the failures that do not fail the run.
	KnownFailures string
	// WriteKnownFailures first makes that file describe this run.
	WriteKnownFailures bool
	// OnProgress, if set, is called after each case, from any goroutine.
	OnProgress func(done, total int)
}

// Run checks a target, and closes it. An error means that it could not be
// tested at all. If ctx ends first, the report is marked incomplete.
func Run(ctx context.Context, target core.Target, opts Options) (*core.Report, error) {
	return run(ctx, target, opts, func(info *core.Info) ([]Selection, error) { return Select(opts.Filter, info) })
}

// run checks a target with the cases that are chosen once it has said what it is.
func run(ctx context.Context, target core.Target, opts Options, choose func(*core.Info) ([]Selection, error)) (report *core.Report, err error) {
	defer func() { err = errors.Join(err, target.Close()) }()
	if err := CheckCapabilities(slices.Concat(opts.With, opts.Without)); err != nil {
		return nil, err
	}
	knownFile, err := readKnown(opts)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	session, err := engine.Start(ctx, target, opts.Options)
	if err != nil {
		return nil, err
	}
	selections, err := choose(&session.Info)
	if err != nil {
		return nil, err
	}
	total := 0
	for _, s := range selections {
		total += len(s.Cases)
	}
	if opts.OnProgress != nil {
		var done atomic.Int64
		session.Progress = func() { opts.OnProgress(int(done.Add(1)), total) }
	}
	report = &core.Report{
		Format: core.ReportFormat, Tool: version.String(), Target: session.Info.Name, Carrier: session.Info.Carrier,
		Started: started.UTC().Truncate(time.Second), Strict: opts.Strict,
	}
	for _, s := range selections {
		if err := runSuite(ctx, session, s, report); err != nil {
			return nil, err
		}
	}
	report.Incomplete, report.Seconds = ctx.Err() != nil, time.Since(started).Round(time.Millisecond).Seconds()
	if knownFile != nil {
		if err := applyKnown(knownFile, opts, report); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// NotRun returns the report for a target that could not be tested, with the error that says why.
func NotRun(target string, err error) *core.Report {
	return &core.Report{
		Format: core.ReportFormat, Tool: version.String(), Target: target, Started: time.Now().UTC().Truncate(time.Second),
		Error: strings.TrimSpace(reports.Error(err)), Suites: []core.SuiteReport{}, Rules: []core.Rule{}, Cases: []core.Result{},
	}
}

func runSuite(ctx context.Context, session *engine.Session, s Selection, report *core.Report) error {
	run, err := session.Prepare(ctx, s.Suite)
	if err != nil {
		return err
	}
	results, err := run.Cases(ctx, s.Cases)
	if err != nil {
		return err
	}
	run.Review(ctx, results)
	report.Suites = append(report.Suites, core.SuiteReport{Name: s.Suite.Name, Version: casefile.Version(s.Cases), Capabilities: append([]string{}, run.Env.Capabilities...)})
	report.Rules, report.Cases = append(report.Rules, s.Rules()...), append(report.Cases, results...)
	report.Diagnoses, report.Notes = appendNew(report.Diagnoses, run.Diagnoses), appendNew(report.Notes, run.Notes)
	return nil
}

func appendNew(list, more []string) []string {
	return append(list, slices.DeleteFunc(more, func(text string) bool { return slices.Contains(list, text) })...)
}

// Rules returns the rules that the cases have: those that the suite lists, in its order, and then any others.
func (s Selection) Rules() []core.Rule {
	used := map[string]bool{}
	var others []core.Rule
	for _, c := range s.Cases {
		for _, id := range c.Rules {
			if !used[id] && !slices.ContainsFunc(s.Suite.Rules, func(r core.Rule) bool { return r.ID == id }) {
				others = append(others, core.Rule{ID: id, Says: cmp.Or(c.Claim, c.Title)})
			}
			used[id] = true
		}
	}
	slices.SortFunc(others, func(a, b core.Rule) int { return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID)) })
	var rules []core.Rule
	for _, rule := range slices.Concat(s.Suite.Rules, others) {
		if used[rule.ID] {
			rule.Suite = s.Suite.Name
			rules = append(rules, rule)
		}
	}
	return rules
}

// CheckCapabilities reports a name that is no capability of any suite.
func CheckCapabilities(names []string) error {
	var known []string
	for _, suite := range Suites() {
		for _, capability := range suite.Capabilities {
			known = append(known, capability.Name)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no capability %q%s", name, near.Suggest(name, known))
		}
	}
	return nil
}
