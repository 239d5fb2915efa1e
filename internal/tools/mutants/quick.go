package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const quickFile = "internal/suite/quick/cases.txt"

const (
	// leastShare is the part of the faults that a quick run must catch, in percent.
	leastShare = 90
	// aimedShare leaves room for the reference to change before the set must be chosen again.
	aimedShare = 93
	// budget is how many messages a quick set may send beyond that aim. With its probes, a hook then starts under 200 times.
	budget = 190
)

// worth weighs a fault by what a full run does to it.
var worth = map[fate]int{warned: 1, failed: 3}

// A claim or a rule with no case yet is worth something too, since other implementations have mistakes that no mutant makes.
const claimWorth, ruleWorth = 6, 12

// coverage says which cases catch which faults, for one suite on one carrier.
type coverage struct {
	suite   *suite.Suite
	carrier core.Carrier
	rounds  []*round
	cases   []*suite.Case
	// faults gives the fate of each mutant that is killed here, and catches those that a case brings to that fate.
	faults  map[int]fate
	catches map[string][]int
}

// coverages returns one for each suite and carrier. A kill on the first target
// counts on any other where the same case passes with no mutant on, and reaches that mutant.
func coverages(rounds []*round, verdicts []verdict) (all []*coverage) {
	for _, r := range rounds {
		at := slices.IndexFunc(all, func(c *coverage) bool { return c.suite == r.suite && c.carrier == r.carrier })
		if at < 0 {
			at = len(all)
			all = append(all, &coverage{suite: r.suite, carrier: r.carrier, faults: map[int]fate{}, catches: map[string][]int{}})
		}
		c := all[at]
		c.rounds = append(c.rounds, r)
		for _, one := range r.passed {
			if !slices.Contains(c.cases, one) {
				c.cases = append(c.cases, one)
			}
		}
	}
	for _, c := range all {
		for _, v := range verdicts {
			c.add(v.id, v.kills)
		}
	}
	return all
}

func (r *round) reaches(mutant int, id string) bool {
	return slices.ContainsFunc(r.reach[mutant], func(c *suite.Case) bool { return c.ID == id })
}

func (c *coverage) add(mutant int, kills []kill) {
	kills = slices.DeleteFunc(slices.Clone(kills), func(k kill) bool {
		return !slices.ContainsFunc(c.rounds, func(r *round) bool {
			return r == k.round || r.suite == k.round.suite && k.round.target == targets[0] && r.reaches(mutant, k.id)
		})
	})
	for _, k := range kills {
		c.faults[mutant] = max(c.faults[mutant], k.fate)
	}
	for _, k := range kills {
		if k.fate == c.faults[mutant] && !slices.Contains(c.catches[k.id], mutant) {
			c.catches[k.id] = append(c.catches[k.id], mutant)
		}
	}
}

// caught returns the faults that some cases catch. Any run sends the plainest one.
func (c *coverage) caught(cases []*suite.Case) map[int]bool {
	caught := map[int]bool{}
	for _, one := range append(slices.Clip(cases), &suite.Case{About: core.About{ID: c.suite.PlainestID}}) {
		for _, mutant := range c.catches[one.ID] {
			caught[mutant] = true
		}
	}
	return caught
}

func (c *coverage) reachesShare(cases []*suite.Case, share int) bool {
	return 100*len(c.caught(cases)) >= share*len(c.faults)
}

// setupOf names the server that a case runs on.
func (c *coverage) setupOf(one *suite.Case) string {
	setup, frozen := one.Setup, slices.Contains(one.Needs, suite.Clock)
	if c.suite.Share != nil {
		setup, frozen = c.suite.Share(setup, frozen)
	}
	return fmt.Sprintf("%s %t", setup, frozen)
}

// candidates returns the cases to choose from. On a server they do not wait, and are
// of the set-ups that any run starts, and of as few more as the aim needs.
func (c *coverage) candidates() (cases []*suite.Case) {
	if !c.carrier.IsServer() {
		return c.cases
	}
	bySetup := map[string][]*suite.Case{}
	for _, one := range c.cases {
		if !slices.ContainsFunc(one.Exchanges, func(x suite.Exchange) bool { return x.At != 0 }) {
			bySetup[c.setupOf(one)] = append(bySetup[c.setupOf(one)], one)
		}
	}
	take := func(setup string) {
		cases = append(cases, bySetup[setup]...)
		delete(bySetup, setup)
	}
	take(c.setupOf(&suite.Case{}))
	for _, capability := range c.suite.Capabilities {
		if capability.Probes != nil {
			take(c.setupOf(capability.Probes[0]))
		}
	}
	for len(bySetup) > 0 && !c.reachesShare(cases, aimedShare) {
		take(slices.MaxFunc(slices.Sorted(maps.Keys(bySetup)), func(a, b string) int {
			return cmp.Compare(len(c.caught(slices.Concat(cases, bySetup[a]))), len(c.caught(slices.Concat(cases, bySetup[b]))))
		}))
	}
	return cases
}

