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
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func fuzzCommand() *cobra.Command {
	var (
		spec runner.Spec
		opts fuzz.Options
		out  string
	)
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out == "" {
				return errors.New("--out needs a folder")
			}
			target, options, err := spec.Open()
			if err != nil {
				return err
			}
			opts.Options = options
			if !cmd.Flags().Changed("seed") {
				opts.Seed = rand.Int64N(1_000_000)
			}
			if opts.Cases > 0 && !cmd.Flags().Changed("duration") {
				opts.Duration = 0
			}
			progress := newProgress()
			opts.OnProgress = func(r *fuzz.Report) { progress.show("%s, %d found, seed %d", effort(r), len(r.Findings), opts.Seed) }
			replay := strings.Replace(commandLine(cmd, "suite", "seed", "duration", "count", "out", "jobs"), " fuzz", " run", 1)
			opts.OnFinding = func(f *fuzz.Finding) error {
				path, err := f.Save(out)
				if err == nil {
					f.Result.Failure.Again = replay + " --cases " + shellquote.Join(path)
				}
				progress.clear()
				fmt.Fprintln(cmd.OutOrStdout(), reports.Failure(f.Result))
				return err
			}
			report, err := fuzz.Run(cmd.Context(), target, opts)
			progress.clear()
			if err != nil {
				return err
			}
			if err := summarize(cmd.OutOrStdout(), report, opts.Seed, out); err != nil {
				return err
			}
			switch {
			case report.Failed():
				return exitCode(core.DoesNotConform.ExitCode())
			case report.Stopped != "" || report.Cases == 0:
				return exitCode(couldNotRun)
			}
			return nil
		},
	}
	addTargetFlags(cmd, &spec)
	flags := cmd.Flags()
	flags.StringSliceVar(&opts.Suites, "suite", nil, "only the suite `NAME`: "+strings.Join(suiteNames(), ", "))
	flags.Int64Var(&opts.Seed, "seed", 0, "repeat the run that printed this seed (default a new one)")
	flags.DurationVar(&opts.Duration, "duration", 30*time.Second, "how long to fuzz; 0 is until Ctrl-C")
	flags.IntVar(&opts.Cases, "count", 0, "stop after `N` cases rather than after a time")
	flags.StringVar(&out, "out", "findings", "the `DIR` to save findings in")
	flags.BoolVar(&opts.Strict, "strict", false, "fail on should findings too")
	return cmd
}

func effort(r *fuzz.Report) string {
	seconds := max(r.Elapsed.Seconds(), 0.001)
	return fmt.Sprintf("%d cases of %d kinds in %.1f s, %.0f a second", r.Cases, r.Edges, seconds, float64(r.Cases)/seconds)
}

// summarize lists the findings, the worst first, and sums up the run.
func summarize(w io.Writer, r *fuzz.Report, seed int64, dir string) error {
	verdict := "NO FINDINGS"
	if len(r.Diagnoses) > 0 {
		verdict = "FAILED, though in no single case"
	}
	if len(r.Findings) > 0 {
		all, times, musts := &core.Report{}, map[string]int{}, 0
		for _, f := range r.Findings {
			all.Cases = append(all.Cases, f.Result)
			times[f.Result.ID] = f.Times
		}
		var rows [][]string
		for _, result := range reports.Failures(all) {
			if result.FailsRun(false) {
				musts++
			}
			rows = append(rows, []string{
				string(result.Level), result.Suite, reports.Clean(core.Clip(result.Title, 70)),
				reports.Clean(core.Clip(result.Failure.Got, 30)), fmt.Sprint(times[result.ID]),
			})
		}
		if err := reports.Table(w, []string{"Level", "Suite", "Cause", "Got", "Cases"}, rows, 4); err != nil {
			return err
		}
		verdict = fmt.Sprintf("FOUND %d must and %d should, saved in %s", musts, len(rows)-musts, dir)
	}
	for _, remark := range slices.Concat(r.Notes, r.Diagnoses) {
		fmt.Fprintln(w, reports.Clean(remark))
	}
	if r.Unconfirmed > 0 {
		fmt.Fprintf(w, "Wrong answers that did not come again: %d. The target may depend on timing, or on earlier cases.\n", r.Unconfirmed)
	}
	for _, fluke := range r.Flukes {
		fmt.Fprintln(w, reports.Clean(fmt.Sprintf("  %s: %s: wanted %s, got %s", fluke.Suite, fluke.Title, fluke.Failure.Wanted, fluke.Failure.Got)))
	}
	if r.Stopped != "" {
		fmt.Fprintf(w, "The run ended early: %s.\n", r.Stopped)
	}
	_, err := fmt.Fprintln(w,
		reports.Clean(fmt.Sprintf("%s: %s (%s; %s; --seed %d)", verdict, effort(r), r.Target, strings.Join(r.Suites, ", "), seed)))
	return err
}
