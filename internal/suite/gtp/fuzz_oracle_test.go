package gtp

import (
	"slices"
	"strings"
	"testing"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The scenarios and the oracle were written apart. Wherever the oracle makes
// an answer a must, the scenario for the same turns has to demand as much.
func TestTheOracleDemandsNoMoreThanTheScenarios(t *testing.T) {
	compared := 0
	for _, tested := range []*suite.Suite{Suite(), CallsSuite()} {
		text, err := tested.Render(&suite.Context{Env: &suite.Env{Keys: suite.GoldenKeys}})
		require.NoError(t, err)
		substrate, err := ref.ParseSubstrate(text)
		require.NoError(t, err)
		cases, err := casefile.BuiltIn(tested, casefile.Every)
		require.NoError(t, err)
		for _, c := range cases {
			for _, carrier := range tested.Carriers {
				s, ok := fuzzCaseOf(&c)
				env := &suite.Env{Carrier: carrier, Keys: suite.GoldenKeys, Capabilities: []string{suite.Clock, capabilityBody}}
				// The order of checks is a should that the oracle leaves to the scenarios.
				if !ok || strings.HasPrefix(c.ID, "gtp/order/") || c.On != nil && !slices.Contains(c.On, carrier) {
					continue
				} else if _, err := s.turn.Build(contextAt(env, 0)); err != nil {
					continue
				}
				probe, ok := judgeCase(env, &substrate, &s)
				if !ok || probe.Case.Level != core.Must {
					continue
				}
				compared++
				assert.Equal(t, core.Must, c.Level, "%s on %s: the oracle sees %q", c.ID, carrier, probe.Reasons)
				for i, x := range c.Exchanges {
					for _, w := range x.Want {
						redirect := w.Status/100 == 3 && carrier != core.Gate
						assert.True(t, redirect || covers(probe.Case.Exchanges[i].Want, w), "%s on %s allows %s: the oracle sees %q", c.ID,
							carrier, w, probe.Reasons)
					}
				}
			}
		}
	}
	assert.Greater(t, compared, 500)
}

// One signature in fifteen has neither "+" nor "/", and is the same in the URL alphabet.
func TestASignatureInTheURLAlphabetKeepsItsSymbols(t *testing.T) {
	kinds := tamperingKinds()
	mangle := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.Name == "the signer %s" })]
	for _, next := range mangle.Parts {
		var s fuzzCase
		mangle.Apply(&s, change{Part: "encodes in base64url"})
		mangle.Apply(&s, change{Part: next})
		assert.True(t, s.turn.Symbols, next)
	}
}

// covers reports whether wants allow an answer that w allows.
func covers(wants []suite.Want, w suite.Want) bool {
	answer := suite.Answer{Verdict: w.Verdict, Status: w.Status}
	if w.Rules != nil {
		answer.Rule = w.Rules[0]
	}
	return suite.AnyMatches(wants, answer)
}
