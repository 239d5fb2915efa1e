package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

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
func Failure(r core.Result) string { return forLog(Screen{}.failure(r)) }

// indent is the width of an outcome's label and the space after it.
const indent = "      "

func (s Screen) failure(r core.Result) string {
	const labelWidth = len("differs ")
	f := r.Failure
	var out strings.Builder
	// pair puts two texts on one line if they fit.
	pair := func(lead, first, second string) {
		gap := "  "
		if s.Width > 0 && width(lead+first+gap+second) > s.Width {
			gap = "\n" + indent
		}
		out.WriteString(strings.TrimRight(lead+first+gap+second, " \n") + "\n")
	}
	row := func(label string, limit int, texts ...string) {
		for _, text := range slices.DeleteFunc(texts, func(text string) bool { return text == "" }) {
			for _, line := range wrap(Clean(text), limit-len(indent)-labelWidth) {
				fmt.Fprintf(&out, "%s%s%s\n", indent, s.faint(fmt.Sprintf("%-*s", labelWidth, label)), line)
				label = ""
			}
		}
	}
	pair(s.label(r.Outcome), s.bold(Clean(r.ID)), Clean(Labels(r)))
	pair(indent, strings.Join(wrap(Clean(r.Title), s.Width-len(indent)), "\n"+indent), s.faint(Clean(r.Source)))
	row("rule", s.columns(), r.Claim)
	row("blocked", s.Width, r.Reason)
	row("sent", s.Width, sentLines(f)...)
	row("wanted", s.Width, f.Wanted)
	row("got", s.Width, f.Got, f.Detail)
	if d := f.Diff; d != nil {
		row("differs", s.Width, fmt.Sprintf("at line %d, byte %d", d.Line, d.Byte), "right:  "+d.Want, "target: "+d.Got)
	}
	if r.Outcome != core.Fail {
		row("stderr", s.Width, logLines(f.Log)...)
	}
	row("hint", s.columns(), r.Hint)
	row("again", 0, f.Again) // whole, so that it can be copied
	return out.String()
}

// sentLines picks the lines of a message that explain a failure.
func sentLines(f *core.Failure) (lines []string) {
	marked := slices.ContainsFunc(f.Sent, func(l core.Line) bool { return l.Role == core.Differs || l.Role == core.Missing })
	if f.Messages > 1 {
		lines = append(lines, fmt.Sprintf("message %d of %d", f.Message, f.Messages))
	}
	var missing []string
	for _, line := range f.Sent {
		switch {
		case line.Role == core.Differs:
			lines = append(lines, line.Text+"   <- differs from the valid one")
		case line.Role == core.Missing:
			missing = append(missing, line.Text)
		case line.Role == core.Essential || !marked && (f.Messages == 1 || line.Role != core.Noise):
			lines = append(lines, line.Text)
		}
	}
	if len(missing) > 1 { // their names are enough
		for i, line := range missing {
			missing[i], _, _ = strings.Cut(line, ": ")
		}
	}
	if missing != nil {
		lines = append(lines, strings.Join(missing, ", ")+"   <- left out")
	}
	return lines
}

// severity lists the outcomes, the worst first.
var severity = []core.Outcome{core.Fail, core.Error, core.Blocked, core.Warn, core.Known, core.Pass, core.Skipped}

// worseFirst orders results by outcome, and within one puts first what was let through.
func worseFirst(a, b core.Result) int {
	rank := func(c core.Result) int {
		if c.LetThrough {
			return 2 * slices.Index(severity, c.Outcome)
		}
		return 2*slices.Index(severity, c.Outcome) + 1
	}
	return cmp.Compare(rank(a), rank(b))
}

// Failures returns the results that have a failure which is not known, the worst first and otherwise in order.
func Failures(r *core.Report) (failed []core.Result) {
	for _, c := range r.Cases {
		if c.Failure != nil && c.Outcome != core.Known {
			failed = append(failed, c)
		}
	}
	slices.SortStableFunc(failed, worseFirst)
	return failed
}

// cause is the failures that one fault probably explains: the same wrong answer to one claim.
type cause []core.Result

// causes groups a run's failures, the worst first.
func causes(r *core.Report) (groups []cause) {
	type key struct {
		outcome    core.Outcome
		claim, got string
	}
	index := map[key]int{}
	for _, c := range Failures(r) {
		k := key{c.Outcome, cmp.Or(c.Claim, strings.Join(c.Rules, " ")), c.Failure.Got}
		if c.Outcome == core.Blocked || c.Outcome == core.Error {
			k.claim = "" // the target broke, whatever the case was about
		}
		if c.Cause != "" {
			k = key{claim: c.Cause}
		}
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], c)
	}
	return groups
}

// maxAlike is how many of a cause's other cases are named.
const maxAlike = 5

// alike names the cause's cases after the first, a line each.
func (c cause) alike() (lines []string) {
	named, more := firstOf(c[1:], maxAlike)
	for _, other := range named {
		lines = append(lines, Clean(other.ID))
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// cause shows the first failure in full, and names the others.
func (s Screen) cause(c cause) string {
	text, label := s.failure(c[0]), "alike"
	for _, line := range c.alike() {
		text += fmt.Sprintf("%s%s %s\n", indent, s.faint(fmt.Sprintf("%-7s", label)), line)
		label = ""
	}
	return text
}

// brief names a cause in one line.
func (c cause) brief() string {
	text := c[0].ID
	if len(c) > 1 {
		text += fmt.Sprintf(" and %d alike", len(c)-1)
	}
	return Clean(text + ": " + c[0].Failure.Got)
}
