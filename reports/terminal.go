package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Bounds that keep a terminal readable. The file formats have every failure.
const (
	// allInFull is the most failures that are all shown in full, however alike.
	allInFull = 6
	// causesInFull is how many of the causes that fail a run are shown in full.
	causesInFull = 5
	// causesListed is how many causes of each kind get a line.
	causesListed = 12
)

// Terminal writes the results for people. What matters most comes last, where it stays on the screen.
func Terminal(w io.Writer, results core.Results, screen Screen) error {
	t := terminal{Screen: screen, overview: overviewOf(results)}
	conclusion := strings.ToUpper(t.Headline()) + ": " + t.Totals()
	if t.Single {
		t.run(t.Targets[0])
		conclusion += fmt.Sprintf(" (%s, %.2f s)", t.Targets[0].Target, t.Seconds)
	} else {
		t.matrix()
		if t.Seconds > 0 { // a reproducible matrix has no time
			conclusion += fmt.Sprintf(" (%.2f s)", t.Seconds)
		}
	}
	t.line(t.outcome(t.Tone(), t.fold(Clean(conclusion))))
	_, err := io.WriteString(w, forLog(t.out.String()))
	return errors.Join(t.err, err)
}

// run writes a row for each rule, the failures and their causes, and a row for each suite.
func (t *terminal) run(r *core.Report) {
	// When a diagnosis has kept every case from passing, the table would only bury it.
	if len(t.Rules) > 0 && (len(r.Diagnoses) == 0 || r.Tally()[core.Pass] > 0) {
		t.rules()
		t.line("")
	}
	t.failures(r)
	if len(r.Suites) > 1 {
		t.summary()
	}
	t.remarks(r)
}

// matrix writes the rules that some target gets wrong, disagreements first,
// then the grids, each target's causes of failure, and a row for each target.
func (t *terminal) matrix() {
	for _, group := range t.Groups() {
		if group.Rules[0].Troubled {
			t.sideBySide(group)
		} else {
			t.line(fmt.Sprintf("%s: %d.\n", group.Heading, len(group.Rules)))
		}
	}
	for _, grid := range t.GridTables() {
		t.grid(grid)
	}
	for _, r := range t.Targets {
		if lists := causesByKind(r); len(lists)+len(problems(r))+len(notes(r)) > 0 {
			t.line(t.bold(t.fold("[" + Clean(r.Target) + "]")))
			for _, list := range lists {
				t.causes(list)
			}
			t.remarks(r)
			t.line("")
		}
	}
	t.summary()
}

// terminal collects the output, and the first errors in making it.
type terminal struct {
	Screen
	*overview
	out strings.Builder
	err error
}

func (t *terminal) line(text string) { t.out.WriteString(text + "\n") }

// table writes rows, of which the first is the header.
func (t *terminal) table(rows [][]string, firstNumber int) {
	t.err = errors.Join(t.err, Table(&t.out, rows[0], rows[1:], firstNumber))
}

// rules writes one table, in which a row names each suite.
func (t *terminal) rules() {
	rows := [][]string{{"Rule", "What it says"}}
	var tallies []core.Tally
	groups := t.Groups()
	for _, suite := range groups {
		if len(groups) > 1 {
			rows = append(rows, []string{t.bold("[" + suite.Heading + "]"), ""})
			tallies = append(tallies, nil)
		}
		for _, rule := range suite.Rules {
			rows = append(rows, []string{Clean(rule.ID), Clean(rule.Says)})
			tallies = append(tallies, rule.Tallies[0])
		}
	}
	rows = t.counted(t.Screen, rows, tallies)
	t.fit(rows, 1)
	t.table(rows, 2)
}

func (t *terminal) style() cellStyle { return cellStyle{name: Clean, marked: t.outcome} }

func (t *terminal) summary() {
	rows := t.summaryRows(t.Screen, t.style())
	t.fit(rows, 0)
	t.table(rows, 2)
}

