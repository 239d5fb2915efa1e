package fuzz

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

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
	// KnownFailures names a known-failures file. What its cases already show is no finding.
	KnownFailures string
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
	// Known holds what was left out because a known failure shows it.
	Known []*Finding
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
	ctx, cancel := context.WithCancel(ctx) // which ends what is served to the target
	defer cancel()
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
