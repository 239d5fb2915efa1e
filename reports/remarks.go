package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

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
		all = append(all, problem{Name: "could not run", Text: "No case could be run on this target." + firstSkip(r)})
	case r.FailsForGaps():
		all = append(all, problem{Name: "partial", Text: "Must cases were skipped, which fails a --strict run. " +
			"To allow that, record them with --known-failures FILE --write-known-failures."})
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

// maxStale bounds the outdated known failures that a short format names.
const maxStale = 5

// fewProblems leaves out the middle of a long list of outdated known failures, whose end says what to do.
func fewProblems(r *core.Report) []problem {
	all := problems(r)
	if left := len(r.Stale) - maxStale; left > 1 {
		last := len(all) - 1
		return slices.Replace(all, last-left, last, problem{Name: "known failures", Text: fmt.Sprintf("… and %d more …", left)})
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

// notes says what a run left untested: why must cases were skipped, and the run's own notes.
func notes(r *core.Report) (lines []string) {
	for _, g := range gaps(r) {
		lines = append(lines, Clean(fmt.Sprintf("%s skipped: %s%s.", count(g.cases, "must case"), g.reason, strings.Join(g.names, " or "))))
	}
	if unsent := slices.DeleteFunc(slices.Clone(r.Cases), func(c core.Result) bool { return c.Outcome != core.Blocked || c.Failure != nil }); len(unsent) > 0 {
		lines = append(lines, Clean(fmt.Sprintf("No cause counts %s: %s.", count(len(unsent), "blocked case"), unsent[0].Reason)))
	}
	for _, s := range r.Suites {
		if s.ExtraRuns > 0 {
			lines = append(lines, Clean(fmt.Sprintf("%s: what was let through includes %s of the handler that no case is named for.",
				s.Name, count(s.ExtraRuns, "run"))))
		}
	}
	for _, c := range r.Cases {
		if c.Flooded > 0 && c.Outcome == core.Pass {
			lines = append(lines, Clean(fmt.Sprintf("%s: replays were still refused after a flood of %s.",
				c.Suite, count(c.Flooded, "nonce"))))
		}
	}
	if r.Versions != nil {
		lines = append(lines, Clean("Tested in MCP "+strings.Join(r.Versions, ", ")+"."))
	}
	for _, note := range r.Notes {
		lines = append(lines, Clean(note))
	}
	return lines
}

// gap is the must cases that were skipped for one reason. Reasons that differ
// only in a quoted name at their end, such as a capability's, count as one.
type gap struct {
	reason string
	names  []string
	cases  int
}

var lastName = regexp.MustCompile(`"[^"]*"$`)

func gaps(r *core.Report) (all []*gap) {
	byReason := map[string]*gap{}
	for _, c := range r.Cases {
		if !c.LeavesGap() {
			continue
		}
		name := lastName.FindString(c.Reason)
		reason := strings.TrimSuffix(c.Reason, name)
		g := byReason[reason]
		if g == nil {
			g = &gap{reason: reason}
			byReason[reason] = g
			all = append(all, g)
		}
		g.cases++
		if !slices.Contains(g.names, name) {
			g.names = append(g.names, name)
		}
	}
	return all
}

// firstSkip says why the first skipped case was skipped.
func firstSkip(r *core.Report) string {
	for _, result := range r.Cases {
		if result.Outcome == core.Skipped {
			return Clean(fmt.Sprintf(" %s was skipped: %s.", result.ID, strings.TrimSuffix(result.Reason, ".")))
		}
	}
	return ""
}
