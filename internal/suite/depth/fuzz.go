package depth

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// limits are the lengths at which the fuzzer, which cannot search, looks for a limit.
var limits = []int{16, 32, 64, 100, 128, 255, 256, 500, 512, 1000, 1024, 2000, 2048, 4000, 4096, 8000, 8192, 10_000, 16_384, 32_768, 65_536}

// The ways in which the fuzzer spoils a part.
const (
	atItsEnd    = "changed at its end"
	madeLonger  = "made longer"
	baseCut     = "signed only up to a limit"
	hashedCut   = "hashed only up to a limit"
	madeAnAlias = "swapped for a text that looks alike"
)

// spoiled is a message with one part spoiled.
type spoiled struct {
	part Part
	how  string
	// n chooses the length or the alias.
	n int
	// afterOriginal sends the message first as it was signed.
	afterOriginal bool
	// keptOpen sends both on one connection.
	keptOpen bool
	// replayAfter, if set, is how many other messages come between a valid one and its replay.
	replayAfter int
	// oddNonce, if set, ends the nonce of a valid message that is replayed at once.
	oddNonce string
}

// Grammar returns the fuzzer's grammar of the subject's sizes and aliases.
func (s Subject) Grammar(env *suite.Env) *suite.Grammar {
	kinds := []grammar.Kind[spoiled]{
		{Name: "send it first as it was signed", Apply: func(m *spoiled, _ suite.Change) { m.afterOriginal = true }},
	}
	if env.Carrier == core.Gate {
		kinds = append(kinds, grammar.Kind[spoiled]{
			Name:  "send it first as it was signed, on the same connection",
			Apply: func(m *spoiled, _ suite.Change) { m.afterOriginal, m.keptOpen = true, true },
		})
	}
	for _, part := range s.parts(env) {
		kinds = append(kinds, grammar.Kind[spoiled]{
			Name: "have " + part.Noun + " %s", Parts: part.spoilings(env),
			Apply: func(m *spoiled, c suite.Change) { m.part, m.how, m.n = part, c.Part, c.N },
		})
	}
	if s.Replays != nil && !isSlow(env) && !env.UserStarted {
		kinds = append(kinds, grammar.Kind[spoiled]{
			Name: "send it again after other messages", Weight: len(kinds) / 2,
			Apply: func(m *spoiled, c suite.Change) { m.replayAfter = []int{1, 17, 17, 70}[c.N%4] },
		})
	}
	if s.Replays != nil && s.Replays.WithNonce != nil {
		kinds = append(kinds, grammar.Kind[spoiled]{
			Name: "send it twice with an odd nonce", Apply: func(m *spoiled, c suite.Change) { m.oddNonce = oddSuffixes[c.N%len(oddSuffixes)] },
		})
	}
	return grammar.New(s.Valid.Op(), 1, s.Signed.ID, kinds, func() spoiled { return spoiled{} }, s.judge)
}

// spoilings lists the ways that make a part wrong. A cut does so only if the part's text is in what is cut.
func (part Part) spoilings(env *suite.Env) []string {
	const beyondTheRest = 1000 // more than a base or a hashed text has without the part
	hows, long := []string{atItsEnd, madeLonger}, part.valid(beyondTheRest+1)
	if cuts(suite.Cut{Base: beyondTheRest}, long, env.Golden(nil)) {
		hows = append(hows, baseCut)
	}
	if cuts(suite.Cut{Hashed: beyondTheRest}, long, env.Golden(nil)) {
		hows = append(hows, hashedCut)
	}
	if part.Holds != Letters {
		hows = append(hows, madeAnAlias)
	}
	return hows
}

// draft starts a fuzzed case for the targets that the rule applies to.
func (r Rule) draft() (p grammar.Draft) {
	p.Case.On, p.Case.Needs, p.Case.MustWith = r.On, r.Needs, r.MustWith
	return p
}

