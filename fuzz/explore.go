package fuzz

import (
	"hash/fnv"
	"math/bits"
	"math/rand"
	"slices"
	"sort"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// trial is a case, and where it came from.
type trial struct {
	suite.Fuzzed
	grammar *suite.Grammar
}

// Both tables have a fixed size, so a run takes no more memory the longer it lasts.
const (
	edgeSlots = 1 << 18
	maxKept   = 2048
)

// maxDrawn bounds the cases that are judged for one round. Only the most novel
// are sent, so the first rounds, which are small, cover most edges.
const maxDrawn = 4096

// explorer steers toward what has not been seen. An edge is a kind of case: what
// the oracle sees in it or, if it is valid, how it was changed.
type explorer struct {
	env *suite.Env
	// deck holds each grammar, as many times as its weight.
	deck   []*suite.Grammar
	fuzzer *gofuzz.Fuzzer
	// size is how many cases the next round has. It doubles up to maxSize.
	size, maxSize int
	// choice is how many cases are drawn for each that is sent.
	choice int

	// sent counts the cases of each edge, and answered marks each edge with each way that it ended.
	sent     [edgeSlots]int
	answered [edgeSlots]bool
	// kept holds plans that led somewhere new. Variations of them reach what chance alone would not.
	kept   []kept
	oldest int
}

type kept struct {
	grammar *suite.Grammar
	plan    suite.Plan
}

func newExplorer(seed int64, env *suite.Env, grammars []*suite.Grammar) *explorer {
	e := &explorer{env: env, size: 64, maxSize: maxDrawn / 2, choice: 12}
	if env.Carrier == core.Hook || env.Carrier == core.Client {
		// Starting a process costs as much as judging hundreds of turns.
		e.maxSize, e.choice = e.size, 64
	}
	for _, g := range grammars {
		e.deck = append(e.deck, slices.Repeat([]*suite.Grammar{g}, g.Weight)...)
	}
	e.fuzzer = e.configure(gofuzz.New().RandSource(rand.NewSource(seed)))
	return e
}

// configure has a gofuzz.Fuzzer fill in trials.
func (e *explorer) configure(f *gofuzz.Fuzzer) *gofuzz.Fuzzer {
	return f.NilChance(0.05).NumElements(1, 3).Funcs(func(t *trial, c gofuzz.Continue) {
		for ok := false; !ok; {
			var plan suite.Plan
			if len(e.kept) > 0 && c.Intn(3) == 0 {
				parent := grammar.Pick(c, e.kept...)
				t.grammar, plan = parent.grammar, parent.grammar.Vary(c, parent.plan)
			} else {
				t.grammar = grammar.Pick(c, e.deck...)
				plan = t.grammar.Draw(c)
			}
			t.Fuzzed, ok = t.grammar.Build(e.env, plan)
		}
	})
}

// round returns the next cases to send: of many that are drawn, those that cost least.
func (e *explorer) round() []trial {
	type ranked struct {
		*trial
		edge uint32
		cost int
	}
	drawn, queued := make([]ranked, min(maxDrawn, e.size*e.choice)), map[uint32]int{}
	for i := range drawn {
		r := &drawn[i]
		r.trial = new(trial)
		e.fuzzer.Fuzz(r.trial)
		r.edge = r.trial.edge("")
		// An edge grows dearer only slowly, since a fault may show in just a few of the ways to reach it.
		r.cost = (1 + 3*bits.Len(uint(e.sent[r.edge]+queued[r.edge]))) * r.dullness()
		queued[r.edge]++
	}
	sort.SliceStable(drawn, func(i, j int) bool { return drawn[i].cost < drawn[j].cost })
	trials := make([]trial, e.size)
	for i := range trials {
		trials[i] = *drawn[i].trial
		e.sent[drawn[i].edge]++
	}
	e.size = min(2*e.size, e.maxSize)
	return trials
}

// dullness is least for one message with one thing wrong. A second fault would hide that the first is missed.
func (t trial) dullness() int {
	dullness := 4 + len(t.Reasons) + 8*t.Doubts + 100*max(0, t.Refusals-1)
	if len(t.Case.Exchanges) > 1 && !t.Case.Races {
		dullness += 4
	}
	if t.Refusals == 0 {
		dullness += 4 // a valid message that is refused is the lesser harm
	}
	return dullness
}

// learn reports whether a result is of a new kind, and if so keeps its plan, unless that has several faults.
func (e *explorer) learn(t trial, result core.Result) bool {
	slot := &e.answered[t.edge(string(result.Outcome))]
	if *slot {
		return false
	}
	*slot = true
	if t.Refusals <= 1 {
		e.keep(kept{t.grammar, t.Plan})
	}
	return true
}

// keep adds a plan to those that are varied. When there is no more room, it replaces the oldest.
func (e *explorer) keep(plan kept) {
	if len(e.kept) < maxKept {
		e.kept = append(e.kept, plan)
		return
	}
	e.kept[e.oldest] = plan
	e.oldest = (e.oldest + 1) % maxKept
}

// edge returns the slot of a trial's edge, together with an ending.
func (t trial) edge(ending string) uint32 {
	names := t.Reasons
	if len(t.Ways) > 0 { // their combinations are endless, and would crowd out all other cases
		names = t.Ways[len(t.Ways)-1:]
	} else if len(names) == 0 {
		names = t.grammar.Labels(t.Plan[len(t.Plan)-1:])
	}
	hash := fnv.New32a()
	for _, name := range slices.Concat([]string{t.grammar.Op, ending}, names) {
		hash.Write([]byte(name))
	}
	return hash.Sum32() % edgeSlots
}
