package reports

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The sizes of output after which failures, and then the rows of tables, are
// only counted. GitHub drops a job summary of over 1 MiB.
const (
	maxMarkdown = 600 << 10
	maxTables   = 900 << 10
)

var emoji = map[core.Outcome]string{
	core.Pass: "✅", core.Fail: "❌", core.Error: "❌", core.Blocked: "❌", core.Warn: "⚠️", core.Known: "☑️",
}

var markdownCells = cellStyle{name: code, marked: withEmoji}

func withEmoji(outcome core.Outcome, text string) string {
	return strings.TrimSpace(emoji[outcome] + " " + text)
}

// Markdown writes GitHub-flavoured Markdown, short enough for a job summary.
func Markdown(w io.Writer, results core.Results) error {
	m := markdown{overview: overviewOf(results)}
	m.block("## %s %s", emoji[m.Tone()], m.Headline())
	if m.Single {
		m.block("%s: %s.", code(m.Targets[0].Target), m.Totals())
	} else {
		m.block("%s.", m.Totals())
	}
	m.summary()
	if m.Single {
		m.findings(m.Targets[0], maxMarkdown)
		m.rules()
	} else {
		m.rules()
		m.grids()
		for i, r := range m.Targets {
			m.block("### %s", code(r.Target))
			m.block("%s.", totals(r))
			m.findings(r, m.out.Len()+(maxMarkdown-m.out.Len())/(len(m.Targets)-i))
		}
	}
	m.block("---")
	m.block("%s", prose(strings.TrimSpace(m.Stamp()+" Suites: "+cmp.Or(strings.Join(m.Versions(), ", "), "none")+".")))
	if m.Command != "" {
		m.block("%s", fenced(Clean(m.Command)))
	}
	_, err := io.WriteString(w, strings.TrimSuffix(m.out.String(), "\n"))
	return err
}

type markdown struct {
	*overview
	out strings.Builder
}

func (m *markdown) block(format string, args ...any) { fmt.Fprintf(&m.out, format+"\n\n", args...) }

// table writes rows, of which the first is the header. Columns from firstNumber on are aligned right.
func (m *markdown) table(rows [][]string, firstNumber int) {
	for i, row := range rows {
		if m.out.Len() > maxTables && i > 1 {
			fmt.Fprintf(&m.out, "| and %d more |\n", len(rows)-i)
			break
		}
		for _, cell := range row {
			m.out.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		m.out.WriteString("|\n")
		if i == 0 {
			m.out.WriteString(strings.Repeat("|---", firstNumber) + strings.Repeat("|--:", len(row)-firstNumber) + "|\n")
		}
	}
	m.out.WriteString("\n")
}

func (m *markdown) summary() {
	if rows := m.summaryRows(Screen{}, markdownCells); len(rows) > 1 {
		m.table(rows, 2)
	}
}

// findings writes a target's problems, notes and failures, the last until the output has reached a size.
func (m *markdown) findings(r *core.Report, limit int) {
	var texts []string
	for _, p := range fewProblems(r) {
		texts = append(texts, Screen{Width: 100}.fold(p.Text))
	}
	if texts != nil {
		m.block("%s", fenced(strings.Join(texts, "\n")))
	}
	for _, note := range notes(r) {
		m.block("> Note: %s", prose(note))
	}
	for _, list := range causesByKind(r) {
		m.block("#### %s", list.Heading())
		for i, c := range list.Causes {
			if m.out.Len() > limit {
				m.block("And %s: the HTML report has every failure.", count(len(list.Causes)-i, "more cause"))
				break
			}
			m.cause(c)
		}
	}
}

// cause writes a line that opens to the cause's first failure.
func (m *markdown) cause(c Cause) {
	summary := fmt.Sprintf("%s %s: <code>%s</code>", emoji[c[0].Outcome], html.EscapeString(c.Summary()), html.EscapeString(Clean(c[0].ID)))
	if len(c) > 1 {
		summary += fmt.Sprintf(" and %d alike", len(c)-1)
	}
	if c[0].LetThrough {
		summary += ", <b>wrongly let through</b>"
	}
	m.block("<details><summary>%s</summary>\n\n%s\n\n</details>", summary, fenced(Screen{}.cause(c)))
}

func (m *markdown) rules() {
	for _, group := range m.Groups() {
		rows := [][]string{{"Rule", "What it says"}}
		var tallies []core.Tally
		for _, rule := range group.Rules {
			rows = append(rows, m.ruleCells(rule))
			tallies = append(tallies, rule.Tallies[0])
		}
		if m.Single {
			rows = m.counted(Screen{}, rows, tallies)
		} else {
			for _, r := range m.Targets {
				rows[0] = append(rows[0], code(r.Target))
			}
		}
		if !m.Single && group.Rules[0].Troubled {
			m.block("### %s", group.Heading)
			m.table(rows, 2)
			continue
		}
		m.block("<details><summary>%s: %s</summary>", html.EscapeString(group.Heading), count(len(group.Rules), "rule"))
		m.table(rows, 2)
		m.block("</details>")
	}
}

func (m *markdown) ruleCells(rule *ruleRow) []string {
	if m.Single {
		return []string{withEmoji(worst(rule.Tallies[0]), code(rule.ID)), prose(rule.Says)}
	}
	cells := []string{code(rule.Suite + " " + rule.ID), prose(rule.Says)}
	for _, tally := range rule.Tallies {
		cells = append(cells, withEmoji(worst(tally), mark(tally)))
	}
	return cells
}

func (m *markdown) grids() {
	for _, grid := range m.GridTables() {
		m.block("### %s", prose(grid.Heading()))
		m.table(grid.cells(markdownCells), 1)
		for _, cell := range grid.Refused {
			m.block("- %s to %s: %s", code(cell.Signer), code(cell.Verifier), code(cell.Refusal))
		}
	}
}

var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", `\<`, ">", `\>`, "&", `\&`,
	"~", `\~`, "$", `\$`, "#", `\#`, "@", `\@`, "://", `\://`, "www.", `www\.`,
)

// prose escapes a sentence for the middle of a line.
func prose(text string) string { return markup.Replace(Clean(text)) }

// code sets text as code, in which nothing is a link or a mention.
func code(text string) string {
	text = Clean(text)
	if strings.Contains(text, "`") || text == "" {
		text = " " + text + " "
	}
	ticks := backticks(text, 1)
	return ticks + text + ticks
}

// fenced sets clean lines as a block of code.
func fenced(text string) string {
	ticks := backticks(text, 3)
	return ticks + "text\n" + strings.TrimRight(text, "\n") + "\n" + ticks
}

// backticks returns a run of them that is longer than any in the text.
func backticks(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}
