package grammar

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Racers is how many copies of a message are sent at once.
const Racers = 8

// Replay says how a message that may be accepted only once is sent more than once.
type Replay string

// The replays. The zero value is none.
const (
	Later  Replay = "later"
	AtOnce Replay = "at once"
)

// Replays lists them, as the parts of a [Kind].
var Replays = []string{string(Later), string(AtOnce)}

// AddReplay follows a valid message with copies that a ruling refuses.
func (p *Draft) AddReplay(how Replay, again suite.Recipe, r Ruling) {
	copies := 1
	if how == AtOnce {
		copies, p.Case.Races = Racers-1, true
		r.Add(Context, "", CopiesAtOnce)
	}
	for range copies {
		p.Add(suite.Exchange{Recipe: again, Together: how == AtOnce}, r, nil)
	}
}

// CopiesAtOnce is the reason that tells a race from a plain replay.
const CopiesAtOnce = "copies arrive at once"

// Where other messages go, beside the last one of a case.
const (
	before   = "before it"
	inFlight = "together with it"
)

// withHistories adds the kind that every grammar has. It is about one change in ten.
func withHistories(kinds []card) []card {
	total := 0
	for _, kind := range kinds {
		total += max(1, kind.Weight)
	}
	return append(slices.Clip(kinds), card{
		Name: "send valid messages %s", Parts: []string{before, before, before, inFlight}, Weight: total / 10,
	})
}

// addHistory surrounds the last message of a case with valid ones. They have nonces of their own, so they change no verdict.
func (p *Draft) addHistory(env *suite.Env, c suite.Change, valid suite.Recipe) {
	last := len(p.Case.Exchanges) - 1
	if p.Case.Exchanges[last].Together {
		return
	}
	// An empty dress makes it fine for a server to turn them away, as one that is full may.
	other := suite.Exchange{Recipe: valid, At: p.Case.Exchanges[last].At, Want: suite.AnyAnswer, Dress: &carrier.Dress{}}
	if c.Part == inFlight {
		if env.Carrier == core.Hook || other.At != 0 {
			return // hooks that run at once need not lock their nonce file, and later the valid message is stale
		}
		// Either may get the other's answer, so they must be accepted, or a refusal of one would excuse the last message.
		other.Together, other.Want, p.Case.Races = true, suite.AnyAnswer[:1], true
		for i := range 3 {
			other.Salt = "h" + strconv.Itoa(i)
			p.Case.Exchanges = append(p.Case.Exchanges, other)
		}
		return
	}
	other.Salt, other.Repeat = "h", 1
	if last > 0 && suite.Allows(p.Case.Exchanges[0].Want, suite.Accepted) {
		other.Repeat = trafficSize(env, c.N)
		p.Reasons = append(p.Reasons, fmt.Sprintf("other messages come between: %d", other.Repeat))
	}
	p.Case.Exchanges = slices.Insert(p.Case.Exchanges, last, other)
}

// trafficSize chooses how many messages come between two. The more there are the rarer they are, so each size takes about as long.
func trafficSize(env *suite.Env, n int) int {
	mayFlood := env.Carrier != core.Hook && !env.UserStarted
	switch n %= 256; {
	case n == 0 && mayFlood:
		return 1100
	case n < 12 && mayFlood:
		return 130
	case n < 64:
		return 17
	default:
		return 1
	}
}
