package grammar

import (
	"github.com/gtp-conform/gtp-conform/internal/suite"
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
