package main

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func matrixCommand() *cobra.Command {
	var (
		opts         runner.MatrixOptions
		names        []string
		reproducible bool
		out          outputs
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

An entry has one of hook, gate, mcp and adapter, and other keys named like the
flags of "run". Commands run in the file's folder, and paths start there.

Exit 0: all conform. Exit 1: one does not. Exit 2: one could not be tested.`,
		Example: `  gtp-conform matrix targets.yaml
  gtp-conform matrix targets.yaml --suite rfc9421 --report html:matrix.html
  gtp-conform run --targets targets.yaml --target my-gate`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return out.publish(cmd, func() (core.Results, error) {
				entries, err := readTargets(args[0], names...)
				if err != nil {
					return nil, err
				}
				progress := newProgress()
				defer progress.clear()
				opts.OnProgress = func(target string, done, total int) { progress.show("%q: %d of %d cases", target, done, total) }
				m, err := runner.RunMatrix(cmd.Context(), entries, opts)
				if err != nil {
					return nil, err
				}
				m.Command = repeatLine(cmd)
				for _, report := range m.Targets {
					words := []string{"run", "--targets", args[0], "--target", report.Target}
					for _, path := range opts.Paths {
						words = append(words, "--cases", path)
					}
					report.Command = cmd.Root().Name() + " " + shellquote.Join(words...)
					sayHowToRepeat(report, report.Command)
				}
				if reproducible {
					m.Command = commandLine(cmd, "report", "write-known-failures")
					m.MakeReproducible()
				}
				return m, nil
			})
		},
	}
	addFilterFlags(cmd, &opts.Filter)
	cmd.Flags().StringArrayVar(&names, "target", nil, "only the target `NAME`; repeatable")
	cmd.Flags().BoolVar(&opts.Strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&reproducible, "reproducible", false, "leave out all that differs from run to run, for a report that is committed")
	cmd.Flags().BoolVar(&opts.WriteKnownFailures, "write-known-failures", false, "first record each target's failures in its known-failures file")
	out.addFlag(cmd)
	return cmd
}

func readTargets(path string, names ...string) ([]runner.Entry, error) {
	entries, err := runner.ReadTargets(path)
	if err != nil {
		return nil, err
	}
	return runner.FindTargets(entries, names...)
}

// addTargetsFileFlags lets a command take its target from a targets file. Other flags replace the entry's keys.
func addTargetsFileFlags(cmd *cobra.Command, spec *runner.Spec) {
	var path, name string
	flags := cmd.Flags()
	flags.Var(&targetFlag{&path}, "targets", "a YAML `FILE` of targets, as for matrix")
	flags.Var(&targetFlag{&name}, "target", "the `NAME` of a target in that file, if it has several")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case path == "" && name == "":
			return nil
		case path == "":
			return errors.New("--target needs --targets FILE")
		case spec.Hook+spec.Gate+spec.MCP+spec.Adapter != "":
			return errors.New("name one target: in --targets, or with --hook, --gate, --mcp or --adapter")
		}
		entry, err := readTarget(path, name)
		if err != nil {
			return err
		}
		if !flags.Changed("timeout") {
			spec.Timeout = 0
		}
		fillIn(reflect.ValueOf(spec).Elem(), reflect.ValueOf(entry.Spec))
		// These are set as defaults, so that they stay out of the command that repeats the run.
		for name, value := range map[string]string{"suite": strings.Join(entry.Suites, ","), "known-failures": entry.KnownFailures} {
			if flag := flags.Lookup(name); flag != nil && !flag.Changed && value != "" {
				err = errors.Join(err, flag.Value.Set(value))
			}
		}
		return err
	}
}

func readTarget(path, name string) (runner.Entry, error) {
	var names []string
	if name != "" {
		names = append(names, name)
	}
	entries, err := readTargets(path, names...)
	if err != nil {
		return runner.Entry{}, err
	} else if len(entries) == 1 {
		return entries[0], nil
	}
	for _, e := range entries {
		names = append(names, e.Name)
	}
	return runner.Entry{}, fmt.Errorf("%s has several targets: give --target with one of %s", path, strings.Join(names, ", "))
}

// fillIn gives each field that is not set the value that it has in defaults.
func fillIn(value, defaults reflect.Value) {
	if value.IsZero() {
		value.Set(defaults)
	} else if value.Kind() == reflect.Struct {
		for i := range value.NumField() {
			fillIn(value.Field(i), defaults.Field(i))
		}
	}
}
