package reports

import (
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// gridTable is a grid with a row for each signer and a column for each verifier.
type gridTable struct {
	Suite     string
	Verifiers []string
	Rows      []gridRow
	// Refused lists the cells in which a signature was not accepted.
	Refused []core.Cell
}

// Heading says what the grid shows.
func (g gridTable) Heading() string { return g.Suite + ": signatures that each verifier accepted" }

type gridRow struct {
	Signer string
	Cells  []core.Cell
}

// GridTables lays out each grid that has a cell.
func (o *overview) GridTables() (tables []gridTable) {
	for _, grid := range o.Grids {
		table := gridTable{Suite: grid.Suite}
		if grid.Profile != "" {
			table.Suite += " under " + grid.Profile
		}
		var signers []string
		cells := map[[2]string]core.Cell{}
		for _, cell := range grid.Cells {
			cells[[2]string{cell.Signer, cell.Verifier}] = cell
			if !slices.Contains(signers, cell.Signer) {
				signers = append(signers, cell.Signer)
			}
			if cell.Accepted < cell.Sent {
				table.Refused = append(table.Refused, cell)
			}
		}
		for _, r := range o.Targets {
			if slices.ContainsFunc(grid.Cells, func(cell core.Cell) bool { return cell.Verifier == r.Target }) {
				table.Verifiers = append(table.Verifiers, r.Target)
			}
		}
		for _, signer := range signers {
			row := gridRow{Signer: signer}
			for _, verifier := range table.Verifiers {
				row.Cells = append(row.Cells, cells[[2]string{signer, verifier}])
			}
			table.Rows = append(table.Rows, row)
		}
		if len(table.Rows) > 0 {
			tables = append(tables, table)
		}
	}
	return tables
}

// score says how many of a cell's signatures were accepted.
func score(cell core.Cell) string {
	if cell.Sent == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", cell.Accepted, cell.Sent)
}

// cellTone is the outcome whose colour a cell takes.
func cellTone(cell core.Cell) core.Outcome {
	switch {
	case cell.Sent == 0:
		return core.Skipped
	case cell.Accepted < cell.Sent:
		return core.Fail
	default:
		return core.Pass
	}
}
