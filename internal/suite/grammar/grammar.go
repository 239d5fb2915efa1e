// Package grammar is what the fuzzer's generators have in common.
//
// A [Plan] is a short list of changes to one valid message. A [Grammar] draws
// plans, and turns each into a case whose acceptable answers follow from a
// [Ruling]. Shrinking a finding is only taking changes out of its plan.
package grammar

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Change is one step away from the valid message.
type Change struct {
	kind int
	// Part is one of its kind's parts.
	Part string
	// Text is free. Shrinking may cut anything out of it.
	Text string
	// N makes any other choice, such as a position.
	N int
}

// Plan is the changes that make one case, in order.
type Plan []Change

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
	Apply func(s *S, c Change)
}

// Probe is the case that a plan makes.
type Probe struct {
	Plan Plan
	Case core.Case
	// Reasons name what the oracle saw in it. Refusals counts those for which it should be stopped, and Doubts
	// those for which it may be. A hold counts only beside a fault: a target that misreads anything else may miss the hold.
	Reasons          []string
	Refusals, Doubts int
}

// Grammar makes the cases for one operation of a suite.
type Grammar struct {
	// Op is the operation, and Weight is its share of the suite's cases.
	Op     string
	Weight int
	// Rule is that of a case in which the oracle sees no other.
	Rule string
	// Reaches names the code that the cases test. Grammars that reach the same code share their findings.
	Reaches string

	// kinds are kept without their Apply, which only build needs.
	kinds []Kind[struct{}]
	// deck holds the index of each kind, as many times as its weight, and openings those of the kinds that open.
	deck, openings []int
	build          func(*core.Env, Plan) (Probe, bool)
}

// New returns the grammar that applies changes to start(), and has judge make a
// case of the result. Judge says false for a message that is not worth sending.
func New[S any](op string, weight int, rule string, kinds []Kind[S], start func() S, judge func(*core.Env, *S) (Probe, bool)) *Grammar {
	g := &Grammar{Op: op, Weight: weight, Rule: rule, Reaches: rule + " " + op}
	for i, kind := range kinds {
		g.kinds = append(g.kinds, Kind[struct{}]{Name: kind.Name, Parts: kind.Parts, Text: kind.Text})
		g.deck = append(g.deck, slices.Repeat([]int{i}, max(1, kind.Weight))...)
		if kind.Opens {
			g.openings = append(g.openings, i)
		}
	}
	g.build = func(env *core.Env, plan Plan) (Probe, bool) {
		state := start()
		for _, change := range plan {
			kinds[change.kind].Apply(&state, change)
		}
		return judge(env, &state)
	}
	return g
}

// Build returns the case that a plan makes for a target.
func (g *Grammar) Build(env *core.Env, plan Plan) (Probe, bool) {
	probe, ok := g.build(env, plan)
	probe.Plan = plan
	if probe.Case.Rules == nil {
		probe.Case.Rules = []string{g.Rule}
	}
	return probe, ok
}

// maxChanges keeps plans short: in a long one the first fault hides all the others.
const maxChanges = 6

// Draw returns a new plan.
func (g *Grammar) Draw(c gofuzz.Continue) Plan {
	plan := make(Plan, Pick(c, 1, 1, 1, 2, 2, 2, 3, 4))
	for i := range plan {
		plan[i] = g.change(c, Pick(c, g.deck...))
	}
	if g.openings != nil && c.RandBool() {
		return slices.Insert(plan, 0, g.change(c, Pick(c, g.openings...)))
	}
	return plan
}

// Vary returns a plan that differs from another in one change.
func (g *Grammar) Vary(c gofuzz.Continue, plan Plan) Plan {
	plan, at := slices.Clone(plan), c.Intn(len(plan))
	switch how := c.Intn(4); {
	case how == 0:
		plan[at] = g.change(c, Pick(c, g.deck...))
	case how == 1 || len(plan) >= maxChanges:
		plan[at] = g.change(c, plan[at].kind)
	default:
		plan = slices.Insert(plan, c.Intn(len(plan)+1), g.change(c, Pick(c, g.deck...)))
	}
	return plan
}

func (g *Grammar) change(c gofuzz.Continue, index int) Change {
	kind, change := g.kinds[index], Change{kind: index, N: c.Intn(1 << 16)}
	if kind.Parts != nil {
		change.Part = Pick(c, kind.Parts...)
	}
	if kind.Text != nil {
		change.Text = kind.Text(c, change.Part)
	}
	return change
}

// Labels names the changes of a plan.
func (g *Grammar) Labels(plan Plan) []string {
	labels := make([]string, len(plan))
	for i, change := range plan {
		labels[i] = g.kinds[change.kind].Name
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

// Splice inserts a change's text into another, between two characters.
func (c Change) Splice(text string) string {
	runes := []rune(text)
	at := c.N % (len(runes) + 1)
	return string(runes[:at]) + c.Text + string(runes[at:])
}