// failures shows a few failures in full. Of many it shows the worst causes, and then lists the causes.
func (t *terminal) failures(r *core.Report) {
	failed, lists := Failures(r), causesByKind(r)
	many := len(failed)+r.Tally()[core.Known] > allInFull
	if !many {
		for _, c := range failed {
			t.line(t.failure(c))
		}
	} else if lists[0].Kind == failing {
		for _, c := range worstOf(lists[0].Causes, causesInFull) {
			t.line(t.cause(c))
		}
	}
	lists = slices.DeleteFunc(lists, func(list causeList) bool { return !many && list.Kind != excused })
	for _, list := range slices.Backward(lists) {
		t.causes(list)
	}
	if many {
		t.line(t.faint(t.fold("--case ID shows any case in full, and --report html:FILE shows them all.")) + "\n")
	}
}

// worstOf returns so many of the first causes, and every later one that is a crash.
func worstOf(causes []Cause, limit int) (worst []Cause) {
	for i, c := range causes {
		if i < limit || c[0].Outcome == core.Error || c[0].Failure.Kind == core.Crashed {
			worst = append(worst, c)
		}
	}
	return worst
}

// causes gives each cause a line: how many cases it has, the first of them, and what is wrong.
func (t *terminal) causes(list causeList) {
	shown := worstOf(list.Causes, causesListed)
	idWidth := 0
	for _, c := range shown {
		idWidth = max(idWidth, len(c[0].ID))
	}
	t.line(t.outcome(shown[0][0].Outcome, list.Heading()))
	for _, c := range shown {
		line := fmt.Sprintf("%5d × %-*s  %s", len(c), idWidth, Clean(c[0].ID), c.Summary())
		t.line(shorten(line, cmp.Or(t.Width, width(line))))
	}
	if more := len(list.Causes) - len(shown); more > 0 {
		t.line(fmt.Sprintf("        and %s", count(more, "more cause")))
	}
}

func (t *terminal) remarks(r *core.Report) {
	for _, s := range r.Suites {
		if s.Found != "" {
			t.line("# No --profile was given, so the cases follow what the server was seen to demand.")
			t.line("# Save this as a file, add what it should demand, and give that to --profile.")
			t.line(cleanLines(s.Found))
			t.line("")
		}
	}
	for _, note := range notes(r) {
		t.line(t.fold(note))
	}
	for _, p := range fewProblems(r) {
		t.line(t.bold(t.fold(p.Text)))
	}
}

// byTarget writes a table whose last columns are headed by names of targets.
// If those do not fit, it numbers them and gives a key.
func (t *terminal) byTarget(rows [][]string, firstTarget int) {
	if total, _ := tableWidth(rows); total > t.columns() {
		var key []string
		for i, name := range rows[0][firstTarget:] {
			rows[0][firstTarget+i] = strconv.Itoa(i + 1)
			key = append(key, fmt.Sprintf("%d=%s", i+1, name))
		}
		t.line(t.faint(strings.Join(wrap(strings.Join(key, "  "), t.columns()), "\n")))
		t.fit(rows, 0)
	}
	t.table(rows, firstTarget)
}

func (t *terminal) sideBySide(group ruleGroup) {
	rows := [][]string{{"Rule"}}
	for _, r := range t.Targets {
		rows[0] = append(rows[0], Clean(r.Target))
	}
	for _, rule := range group.Rules {
		row := []string{Clean(rule.Suite + " " + rule.ID)}
		for _, tally := range rule.Tallies {
			row = append(row, t.outcome(worst(tally), mark(tally)))
		}
		rows = append(rows, row)
	}
	t.line(t.bold(group.Heading))
	firstTarget := 1
	const roomForSays = 24
	if total, _ := tableWidth(rows); total+roomForSays <= t.columns() {
		rows[0], firstTarget = slices.Insert(rows[0], 1, "What it says"), 2
		for i, rule := range group.Rules {
			rows[i+1] = slices.Insert(rows[i+1], 1, Clean(rule.Says))
		}
		t.fit(rows, 1)
	}
	t.byTarget(rows, firstTarget)
	t.line("")
}

func (t *terminal) grid(grid gridTable) {
	t.line(t.bold(grid.Heading()))
	t.byTarget(grid.cells(t.style()), 1)
	for _, cell := range grid.Refused {
		t.line(t.fold(Clean(fmt.Sprintf("%s to %s: %s", cell.Signer, cell.Verifier, cell.Refusal))))
	}
	t.line("")
}
