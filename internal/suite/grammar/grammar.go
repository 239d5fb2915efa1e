// Package grammar is what the suites' fuzz generators have in common.
//
// A suite lists the kinds of change to its valid message, and [New] makes a grammar
// of them. Its oracle lists in a [Ruling] all that the protocol has against the
// changed message, and the acceptable answers follow from that.
package grammar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Kind is a way to change a message of type S.
type Kind[S any] struct {
	// Name says what it does. With %s in it, each part counts as a cause of its own.
	Name  string
	Parts []string
	// Text, if set, makes the change's text.
	Text func(c gofuzz.Continue, part string) string
	// Weight is how often it is drawn. Zero counts as 1.
	Weight int
	// Opens marks a kind that many faults need before they show. Every other plan starts with one.
	Opens bool
	Apply func(s *S, c suite.Change)
}

// Draft is a fuzzed case that an oracle is filling in.
type Draft struct{ suite.Fuzzed }

// New returns the grammar that applies changes to start(), and has judge make a
// case of the result. Judge says false for a message that is not worth sending.
func New[S any](op string, weight int, rule string, kinds []Kind[S], start func() S, judge func(*suite.Env, *S) (Draft, bool)) *suite.Grammar {
	cards := make([]card, len(kinds))
	for i, kind := range kinds {
		cards[i] = card{kind.Name, kind.Parts, kind.Text, kind.Weight, kind.Opens}
	}
	return newGrammar(op, weight, rule, cards, func(env *suite.Env, plan suite.Plan) (Draft, bool) {
		state := start()
		for _, change := range plan {
			if change.Kind < len(kinds) {
				kinds[change.Kind].Apply(&state, change)
			}
		}
		return judge(env, &state)
	})
}

// card is what it takes to draw a [Kind]. It has no type parameter, so that what follows is compiled once for all grammars.
type card struct {
	Name   string
	Parts  []string
	Text   func(c gofuzz.Continue, part string) string
	Weight int
	Opens  bool
}

func newGrammar(op string, weight int, rule string, own []card, judge func(*suite.Env, suite.Plan) (Draft, bool)) *suite.Grammar {
	d := deck{kinds: withHistories(own)}
	for i, kind := range d.kinds {
		d.weighted = append(d.weighted, slices.Repeat([]int{i}, max(1, kind.Weight))...)
		if kind.Opens {
			d.openings = append(d.openings, i)
		}
	}
	build := func(env *suite.Env, plan suite.Plan) (suite.Fuzzed, bool) {
		draft, ok := judge(env, plan)
		if at := slices.IndexFunc(plan, func(c suite.Change) bool { return c.Kind >= len(own) }); at >= 0 && ok {
			valid, _ := judge(env, nil)
			draft.addHistory(env, plan[at], valid.Case.Exchanges[0].Recipe)
		}
		draft.Plan = plan
		if draft.Case.Rules == nil {
			draft.Case.Rules = []string{rule}
		}
		return draft.Fuzzed, ok
	}
	return &suite.Grammar{
		Op: op, Weight: weight, Rule: rule, Reaches: rule + " " + op,
		Draw: d.draw, Vary: d.vary, Labels: d.labels, Build: build,
	}
}

// deck draws changes.
type deck struct {
	kinds []card
	// weighted holds the index of each kind, as many times as its weight, and openings those of the kinds that open.
	weighted, openings []int
}

// maxChanges keeps plans short: in a long one the first fault hides all the others.
const maxChanges = 6

func (d deck) draw(c gofuzz.Continue) suite.Plan {
	plan := make(suite.Plan, Pick(c, 1, 1, 1, 2, 2, 2, 3, 4))
	for i := range plan {
		plan[i] = d.change(c, Pick(c, d.weighted...))
	}
	if d.openings != nil && c.RandBool() {
		return slices.Insert(plan, 0, d.change(c, Pick(c, d.openings...)))
	}
	return plan
}

func (d deck) vary(c gofuzz.Continue, plan suite.Plan) suite.Plan {
	plan, at := slices.Clone(plan), c.Intn(len(plan))
	switch how := c.Intn(4); {
	case how == 0:
		plan[at] = d.change(c, Pick(c, d.weighted...))
	case how == 1 || len(plan) >= maxChanges:
		plan[at] = d.change(c, plan[at].Kind)
	default:
		plan = slices.Insert(plan, c.Intn(len(plan)+1), d.change(c, Pick(c, d.weighted...)))
	}
	return plan
}

func (d deck) change(c gofuzz.Continue, index int) suite.Change {
	kind, change := d.kinds[index], suite.Change{Kind: index, N: c.Intn(1 << 16)}
	if kind.Parts != nil {
		change.Part = Pick(c, kind.Parts...)
	}
	if kind.Text != nil {
		change.Text = kind.Text(c, change.Part)
	}
	return change
}

func (d deck) labels(plan suite.Plan) []string {
	labels := make([]string, len(plan))
	for i, change := range plan {
		labels[i] = d.kinds[change.Kind].Name
		if strings.Contains(labels[i], "%s") {
			labels[i] = fmt.Sprintf(labels[i], change.Part)
		}
	}
	return labels
}

// Pick returns one of the choices.
func Pick[T any](c gofuzz.Continue, choices ...T) T { return choices[c.Intn(len(choices))] }

// Keys returns the keys of a table in order, so that a seed always picks the same.
func Keys[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }
