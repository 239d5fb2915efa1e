package grammar

import (
	"cmp"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Force says what a [Note] does to the acceptable answers.
type Force int

// The forces, from the weakest.
const (
	// Context changes nothing. It only tells one edge from another.
	Context Force = iota
	// Soft leaves the answer as it is, but makes it a should.
	Soft
	// Open is input on which the protocol is silent: it may be refused, and need not be.
	Open
	// Hardening should be refused.
	Hardening
	// Hold must not go ahead, though nothing is wrong with it.
	Hold
	// Fault must be refused, however the rest of the message is read.
	Fault
)

// Note is one thing that an oracle sees in a message.
type Note struct {
	Force  Force
	Reason string
	Rule   string
	// Basis is that of a fault or a hold. It is promised if empty.
	Basis core.Basis
	// Want lists the answers that the protocol gives a fault or a hold, if it gives any.
	Want []suite.Want
	// Loose makes those answers a should: any way of stopping meets the must.
	Loose bool
}

// Ruling is all that an oracle sees in one message. Unlike a verifier it does
// not stop at the first fault, since a target may answer for any of them.
// Oracles add notes in a hundred places, where a copy of each method would only make the program larger.
type Ruling []Note

// Add notes something that has no answers of its own.
//
//go:noinline
func (r *Ruling) Add(force Force, rule, reason string) {
	*r = append(*r, Note{Force: force, Rule: rule, Reason: reason})
}

// Refuse notes a fault for which any refusal is right.
//
//go:noinline
func (r *Ruling) Refuse(rule, reason string) {
	*r = append(*r, Note{Force: Fault, Rule: rule, Reason: reason, Want: []suite.Want{{Verdict: suite.Refused}}})
}

// Strongest returns the first of the strongest notes.
func (r Ruling) Strongest() Note {
	if len(r) == 0 {
		return Note{}
	}
	return slices.MaxFunc(r, func(a, b Note) int { return cmp.Compare(a.Force, b.Force) })
}

// Has reports whether some note has one of the forces.
func (r Ruling) Has(forces ...Force) bool {
	return slices.ContainsFunc(r, func(n Note) bool { return slices.Contains(forces, n.Force) })
}

var (
	stopped   = []suite.Want{{Verdict: suite.Stopped}}
	noVerdict = []suite.Want{{Verdict: suite.NoVerdict}}
)

// Answers returns every defensible answer, and those to prefer. valid is the answer if nothing is wrong.
func (r Ruling) Answers(valid []suite.Want) (want, prefer []suite.Want) {
	strongest := r.Strongest().Force
	switch {
	case strongest < Open:
		return valid, nil
	case strongest == Open:
		return slices.Concat(valid, stopped, noVerdict), nil
	case r.Has(Open):
		return slices.Concat(stopped, noVerdict), nil
	case r.Has(Hardening):
		return stopped, nil
	}
	narrower := false
	for _, n := range r {
		if n.Force < Hold {
			continue
		}
		if n.Want == nil {
			return stopped, nil
		}
		if n.Loose {
			want = append(want, stopped...)
		} else {
			want = append(want, n.Want...)
		}
		// A turn that should be refused is better not offered for approval.
		if n.Force == strongest {
			prefer = append(prefer, n.Want...)
		}
		narrower = narrower || n.Loose || n.Force != strongest
	}
	if !narrower {
		prefer = nil
	}
	return want, prefer
}

// Level says what a wrong answer costs.
func (r Ruling) Level() core.Level {
	if force := r.Strongest().Force; r.Has(Soft) || force == Open || force == Hardening {
		return core.Should
	}
	return core.Must
}

// Need notes that the answers hold only for a target with a capability.
func (p *Draft) Need(capability string) {
	if !slices.Contains(p.Case.Needs, capability) {
		p.Case.Needs = append(p.Case.Needs, capability)
	}
}

// Add appends an exchange to the case, with the answers that a ruling allows.
func (p *Draft) Add(x suite.Exchange, r Ruling, valid []suite.Want) {
	x.Want, x.Prefer = r.Answers(valid)
	c := &p.Case
	c.Exchanges = append(c.Exchanges, x)
	if c.Level != core.Should {
		c.Level = r.Level()
	}
	// A name that objects inherit excuses a crash, never an acceptance.
	strict := slices.DeleteFunc(slices.Clone(r), func(n Note) bool { return n.Reason == InheritedName })
	c.MustStop = len(c.Exchanges) == 1 && c.Level == core.Should && strict.Level() == core.Must && strict.Has(Hold, Fault)
	for _, n := range r {
		if slices.Contains(p.Reasons, n.Reason) {
			continue
		}
		p.Reasons = append(p.Reasons, n.Reason)
		switch {
		case n.Force == Open:
			p.Doubts++
		case n.Force > Open && (n.Force != Hold || r.Has(Fault)):
			p.Refusals++
		}
		if n.Rule != "" && !slices.Contains(c.Rules, n.Rule) {
			c.Rules = append(c.Rules, n.Rule)
		}
	}
	switch n := r.Strongest(); {
	case n.Force >= Hold:
		c.Basis = cmp.Or(n.Basis, core.Promised)
	case n.Force > Context:
		c.Basis = core.Hardening
	}
}
