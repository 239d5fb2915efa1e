package grammar

import (
	"slices"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// WithWays combines the first of a suite's grammars, which is for its plainest operation, with the ways in of a carrier.
// It adds a grammar that sends the suite's samples through several ways at once.
func WithWays(s *suite.Suite, on core.Carrier, grammars []*suite.Grammar) []*suite.Grammar {
	if s.Samples == nil || len(grammars) == 0 {
		return grammars
	}
	c := crosser{Crosser: s.Crosser(), plainest: s.Plainest, on: on}
	pieces := slices.DeleteFunc(ways.Pieces(on), func(f ways.Form) bool { return !c.Fits(f) })
	if len(pieces) == 0 {
		return grammars
	}
	kinds := make([]Kind[[]ways.Form], len(pieces))
	for i, piece := range pieces {
		kinds[i] = Kind[[]ways.Form]{Name: piece.Dress.String(), Apply: func(forms *[]ways.Form, _ suite.Change) {
			*forms = append(*forms, piece)
		}}
	}
	first := grammars[0]
	crossings := New(first.Op, first.Weight/3+1, s.Samples(carrier.Shape{}).Rule, kinds, func() []ways.Form { return nil }, c.judge)
	crossings.Reaches = first.Reaches
	return slices.Concat([]*suite.Grammar{dressed(first, on, pieces), crossings}, grammars[1:])
}

type crosser struct {
	*suite.Crosser
	plainest suite.Exchange
	on       core.Carrier
}

// judge makes the case that sends the samples in several forms at once.
func (c crosser) judge(env *suite.Env, forms *[]ways.Form) (d Draft, ok bool) {
	if *forms == nil {
		d.Add(c.plainest, nil, c.plainest.Want)
		return d, true
	}
	form, ok := combine(*forms)
	if !ok || env.Carrier != c.on {
		return d, false
	}
	all := []ways.Form{form}
	if c.on == core.Gate && form.Shape.Method == "" && form.Alters == "" {
		all = form.InBothMethods()
	}
	exchanges := slices.DeleteFunc(c.Cross(c.on, all), func(x suite.Exchange) bool {
		return slices.ContainsFunc(x.Needs, func(need string) bool { return !env.Has(need) })
	})
	for _, f := range *forms {
		d.Ways = append(d.Ways, f.Dress.String())
	}
	d.Case = suite.Case{About: core.About{Level: core.Must, Basis: core.Promised}, Exchanges: exchanges}
	d.Reasons, d.Refusals = d.Ways, 1
	return d, len(exchanges) > 0
}

func combine(forms []ways.Form) (all ways.Form, ok bool) {
	for i, form := range forms {
		if i == 0 {
			all = form
		} else if all, ok = all.With(form); !ok {
			return all, false
		}
	}
	return all, true
}

// wears is the Kind of the change that dresses a case. Its N chooses the dress.
const wears = -1

// dressed returns a grammar like g, which now and then dresses a last message that must be stopped.
func dressed(g *suite.Grammar, on core.Carrier, pieces []ways.Form) *suite.Grammar {
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(f ways.Form) bool { return !f.SuitsAnyFault() })
	if len(pieces) == 0 {
		return g
	}
	// split takes the dress, if any, off the end of a plan.
	split := func(plan suite.Plan) (suite.Plan, *carrier.Dress) {
		if last := len(plan) - 1; last >= 0 && plan[last].Kind == wears {
			return plan[:last], &pieces[plan[last].N].Dress
		}
		return plan, nil
	}
	sometimes := func(c gofuzz.Continue, plan suite.Plan) suite.Plan {
		if c.Intn(6) > 0 {
			return plan
		}
		return append(plan, suite.Change{Kind: wears, N: c.Intn(len(pieces))})
	}
	both := *g
	both.Draw = func(c gofuzz.Continue) suite.Plan { return sometimes(c, g.Draw(c)) }
	both.Vary = func(c gofuzz.Continue, plan suite.Plan) suite.Plan {
		plan, _ = split(plan)
		return sometimes(c, g.Vary(c, plan))
	}
	both.Labels = func(plan suite.Plan) []string {
		plan, dress := split(plan)
		if dress == nil {
			return g.Labels(plan)
		}
		return append(g.Labels(plan), dress.String())
	}
	both.Build = func(env *suite.Env, plan suite.Plan) (suite.Fuzzed, bool) {
		changes, dress := split(plan)
		f, ok := g.Build(env, changes)
		if dress == nil || !ok {
			return f, ok
		}
		// A dress may rightly make a server drop a body, so a case that needs an optional check stays as it is.
		last := &f.Case.Exchanges[len(f.Case.Exchanges)-1]
		if env.Carrier != on || f.Refusals != 1 || f.Doubts > 0 || f.Case.Level != core.Must || f.Case.Needs != nil || last.Together ||
			suite.Allows(last.Want, suite.Accepted) {
			return f, false
		}
		last.Dress, last.Want, last.Prefer = dress, stopped, nil
		f.Plan, f.Ways = plan, []string{dress.String()}
		f.Reasons = append(f.Reasons, f.Ways...)
		return f, true
	}
	return &both
}
