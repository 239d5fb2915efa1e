package reports

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// overview arranges results by rule, as every format shows them. A run is a matrix of one target.
type overview struct {
	*core.Matrix
	// Single is true for a run.
	Single bool
	Rules  []*ruleRow
}

// ruleRow is one rule, as every target did on it.
type ruleRow struct {
	core.Rule
	// Tallies has an entry for each target, which is empty if it was sent none of the rule's cases.
	Tallies []core.Tally
	Cases   []caseRow
	// Troubled means that some target got a case wrong, and Disputed that another passed that case.
	Troubled, Disputed bool
}

// caseRow has one case's result on each target, or nil.
type caseRow []*core.Result

func overviewOf(results core.Results) *overview {
	o := &overview{Matrix: results.Matrix()}
	_, o.Single = results.(*core.Report)
	type ruleKey struct{ suite, id string }
	rules, cases := map[ruleKey]*ruleRow{}, map[string]caseRow{}
	for t, r := range o.Targets {
		for _, rule := range r.Rules {
			if key := (ruleKey{rule.Suite, rule.ID}); rules[key] == nil {
				rules[key] = &ruleRow{Rule: rule}
				o.Rules = append(o.Rules, rules[key])
			}
		}
		for i, c := range r.Cases {
			if cases[c.ID] == nil {
				cases[c.ID] = make(caseRow, len(o.Targets))
				for _, id := range c.Rules {
					if row := rules[ruleKey{c.Suite, id}]; row != nil {
						row.Cases = append(row.Cases, cases[c.ID])
					}
				}
			}
			cases[c.ID][t] = &r.Cases[i]
		}
	}
	for _, row := range o.Rules {
		row.count(len(o.Targets))
	}
	if !o.Single {
		slices.SortStableFunc(o.Rules, func(a, b *ruleRow) int { return cmp.Compare(a.rank(), b.rank()) })
	}
	return o
}

func (row *ruleRow) count(targets int) {
	for range targets {
		row.Tallies = append(row.Tallies, core.Tally{})
	}
	for _, results := range row.Cases {
		passed, failed := false, false
		for t, c := range results {
			if c != nil {
				row.Tallies[t][c.Outcome]++
				passed, failed = passed || c.Outcome == core.Pass, failed || c.Failure != nil
			}
		}
		row.Troubled, row.Disputed = row.Troubled || failed, row.Disputed || failed && passed
	}
}

// The ranks of a rule in a matrix, in the order in which they are shown.
const (
	disputed = iota
	wrongEverywhere
	rightEverywhere
)

var rankHeadings = [...]string{
	disputed:        "Rules on which the targets disagree",
	wrongEverywhere: "Rules that every target which ran them gets wrong",
	rightEverywhere: "Rules that no target gets wrong",
}

func (row *ruleRow) rank() int {
	switch {
	case row.Disputed:
		return disputed
	case row.Troubled:
		return wrongEverywhere
	default:
		return rightEverywhere
	}
}

// ruleGroup is some of the rules, under a heading.
type ruleGroup struct {
	Heading string
	Rules   []*ruleRow
}

func (o *overview) groupRules(heading func(*ruleRow) string) (groups []ruleGroup) {
	for _, row := range o.Rules {
		if len(groups) == 0 || groups[len(groups)-1].Heading != heading(row) {
			groups = append(groups, ruleGroup{Heading: heading(row)})
		}
		last := &groups[len(groups)-1]
		last.Rules = append(last.Rules, row)
	}
	return groups
}

// Groups splits the rules of a run by suite, and those of a matrix by whether the targets agree.
func (o *overview) Groups() []ruleGroup {
	if o.Single {
		return o.groupRules(func(row *ruleRow) string { return row.Suite })
	}
	return o.groupRules(func(row *ruleRow) string { return rankHeadings[row.rank()] })
}

// Stamp says which build ran, when and for how long. Results that were made reproducible have none.
func (o *overview) Stamp() string {
	if o.Started.IsZero() {
		return ""
	}
	return fmt.Sprintf("gtp-conform %s, %s, %.2f s.", o.Tool, o.Started.Format(time.RFC3339), o.Seconds)
}

// Versions names each suite that was run, with its version.
func (o *overview) Versions() (versions []string) {
	for _, r := range o.Targets {
		for _, suite := range r.Suites {
			if version := suite.Name + " " + suite.Version; !slices.Contains(versions, version) {
				versions = append(versions, version)
			}
		}
	}
	return versions
}

// part is a line of the summary: a suite of a run, or a target of a matrix.
type part struct {
	Name       string
	Conclusion core.Conclusion
	Tally      core.Tally
}

// PartKind heads the column of the parts' names.
func (o *overview) PartKind() string {
	if o.Single {
		return "Suite"
	}
	return "Target"
}

// Parts sums up each suite of a run, or each target of a matrix.
func (o *overview) Parts() (parts []part) {
	for _, r := range o.Targets {
		if !o.Single {
			parts = append(parts, part{r.Target, r.Conclusion(), r.Tally()})
			continue
		}
		for _, suite := range r.Suites {
			own := core.Report{Strict: r.Strict, Incomplete: r.Incomplete, Cases: casesOf(r, suite.Name)}
			parts = append(parts, part{suite.Name, own.Conclusion(), own.Tally()})
		}
	}
	return parts
}

func casesOf(r *core.Report, suite string) (cases []core.Result) {
	for _, c := range r.Cases {
		if c.Suite == suite {
			cases = append(cases, c)
		}
	}
	return cases
}

// Outcomes lists those that get a column: the usual four, and any other that occurs.
func (o *overview) Outcomes() []core.Outcome {
	outcomes := []core.Outcome{core.Pass, core.Fail, core.Warn, core.Skipped}
	for _, rare := range []core.Outcome{core.Error, core.Blocked, core.Known} {
		if slices.ContainsFunc(o.Targets, func(r *core.Report) bool { return r.Tally()[rare] > 0 }) {
			outcomes = append(outcomes, rare)
		}
	}
	return outcomes
}
