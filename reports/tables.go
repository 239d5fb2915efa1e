package reports

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// cellStyle is how a format writes the cells of the tables that the terminal and Markdown share.
type cellStyle struct {
	// name writes the name of a target or a suite.
	name func(string) string
	// marked writes text with the colour or the symbol of an outcome.
	marked func(core.Outcome, string) string
}

// summaryRows returns a header, and a row for each of the [overview.Parts].
func (o *overview) summaryRows(s Screen, style cellStyle) [][]string {
	rows := [][]string{{o.PartKind(), "Conclusion"}}
	var tallies []core.Tally
	for _, part := range o.Parts() {
		rows = append(rows, []string{style.name(part.Name), style.marked(tone(part.Conclusion), string(part.Conclusion))})
		tallies = append(tallies, part.Tally)
	}
	return o.counted(s, rows, tallies)
}

// cells returns a header, and a row for each signer.
func (g gridTable) cells(style cellStyle) [][]string {
	rows := [][]string{{"Signer"}}
	for _, verifier := range g.Verifiers {
		rows[0] = append(rows[0], style.name(verifier))
	}
	for _, signer := range g.Rows {
		row := []string{style.name(signer.Signer)}
		for _, cell := range signer.Cells {
			row = append(row, style.marked(cellTone(cell), score(cell)))
		}
		rows = append(rows, row)
	}
	return rows
}

// counted adds a column for each outcome to a table: its header, and then a row for each tally.
func (o *overview) counted(s Screen, rows [][]string, tallies []core.Tally) [][]string {
	for _, outcome := range o.Outcomes() {
		rows[0] = append(rows[0], capital(string(outcome)))
		for i, tally := range tallies {
			rows[i+1] = append(rows[i+1], s.outcome(outcome, number(tally[outcome])))
		}
	}
	return rows
}

// worst returns the worst outcome that a tally has, or nothing if it is empty.
func worst(tally core.Tally) core.Outcome {
	if i := slices.IndexFunc(severity, func(outcome core.Outcome) bool { return tally[outcome] > 0 }); i >= 0 {
		return severity[i]
	}
	return ""
}

// mark sums up a tally for one cell of a table.
func mark(tally core.Tally) string {
	switch outcome := worst(tally); outcome {
	case "":
		return "-"
	case core.Pass, core.Skipped:
		return string(outcome)
	default:
		return fmt.Sprintf("%d %s", tally[outcome], outcome)
	}
}

// number leaves a zero out, so that the other numbers of a table stand out.
func number(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