// choose takes, again and again, the case that adds the most for each message that it sends.
func (c *coverage) choose() (chosen []*suite.Case) {
	left, controls := slices.Clone(c.candidates()), map[*suite.Case]string{}
	for _, one := range left {
		controls[one] = controlOf(one)
	}
	claims, rules, sentControls, spent := map[string]bool{}, map[string]bool{}, map[string]bool{"": true}, 0
	for {
		caught, mayExceed := c.caught(chosen), c.carrier != core.Hook && !c.reachesShare(chosen, aimedShare)
		best, bestGain, bestCost := -1, 0, 1
		for i, one := range left {
			gain, cost := 0, messages(one)
			for _, mutant := range c.catches[one.ID] {
				if !caught[mutant] {
					gain += worth[c.faults[mutant]]
				}
			}
			if mustStop(one) && !claims[one.Claim] {
				gain += claimWorth
			}
			if one.Level == core.Must && !rules[one.Rules[0]] {
				gain += ruleWorth
			}
			if !sentControls[controls[one]] {
				cost++
			}
			if gain*bestCost > bestGain*cost && (mayExceed || spent+cost <= budget) {
				best, bestGain, bestCost = i, gain, cost
			}
		}
		if best < 0 {
			return chosen
		}
		one := left[best]
		chosen, left, spent = append(chosen, one), slices.Delete(left, best, best+1), spent+bestCost
		claims[one.Claim], sentControls[controls[one]] = claims[one.Claim] || mustStop(one), true
		for _, rule := range one.Rules {
			rules[rule] = true
		}
	}
}

func messages(c *suite.Case) (count int) {
	for _, x := range c.Exchanges {
		count += max(1, x.Repeat)
	}
	return count
}

func mustStop(c *suite.Case) bool {
	return (c.Level == core.Must || c.MustStop) &&
		slices.ContainsFunc(c.Exchanges, func(x suite.Exchange) bool { return !suite.Allows(x.Want, suite.Accepted) })
}

// controlOf is the same for the cases that share a control, and empty for one that has none.
func controlOf(c *suite.Case) string {
	if c.Control == nil {
		return ""
	}
	text, _ := plainjson.Marshal([]any{c.Setup, c.Needs, c.Control.Recipe, c.Control.Want}) // a recipe round-trips through JSON
	return string(text)
}

// chooseQuick returns the carriers of each case in a new quick set.
func chooseQuick(all []*coverage) map[string][]core.Carrier {
	listed := map[string][]core.Carrier{}
	for _, c := range all {
		for _, one := range c.choose() {
			listed[one.ID] = append(listed[one.ID], c.carrier)
		}
	}
	return listed
}

func quickText(listed map[string][]core.Carrier) []byte {
	var text strings.Builder
	text.WriteString("# The cases of a quick run, and their carriers. `make mutants MUTANTS=-write-quick` writes this file.\n")
	for _, id := range slices.Sorted(maps.Keys(listed)) {
		text.WriteString(id)
		for _, carrier := range listed[id] {
			text.WriteString(" " + string(carrier))
		}
		text.WriteString("\n")
	}
	return []byte(text.String())
}

// reportQuick prints what a quick set catches, and reports whether that is enough everywhere.
func reportQuick(w io.Writer, all []*coverage, listed map[string][]core.Carrier) (enough bool) {
	enough = true
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\nsuite\tcarrier\tlight cases\tquick\tfaults\tcaught\t")
	for _, c := range all {
		cases := slices.DeleteFunc(slices.Clone(c.cases), func(one *suite.Case) bool { return !slices.Contains(listed[one.ID], c.carrier) })
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\t\n",
			c.suite.Name, c.carrier, len(c.cases), len(cases), len(c.faults), percent(len(c.caught(cases)), len(c.faults)))
		enough = enough && c.reachesShare(cases, leastShare)
	}
	_ = table.Flush() // nobody is reading
	if !enough {
		fmt.Fprintf(w, "\nA quick run catches under %d%% somewhere. -write-quick chooses its cases again.\n", leastShare)
	}
	return enough
}
