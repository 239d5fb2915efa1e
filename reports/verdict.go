package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Verdict sums up a run in one line.
func Verdict(r *core.Report) string {
	return fmt.Sprintf("%s: %s (%s, %.2f s)", strings.ToUpper(string(r.Conclusion())), totals(r), r.Target, r.Seconds)
}

// matrixVerdict sums up several targets in one line.
func matrixVerdict(m *core.Matrix) string {
	text := fmt.Sprintf("%s: %s", strings.ToUpper(string(m.Conclusion())), matrixTotals(m))
	if m.Seconds > 0 {
		text += fmt.Sprintf(" (%.2f s)", m.Seconds)
	}
	return text
}

// totals counts a run's results in words.
func totals(r *core.Report) string {
	if r.Error != "" {
		return "no case was sent"
	}
	tally := r.Tally()
	var text strings.Builder
	fmt.Fprintf(&text, "%d passed, %d failed", tally[core.Pass], tally[core.Fail])
	for _, part := range []struct {
		n      int
		format string
	}{
		{tally[core.Error], ", %d in error"}, {tally[core.Blocked], ", %d blocked"}, {tally[core.Warn], ", %d warned"},
		{tally[core.Known], ", %d known to fail"}, {tally[core.Skipped], ", %d skipped"},
		{letThrough(r), "; %d wrongly let through"}, {len(r.Stale), "; %d not as the known failures record"},
	} {
		if part.n > 0 {
			fmt.Fprintf(&text, part.format, part.n)
		}
	}
	if r.Incomplete {
		text.WriteString("; the run was interrupted")
	}
	return text.String()
}

func letThrough(r *core.Report) (n int) {
	for _, c := range r.Cases {
		if c.LetThrough && c.Outcome != core.Known {
			n++
		}
	}
	return n
}

// matrixTotals counts a matrix's targets in words.
func matrixTotals(m *core.Matrix) string {
	concluded := map[core.Conclusion]int{}
	known := 0
	for _, r := range m.Targets {
		concluded[r.Conclusion()]++
		known += r.Tally()[core.Known]
	}
	text := fmt.Sprintf("%d of %s passed", concluded[core.Conforms]+concluded[core.Partial], count(len(m.Targets), "target"))
	if known > 0 {
		text += ", with " + count(known, "known failure")
	}
	if n := concluded[core.NotRun]; n > 0 {
		text += fmt.Sprintf("; %d could not run", n)
	}
	if m.Incomplete {
		text += "; the run was interrupted"
	}
	return text
}

// tone is the outcome whose colour a conclusion takes.
func tone(c core.Conclusion) core.Outcome {
	return cmp.Or(map[core.Conclusion]core.Outcome{core.Conforms: core.Pass, core.Partial: core.Warn}[c], core.Fail)
}

// problem is a reason for a run to fail that is not the failure of a case.
type problem struct {
	// Name is short, and the same in every run.
	Name string
	// Text is clean, and may have several lines.
	Text string
	// file and line are where to put it right, if anywhere.
	file string
	line int
}

const updateHint = "To bring the file up to date, run again with --write-known-failures."

func problems(r *core.Report) (all []problem) {
	switch {
	case r.Error != "":
		all = append(all, problem{Name: "could not run", Text: cleanLines(r.Error)})
	case r.Incomplete:
		all = append(all, problem{Name: "interrupted", Text: "The run was interrupted, so these results are incomplete."})
	case r.Conclusion() == core.NotRun:
		all = append(all, problem{Name: "could not run", Text: "No case could be run on this target."})
	}
	for i, diagnosis := range r.Diagnoses {
		all = append(all, problem{Name: fmt.Sprintf("diagnosis %d", i+1), Text: Clean(diagnosis)})
	}
	for i, stale := range r.Stale {
		where := r.KnownFailures
		if stale.Line > 0 {
			where += fmt.Sprintf(":%d", stale.Line)
		}
		text := Clean(fmt.Sprintf("%s: %s %s", where, stale.ID, stale.Problem))
		if i == len(r.Stale)-1 {
			text += "\n" + updateHint
		}
		all = append(all, problem{Name: "known failures: " + Clean(stale.ID), Text: text, file: r.KnownFailures, line: stale.Line})
	}
	return all
}

// withProblems returns a matrix's targets and, if it was interrupted between
// them so that none says so, one more that stands for the matrix itself.
func withProblems(m *core.Matrix) []*core.Report {
	if m.Conclusion() != core.NotRun || slices.ContainsFunc(m.Targets, func(r *core.Report) bool { return r.Conclusion() == core.NotRun }) {
		return m.Targets
	}
	return append(slices.Clone(m.Targets), &core.Report{Target: "matrix", Incomplete: m.Incomplete})
}

// maxProblems bounds a list of problems in a format that must stay short.
const maxProblems = 20

// fewProblems leaves out the middle of a long list, whose end says what to do.
func fewProblems(r *core.Report) []problem {
	all := problems(r)
	if left := len(all) - maxProblems; left > 1 {
		return append(all[:maxProblems-1], problem{Name: "known failures", Text: fmt.Sprintf("… and %d more …", left)}, all[len(all)-1])
	}
	return all
}

// Problems gives each reason for a run to fail that is not the failure of a
// case: an interruption, a diagnosis, or a known failure that is out of date.
func Problems(r *core.Report) (texts []string) {
	for _, p := range problems(r) {
		texts = append(texts, p.Text)
	}
	return texts
}

// notes says what a run left untested: why must cases were skipped, a line for each reason, and the run's own notes.
func notes(r *core.Report) (lines []string) {
	counts := map[string]int{}
	var reasons []string
	for _, c := range r.Cases {
		if c.LeavesGap() {
			if counts[c.Reason]++; counts[c.Reason] == 1 {
				reasons = append(reasons, c.Reason)
			}
		}
	}
	for _, reason := range reasons {
		lines = append(lines, Clean(fmt.Sprintf("%s skipped: %s.", count(counts[reason], "must case"), reason)))
	}
	for _, note := range r.Notes {
		lines = append(lines, Clean(note))
	}
	return lines
}
