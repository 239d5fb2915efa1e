package reports_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// failed makes a failure under a rule and a claim of its own. A line that starts with + differs from the valid message.
func failed(id, got string, lines ...string) core.Result {
	f := &core.Failure{Message: 1, Messages: 1, Wanted: "what " + id + " wants", Got: got}
	for _, line := range lines {
		role := core.Essential
		if strings.HasPrefix(line, "+") {
			role = core.Differs
		}
		f.Sent = append(f.Sent, core.Line{Text: strings.TrimPrefix(line, "+"), Role: role})
	}
	return core.Result{About: core.About{ID: id, Rules: []string{id}, Claim: id, Level: core.Must}, Outcome: core.Fail, Failure: f}
}

func TestCauses(t *testing.T) {
	const spent, read, write = "+session: spent", "capability: read", "capability: write"
	for name, c := range map[string]struct {
		a, b   core.Result
		change func(a, b *core.Result)
		want   string
	}{
		"nothing in common":          {a: failed("a", "accepted", spent), b: failed("b", "accepted", "+created: 0"), want: "a | b"},
		"it repeats a plainer one":   {a: failed("a", "accepted", spent, read, "+level: L0"), b: failed("b", "accepted", spent, read), want: "b a"},
		"it asks for something else": {a: failed("a", "accepted", spent, write), b: failed("b", "accepted", spent, read), want: "a | b"},
		"it gets another answer":     {a: failed("a", "accepted", spent), b: failed("b", "refused 403", spent, read), want: "a | b"},
		"the plainer one is a replay": {
			a: failed("a", "accepted", spent), b: failed("b", "accepted", spent, read), want: "a | b",
			change: func(a, b *core.Result) { a.Failure.Message, a.Failure.Messages, b.Failure.Messages = 2, 2, 3 },
		},
		"the plainer one only warns": {
			a: failed("a", "accepted", spent), b: failed("b", "accepted", spent, read), want: "b | a",
			change: func(a, _ *core.Result) { a.Outcome = core.Warn },
		},
		"the plainer one is known": {
			a: failed("a", "accepted", spent), b: failed("b", "accepted", spent, read), want: "b | a",
			change: func(a, _ *core.Result) { a.Outcome = core.Known },
		},
		"one claim": {
			a: failed("a", "accepted"), b: failed("b", "accepted"), want: "a b",
			change: func(a, b *core.Result) { b.Claim = a.Claim },
		},
		"one rule and one field": {
			a: failed("a", "accepted", "+created: 1"), b: failed("b", "accepted", "+created: 2"), want: "a b",
			change: func(a, b *core.Result) { b.Rules = a.Rules },
		},
		"a refusal in the same words": {
			a: failed("a", "refused"), b: failed("b", "refused"), want: "a b",
			change: func(a, b *core.Result) { a.Failure.Detail, b.Failure.Detail = "bad digest", "bad digest" },
		},
		"an acceptance in the same words": {
			a: failed("a", "accepted"), b: failed("b", "accepted"), want: "a | b",
			change: func(a, b *core.Result) { a.Failure.Detail, b.Failure.Detail = "HTTP 200", "HTTP 200" },
		},
		"one diagnosis": {
			a: failed("a", "accepted"), b: failed("b", "held"), want: "a b",
			change: func(a, b *core.Result) { a.Cause, b.Cause = "no guard", "no guard" },
		},
	} {
		if c.change != nil {
			c.change(&c.a, &c.b)
		}
		var causes []string
		for _, cause := range reports.Causes(&core.Report{Cases: []core.Result{c.a, c.b}}) {
			var ids []string
			for _, result := range cause {
				ids = append(ids, result.ID)
			}
			causes = append(causes, strings.Join(ids, " "))
		}
		assert.Equal(t, c.want, strings.Join(causes, " | "), name)
	}
}
