package runner_test

import (
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestFilterChoosesCases(t *testing.T) {
	const all = "plainest before marked replayed held no-intent after"
	for _, test := range []struct{ ids, rules, want string }{
		{"gtp/envelope/held gtp/envelope/before", "", "before held"},
		{"gtp/envelope/", "", all},
		{"gtp", "", all},
		{"*/*ed", "", "marked replayed"},
		{"gtp/envelope/h?ld", "", "held"},
		{"", "gtp-005", "no-intent after"},
		{"*r", "GTP-005", "after"},
	} {
		chosen, err := runner.Select(runner.Filter{Paths: fewTurns.Paths, IDs: strings.Fields(test.ids), Rules: strings.Fields(test.rules)}, nil)
		require.NoError(t, err)
		var names []string
		for _, c := range chosen[0].Cases {
			names = append(names, path.Base(c.ID))
		}
		assert.Equal(t, test.want, strings.Join(names, " "), test)
	}
}

func TestFilterThatMatchesNothingSaysWhy(t *testing.T) {
	for problem, filter := range map[string]runner.Filter{
		`no case matches "gtp/envelope/replay"; did you mean gtp/envelope/replayed?`: {IDs: []string{"gtp/envelope/held", "gtp/envelope/replay"}},
		`no case matches "gtp/envelope/hled"; did you mean gtp/envelope/held`:        {IDs: []string{"gtp/envelope/hled"}},
		`no case matches "[("`:                                {IDs: []string{"[("}},
		`no case has the rule "GTP-05"; did you mean GTP-005`: {Rules: []string{"GTP-05"}},
		`there is no suite "gpt": choose from gtp, gtp-mcp`:   {Suites: []string{"gpt"}},
		"none matches every filter":                           {Rules: []string{"GTP-005"}, IDs: []string{"*/held"}},
	} {
		filter.Paths = fewTurns.Paths
		_, err := runner.Select(filter, nil)
		assert.ErrorContains(t, err, problem)
	}
}

func TestSuiteThatTheTargetCannotTake(t *testing.T) {
	calls := runner.Filter{Suites: []string{"gtp-mcp"}}
	_, err := runner.Select(calls, &carrier.Info{Carrier: core.Hook})
	require.EqualError(t, err, "the suite gtp-mcp cannot be run on a hook")
	_, err = runner.Select(calls, &carrier.Info{Carrier: core.Adapter, Suites: map[string][]string{"gtp": nil}})
	require.EqualError(t, err, "the target does not declare the suite gtp-mcp")
}
