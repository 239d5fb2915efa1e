package reports

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

var (
	//go:embed page/*.html
	pageFiles embed.FS
	//go:embed page/style.css
	pageStyle string
	//go:embed page/filter.js
	pageScript string
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page.html").Funcs(template.FuncMap{
		"clean": Clean, "count": count, "number": number, "labels": Labels, "problems": problems, "notes": notes,
		"tone": tone, "worst": worst, "mark": mark, "heat": heat, "score": score, "cellTone": cellTone, "splitDiff": splitDiff,
		"others": func(c Cause) Cause { return c[1:] },
		"lines":  func(text []byte) string { return cleanLines(string(text)) },
		"log":    func(log string) string { return cleanLines(strings.Join(logLines(log), "\n")) },
		"style":  func() template.CSS { return template.CSS(pageStyle) },
		"script": func() template.JS { return template.JS(pageScript) },
		"policy": contentPolicy,
	}).ParseFS(pageFiles, "page/*.html"))
})

// contentPolicy lets the page run its own script and nothing else, and fetch nothing.
func contentPolicy() string {
	digest := sha256.Sum256([]byte(pageScript))
	return fmt.Sprintf("default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; script-src 'sha256-%s'",
		base64.StdEncoding.EncodeToString(digest[:]))
}

// page is what the template shows.
type page struct {
	*overview
	// Findings has each target's causes of each kind: all failures, then all warnings, then those that are known.
	Findings []findings
	// FailureOf numbers the results that have a failure, and RuleOf the rules, for links.
	FailureOf map[*core.Result]int
	RuleOf    map[*ruleRow]int
	// Suites names those that were run.
	Suites []string
}

type findings struct {
	causeList
	// Target is an index into the matrix's targets.
	Target int
}

// pageFailure is a failure as one row of the page.
type pageFailure struct {
	*core.Result
	Number, Target int
	Open           bool
}

// Row prepares a target's failure for the page. A lone cause is shown open.
func (p page) Row(result *core.Result, target int) pageFailure {
	number, first := p.FailureOf[result], p.Findings[0]
	return pageFailure{result, number, target, number == 0 && first.Kind == failing && len(first.Causes) == 1}
}

// HTML writes one self-contained page. Everything in it can be read without scripts, which only add the filters.
func HTML(w io.Writer, results core.Results) error {
	p := page{overview: overviewOf(results), FailureOf: map[*core.Result]int{}, RuleOf: map[*ruleRow]int{}}
	for target, r := range p.Targets {
		for _, list := range causesByKind(r) {
			p.Findings = append(p.Findings, findings{list, target})
		}
	}
	sort.SliceStable(p.Findings, func(i, j int) bool { return p.Findings[i].Kind < p.Findings[j].Kind })
	for _, f := range p.Findings {
		for _, result := range slices.Concat(f.Causes...) {
			p.FailureOf[result] = len(p.FailureOf)
		}
	}
	for i, rule := range p.Rules {
		p.RuleOf[rule] = i
		if !slices.Contains(p.Suites, rule.Suite) {
			p.Suites = append(p.Suites, rule.Suite)
		}
	}
	out := bufio.NewWriter(w)
	return errors.Join(pageTemplate().Execute(out, p), out.Flush())
}

// Subject names what was tested.
func (p page) Subject() string {
	if p.Single {
		return Clean(p.Targets[0].Target)
	}
	return count(len(p.Targets), "target")
}

// Dense reports whether there are too many rules to name those that pass in the heat map.
func (p page) Dense() bool { return len(p.Rules) > 60 }

// About describes the case of a row.
func (row caseRow) About() *core.About {
	return &row[slices.IndexFunc(row, func(c *core.Result) bool { return c != nil })].About
}

// heat grades, from 1 to 3, the share of the cases run that had a tally's worst outcome.
func heat(tally core.Tally) int {
	run := 0
	for outcome, n := range tally {
		if outcome != core.Skipped {
			run += n
		}
	}
	return min(3, 1+2*tally[worst(tally)]/max(1, run))
}

// diffParts is two lines, cut where they begin to differ.
type diffParts struct{ Same, Want, Got string }

func splitDiff(d *core.Diff) diffParts {
	at := 0
	for at < len(d.Want) {
		_, size := utf8.DecodeRuneInString(d.Want[at:])
		if !strings.HasPrefix(d.Got[at:], d.Want[at:at+size]) {
			break
		}
		at += size
	}
	return diffParts{Clean(d.Want[:at]), Clean(d.Want[at:]), Clean(d.Got[at:])}
}
