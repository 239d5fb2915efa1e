// Package publish sends the results of a run or a matrix to the terminal, to
// each report that was asked for, and to GitHub Actions.
package publish

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var renderers = map[string]func(io.Writer, core.Results) error{
	"json": reports.JSON, "junit": reports.JUnit, "markdown": reports.Markdown, "html": reports.HTML,
}

// Formats names the formats of a report.
func Formats() []string { return append(slices.Sorted(maps.Keys(renderers)), issuesFormat) }

// stdoutPath is the path that sends a report to stdout.
const stdoutPath = "-"

// Job is a run whose results are to be published.
type Job struct {
	// Reports are the files to write, each as FORMAT:PATH.
	Reports []string
	// Inputs are the other files that the run reads or writes. No report may replace one.
	Inputs []string
	// Run gives the results, or an error if there are none.
	Run func() (core.Results, error)
	// NotRun gives the results that say so.
	NotRun func(error) core.Results
}

// Do checks that the reports can be written, runs the job, and publishes its results.
// If the run fails, the reports say why, and its error is returned.
func (j Job) Do() (core.Conclusion, error) {
	files, err := parseFiles(j.Reports, j.Inputs)
	if err != nil {
		return core.NotRun, err
	}
	// Writing each file now shows that it can be written, and leaves no earlier
	// run's result behind however this one ends.
	rewritable := slices.DeleteFunc(slices.Clone(files), file.isStream)
	if err := writeAll(rewritable, j.NotRun(errors.New("the run has not finished, or was killed"))); err != nil {
		return core.NotRun, err
	}

	results, runErr := j.Run()
	if runErr != nil {
		results = j.NotRun(runErr)
	}
	// The files come first: a reader such as head may close stdout.
	err = errors.Join(runErr, writeAll(files, results))
	console := os.Stdout
	if slices.ContainsFunc(files, func(f file) bool { return f.path == stdoutPath }) {
		console = os.Stderr
	}
	if runErr == nil {
		err = errors.Join(err, reports.Terminal(console, results, screenOf(console)))
	}
	return results.Conclusion(), errors.Join(err, tellGitHub(console, results))
}

// file is one report to write.
type file struct{ format, path string }

func parseFiles(asked, inputs []string) (files []file, err error) {
	for _, value := range asked {
		format, path, _ := strings.Cut(value, ":")
		format = strings.ToLower(format)
		if !slices.Contains(Formats(), format) || path == "" {
			return nil, fmt.Errorf("--report takes FORMAT:PATH, such as html:report.html, not %q; the formats are %s",
				value, strings.Join(Formats(), ", "))
		}
		if format == issuesFormat {
			files = append(files, file{format, path})
			continue
		}
		info, err := os.Stat(path)
		if err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
			return nil, fmt.Errorf("--report %s: that is a folder; name a file", value)
		}
		if path == os.DevNull {
			continue
		}
		if stdout, _ := os.Stdout.Stat(); os.SameFile(info, stdout) {
			path = stdoutPath
		}
		goesThere := func(other string) bool { return textfile.Same(path, other) }
		if slices.ContainsFunc(files, func(f file) bool { return goesThere(f.path) }) {
			return nil, fmt.Errorf("--report %s: another report goes there", value)
		}
		if at := slices.IndexFunc(inputs, goesThere); at >= 0 && !(file{path: path}).isStream() {
			return nil, fmt.Errorf("--report %s would replace %s, which the run uses", value, inputs[at])
		}
		files = append(files, file{format, path})
	}
	return files, nil
}

// isStream reports whether the file can be written only once.
func (f file) isStream() bool {
	info, err := os.Stat(f.path)
	return f.format != issuesFormat && (f.path == stdoutPath || err == nil && !info.Mode().IsRegular())
}

func (f file) write(results core.Results) error {
	if f.format == issuesFormat {
		return writeIssues(f.path, results)
	}
	if f.path == stdoutPath {
		return renderers[f.format](os.Stdout, results)
	}
	return textfile.WriteFrom(f.path, func(w io.Writer) error { return renderers[f.format](w, results) }, 0o644)
}

// writeAll goes on after a file that cannot be written.
func writeAll(files []file, results core.Results) (all error) {
	for _, f := range files {
		if err := f.write(results); err != nil {
			all = errors.Join(all, fmt.Errorf("--report %s:%s: %w", f.format, f.path, err))
		}
	}
	return all
}

// IsTerminal reports whether a file is a terminal that understands escapes.
func IsTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func screenOf(console *os.File) reports.Screen {
	if !IsTerminal(console) {
		return reports.Screen{}
	}
	width, _, _ := term.GetSize(int(console.Fd())) // 0 is a usable width
	return reports.Screen{Colour: os.Getenv("NO_COLOR") == "", Width: width}
}

// tellGitHub adds annotations and a job summary, under GitHub Actions only.
func tellGitHub(console io.Writer, results core.Results) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		// Nobody asked for the summary, so it does not change the exit code.
		if err := appendSummary(path, results); err != nil {
			fmt.Fprint(os.Stderr, "gtp-conform: no job summary: ", reports.Error(err))
		}
	}
	return reports.Annotations(console, results)
}

// appendSummary keeps what the step has already written.
func appendSummary(path string, results core.Results) error {
	summary, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = summary.WriteString("\n")
	return errors.Join(err, reports.Markdown(summary, results), summary.Close())
}
