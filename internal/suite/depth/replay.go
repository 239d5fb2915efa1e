package depth

import (
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Once describes the rule that a message is accepted only once.
type Once struct {
	Rule Rule
	// WithNonce returns a valid message whose nonce is its usual one followed by some [HeaderText].
	WithNonce func(suffix string) suite.Recipe
	// Lasting holds valid messages, the shortest-lived first.
	Lasting []Lasting
}

// Lasting is a valid message, and for how long after it is signed it stays valid.
type Lasting struct {
	Recipe suite.Recipe
	For    time.Duration
}

// A flood ends at a count or at a time. The usual time is for all suites together.
// A thorough one ends while the nonces from before it are still alive.
const (
	usualFlood, usualFloodTime       = 10_500, time.Second
	thoroughFlood, thoroughFloodTime = 100_500, 4 * time.Minute
)

// closing is how long before the end of a window the last replay is sent.
const closing = 10 * time.Second

func (s Subject) replayCases() []suite.Case {
	const claim = "A nonce is remembered for as long as its message is good"
	rule := s.Once.Rule
	flood := s.newCase("history/flood", rule, core.About{
		Claim: claim, Title: "A replay is refused after a flood of other nonces", Races: true,
		Hint: "Never evict a live nonce, empty the store or stop recording. When the store is full, refuse new messages.",
	}, s.flood)
	window := s.newCase("history/end-of-window", rule, core.About{
		Claim: claim, Title: "A replay is refused just before its window closes, on a real clock",
		Hint: "Keep a nonce until its message is too old to be accepted, not for a fixed time.",
	}, s.endOfWindow)
	flood.Last, window.Last = true, true
	return []suite.Case{
		s.newCase("history/odd-nonces", rule, core.About{
			Claim: claim, Title: "A nonce is good once, however long or odd it is",
			Hint: "Record a nonce exactly as it is looked up. Refuse one that the store cannot hold.",
		}, s.oddNonces),
		s.newCase("history/replay-after-refusals", rule.longLived(), core.About{
			Claim: claim, Title: "No refusal frees a nonce that has been used",
			Hint: "When a message is refused, release nothing that another message recorded.",
		}, s.replayAfterRefusals),
		window, flood,
	}
}

// used sends a valid message. If that goes ahead, it returns the move that replays it.
func used(p suite.Player, recipe suite.Recipe, because string) (replay suite.Move, ok bool) {
	replay = suite.Move{Recipe: recipe, Context: p.Fresh()}
	ok = p.Send(replay)
	replay.Because = "it is a replay, " + because
	return replay, ok
}

// OddNonces returns endings for a nonce that a store may change, or fail to hold.
func OddNonces() []string {
	return []string{"aB", "a b", "a%41+b", "a/../b.c", "a:b|c,d", "a*?[b$&", "a'b==", filler(100), filler(240), filler(1100), filler(4200)}
}

func (s Subject) oddNonces(p suite.Player) error {
	suffixes := OddNonces()
	if c := p.Fresh(); isSlow(c.Env) {
		suffixes = []string{"aB %41+/.:|,*$&'==", filler(1100)}
	}
	for _, suffix := range suffixes {
		because := fmt.Sprintf("and its nonce ends in %d more characters: %.20q", len(suffix), suffix)
		if replay, ok := used(p, s.Once.WithNonce(suffix), because); ok {
			p.Send(replay)
		}
	}
	return nil
}

func (s Subject) replayAfterRefusals(p suite.Player) error {
	replay, ok := used(p, s.Valid, "after a refusal of a message with the same nonce")
	if !ok {
		return errNotTaken
	}
	for _, bad := range s.bad(p, "its nonce has been used") {
		bad.Context = replay.Context
		p.Send(bad)
		p.Send(replay)
	}
	for _, part := range s.parts(replay.Context.Env) {
		if replay, ok := used(p, part.valid(1), "after a refusal of a copy with a change to "+part.Noun); ok {
			p.Send(suite.Move{Recipe: part.Make("x", "y"), Context: replay.Context})
			p.Send(replay)
		}
	}
	return nil
}

func (s Subject) flood(p suite.Player) error {
	c := p.Fresh()
	count, limit := usualFlood, usualFloodTime/time.Duration(max(1, c.Floods))
	switch {
	case c.Thorough:
		count, limit = thoroughFlood, thoroughFloodTime
	case c.Fixed:
		return carrier.Cannot("a server that you started would keep the nonces, so it is flooded only with --thorough")
	case isSlow(c.Env):
		return carrier.Cannot("a hook is too slow to flood without --thorough")
	}
	// Some stores evict at random, so there are several of each.
	var replays []suite.Move
	for range 8 {
		for _, lasting := range s.Once.Lasting {
			if replay, ok := used(p, lasting.Recipe, "of a message from before a flood of other nonces"); ok {
				replays = append(replays, replay)
			}
		}
	}
	if replays == nil {
		return errNotTaken
	}
	p.Flood(s.Valid, count, limit)
	if replay, ok := used(p, s.Valid, "of a message that came when the store was fullest"); ok {
		replays = append(replays, replay)
	}
	for _, move := range append(replays, s.bad(p, "it came after a flood")...) {
		p.Send(move)
	}
	return nil
}

func (s Subject) endOfWindow(p suite.Player) error {
	switch c := p.Fresh(); {
	case c.Frozen:
		return carrier.Cannot("other cases move this target's clock")
	case !c.Thorough:
		return carrier.Cannot("it waits for minutes, so it runs only with --thorough")
	}
	replays := map[int]suite.Move{}
	for i, lasting := range s.Once.Lasting {
		if replay, ok := used(p, lasting.Recipe, fmt.Sprintf("%v later", lasting.For-closing)); ok {
			replays[i] = replay
		}
	}
	if len(replays) == 0 {
		return errNotTaken
	}
	for i, lasting := range s.Once.Lasting {
		if replay, ok := replays[i]; ok {
			p.Wait(replay.Context.Start.Add(lasting.For - closing))
			p.Send(suite.Move{Recipe: s.Valid}) // many stores prune only when they record
			p.Send(replay)
		}
	}
	return nil
}
