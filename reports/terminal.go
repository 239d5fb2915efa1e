package reports

import (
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
	// causesInFull and causesInBrief are how many causes are shown in full, and then a line each.
	causesInFull  = 12
	causesInBrief = 25
	// causesPerTarget is how many causes a matrix names for each target.
	causesPerTarget = 8
)

// Terminal writes a table with a row for each rule, the failures, a summary of
// each suite and the verdict. What matters most comes last, where it stays on the screen.
func Terminal(w io.Writer, r *core.Report, screen Screen) error {
	t := terminal{Screen: screen, overview: overviewOf(r)}
	if len(t.Rules) > 0 {
		t.rules()
	}
	t.failures(r)
	if len(r.Suites) > 1 {
		t.summary()
	}
	t.remarks(r)
	return t.finish(w, Verdict(r))
}

// TerminalMatrix writes the rules that some target gets wrong, disagreements
// first, then the grids, each target's failures in brief, a summary and the verdict.
func TerminalMatrix(w io.Writer, m *core.Matrix, screen Screen) error {
	t := terminal{Screen: screen, overview: overviewOf(m)}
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
	for _, r := range m.Targets {
		if found := causes(r); len(found)+len(problems(r))+len(notes(r)) > 0 {
			t.line(t.bold(t.fold(Clean(r.Target))))
			t.briefs(found, causesPerTarget)
			t.remarks(r)
			t.line("")
		}
	}
	t.summary()
	return t.finish(w, matrixVerdict(m))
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

func (t *terminal) finish(w io.Writer, verdict string) error {
	t.line(t.outcome(tone(t.Conclusion()), t.fold(Clean(verdict))))
	_, err := io.WriteString(w, forLog(t.out.String()))
	return errors.Join(t.err, err)
}

// rules writes one table, in which a row names each suite.
func (t *terminal) rules() {
	rows := [][]string{{"Rule", "What it says"}}
	var tallies []core.Tally
	groups := t.Groups()
	for _, suite := range groups {
		if len(groups) > 1 {
			rows, tallies = append(rows, []string{t.bold("[" + suite.Heading + "]"), ""}), append(tallies, nil)
		}
		for _, rule := range suite.Rules {
			rows, tallies = append(rows, []string{Clean(rule.ID), Clean(rule.Says)}), append(tallies, rule.Tallies[0])
		}
	}
	rows = t.counted(t.Screen, rows, tallies)
	t.fit(rows, 1)
	t.table(rows, 2)
}

func (t *terminal) summary() {
	rows := [][]string{{t.PartKind(), "Verdict"}}
	var tallies []core.Tally
	for _, part := range t.Parts() {
		rows = append(rows, []string{Clean(part.Name), t.outcome(tone(part.Conclusion), string(part.Conclusion))})
		tallies = append(tallies, part.Tally)
	}
	rows = t.counted(t.Screen, rows, tallies)
	t.fit(rows, 0)
	t.table(rows, 2)
}

func (t *terminal) failures(r *core.Report) {
	failed := Failures(r)
	if len(failed) == 0 {
		return
	}
	t.line("")
	if len(failed) <= allInFull {
		for _, c := range failed {
			t.line(t.failure(c))
		}
		return
	}
	found := causes(r)
	full, _ := firstOf(found, causesInFull)
	for _, c := range full {
		t.line(t.cause(c))
	}
	t.briefs(found[len(full):], causesInBrief)
	if len(full) < len(failed) {
		t.line(t.faint(t.fold(fmt.Sprintf("%d of %d are shown in full. --case ID shows any one, and --report html:FILE all.", len(full), len(failed)))) + "\n")
	}
}

func (t *terminal) briefs(found []cause, limit int) {
	shown, more := firstOf(found, limit)
	for _, c := range shown {
		label := t.label(c[0].Outcome)
		t.line(label + shorten(c.brief(), t.columns()-width(label)))
	}
	if more > 0 {
		t.line(fmt.Sprintf("%sand %s", indent, count(more, "more cause")))
	}
}

func (t *terminal) remarks(r *core.Report) {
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
	rows := [][]string{{"Signer"}}
	for _, verifier := range grid.Verifiers {
		rows[0] = append(rows[0], Clean(verifier))
	}
	for _, signer := range grid.Rows {
		row := []string{Clean(signer.Signer)}
		for _, cell := range signer.Cells {
			row = append(row, t.outcome(cellTone(cell), score(cell)))
		}
		rows = append(rows, row)
	}
	t.line(t.bold(grid.Heading()))
	t.byTarget(rows, 1)
	for _, cell := range grid.Refused {
		t.line(t.fold(Clean(fmt.Sprintf("%s to %s: %s", cell.Signer, cell.Verifier, cell.Refusal))))
	}
	t.line("")
}
