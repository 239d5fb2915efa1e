package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// addLengthFlags lets a run be shorter or longer than usual.
func addLengthFlags(cmd *cobra.Command, quick, thorough *bool) {
	cmd.Flags().BoolVar(quick, "quick", false, "send a small set of cases, for use between edits; it misses many ways in")
	cmd.Flags().BoolVar(thorough, "thorough", false, "add what takes minutes: 100,000 nonces, and a replay as a real window closes")
}

func runCommand() *cobra.Command {
	var (
		spec runner.Spec
		opts runner.Options
		job  publish.Job

		onlyFailed bool
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Check one target, or the built-in reference",
		Long: `Run sends every case that the target can carry, and prints what it gets wrong.
Exit 0: it conforms. Exit 1: it does not. Exit 2: it could not be tested.

A CMD is split into words as a shell would, and runs in this directory with:
  GTP_SUBSTRATE  a file of the keys, sessions and catalog to trust
  GTP_NONCES     for a hook: a file to keep seen nonces in
  PORT           for a gate or --mcp-http: the loopback port to listen on
  GTP_WITNESS    for a server: a file that its handler may append a line to when it runs
  GTP_METHOD, GTP_URL, GTP_KEY
                 for a client: what to request, with stdin as the body, and the file of a private JWK

A URL is a server that you started on the files from "gtp-conform fixtures DIR".`,
		Example: `  gtp-conform run --hook 'node check.js'
  gtp-conform run --gate './gate' --with body --rule GTP-009
  gtp-conform run --client 'node agent.js' --suite web-bot-auth
  gtp-conform run --mcp http://127.0.0.1:8080/mcp --fixtures fixtures
  gtp-conform run --adapter 'python3 adapter.py' --report html:report.html --report junit:junit.xml
  gtp-conform run --hook './check' --known-failures known.txt --write-known-failures`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && opts.WriteKnownFailures {
				return fmt.Errorf("--write-known-failures takes no value: give --known-failures %s as well", args[0])
			}
			return onlyFlags(cmd, args)
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if spec.KnownFailures = opts.KnownFailures; opts.WriteKnownFailures {
				if err := checkKnownFiles([]runner.Spec{spec}); err != nil {
					return err
				}
			}
			job.Inputs = inputsOf(cmd, opts.Paths, spec)
			job.Run = func() (core.Results, error) { return checkAndRemember(cmd, spec, opts, onlyFailed) }
			job.NotRun = func(err error) core.Results {
				return notRun(cmd, withoutSecrets(cmp.Or(spec.Given(), runner.ReferenceName)), err)
			}
			return exitWith(job.Do())
		},
	}
	addTargetFlags(cmd, &spec)
	addDialectFlags(cmd, &spec.Settings)
	addFilterFlags(cmd, &opts.Filter)
	addFlags(cmd, filterFlags, func(flags *pflag.FlagSet) {
		flags.BoolVar(&onlyFailed, "failed", false, "only the cases that this target failed last time, from this folder")
	})
	addReportFlag(cmd, &job.Reports)
	cmd.Flags().BoolVar(&opts.Strict, "strict", false, "fail on warnings and skipped must cases too")
	addLengthFlags(cmd, &spec.Quick, &spec.Thorough)
	cmd.Flags().StringVar(&opts.KnownFailures, "known-failures", "", "pass if the target fails exactly as `FILE` records")
	cmd.Flags().BoolVar(&opts.WriteKnownFailures, "write-known-failures", false, "first record this run's failures in the --known-failures file")
	addAcceptFlag(cmd, &opts.AcceptLetThrough)
	return cmd
}

// check runs one target, and adds to its report the commands that repeat the run and each failure.
func check(cmd *cobra.Command, spec runner.Spec, opts runner.Options) (*core.Report, error) {
	target, options, err := spec.Open()
	if err != nil {
		return nil, err
	}
	progress := newProgress()
	defer progress.clear()
	opts.Options = options
	opts.OnProgress = func(done, total int) { progress.show("%d of %d cases", done, total) }
	opts.OnFailure = progress.firstFailure
	report, err := runner.Run(cmd.Context(), target, opts)
	if err != nil {
		return nil, err
	}
	report.Command = repeatLine(cmd)
	leftOut := []string{"rule", "case", "report", "jobs", "quick", "known-failures", "failed"}
	if len(opts.Paths) == 0 { // otherwise --suite may be all that gives a file its suite
		leftOut = append(leftOut, "suite")
	}
	sayHowToRepeat(report, repeatLine(cmd, leftOut...))
	return report, nil
}

// notRun returns the report of a run that has no results.
func notRun(cmd *cobra.Command, target string, err error) *core.Report {
	report := runner.NotRun(target, err)
	report.Command = repeatLine(cmd)
	return report
}
