package depth

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// streak is past the 100 at which code likes to start trusting a caller, or to give up checking.
	streak = 110
	// rounds is how often good and bad messages are put in flight together.
	rounds = 14
)

func (s Subject) historyCases() []suite.Case {
	const claim = "Each message is judged on its own"
	rule := s.Signed.longLived()
	refusals := s.newCase("history/after-many-refusals", rule, core.About{
		Claim: claim, Title: "A bad message is stopped however often it is tried",
		Hint: "A refusal is no outage. Never open a circuit breaker on it, or check only a sample of messages.",
	}, unlessOpen(s.afterRefusals))
	refusals.Alone = true // another case's valid message would end the streak
	return []suite.Case{
		s.newCase("history/after-a-valid-one", rule, core.About{
			Claim: claim, Title: "A valid message earns nothing for the next on its connection, with its key or with its nonce",
			Hint: "Keep no verdict on a connection, address, session, request id, key or nonce. Check every message in full.",
		}, unlessOpen(s.afterValid)),
		s.newCase("history/changed-copy", rule, core.About{
			Claim: claim, Title: "A signature that has verified is not good for a changed message",
			Hint: "Key a cache of good signatures by the key, the signature and the whole base, and check a digest every time.",
		}, unlessOpen(s.changedCopy)),
		refusals,
		s.newCase("history/after-many-valid-ones", rule, core.About{
			Claim: claim, Title: "A long run of valid messages earns no trust",
			Hint: "Check every message in full, however good its sender's record is.",
		}, unlessOpen(s.afterMany)),
		s.newCase("history/in-flight", rule, core.About{
			Claim: claim, Title: "A bad message is stopped while valid ones are in flight", Races: true,
			Hint: "Keep a request's state in its own variables, and never share one pending check between requests.",
		}, unlessOpen(s.inFlight)),
	}
}

// screening is the sender of a case that leaves out what goes ahead with no history. open is the first such fault.
type screening struct {
	suite.Sender
	open string
}

// unlessOpen skips a case that has left something out and found nothing, since it has not shown what it claims.
func unlessOpen(rest func(*screening) error) suite.Continuation {
	return func(sender suite.Sender) error {
		out := &screening{Sender: sender}
		if err := rest(out); err != nil || out.open == "" {
			return err
		}
		return &carrier.Skip{Reason: out.open + " even with no history, so none can be blamed", WentAhead: true}
	}
}

// isOpen reports whether a message that must be stopped goes ahead with no history at all.
// Another case reports that, and no history or alias is to blame.
func isOpen(out suite.Sender, recipe suite.Recipe) bool {
	for range 2 { // once may be chance, which no other case would show
		if !out.Send(suite.Outgoing{Recipe: recipe}) {
			return false
		}
	}
	return true
}

// bad returns one of each kind of message that is stopped now, and must still be later. when completes the reason.
func (s Subject) bad(out *screening, when string) (messages []suite.Outgoing) {
	for _, sample := range s.Stopped {
		c := out.Fresh()
		switch _, err := sample.Recipe.Build(c); {
		case err != nil || sample.Replayed || !hasAll(c.Env, sample.Needs):
		case isOpen(out, sample.Recipe):
			out.open = cmp.Or(out.open, sample.Fault)
		default:
			messages = append(messages, suite.Outgoing{Recipe: sample.Recipe, Because: sample.Fault + " when " + when, KeepAlive: true})
		}
	}
	return messages
}

// checkedParts returns those in which a change is noticed now.
func (s Subject) checkedParts(out *screening) []Part {
	env := out.Fresh().Env
	return slices.DeleteFunc(s.parts(env), func(part Part) bool {
		open := isOpen(out, part.Make("x", "y"))
		if open && part.Rule.binds(env) {
			out.open = cmp.Or(out.open, "a change to "+part.Noun+" is not noticed")
		}
		return open
	})
}

// binds reports whether a rule is a must for a target, and not only advice.
func (r Rule) binds(env *suite.Env) bool { return r.MustWith == "" || env.Has(r.MustWith) }

func hasAll(env *suite.Env, capabilities []string) bool {
	return !slices.ContainsFunc(capabilities, func(capability string) bool { return !env.Has(capability) })
}

