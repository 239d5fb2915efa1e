package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Options are the settings of a run. The zero value runs all that the target can carry.
type Options struct {
	Filter
	core.Options
	// Strict makes warnings fail the run, and skipped must cases that the known failures do not record.
	Strict bool
	// KnownFailures names a file of the failures that do not fail the run.
	KnownFailures string
	// WriteKnownFailures first makes that file describe this run.
	WriteKnownFailures bool
	// AcceptLetThrough lets it record what is newly let through, as it otherwise does only in a file that no run has written.
	AcceptLetThrough bool
	// OnProgress, if set, is called after each case, from any goroutine.
	OnProgress func(done, total int)
	// OnFailure, if set, is called in the same way for each wrong answer that fails the run.
	OnFailure func(core.Result)
}

// Run checks a target, and closes it. An error means that it could not be
// tested at all. If ctx ends first, the report is marked incomplete.
func Run(ctx context.Context, target core.Target, opts Options) (*core.Report, error) {
	opts.Profile = cmp.Or(opts.Profile, opts.Settings.Profile)
	return run(ctx, target, opts, func(session *engine.Session) ([]Selection, error) { return opts.selectFor(ctx, session) })
}

var errInterrupted = errors.New("the run was interrupted")

// run checks a target with the cases that are chosen once it has said what it is.
func run(ctx context.Context, target core.Target, opts Options, choose func(*engine.Session) ([]Selection, error)) (report *core.Report, err error) {
	defer func() { err = errors.Join(err, target.Close()) }()
	if opts.Quick && opts.Thorough {
		return nil, errors.New("a run cannot be both quick and thorough")
	}
	knownFile, err := readKnown(opts)
	if err != nil {
		return nil, err
	}
	started := time.Now()
	session, err := Start(ctx, target, opts.Options)
	if err != nil && ctx.Err() != nil {
		return nil, errInterrupted
	}
	if err != nil {
		return nil, err
	}
	selections, err := choose(session)
	if err == nil && opts.Quick {
		selections, err = onlyQuick(selections, session.Info.Carrier)
	}
	if err != nil {
		return nil, err
	}
	total := 0
	for _, s := range selections {
		total += len(s.Cases)
	}
	var done atomic.Int64
	session.Progress = func(result core.Result) {
		if opts.OnProgress != nil {
			opts.OnProgress(int(done.Add(1)), total)
		}
		if opts.OnFailure != nil && result.FailsRun(opts.Strict) && result.Failure != nil && !knownFile.Lists(result.ID) {
			opts.OnFailure(result)
		}
	}
	report = &core.Report{
		Format: core.ReportFormat, Tool: version.String(), Target: session.Info.Name, Carrier: session.Info.Carrier,
		Started: started.UTC().Truncate(time.Second), Strict: opts.Strict, Quick: opts.Quick,
	}
	if err := runSuites(ctx, session, selections, len(opts.Paths) == 0, report); err != nil {
		return nil, err
	}
	report.Versions = session.Versions()
	report.Incomplete = ctx.Err() != nil
	report.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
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

// runSuites adds the results of each suite to a report. The cases that come last wait for all suites, which may share a server.
func runSuites(ctx context.Context, session *engine.Session, selections []Selection, builtIn bool, report *core.Report) (err error) {
	runs, results := make([]*engine.Run, len(selections)), make([][]core.Result, len(selections))
	began, floods := time.Now(), 0
	for i, s := range selections {
		floods += min(1, len(s.comingLast(true)))
		stop, err := session.Publish(s.Suite)
		if err != nil {
			return err
		}
		defer stop()
		if runs[i], err = session.PrepareFor(ctx, s.Suite, engine.Plan{Cases: s.Cases, Share: builtIn}); err != nil {
			return err
		}
		defer runs[i].Close()
		runs[i].SendFirst(ctx, s.Cases)
		if results[i], err = runs[i].Cases(ctx, s.comingLast(false)); err != nil {
			return err
		}
		runs[i].Review(ctx, results[i], referenceOf(s.Suite))
	}
	spent := time.Since(began)
	for i, s := range selections {
		run := runs[i]
		if err := holdToFindings(ctx, run, s.comingLast(false), results[i]); err != nil {
			return err
		}
		run.Env.FloodTime = floodTime(session.Info.Carrier, s.Suite, spent) / time.Duration(max(1, floods))
		if cases := s.comingLast(true); len(cases) > 0 {
			last, err := run.Cases(ctx, cases)
			if err != nil {
				return err
			}
			run.Review(ctx, last, referenceOf(s.Suite))
			results[i] = append(results[i], last...)
		}
		report.Suites = append(report.Suites, core.SuiteReport{
			Name: s.Suite.Name, Version: casefile.Version(s.Cases), Capabilities: append([]string{}, run.Env.Capabilities...),
			Profile: s.Suite.Profile, Found: s.Suite.Found,
			Unchecked: run.Unchecked(s.Cases), ExtraRuns: run.ExtraRuns,
		})
		report.Rules = append(report.Rules, s.Rules()...)
		report.Cases = append(report.Cases, results[i]...)
		report.Diagnoses = appendNew(report.Diagnoses, run.Diagnoses)
		report.Notes = appendNew(report.Notes, run.Notes)
	}
	report.Diagnoses = append(report.Diagnoses, session.Unreported(report.Cases)...)
	session.NameCauses(report.Cases)
	return nil
}

// floodTime is the time for all floods of a run: a second or, for a server, what the other cases have left of the run's budget.
func floodTime(on core.Carrier, s *suite.Suite, spent time.Duration) time.Duration {
	if !on.IsServer() {
		return time.Second
	}
	budget := 4500 * time.Millisecond
	if s.Profile != "" { // it has half as many cases
		budget = 2600 * time.Millisecond
	}
	return min(max(time.Second/2, budget-spent), 3*time.Second)
}

func referenceOf(s *suite.Suite) core.Target {
	return Library(ReferenceName, core.Library{s.Name: s.Reference})
}

// comingLast returns the cases that wait for all others, or those that do not.
func (s Selection) comingLast(last bool) []suite.Case {
	return slices.DeleteFunc(slices.Clone(s.Cases), func(c suite.Case) bool { return c.Last != last })
}

func appendNew(list, more []string) []string {
	return append(list, slices.DeleteFunc(more, func(text string) bool { return slices.Contains(list, text) })...)
}
