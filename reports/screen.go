package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Screen says what a terminal can show. The zero Screen suits a file or a pipe.
type Screen struct {
	Colour bool
	// Width is in columns. With 0, tables and advice are laid out for 100,
	// and other lines are left whole, so that they can be searched.
	Width int
}

// columns is the width that tables and advice are laid out for.
func (s Screen) columns() int { return min(cmp.Or(s.Width, 100), 120) }

// width measures text in columns, without its colours.
func width(text string) int { return twwidth.Width(text) }

func (s Screen) paint(code, text string) string {
	if !s.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (s Screen) bold(text string) string  { return s.paint("1", text) }
func (s Screen) faint(text string) string { return s.paint("2", text) }

func (s Screen) outcome(outcome core.Outcome, text string) string {
	switch outcome {
	case core.Pass:
		return s.paint("32", text)
	case core.Warn, core.Known:
		return s.paint("33", text)
	case core.Skipped, "":
		return s.faint(text)
	default:
		return s.paint("1;31", text)
	}
}

// label starts the line of a result.
func (s Screen) label(outcome core.Outcome) string {
	return s.outcome(outcome, fmt.Sprintf("%-5s", strings.ToUpper(string(outcome)))) + " "
}

// fold wraps each line of clean text, and indents what runs over.
func (s Screen) fold(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if s.Width > 0 && width(line) > s.Width {
			lines[i] = strings.Join(wrap(line, s.Width-2), "\n  ")
		}
	}
	return strings.Join(lines, "\n")
}

// tableWidth returns how wide a table is with its borders, and how wide each of its columns is.
func tableWidth(rows [][]string) (total int, columns []int) {
	columns = make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			columns[i] = max(columns[i], width(cell))
		}
	}
	total = len("|")
	for _, column := range columns {
		total += column + len("  |")
	}
	return total, columns
}

// fit shortens one column of plain text until the rows fit the screen, but not to nothing.
func (s Screen) fit(rows [][]string, column int) {
	const narrowest = 12
	total, columns := tableWidth(rows)
	room := max(narrowest, columns[column]-(total-s.columns()))
	for _, row := range rows {
		row[column] = shorten(row[column], room)
	}
}

// Table writes cells that are already clean. Columns from firstNumber on are aligned right.
func Table(out io.Writer, header []string, rows [][]string, firstNumber int) error {
	align := make([]tw.Align, len(header))
	for i := range align {
		align[i] = tw.AlignLeft
		if i >= firstNumber {
			align[i] = tw.AlignRight
		}
	}
	table := tablewriter.NewTable(out,
		tablewriter.WithHeaderAutoFormat(tw.Off),
		tablewriter.WithHeaderAlignmentConfig(tw.CellAlignment{PerColumn: align}),
		tablewriter.WithRowAlignmentConfig(tw.CellAlignment{PerColumn: align}),
	)
	table.Header(header)
	if err := table.Bulk(rows); err != nil {
		return err
	}
	return table.Render()
}