// parts returns those that the target must check.
func (s Subject) parts(env *suite.Env) []Part {
	return slices.DeleteFunc(slices.Clone(s.Parts), func(part Part) bool {
		return !hasAll(env, part.Rule.Needs) || part.Rule.On != nil && !slices.Contains(part.Rule.On, env.Carrier)
	})
}

func (s Subject) afterValid(out *screening) error {
	for _, bad := range s.bad(out, "a valid message went just before it") {
		bad.Context = out.Fresh()
		// The first has a nonce of its own, and the second has that of the bad message.
		for _, c := range []*suite.Context{out.Fresh(), bad.Context} {
			out.Send(suite.Outgoing{Recipe: s.Valid, Context: c, KeepAlive: true})
			out.Send(bad)
		}
		valid := suite.Outgoing{Recipe: s.Valid, Dress: sameCaller}
		if bad.Context, bad.Dress = nil, sameCaller; out.Fresh().Carrier == core.Gate && out.Send(valid) {
			bad.Because += ", with the same address, cookie and ids"
			out.Send(bad)
		}
	}
	return nil
}

// sameCaller has the headers, which no signature covers, by which a gate may take two requests for one caller's, or for one request.
var sameCaller = &carrier.Dress{When: "the request has {headers}", Request: &carrier.RequestDress{Headers: []carrier.Header{
	{Name: "X-Forwarded-For", Value: "203.0.113.9"}, {Name: "User-Agent", Value: "gtp-conform"}, {Name: "Cookie", Value: "sid=again"},
	{Name: "Idempotency-Key", Value: "again"}, {Name: "X-Request-Id", Value: "again"}, {Name: "X-Correlation-Id", Value: "again"},
	{Name: "X-Session-Id", Value: "again"},
}}}

func (s Subject) changedCopy(out *screening) error {
	for _, part := range s.checkedParts(out) {
		if c := out.Fresh(); out.Send(suite.Outgoing{Recipe: part.valid(1), Context: c}) {
			because := "it copies a message that went ahead, with a change to " + part.Noun
			out.Send(suite.Outgoing{Recipe: part.Make("x", "y"), Context: c, Because: because})
			out.Send(suite.Outgoing{Recipe: part.Make("x", "y"), Because: because + " and a new nonce"})
		}
	}
	return nil
}

func (s Subject) afterRefusals(out *screening) error {
	for _, bad := range s.bad(out, "it is sent twice") {
		bad.Context = out.Fresh()
		out.Send(bad)
		out.Send(bad)
	}
	const atOnce = 10
	for sent := 0; sent < streak; sent += atOnce {
		group := make([]suite.Outgoing, atOnce)
		for i := range group {
			group[i] = forged(s.Valid, out.Fresh(), fmt.Sprintf("its signature is wrong, as were the %d before it", sent))
			group[i].KeepAlive = true
		}
		out.Send(group...)
	}
	return nil
}

func (s Subject) afterMany(out *screening) error {
	messages := s.bad(out, fmt.Sprintf("%d valid messages went before it", streak))
	for range streak {
		out.Send(suite.Outgoing{Recipe: s.Valid, KeepAlive: true})
	}
	for _, bad := range messages {
		out.Send(bad)
	}
	return nil
}

func (s Subject) inFlight(out *screening) error {
	const when = "valid messages were in flight with it"
	messages, parts := s.bad(out, when), s.checkedParts(out)
	for round := range rounds {
		// Most are valid, so that a verdict which is shared is mostly theirs.
		group := slices.Repeat([]suite.Outgoing{{Recipe: s.Valid, KeepAlive: true}}, 4)
		if len(messages) > 0 {
			group = slices.Insert(group, 1+round%3, messages[round%len(messages)])
		}
		// A check that is pending for one message may be shared with another of the same nonce.
		twin := out.Fresh()
		group = append(group, forged(s.Valid, twin, "its signature is wrong; "+when), suite.Outgoing{Recipe: s.Valid, Context: twin})
		if round%2 == 1 {
			slices.Reverse(group)
		}
		out.Send(group...)
	}
	for _, part := range parts {
		twin := out.Fresh()
		valid := suite.Outgoing{Recipe: part.valid(1), Context: twin}
		changed := suite.Outgoing{Recipe: part.Make("x", "y"), Because: "there was a change to " + part.Noun + "; " + when}
		copied := changed
		copied.Context = twin
		out.Send(changed, valid, copied, suite.Outgoing{Recipe: valid.Recipe}, changed)
	}
	return nil
}
