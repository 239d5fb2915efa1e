package depth

import (
	"fmt"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Replays describes the rule that a message is accepted only once.
type Replays struct {
	Rule Rule
	// WithNonce, if set, returns a valid message whose nonce is its usual one followed by some [HeaderText].
	WithNonce func(suffix string) suite.Recipe
	// Lasting holds valid messages, the shortest-lived first.
	Lasting []Lasting
}

// Lasting is a valid message, and for how long after it is signed it stays valid.
type Lasting struct {
	Recipe suite.Recipe
	For    time.Duration
}

// A flood ends at a count or at a time. A thorough one ends while the nonces from before it are still alive.
const (
	usualFlood                       = 10_500
	thoroughFlood, thoroughFloodTime = 100_500, 4 * time.Minute
)

// closing is how long before the end of a window the last replay is sent.
const closing = 10 * time.Second

func (s Subject) replayCases() []suite.Case {
	const claim = "A nonce is remembered for as long as its message is good"
	rule, flooder := s.Replays.Rule, &flooding{Subject: s}
	flood := s.newCase("history/flood", rule, core.About{
		Claim: claim, Title: "A replay is refused after a flood of other nonces", Races: true,
		Hint: "Never evict a live nonce, empty the store or stop recording. When the store is full, refuse new messages. " +
			"Other cases add to the flood, so to repeat this one alone, give --thorough.",
	}, unlessOpen(flooder.rest))
	flood.First = flooder.first
	window := s.newCase("history/end-of-window", rule, core.About{
		Claim: claim, Title: "A replay is refused just before its window closes, on a real clock",
		Hint: "Keep a nonce until its message is too old to be accepted, not for a fixed time.",
	}, s.endOfWindow)
	flood.Last, window.Last = true, true
	var cases []suite.Case
	if s.Replays.WithNonce != nil {
		cases = append(cases, s.newCase("history/odd-nonces", rule, core.About{
			Claim: claim, Title: "A nonce is good once, however long or odd it is",
			Hint: "Record a nonce exactly as it is looked up. Refuse one that the store cannot hold.",
		}, s.oddNonces))
	}
	return append(cases,
		s.newCase("history/replay-after-refusals", rule.longLived(), core.About{
			Claim: claim, Title: "No refusal frees a nonce that has been used",
			Hint: "When a message is refused, release nothing that another message recorded.",
		}, s.replayAfterRefusals),
		window, flood,
	)
}

// used sends a valid message. If that goes ahead, it returns the message that replays it.
func used(out suite.Sender, recipe suite.Recipe, because string) (replay suite.Outgoing, ok bool) {
	replay = suite.Outgoing{Recipe: recipe, Context: out.Fresh()}
	ok = out.Send(replay)
	replay.Because = "it is a replay, " + because
	return replay, ok
}

// oddSuffixes are endings of a nonce that a store may change, or fail to hold.
var oddSuffixes = []string{
	"aB", "a b", "a%41+b", "a/../b.c", "a:b|c,d", "a*?[b$&", "a'b==", filler(100), filler(240), filler(1100), filler(4200),
}

func (s Subject) oddNonces(out suite.Sender) error {
	suffixes := oddSuffixes
	if c := out.Fresh(); isSlow(c.Env) {
		suffixes = []string{"aB %41+/.:|,*$&'==", filler(1100)}
	}
	for _, suffix := range suffixes {
		because := fmt.Sprintf("and its nonce ends in %d more characters: %.20q", len(suffix), suffix)
		if replay, ok := used(out, s.Replays.WithNonce(suffix), because); ok {
			out.Send(replay)
		}
	}
	return nil
}

func (s Subject) replayAfterRefusals(out suite.Sender) error {
	replay, ok := used(out, s.Valid, "after a refusal of a message with the same nonce")
	if !ok {
		return errNotTaken
	}
	for _, sample := range s.Stopped {
		out.Send(suite.Outgoing{Recipe: sample.Recipe, Context: replay.Context})
		out.Send(replay)
	}
	for _, part := range s.parts(replay.Context.Env) {
		if replay, ok := used(out, part.valid(1), "after a refusal of a copy with a change to "+part.Noun); ok {
			out.Send(suite.Outgoing{Recipe: part.Make("x", "y"), Context: replay.Context})
			out.Send(replay)
		}
	}
	return nil
}

// flooding is the case that replays messages after many others.
type flooding struct {
	Subject
	// early holds, by the Env of each run, the replays of what was sent before any case.
	early sync.Map
}

// floodSize says when a flood ends, or why there is none.
func floodSize(env *suite.Env) (count int, limit time.Duration, err error) {
	switch {
	case env.Thorough:
		return thoroughFlood, thoroughFloodTime, nil
	case env.UserStarted:
		return 0, 0, carrier.Cannot("a server that you started would keep the nonces, so it is flooded only with --thorough")
	case isSlow(env):
		return 0, 0, carrier.Cannot("a hook is too slow to flood without --thorough")
	}
	return usualFlood, env.FloodTime, nil
}

// useSeveral sends several valid messages, as some stores evict at random, and returns their replays.
func (f *flooding) useSeveral(out suite.Sender, when string) (replays []suite.Outgoing) {
	for range 4 {
		for _, lasting := range f.Replays.Lasting {
			if replay, ok := used(out, lasting.Recipe, "of a message from "+when); ok {
				replays = append(replays, replay)
			}
		}
	}
	return replays
}

func (f *flooding) first(out suite.Sender) error {
	env := out.Fresh().Env
	_, _, err := floodSize(env)
	if err == nil {
		f.early.Store(env, f.useSeveral(out, "before all other cases and a flood"))
	}
	return err
}

func (f *flooding) rest(out *screening) error {
	env := out.Fresh().Env
	count, limit, err := floodSize(env)
	if err != nil {
		return err
	}
	bad := f.bad(out, "it came after a flood")
	replays := f.useSeveral(out, "before a flood of other nonces")
	out.Flood(f.Valid, count, limit)
	replays = append(replays, f.useSeveral(out, "when the store was fullest")...)
	if early, ok := f.early.Load(env); ok && out.Remembers() {
		replays = append(replays, early.([]suite.Outgoing)...)
	}
	if replays == nil {
		return errNotTaken
	}
	for _, message := range append(replays, bad...) {
		out.Send(message)
	}
	return nil
}

func (s Subject) endOfWindow(out suite.Sender) error {
	switch c := out.Fresh(); {
	case c.Frozen:
		return carrier.Cannot("other cases move this target's clock")
	case !c.Thorough:
		return carrier.Cannot("it waits for minutes, so it runs only with --thorough")
	}
	replays := map[int]suite.Outgoing{}
	for i, lasting := range s.Replays.Lasting {
		if replay, ok := used(out, lasting.Recipe, fmt.Sprintf("%v later", lasting.For-closing)); ok {
			replays[i] = replay
		}
	}
	if len(replays) == 0 {
		return errNotTaken
	}
	for i, lasting := range s.Replays.Lasting {
		if replay, ok := replays[i]; ok {
			out.Wait(replay.Context.Start.Add(lasting.For - closing))
			out.Send(suite.Outgoing{Recipe: s.Valid}) // many stores prune only when they record
			out.Send(replay)
		}
	}
	return nil
}