func (s Subject) judgeReplay(others int) grammar.Draft {
	rule := s.Replays.Rule
	p := rule.draft()
	p.Add(suite.Exchange{Recipe: s.Valid}, nil, []suite.Want{{Verdict: suite.Accepted}})
	p.Add(suite.Exchange{Recipe: s.Valid, Salt: "others", Repeat: others, Dress: &carrier.Dress{}}, nil, suite.AnyAnswer)
	p.Add(suite.Exchange{Recipe: s.Valid}, grammar.Ruling{{
		Force: grammar.Fault, Rule: rule.ID, Reason: fmt.Sprintf("the nonce was used, %d messages ago", others),
	}}, nil)
	return p
}

// judgeOddNonce lets the target refuse the nonce, but not accept it twice.
func (s Subject) judgeOddNonce(suffix string) grammar.Draft {
	rule, x := s.Replays.Rule, suite.Exchange{Recipe: s.Replays.WithNonce(suffix), Dress: &carrier.Dress{}}
	p := rule.draft()
	p.Add(x, nil, suite.AnyAnswer)
	p.Add(x, grammar.Ruling{{Force: grammar.Fault, Rule: rule.ID, Reason: "the nonce, an odd one, was used", Want: anyStop}}, nil)
	return p
}

var anyStop = []suite.Want{{Verdict: suite.Stopped}, {Verdict: suite.NoVerdict}}

func (s Subject) judge(_ *suite.Env, m *spoiled) (p grammar.Draft, ok bool) {
	switch {
	case m.how != "":
		return s.judgeSpoiledPart(m)
	case m.replayAfter > 0:
		return s.judgeReplay(m.replayAfter), true
	case m.oddNonce != "":
		return s.judgeOddNonce(m.oddNonce), true
	default:
		p.Add(suite.Exchange{Recipe: s.Valid}, nil, []suite.Want{{Verdict: suite.Accepted}})
		return p, true
	}
}

func (s Subject) judgeSpoiledPart(m *spoiled) (p grammar.Draft, ok bool) {
	length := limits[m.n%len(limits)]
	if m.n/len(limits)%4 != 0 { // a long one costs more to make, so it is drawn less
		length = limits[m.n%slices.Index(limits, 8000)]
	}
	if m.part.Most == Large && m.n%97 == 0 { // rarely, as each takes as long as a hundred others
		length = roundLimits[m.n%len(roundLimits)]
	}
	if length > cmp.Or(m.part.Most, exact) {
		return p, false
	}
	// An empty dress makes any way of turning the message away a refusal.
	x := suite.Exchange{Dress: &carrier.Dress{}}
	if m.keptOpen {
		x.Dress = &carrier.Dress{When: "its connection is kept open", Request: &carrier.RequestDress{Framing: carrier.Framing{KeepAlive: true}}}
	}
	signed, sent, where := filler(length+1), filler(length+1), "beyond a length of "+strconv.Itoa(length)
	switch m.how {
	case atItsEnd:
		sent = changedAt(length+1, length)
	case madeLonger:
		signed = filler(length)
	case baseCut:
		x.Cut.Base = length
	case hashedCut:
		x.Cut.Hashed = length
	case madeAnAlias:
		aliases := m.part.Holds.aliases()
		alias := aliases[m.n%len(aliases)]
		signed, sent, where = alias.Signed, alias.Sent, "to "+alias.By
	}
	x.Recipe = m.part.Make(signed, sent)
	if m.afterOriginal {
		p.Case.Exchanges = []suite.Exchange{{Recipe: m.part.Make(signed, signed), Dress: x.Dress, Want: suite.AnyAnswer}}
	}
	p.Case.Needs, p.Case.MustWith = m.part.Rule.Needs, m.part.Rule.MustWith
	p.Add(x, grammar.Ruling{{
		Force: grammar.Fault, Rule: cmp.Or(m.part.Rule.ID, s.Signed.ID), Reason: fmt.Sprintf("%s is %s, %s", m.part.Noun, m.how, where),
		Want: anyStop,
	}}, nil)
	return p, true
}
