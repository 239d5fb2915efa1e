// Package depth makes the cases that look for where a check stops holding: beyond some size,
// after some history, or on text that code treats specially. They are the same for every protocol.
//
// A suite describes itself in a [Subject]. Each case is a [suite.Continuation], so a target may refuse any
// valid message of it, as too large or because its store is full. It fails only by letting another through.
package depth

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Subject is what the cases need to know of a suite.
type Subject struct {
	Suite string
	// Prefix starts the last part of each id.
	Prefix string
	Valid  suite.Recipe
	// Signed is the rule that a signature verifies over what arrived.
	Signed Rule
	// Stopped are the suite's samples that must not go ahead. The second is a forged one.
	Stopped []suite.Sample
	Parts   []Part
	// Replays is nil for a protocol that lets a message be sent twice.
	Replays *Replays
	Own     []Own
}

// Own is a case of the suite's own, whose next message depends on the answers.
type Own struct {
	// Name is its id without the suite.
	Name  string
	Rule  Rule
	About core.About
	Rest  suite.Continuation
}

// Rule is a requirement, and the targets that it binds. The fields are those of a [suite.Case].
type Rule struct {
	ID       string
	On       []core.Carrier
	Needs    []string
	MustWith string
}

// Part is a signed part of a message that can be of any length.
type Part struct {
	// Name ends the ids of its cases, and Noun completes "a change to".
	Name, Noun string
	// Rule has the ID of the subject's Signed if it has none.
	Rule Rule
	// Most is the greatest length to try. If zero, that is past 64 KiB, or in a thorough run [Large].
	Most int
	// Holds says what the part can hold beside letters.
	Holds Alphabet
	// Make returns a message that is signed with one text in the part, and sent with another. It is valid if they are the same.
	Make func(signed, sent string) suite.Recipe
}

// Cases returns the subject's cases.
func (s Subject) Cases() (cases []suite.Case) {
	for _, part := range s.Parts {
		cases = append(cases, s.sizeCase(part))
	}
	for _, part := range s.Parts {
		if part.Holds != Letters {
			cases = append(cases, s.aliasCase(part))
		}
	}
	cases = append(cases, s.historyCases()...)
	if s.Replays != nil {
		cases = append(cases, s.replayCases()...)
	}
	for _, own := range s.Own {
		cases = append(cases, s.newCase(own.Name, own.Rule, own.About, own.Rest))
	}
	return cases
}

// newCase starts with a forgery, which tells the engine what the target must be able to do, and leaves no history.
// Other cases judge the answer to it.
func (s Subject) newCase(name string, rule Rule, about core.About, rest suite.Continuation) suite.Case {
	about.ID = s.Suite + "/" + strings.Replace(name, "/", "/"+s.Prefix, 1)
	about.Suite, about.Rules = s.Suite, []string{cmp.Or(rule.ID, s.Signed.ID)}
	about.Level, about.Basis = core.Must, core.Promised
	return suite.Case{
		About: about, On: rule.On, Needs: rule.Needs, MustWith: rule.MustWith,
		Exchanges: []suite.Exchange{{Recipe: s.Stopped[1].Recipe, Want: suite.AnyAnswer}}, Continuation: rest,
	}
}

// longLived narrows a rule to the targets that are one process for many messages.
func (r Rule) longLived() Rule {
	if r.On == nil {
		r.On = core.Carriers()
	}
	r.On = slices.DeleteFunc(slices.Clone(r.On), func(c core.Carrier) bool { return c == core.Hook })
	return r
}

// isSlow reports whether to be sparing, because each message starts a process.
func isSlow(env *suite.Env) bool { return env.Carrier == core.Hook && !env.Thorough }

var errNotTaken = carrier.Cannot("the target does not take such a message even when it is valid")

// forged returns a recipe's message in a context, but with a signature of other bytes.
func forged(recipe suite.Recipe, c *suite.Context, because string) suite.Outgoing {
	wrong := *c
	wrong.Cut.Base = 1
	return suite.Outgoing{Recipe: recipe, Context: &wrong, Because: because}
}
