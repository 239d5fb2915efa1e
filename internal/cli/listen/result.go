package listen

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/suite/clients"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxTitle shows any ordinary URL whole.
const maxTitle = 200

func resultOf(suiteName string, seen clients.Observation) core.Result {
	result := core.Result{Outcome: core.Pass, About: core.About{
		ID: fmt.Sprintf("%s/listen/request-%d", suiteName, seen.Number), Suite: suiteName, Title: "Not an HTTP request",
		Rules: []string{clients.RuleSign.ID}, Claim: clients.RuleSign.Says, Level: core.Must, Basis: core.Promised,
	}}
	switch {
	case seen.Call != nil:
		result.Title = clip.Text("A call of "+seen.Call.Name, maxTitle)
	case seen.Request != nil:
		result.Title = clip.Text(seen.Request.Method+" "+clients.Credentials(seen).Hide(seen.Request.Target), maxTitle)
	}
	finding := clients.Finding(seen)
	if !seen.Verified && (finding == nil || finding.Warning) {
		result.Outcome, result.Reason = core.Skipped, "no key was given to check the signature with: see --key"
	} else if finding != nil {
		result.Outcome, result.Cause, result.Hint, result.Failure = core.Fail, finding.Cause, finding.Fix, &finding.Failure
		if finding.Warning {
			result.Outcome = core.Warn
		}
	}
	return result
}

// record adds a result to the report, and its suite if that is new.
func (s *session) record(result core.Result) {
	r := s.report
	r.Cases = append(r.Cases, result)
	if !slices.ContainsFunc(r.Suites, func(known core.SuiteReport) bool { return known.Name == result.Suite }) {
		rule := clients.RuleSign
		rule.Suite = result.Suite
		r.Suites, r.Rules = append(r.Suites, core.SuiteReport{Name: result.Suite, Capabilities: []string{}}), append(r.Rules, rule)
	}
}

// describe explains a request as explain does, and adds what only the requests before it show.
func describe(seen clients.Observation, result core.Result) string {
	text := fmt.Sprintf("\n== Request %d: %s\n", seen.Number, reports.Clean(result.Title))
	if seen.Signature == "" {
		return text + fmt.Sprintf("REFUSED: %s.\n  %s\n", result.Cause, reports.Clean(cmp.Or(result.Failure.Detail, result.Hint)))
	}
	if result.Outcome == core.Fail && !seen.Stopped() {
		seen.Missing, seen.Verdict = "", fmt.Sprintf("REFUSED: %s: %s.", result.Cause, result.Failure.Detail)
	}
	return text + explain.Show(seen.Judgement).String()
}
