package reports

import (
	"fmt"
	"slices"
	"sort"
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
	f := r.Failure
	title := strings.Join(wrap(Clean(r.Title), s.Width-len(indent)), "\n"+indent)
	text := s.pair(s.label(r.Outcome)+s.bold(Clean(r.ID)), Clean(Labels(r))) +
		s.pair(indent+title, s.faint(Clean(r.Source))) +
		s.row("rule", s.columns(), r.Claim) +
		s.row("cause", s.columns(), r.Cause) +
		s.row("blocked", s.Width, r.Reason) +
		s.row("version", s.Width, strings.Join(f.Versions, ", ")) +
		s.row("sent", s.Width, sentLines(f)...) +
		s.row("wanted", s.Width, f.Wanted) +
		s.row("got", s.Width, f.Got, f.Detail)
	text += s.differs(f.Diff)
	if r.Outcome != core.Fail {
		text += s.row("stderr", s.Width, logLines(f.Log)...)
	}
	// The command is left whole, so that it can be copied.
	return text + s.row("hint", s.columns(), r.Hint) + s.row("again", 0, f.Again)
}

func (s Screen) differs(d *core.Diff) string {
	if d == nil {
		return ""
	}
	want, got := "right:  ", "target: "
	if d.Signed {
		want, got = "sent:   ", "signed: "
	}
	return s.row("differs", s.Width, fmt.Sprintf("at line %d, byte %d", d.Line, d.Byte), want+d.Want, got+d.Got)
}

// pair puts two texts on one line if they fit, and otherwise on two.
func (s Screen) pair(first, second string) string {
	gap := "  "
	if s.Width > 0 && width(first+gap+second) > s.Width {
		gap = "\n" + indent
	}
	return strings.TrimRight(first+gap+second, " \n") + "\n"
}

// row writes texts one below the other beside a label, wrapped to a width. With no text it is empty.
func (s Screen) row(label string, limit int, texts ...string) string {
	const labelWidth = len("differs ")
	var out strings.Builder
	for _, text := range texts {
		if text == "" {
			continue
		}
		for _, line := range wrap(Clean(text), limit-len(indent)-labelWidth) {
			out.WriteString(indent + s.faint(label) + strings.Repeat(" ", labelWidth-len(label)) + line + "\n")
			label = ""
		}
	}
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

// Failures returns the results that have a failure which is not known, the worst first and otherwise in order.
func Failures(r *core.Report) (failed []core.Result) {
	for _, c := range r.Cases {
		if c.Failure != nil && c.Outcome != core.Known {
			failed = append(failed, c)
		}
	}
	sort.SliceStable(failed, func(i, j int) bool { return core.WorseFirst(failed[i], failed[j]) < 0 })
	return failed
}

// maxAlike is how many of a cause's other cases are named.
const maxAlike = 5

// cause shows the first failure in full, and names the others.
func (s Screen) cause(c Cause) string {
	var others []string
	named, more := firstOf(c[1:], maxAlike)
	for _, other := range named {
		others = append(others, other.ID)
	}
	if more > 0 {
		others = append(others, fmt.Sprintf("and %d more", more))
	}
	return s.failure(*c[0]) + s.row("alike", 0, others...)
}
