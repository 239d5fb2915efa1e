package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gtp-conform/gtp-conform/internal/textfile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var formats = map[string]func(io.Writer, core.Results) error{
	"json": reports.JSON, "junit": reports.JUnit, "markdown": reports.Markdown, "html": reports.HTML,
}

func formatNames() []string { return slices.Sorted(maps.Keys(formats)) }

// stdoutPath is the PATH that sends a report to stdout.
const stdoutPath = "-"

// output is one --report.
type output struct{ format, path string }

// outputs sends the results of run or matrix to the terminal, to each --report and to GitHub Actions.
type outputs struct {
	// target is what a report calls a target that did not start.
	target string
	asked  []string
	files  []output
}

func (o *outputs) addFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&o.asked, "report", nil,
		"also write a report, as `FORMAT:PATH`: "+strings.Join(formatNames(), ", ")+"; - is stdout; repeatable")
	prefixes := strings.Fields(strings.Join(formatNames(), ": ") + ":")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("report", cobra.FixedCompletions(prefixes, cobra.ShellCompDirectiveNoSpace)))
}

// publish checks that the reports can be written, calls run, and writes its
// results everywhere. It returns the exit code of their conclusion.
func (o *outputs) publish(cmd *cobra.Command, run func() (core.Results, error)) error {
	if err := o.parse(); err != nil {
		return err
	}
	// Writing each file now shows that it can be written, and leaves no earlier
	// run's result behind however this one ends.
	unfinished := o.notRun(cmd, errors.New("the run has not finished, or was killed"))
	var err error
	for _, file := range o.files {
		if !file.isStream() {
			err = errors.Join(err, file.write(cmd, unfinished))
		}
	}
	if err != nil {
		return err
	}

	results, err := run()
	if err != nil {
		results = o.notRun(cmd, err)
	}
	// The files come first: a reader such as head may close stdout.
	failed := err
	for _, file := range o.files {
		err = errors.Join(err, file.write(cmd, results))
	}
	if failed == nil {
		err = errors.Join(err, o.show(results))
	}
	if err = errors.Join(err, o.tellGitHub(results)); err != nil {
		return err
	}
	return exitCode(results.Conclusion().ExitCode())
}

func (o *outputs) parse() error {
	taken := map[string]bool{}
	for _, value := range o.asked {
		format, path, _ := strings.Cut(value, ":")
		file := output{strings.ToLower(format), path}
		if formats[file.format] == nil || path == "" {
			return fmt.Errorf("--report takes FORMAT:PATH, such as html:report.html, not %q; the formats are %s", value, strings.Join(formatNames(), ", "))
		}
		info, err := os.Stat(path)
		if err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
			return fmt.Errorf("--report %s: that is a folder; name a file", value)
		}
		if stdout, _ := os.Stdout.Stat(); os.SameFile(info, stdout) && path != os.DevNull {
			file.path = stdoutPath
		}
		place, _ := filepath.Abs(file.path) // without a working directory, writing fails anyway
		if taken[place] && path != os.DevNull {
			return fmt.Errorf("--report %s: another report goes there", value)
		}
		taken[place], o.files = true, append(o.files, file)
	}
	return nil
}

func (o *outputs) notRun(cmd *cobra.Command, err error) core.Results {
	report := runner.NotRun(o.target, err)
	report.Command = repeatLine(cmd)
	if o.target == "" {
		report.Target = "every target"
		return report.Matrix()
	}
	return report
}

// isStream reports whether the output can be written only once.
func (f output) isStream() bool {
	info, err := os.Stat(f.path)
	return f.path == stdoutPath || err == nil && !info.Mode().IsRegular()
}

func (f output) write(cmd *cobra.Command, results core.Results) error {
	var text bytes.Buffer
	err := formats[f.format](&text, results)
	if err == nil && f.path == stdoutPath {
		_, err = text.WriteTo(cmd.OutOrStdout())
	} else if err == nil {
		err = textfile.Write(f.path, text.Bytes(), 0o644)
	}
	if err != nil {
		return fmt.Errorf("--report %s:%s: %w", f.format, f.path, err)
	}
	return nil
}

// console is where output for people goes: stdout, unless a report has it.
func (o *outputs) console() *os.File {
	if slices.ContainsFunc(o.files, func(f output) bool { return f.path == stdoutPath }) {
		return os.Stderr
	}
	return os.Stdout
}

func (o *outputs) show(results core.Results) error {
	var screen reports.Screen
	if console := o.console(); isTerminal(console) {
		screen.Colour = useColour(console)
		screen.Width, _, _ = term.GetSize(int(console.Fd())) // 0 is a usable width
	}
	return reports.Terminal(o.console(), results, screen)
}

// tellGitHub adds annotations and a job summary, under GitHub Actions only.
func (o *outputs) tellGitHub(results core.Results) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		// Nobody asked for the summary, so it does not change the exit code.
		if err := appendSummary(path, results); err != nil {
			fmt.Fprint(os.Stderr, "gtp-conform: no job summary: ", reports.Error(err))
		}
	}
	return reports.Annotations(o.console(), results)
}

// appendSummary keeps what the step has already written.
func appendSummary(path string, results core.Results) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n")
	return errors.Join(err, reports.Markdown(file, results), file.Close())
}

// repeatLine returns the command that repeats this run. It leaves the known failures as they are.
func repeatLine(cmd *cobra.Command) string { return commandLine(cmd, "write-known-failures") }
