// Package reports renders results for people and for CI systems. Whatever came
// from a target stays text in every format.
package reports

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clean escapes what a terminal would act on or hide, line breaks included.
func Clean(text string) string {
	var out strings.Builder
	for _, c := range strings.ToValidUTF8(text, "\uFFFD") {
		if unicode.IsPrint(c) {
			out.WriteRune(c)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(c), "'"))
		}
	}
	return out.String()
}

// maxLogLines is enough for an error and the top of its stack.
const maxLogLines = 12

func logLines(log string) []string {
	lines := slices.DeleteFunc(strings.Split(strings.ReplaceAll(log, "\t", "  "), "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	lines = lines[max(0, len(lines)-maxLogLines):]
	for i, line := range lines {
		lines[i] = core.Clip(strings.TrimRight(line, "\r"), 200)
	}
	return lines
}

// Error renders an error that ended a run: one line, then what the target logged and what to try.
func Error(err error) string {
	var text string
	for line := range strings.SplitSeq(core.Clip(err.Error(), 2000), "\n") {
		text += Clean(line) + "\n"
	}
	if unreachable, ok := errors.AsType[*core.Unreachable](err); ok {
		for _, line := range logLines(unreachable.Log) {
			text += "  | " + Clean(line) + "\n"
		}
		if unreachable.Hint != "" {
			text += unreachable.Hint + "\n"
		}
	}
	return text
}

// Labels says how much a result matters: its rules, level and basis, and whether it let something through.
func Labels(r core.Result) string {
	labels := append(slices.Clone(r.Rules), string(r.Level), string(r.Basis))
	if r.Races {
		labels = append(labels, "a race")
	}
	if r.LetThrough {
		labels = append(labels, "wrongly let through")
	}
	return strings.Join(labels, ", ")
}

// Failure renders one result that has a failure, as plain text.
func Failure(r core.Result) string { return failure(r, palette{}) }

func failure(r core.Result, p palette) string {
	f := r.Failure
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s  %s\n", p.outcome(r.Outcome, outcomeLabel(r.Outcome)), p.bold(Clean(r.ID)), Clean(Labels(r)))
	fmt.Fprintf(&out, "      %s  %s\n", Clean(r.Title), p.faint(Clean(r.Source)))
	row := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				fmt.Fprintf(&out, "      %s %s\n", p.faint(fmt.Sprintf("%-7s", label)), Clean(line))
				label = ""
			}
		}
	}
	row("rule", r.Claim)
	row("blocked", r.Reason)
	row("sent", sentLines(f)...)
	row("wanted", f.Wanted)
	row("got", f.Got, f.Detail)
	if d := f.Diff; d != nil {
		row("differs", fmt.Sprintf("at line %d, byte %d", d.Line, d.Byte), "right:  "+d.Want, "target: "+d.Got)
	}
	if r.Outcome != core.Fail {
		row("stderr", logLines(f.Log)...)
	}
	row("hint", r.Hint)
	row("again", f.Again)
	return out.String()
}

// sentLines picks the lines of a message that explain a failure.
func sentLines(f *core.Failure) (lines []string) {
	marked := slices.ContainsFunc(f.Sent, func(l core.Line) bool { return l.Role == core.Differs || l.Role == core.Missing })
	if f.Messages > 1 {
		lines = append(lines, fmt.Sprintf("message %d of %d", f.Message, f.Messages))
	}
	for _, line := range f.Sent {
		switch {
		case line.Role == core.Differs:
			lines = append(lines, line.Text+"   <- differs from the valid one")
		case line.Role == core.Missing:
			lines = append(lines, line.Text+"   <- left out")
		case line.Role == core.Essential || !marked && (f.Messages == 1 || line.Role != core.Noise):
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// Failures returns the results that have a failure to show, the worst first and otherwise in order.
func Failures(r *core.Report) []core.Result {
	failed := slices.DeleteFunc(slices.Clone(r.Cases), func(c core.Result) bool { return c.Failure == nil || c.Outcome == core.Known })
	order := []core.Outcome{core.Fail, core.Error, core.Blocked, core.Warn}
	rank := func(c core.Result) int {
		if c.LetThrough {
			return slices.Index(order, c.Outcome) * 2
		}
		return slices.Index(order, c.Outcome)*2 + 1
	}
	slices.SortStableFunc(failed, func(a, b core.Result) int { return rank(a) - rank(b) })
	return failed
}

// Verdict sums up a run in one line.
func Verdict(r *core.Report) string {
	tally, letThrough := r.Tally(), 0
	for _, c := range r.Cases {
		if c.LetThrough && c.Outcome != core.Known {
			letThrough++
		}
	}
	counts := []string{fmt.Sprintf("%d passed", tally[core.Pass]), fmt.Sprintf("%d failed", tally[core.Fail])}
	for _, count := range []struct {
		n    int
		what string
	}{
		{tally[core.Error], "in error"}, {tally[core.Blocked], "blocked"}, {tally[core.Warn], "warned"},
		{tally[core.Known], "known to fail"}, {tally[core.Skipped], "skipped"},
	} {
		if count.n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", count.n, count.what))
		}
	}
	text := fmt.Sprintf("%s: %s", strings.ToUpper(string(r.Conclusion())), strings.Join(counts, ", "))
	if letThrough > 0 {
		text += fmt.Sprintf("; %d wrongly let through", letThrough)
	}
	if r.Incomplete {
		text += "; the run was interrupted"
	}
	return fmt.Sprintf("%s (%s, %.2f s)", text, r.Target, r.Seconds)
}

// Gaps says why must cases were skipped, a line for each reason.
func Gaps(r *core.Report) []string {
	counts := map[string]int{}
	var reasons []string
	for _, c := range r.Cases {
		if c.LeavesGap() {
			if counts[c.Reason]++; counts[c.Reason] == 1 {
				reasons = append(reasons, c.Reason)
			}
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%d must %s skipped: %s.", counts[reason], plural(counts[reason], "case was", "cases were"), reason)
	}
	return reasons
}

func plural(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}
