package reports

import (
	"fmt"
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

const quickRun = "; a quick run, which leaves out most cases"

// totals counts a run's results in words.
func totals(r *core.Report) string {
	if r.Error != "" {
		return "no case was sent"
	}
	tally := r.Tally()
	text := fmt.Sprintf("%d passed, %d failed", tally[core.Pass], tally[core.Fail])
	add := func(format string, n int) {
		if n > 0 {
			text += fmt.Sprintf(format, n)
		}
	}
	tally[core.Fail] = 0
	text = strings.Join(append([]string{text}, failureCounts(tally)...), ", ")
	add(", %d skipped", tally[core.Skipped])
	add("; %d wrongly let through", letThrough(r))
	add("; %d not as recorded", len(r.Stale))
	add("; %d in cases newer than the known failures", newCases(r))
	text += unchecked(r)
	if r.Quick {
		text += quickRun
	}
	if r.OnlyFailed {
		text += "; only what failed last time was run"
	}
	if r.Incomplete {
		text += "; the run was interrupted"
	}
	return text
}

// failureCounts says how many cases went wrong in each way.
func failureCounts(tally core.Tally) (counts []string) {
	for i, word := range []string{"failed", "in error", "blocked", "warned", "known to fail"} {
		if n := tally[severity[i]]; n > 0 {
			counts = append(counts, fmt.Sprint(n, " ", word))
		}
	}
	return counts
}

// letThrough counts all that went ahead and should not have, whether or not it fails the run.
func letThrough(r *core.Report) (count int) {
	for _, c := range r.Cases {
		if c.LetThrough {
			count++
		}
	}
	for _, s := range r.Suites {
		count += s.ExtraRuns
	}
	return count
}

func newCases(r *core.Report) (count int) {
	for _, c := range r.Cases {
		if c.NewCase {
			count++
		}
	}
	return count
}

// unchecked names the optional checks that a target lacks, as the end of the conclusion.
func unchecked(r *core.Report) string {
	var checks []string
	for _, s := range r.Suites {
		checks = append(checks, s.Unchecked...)
	}
	if len(checks) == 0 {
		return ""
	}
	slices.Sort(checks)
	return "; does not check " + Clean(strings.Join(slices.Compact(checks), " or "))
}

// matrixTotals counts a matrix's targets in words.
func matrixTotals(m *core.Matrix) string {
	concluded := map[core.Conclusion]int{}
	known, through := 0, 0
	for _, r := range m.Targets {
		concluded[r.Conclusion()]++
		known += r.Tally()[core.Known]
		through += letThrough(r)
	}
	text := fmt.Sprintf("%d of %s passed", concluded[core.Conforms]+concluded[core.Partial], count(len(m.Targets), "target"))
	if known > 0 {
		text += ", with " + count(known, "known failure")
	}
	if through > 0 {
		text += fmt.Sprintf("; %d wrongly let through", through)
	}
	if n := concluded[core.NotRun]; n > 0 {
		text += fmt.Sprintf("; %d could not run", n)
	}
	if slices.ContainsFunc(m.Targets, func(r *core.Report) bool { return r.Quick }) {
		text += quickRun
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

// Summary gives a run's conclusion and totals, and then a line for each thing that it left untested.
func Summary(r *core.Report) string {
	return strings.Join(append([]string{conclusionLine(r)}, notes(r)...), "\n")
}

func conclusionLine(r *core.Report) string { return fmt.Sprintf("%s: %s", r.Conclusion(), totals(r)) }
