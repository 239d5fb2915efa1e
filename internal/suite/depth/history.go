package depth

import (
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// streak is past the 100 at which code likes to start trusting a caller, or to give up checking.
	streak = 110
	// rounds is how often good and bad messages are put in flight together.
	rounds = 8
)

func (s Subject) historyCases() []suite.Case {
	const claim = "Each message is judged on its own"
	rule := s.Signed.longLived()
	return []suite.Case{
		s.newCase("history/after-a-valid-one", rule, core.About{
			Claim: claim, Title: "A valid message earns nothing for the next on its connection, with its key or with its nonce",
			Hint: "Keep no verdict on a connection, session, key or nonce. Check every message in full.",
		}, s.afterValid),
		s.newCase("history/changed-copy", rule, core.About{
			Claim: claim, Title: "A signature that has verified is not good for a changed message",
			Hint: "Key a cache of good signatures by the key, the signature and the whole base, and check a digest every time.",
		}, s.changedCopy),
		s.newCase("history/after-many-refusals", rule, core.About{
			Claim: claim, Title: "A bad message is stopped however often it is tried",
			Hint: "A refusal is no outage. Never open a circuit breaker on it, or check only a sample of messages.",
		}, s.afterRefusals),
		s.newCase("history/after-many-valid-ones", rule, core.About{
			Claim: claim, Title: "A long run of valid messages earns no trust",
			Hint: "Check every message in full, however good its sender's record is.",
		}, s.afterMany),
		s.newCase("history/in-flight", rule, core.About{
			Claim: claim, Title: "A bad message is stopped while valid ones are in flight", Races: true,
			Hint: "Keep a request's state in its own variables, and never share one pending check between requests.",
		}, s.inFlight),
	}
}

// isOpen reports whether a message that must be stopped goes ahead with no history at all.
// Another case reports that, and no history or alias is to blame.
func isOpen(p suite.Player, recipe suite.Recipe) bool {
	for range 2 { // once may be chance, which no other case would show
		if !p.Send(suite.Move{Recipe: recipe}) {
			return false
		}
	}
	return true
}

// bad returns one of each kind of message that is stopped now, and must still be later. when completes the reason.
func (s Subject) bad(p suite.Player, when string) (moves []suite.Move) {
	for _, sample := range s.Stopped {
		c := p.Fresh()
		if _, err := sample.Recipe.Build(c); err == nil && !sample.Replayed && hasAll(c.Env, sample.Needs) && !isOpen(p, sample.Recipe) {
			moves = append(moves, suite.Move{Recipe: sample.Recipe, Because: "else " + sample.Fault + " when " + when, KeepAlive: true})
		}
	}
	return moves
}

// checkedParts returns those in which a change is noticed now.
func (s Subject) checkedParts(p suite.Player) []Part {
	return slices.DeleteFunc(s.parts(p.Fresh().Env), func(part Part) bool { return isOpen(p, part.Make("x", "y")) })
}

func hasAll(env *suite.Env, capabilities []string) bool {
	return !slices.ContainsFunc(capabilities, func(capability string) bool { return !env.Has(capability) })
}

// parts returns those that the target must check.
func (s Subject) parts(env *suite.Env) []Part {
	return slices.DeleteFunc(slices.Clone(s.Parts), func(part Part) bool {
		return !hasAll(env, part.Rule.Needs) || part.Rule.On != nil && !slices.Contains(part.Rule.On, env.Carrier)
	})
}

func (s Subject) afterValid(p suite.Player) error {
	for _, bad := range s.bad(p, "a valid message went just before it") {
		bad.Context = p.Fresh()
		// The first has a nonce of its own, and the second has that of the bad message.
		for _, c := range []*suite.Context{p.Fresh(), bad.Context} {
			p.Send(suite.Move{Recipe: s.Valid, Context: c, KeepAlive: true})
			p.Send(bad)
		}
	}
	return nil
}

func (s Subject) changedCopy(p suite.Player) error {
	for _, part := range s.checkedParts(p) {
		if c := p.Fresh(); p.Send(suite.Move{Recipe: part.valid(1), Context: c}) {
			because := "it copies a message that went ahead, with a change to " + part.Noun
			p.Send(suite.Move{Recipe: part.Make("x", "y"), Context: c, Because: because})
		}
	}
	return nil
}

func (s Subject) afterRefusals(p suite.Player) error {
	for _, bad := range s.bad(p, "it is sent twice") {
		bad.Context = p.Fresh()
		p.Send(bad)
		p.Send(bad)
	}
	for i := range streak {
		bad := forged(s.Valid, p.Fresh(), fmt.Sprintf("its signature is wrong, as were the %d before it", i))
		bad.KeepAlive = true
		p.Send(bad)
	}
	return nil
}

func (s Subject) afterMany(p suite.Player) error {
	moves := s.bad(p, fmt.Sprintf("%d valid messages went before it", streak))
	for range streak {
		p.Send(suite.Move{Recipe: s.Valid, KeepAlive: true})
	}
	for _, bad := range moves {
		p.Send(bad)
	}
	return nil
}

func (s Subject) inFlight(p suite.Player) error {
	const when = "valid messages were in flight with it"
	moves, parts := s.bad(p, when), s.checkedParts(p)
	for round := range rounds {
		var group []suite.Move
		for _, bad := range moves {
			group = append(group, suite.Move{Recipe: s.Valid, KeepAlive: true}, bad)
		}
		// A check that is pending for one message may be shared with another of the same nonce.
		twin := p.Fresh()
		group = append(group, suite.Move{Recipe: s.Valid, Context: twin}, forged(s.Valid, twin, "its signature is wrong; "+when))
		if round%2 == 1 {
			slices.Reverse(group)
		}
		p.Send(group...)
	}
	for _, part := range parts {
		twin := p.Fresh()
		valid := suite.Move{Recipe: part.valid(1), Context: twin}
		changed := suite.Move{Recipe: part.Make("x", "y"), Because: "there was a change to " + part.Noun + "; " + when}
		copied := changed
		copied.Context = twin
		p.Send(changed, valid, copied, suite.Move{Recipe: valid.Recipe}, changed)
	}
	return nil
}
