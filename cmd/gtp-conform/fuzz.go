package main

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type fuzzFlags struct {
	fuzz.Options
	spec runner.Spec
	out  string
}

func fuzzCommand() *cobra.Command {
	var f fuzzFlags
	cmd := &cobra.Command{
		Use:   "fuzz",
		Short: "Look for inputs that a target gets wrong",
		Long: `Fuzz changes valid messages at random, before and after signing, and checks each
answer against all that the protocol allows. The target is named as for "run".

Each finding is confirmed, shrunk, and saved under --out as a case file that
"run --cases" replays. Ctrl-C ends the run and keeps what was found.

Exit 0: no finding breaks a must. Exit 1: one does. Exit 2: it could not be fuzzed.`,
		Example: `  gtp-conform fuzz --gate 'node gate.js' --duration 1m
  gtp-conform fuzz --adapter 'python3 adapter.py' --suite rfc9421 --seed 7
  gtp-conform run --gate 'node gate.js' --cases findings`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	addTargetFlags(cmd, &f.spec)
	addDialectFlags(cmd, &f.spec.Settings)
	flags := cmd.Flags()
	flags.StringSliceVar(&f.Suites, "suite", nil, "only the suite `NAME`: "+strings.Join(suiteNames(), ", "))
	flags.Int64Var(&f.Seed, "seed", 0, "repeat the run that printed this seed (default a new one)")
	flags.DurationVar(&f.Duration, "duration", 30*time.Second, "how long to fuzz; 0 is until Ctrl-C")
	flags.IntVar(&f.Cases, "count", 0, "stop after `N` cases rather than after a time")
	flags.StringVar(&f.out, "out", "findings", "the `DIR` to save findings in")
	flags.StringVar(&f.KnownFailures, "known-failures", "", "leave out what the failures recorded in `FILE` already show")
	flags.BoolVar(&f.Strict, "strict", false, "fail on should findings too")
	return cmd
}

func (f *fuzzFlags) run(cmd *cobra.Command) error {
	if f.out == "" {
		return errors.New("--out needs a folder")
	}
	if !cmd.Flags().Changed("seed") {
		f.Seed = rand.Int64N(1_000_000)
	}
	if f.Cases > 0 && !cmd.Flags().Changed("duration") {
		f.Duration = 0
	}
	report, err := f.search(cmd)
	if err != nil {
		return err
	}
	if err := f.summarize(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	switch {
	case report.Failed():
		return exitCode(core.DoesNotConform.ExitCode())
	case report.Stopped != "" || report.Cases == 0:
		return exitCode(couldNotRun)
	}
	return nil
}

// search fuzzes the target, and saves and shows each finding as it comes.
func (f *fuzzFlags) search(cmd *cobra.Command) (*fuzz.Report, error) {
	target, options, err := f.spec.Open()
	if err != nil {
		return nil, err
	}
	progress := newProgress()
	defer progress.clear()
	replay := strings.Replace(commandLine(cmd, "suite", "seed", "duration", "count", "out", "jobs", "known-failures"), " fuzz", " run", 1)

	opts := f.Options
	opts.Options = options
	opts.OnProgress = func(r *fuzz.Report) { progress.show("%s, %d found, seed %d", effort(r), len(r.Findings), f.Seed) }
	opts.OnFinding = func(finding *fuzz.Finding) error {
		path, err := finding.Save(f.out)
		if err == nil {
			finding.Result.Failure.Again = replay + " --cases " + shellquote.Join(path)
		}
		progress.clear()
		fmt.Fprintln(cmd.OutOrStdout(), reports.Failure(finding.Result))
		return err
	}
	return fuzz.Run(cmd.Context(), target, opts)
}

func effort(r *fuzz.Report) string {
	seconds := max(r.Elapsed.Seconds(), 0.001)
	return fmt.Sprintf("%d cases of %d kinds in %.1f s, %.0f a second", r.Cases, r.Edges, seconds, float64(r.Cases)/seconds)
}

// summarize lists the findings, and sums up the run.
func (f *fuzzFlags) summarize(w io.Writer, r *fuzz.Report) error {
	verdict := "NO FINDINGS"
	switch {
	case len(r.Findings) > 0:
		musts, err := listFindings(w, r.Findings)
		if err != nil {
			return err
		}
		verdict = fmt.Sprintf("FOUND %d must and %d should, saved in %s", musts, len(r.Findings)-musts, f.out)
	case len(r.Diagnoses) > 0:
		verdict = "FAILED, though in no single case"
	}

	for _, finding := range r.Known {
		line := fmt.Sprintf("Left out: %d × %s, as %s is a known failure.", finding.Times, finding.Result.Title, finding.ShownBy)
		fmt.Fprintln(w, reports.Clean(line))
	}
	if len(r.Known) > 0 && len(r.Findings) == 0 && len(r.Diagnoses) == 0 {
		verdict += " APART FROM KNOWN FAILURES"
	}
	for _, remark := range slices.Concat(r.Notes, r.Diagnoses) {
		fmt.Fprintln(w, reports.Clean(remark))
	}
	if r.Unconfirmed > 0 {
		fmt.Fprintf(w, "Wrong answers that did not come again: %d. The target may depend on timing, or on earlier cases.\n", r.Unconfirmed)
	}
	for _, fluke := range r.Flukes {
		line := fmt.Sprintf("  %s: %s: wanted %s, got %s", fluke.Suite, fluke.Title, fluke.Failure.Wanted, fluke.Failure.Got)
		fmt.Fprintln(w, reports.Clean(line))
	}
	if r.Stopped != "" {
		fmt.Fprintf(w, "The run ended early: %s.\n", r.Stopped)
	}
	last := fmt.Sprintf("%s: %s (%s; %s; --seed %d)", verdict, effort(r), r.Target, strings.Join(r.Suites, ", "), f.Seed)
	_, err := fmt.Fprintln(w, reports.Clean(last))
	return err
}

// listFindings writes a table of findings, the worst first, and counts those that break a must.
func listFindings(w io.Writer, findings []*fuzz.Finding) (musts int, err error) {
	all, times := &core.Report{}, map[string]int{}
	for _, finding := range findings {
		all.Cases = append(all.Cases, finding.Result)
		times[finding.Result.ID] = finding.Times
	}
	var rows [][]string
	for _, result := range reports.Failures(all) {
		if result.FailsRun(false) {
			musts++
		}
		rows = append(rows, []string{
			string(result.Level), result.Suite, reports.Clean(clip.Text(result.Title, 70)),
			reports.Clean(clip.Text(result.Failure.Got, 30)), fmt.Sprint(times[result.ID]),
		})
	}
	return musts, reports.Table(w, []string{"Level", "Suite", "Cause", "Got", "Cases"}, rows, 4)
}
