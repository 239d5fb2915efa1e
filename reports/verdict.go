package reports

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Headline is the conclusion, with the part that known failures have in it.
func (o *overview) Headline() string {
	conclusion := o.Conclusion()
	switch {
	case o.Tone() == core.Known:
		return "Conforms apart from known failures"
	case conclusion == core.DoesNotConform && !slices.ContainsFunc(o.Targets, failsAfresh):
		return "Known failures are out of date"
	default:
		return capital(string(conclusion))
	}
}

// Tone is the outcome whose colour the headline takes.
func (o *overview) Tone() core.Outcome {
	if o.Conclusion() == core.Conforms && slices.Contains(o.Outcomes(), core.Known) {
		return core.Known
	}
	return tone(o.Conclusion())
}

// failsAfresh reports whether a run fails for more than an outdated known-failures file.
func failsAfresh(r *core.Report) bool {
	current := *r
	current.Stale = nil
	return current.Conclusion() == core.DoesNotConform
}

// Totals counts the cases of a run, or the targets of a matrix, in words.
func (o *overview) Totals() string {
	if o.Single {
		return totals(o.Targets[0])
	}
	return matrixTotals(o.Matrix)
}

// totals counts a run's results in words.
func totals(r *core.Report) string {
	if r.Error != "" {
		return "no case was sent"
	}
	tally, letThrough := r.Tally(), 0
	for _, c := range r.Cases {
		if c.LetThrough && c.FailsRun(r.Strict) {
			letThrough++
		}
	}
	text := fmt.Sprintf("%d passed, %d failed", tally[core.Pass], tally[core.Fail])
	add := func(format string, n int) {
		if n > 0 {
			text += fmt.Sprintf(format, n)
		}
	}
	add(", %d in error", tally[core.Error])
	add(", %d blocked", tally[core.Blocked])
	add(", %d warned", tally[core.Warn])
	add(", %d known to fail", tally[core.Known])
	add(", %d skipped", tally[core.Skipped])
	add("; %d wrongly let through", letThrough)
	add("; %d not as recorded", len(r.Stale))
	if r.Incomplete {
		text += "; the run was interrupted"
	}
	return text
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
	switch c {
	case core.Conforms:
		return core.Pass
	case core.Partial:
		return core.Warn
	default:
		return core.Fail
	}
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

// Summary gives a run's conclusion and totals, and then a line for each thing that it left untested.
func Summary(r *core.Report) string {
	return strings.Join(append([]string{fmt.Sprintf("%s: %s", r.Conclusion(), totals(r))}, notes(r)...), "\n")
}

// notes says what a run left untested: why must cases were skipped, and the run's own notes.
func notes(r *core.Report) (lines []string) {
	for _, g := range gaps(r) {
		lines = append(lines, Clean(fmt.Sprintf("%s skipped: %s%s.", count(g.cases, "must case"), g.reason, strings.Join(g.names, " or "))))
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
