package suite

import (
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Continuation continues a case, after its exchanges, with messages that depend on the answers so far or on the time.
// Such a case fails only by letting something through. It returns a [*carrier.Skip] if it could show nothing.
type Continuation func(Sender) error

// Sender sends the messages of a [Continuation]. Once the case has failed, or the target has broken, it sends nothing more.
type Sender interface {
	// Fresh returns a context whose time is now, and whose nonces are new.
	Fresh() *Context
	// Send sends messages at the same moment, and reports whether all went ahead.
	Send(group ...Outgoing) bool
	// Flood sends a valid recipe up to count times, each with nonces of its own, until
	// the time is up or one does not go ahead. The result says how many did.
	Flood(valid Recipe, count int, limit time.Duration)
	// Remembers reports whether the target is a server that has never restarted, so that it should know all that it was sent.
	Remembers() bool
	// Wait returns at a time on the real clock.
	Wait(until time.Time)
}

// Outgoing is one message of a [Continuation].
type Outgoing struct {
	Recipe Recipe
	// Context is a fresh one if nil. To give the same one again is to send the same message again.
	Context *Context
	// Because, if set, says why the message must not go ahead. Without it any answer will do.
	Because string
	// KeepAlive sends an HTTP request on a connection that the case has used, and leaves that open.
	KeepAlive bool
	// Dress, if set, is put on the message. One that cannot wear it is not sent.
	Dress *carrier.Dress
}

// Made returns the suite's cases that code makes, and no file holds. One that is not wanted may have only its description.
func (s *Suite) Made(wanted func(*core.About) bool) []Case {
	cases := s.crossings(wanted)
	if s.Continued != nil {
		cases = append(cases, s.Continued()...)
	}
	return cases
}
