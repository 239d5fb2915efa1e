package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/internal/text/shell"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type matrixFlags struct {
	runner.MatrixOptions
	names        []string
	reproducible bool
}

func matrixCommand() *cobra.Command {
	var (
		f   matrixFlags
		job publish.Job
	)
	cmd := &cobra.Command{
		Use:   "matrix FILE",
		Short: "Check several targets side by side, and each one's signatures on the others",
		Long: `Matrix checks every target of a YAML file, and shows where they disagree. Then it
sends each target's signatures to every verifier.

  version: 1
  targets:
    - name: reference
      reference: true
    - name: my-gate
      gate: node gate.js
      with: [body]

An entry has one of hook, gate, mcp, mcp-http and adapter, and other keys named like the
flags of "run"; those for what a protocol leaves open go under its suite's name.
Commands run in the file's folder, and paths start there.

Exit 0: all conform. Exit 1: one does not. Exit 2: one could not be tested.`,
		Example: `  gtp-conform matrix targets.yaml
  gtp-conform matrix targets.yaml --suite rfc9421 --report html:matrix.html
  gtp-conform run --targets targets.yaml --target my-gate`,
		Args: oneArgument("targets file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			entries, _ := runner.ReadTargets(args[0]) // the run reports an error
			var specs []runner.Spec
			for _, e := range entries {
				specs = append(specs, e.Spec)
			}
			if err := checkKnownFiles(specs); err != nil && f.WriteKnownFailures {
				return err
			}
			job.Inputs = inputsOf(cmd, f.Paths, specs...)
			job.Run = func() (core.Results, error) { return f.check(cmd, args[0]) }
			job.NotRun = func(err error) core.Results { return notRun(cmd, "every target", err).Matrix() }
			return exitWith(job.Do())
		},
	}
	addFilterFlags(cmd, &f.Filter)
	addProfileFlag(cmd.Flags(), &f.Profile)
	addReportFlag(cmd, &job.Reports)
	cmd.Flags().StringArrayVar(&f.names, "target", nil, "only the target `NAME`; repeatable")
	cmd.Flags().BoolVar(&f.Strict, "strict", false, "fail on warnings and skipped must cases too")
	addLengthFlags(cmd, &f.Quick, &f.Thorough)
	cmd.Flags().BoolVar(&f.WriteKnownFailures, "write-known-failures", false, "first record each target's failures in its known-failures file")
	addAcceptFlag(cmd, &f.AcceptLetThrough)
	cmd.Flags().BoolVar(&f.reproducible, "reproducible", false, "leave out all that differs from run to run, for a report that is committed")
	return cmd
}

// check runs the targets of a file, and adds the commands that repeat the matrix, each target and each failure.
func (f matrixFlags) check(cmd *cobra.Command, path string) (*core.Matrix, error) {
	entries, err := runner.ReadTargets(path, f.names...)
	if err != nil {
		return nil, err
	}
	progress := newProgress()
	defer progress.clear()
	f.OnProgress = func(target string, done, total int) { progress.show("%q: %d of %d cases", target, done, total) }
	m, err := runner.RunMatrix(cmd.Context(), entries, f.MatrixOptions)
	if err != nil {
		return nil, err
	}
	m.Command = repeatLine(cmd)
	var shared []string
	for _, name := range []string{"quick", "thorough", "profile", "cases", "built-in"} {
		if flag := cmd.Flags().Lookup(name); flag.Changed {
			shared = append(shared, flagWords(flag)...)
		}
	}
	if len(f.Paths) > 0 && len(f.Suites) > 0 { // --suite may be all that gives a file its suite
		shared = append(shared, shell.Join("--suite", strings.Join(f.Suites, ",")))
	}
	for _, report := range m.Targets {
		run := shell.Join(cmd.Root().Name(), "run", "--targets", path, "--target", report.Target)
		report.Command = strings.Join(append([]string{run}, shared...), " ")
		sayHowToRepeat(report, report.Command)
	}
	if f.reproducible {
		m.Command = repeatLine(cmd, "report")
		m.MakeReproducible()
	}
	return m, nil
}
