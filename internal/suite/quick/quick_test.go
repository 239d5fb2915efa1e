package quick_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/quick"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func always(string) bool { return true }

func TestTheListIsCurrent(t *testing.T) {
	const again = "run make mutants MUTANTS=-write-quick"
	all, err := runner.Select(runner.Filter{}, nil)
	require.NoError(t, err)
	exists := map[string]bool{}
	for _, s := range all {
		rules := map[string]bool{}
		for _, c := range s.Cases {
			exists[c.ID] = true
			for _, on := range quick.Listed()[c.ID] {
				assert.True(t, c.IsFor(on), "%s is not for %s: %s", c.ID, on.Noun(), again)
				for _, rule := range c.Rules {
					rules[rule] = true
				}
			}
		}
		for _, c := range s.Cases {
			if c.Level == core.Must && !quick.IsHeavy(&c) && slices.ContainsFunc(core.Carriers(), c.IsFor) {
				assert.True(t, slices.ContainsFunc(c.Rules, func(rule string) bool { return rules[rule] }), "no case has a rule of %s: %s", c.ID, again)
			}
		}
	}
	for id := range quick.Listed() {
		assert.True(t, exists[id], "there is no case %s: %s", id, again)
	}
}

func TestOnlyServersGetWaysInAndNoneGetsAFlood(t *testing.T) {
	all, err := runner.Select(runner.Filter{Profile: "open-payments"}, nil)
	require.NoError(t, err)
	plain, err := runner.Select(runner.Filter{Suites: []string{"gtp", "receipt-guard"}}, nil)
	require.NoError(t, err)
	for _, s := range append(all, plain...) {
		for _, on := range s.Suite.Carriers {
			cases := quick.Choose(s.Suite, s.Cases, on, always)
			hasWay := slices.ContainsFunc(cases, func(c suite.Case) bool { return strings.Contains(c.ID, "/ways/") })
			assert.Equal(t, on.IsServer(), hasWay, "%s on %s", s.Suite.Name, on.Noun())
			assert.False(t, slices.ContainsFunc(cases, func(c suite.Case) bool { return c.Last }))
		}
	}
}
