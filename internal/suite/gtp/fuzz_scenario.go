package gtp

import (
	"reflect"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

// fuzzCaseOf returns a scenario as the fuzzer would make it, if it can.
func fuzzCaseOf(c *suite.Case) (s fuzzCase, ok bool) {
	for _, x := range c.Exchanges {
		t, isTurn := x.Recipe.(Turn)
		if !isTurn || c.Setup != nil || x.Repeat > 0 || x.Together || x.At < 0 || x.Dress != nil ||
			t.Ask != "" || t.Mistake != "" || t.Padding > 0 || t.Inspect || !reflect.DeepEqual(t.Carry, carrierOptions{}) {
			return s, false
		}
		s.earlier, s.turn, s.at = append(s.earlier, suite.Exchange{Recipe: t, At: x.At}), t, x.At
	}
	if len(s.earlier) == 0 {
		return s, false
	}
	s.earlier = s.earlier[:len(s.earlier)-1]
	return s, true
}

// reasonsIn returns the [suite.Grammar.Sees] of the grammar of turns.
func reasonsIn(substrate *ref.Substrate) func(*suite.Env, *suite.Case) []string {
	return func(env *suite.Env, c *suite.Case) []string {
		s, ok := fuzzCaseOf(c)
		if !ok {
			return nil
		}
		draft, _ := judgeCase(env, substrate, &s)
		return draft.Reasons
	}
}
