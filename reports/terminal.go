package reports

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// shownPerCause is how many failures of one kind are shown in full. The rest get a line each.
const shownPerCause = 3

// Terminal writes the failures, then a table with a row for each rule, then the verdict.
func Terminal(w io.Writer, r *core.Report, colour bool) error {
	var out bytes.Buffer
	p := palette{colour}
	writeFailures(&out, r, p)
	if err := writeRules(&out, r, p); err != nil {
		return err
	}
	for _, note := range slices.Concat(Gaps(r), r.Notes) {
		fmt.Fprintln(&out, Clean(note))
	}
	for _, diagnosis := range r.Diagnoses {
		fmt.Fprintln(&out, p.bold(Clean(diagnosis)))
	}
	outcome := map[core.Conclusion]core.Outcome{core.Conforms: core.Pass, core.Partial: core.Warn}[r.Conclusion()]
	fmt.Fprintln(&out, p.outcome(outcome, Clean(Verdict(r))))
	_, err := w.Write(out.Bytes())
	return err
}

// writeFailures shows one cause once: failures of one rule with one wrong answer are listed together.
func writeFailures(out io.Writer, r *core.Report, p palette) {
	type cause struct {
		outcome    core.Outcome
		claim, got string
	}
	var order []cause
	groups := map[cause][]core.Result{}
	for _, c := range Failures(r) {
		key := cause{c.Outcome, c.Claim, c.Failure.Got}
		if c.Outcome == core.Blocked || c.Outcome == core.Error {
			key.claim = ""
		}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], c)
	}
	for _, key := range order {
		group := groups[key]
		shown := min(len(group), shownPerCause)
		for _, c := range group[:shown] {
			fmt.Fprintln(out, failure(c, p))
		}
		for _, c := range group[shown:] {
			fmt.Fprintf(out, "%s %s  likewise\n", p.outcome(c.Outcome, outcomeLabel(c.Outcome)), Clean(c.ID))
		}
		if len(group) > shown {
			fmt.Fprintln(out)
		}
	}
}

func writeRules(out io.Writer, r *core.Report, p palette) error {
	const maxSays = 62
	var rows [][]string
	tallies := r.TallyByRule()
	for i, rule := range r.Rules {
		tally, suite := tallies[rule], rule.Suite
		if i > 0 && r.Rules[i-1].Suite == suite {
			suite = ""
		}
		count := func(outcome core.Outcome, n int) string {
			if n == 0 {
				return ""
			}
			return p.outcome(outcome, strconv.Itoa(n))
		}
		row := []string{
			suite, Clean(rule.ID), Clean(core.Clip(rule.Says, maxSays)), count(core.Pass, tally[core.Pass]),
			count(core.Fail, tally[core.Fail]+tally[core.Error]), count(core.Warn, tally[core.Warn]), count(core.Skipped, tally[core.Skipped]),
			count(core.Blocked, tally[core.Blocked]), count(core.Known, tally[core.Known]),
		}
		rows = append(rows, row)
	}
	header, total := []string{"Suite", "Rule", "What it says", "Pass", "Fail", "Warn", "Skip", "Blocked", "Known"}, r.Tally()
	for _, rare := range []struct {
		column  int
		outcome core.Outcome
	}{{8, core.Known}, {7, core.Blocked}} {
		if total[rare.outcome] == 0 {
			header = slices.Delete(header, rare.column, rare.column+1)
			for i := range rows {
				rows[i] = slices.Delete(rows[i], rare.column, rare.column+1)
			}
		}
	}
	return Table(out, header, rows, 3)
}

// Table writes cells that are already clean. Columns from firstNumber on are aligned right.
func Table(out io.Writer, header []string, rows [][]string, firstNumber int) error {
	align := make([]tw.Align, len(header))
	for i := range align {
		if align[i] = tw.AlignLeft; i >= firstNumber {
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

// palette colours text, or leaves it alone.
type palette struct{ on bool }

func (p palette) paint(code, text string) string {
	if !p.on {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (p palette) bold(text string) string  { return p.paint("1", text) }
func (p palette) faint(text string) string { return p.paint("2", text) }

func (p palette) outcome(outcome core.Outcome, text string) string {
	switch outcome {
	case core.Pass:
		return p.paint("32", text)
	case core.Warn, core.Known:
		return p.paint("33", text)
	case core.Skipped:
		return p.faint(text)
	default:
		return p.paint("1;31", text)
	}
}

func outcomeLabel(outcome core.Outcome) string {
	return fmt.Sprintf("%-5s", strings.ToUpper(string(outcome)))
}
