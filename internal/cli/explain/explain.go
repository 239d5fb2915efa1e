// Package explain shows why a signed message is accepted or refused. It knows no protocol.
//
// [Capture] reads what an implementer has in hand, and has it judged by the suite that it fits.
// [Case] takes a case of any suite. Both show the signature base and the checks in order.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/paste"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Options say what a capture is judged against. With none, only its base is shown.
type Options struct {
	// Suites may judge it. If there is only one, it does.
	Suites []*suite.Suite
	suite.Given
	// Body, if not nil, is that of a message that was captured without it.
	Body []byte
	// Scheme is that of the connection, which a raw request does not show.
	Scheme string
}

// Outcome sums up an explanation.
type Outcome int

// The outcomes, which are also the command's exit codes.
const (
	// Sound means that the signature verifies, and that every check which could be made holds.
	Sound Outcome = iota
	// Stopped means that the message is refused or held.
	Stopped
	// Unjudged means that something is missing, such as a key.
	Unjudged
)

// maxJudged bounds the signed messages in one text.
const maxJudged = 100

// Capture explains each signed message in a text. An error means that it holds none.
func Capture(ctx context.Context, text []byte, o Options) (*Explanation, error) {
	if err := o.Settings.Validate(); err != nil {
		return nil, err
	}
	o.Guessed = len(o.Suites) > 1
	readings, unreadable := paste.Read(text)
	messages := o.best(ctx, readings)
	if messages == nil {
		return nil, unreadable
	}
	if len(messages) > maxJudged {
		return nil, fmt.Errorf("it holds more than %d signed messages: keep those that matter", maxJudged)
	}

	e, requestVerified := new(Explanation), false
	var outcomes []Outcome
	for i, p := range messages {
		j := o.judge(ctx, p)
		if p.Response != nil && requestVerified && !j.Verified { // a key with no id has turned out to be the client's
			named := o
			named.Keys = slices.DeleteFunc(slices.Clone(o.Keys), func(k suite.PublicKey) bool { return k.ID == "" })
			j = named.judge(ctx, p)
		}
		if j.Err != nil {
			return nil, j.Err
		}
		if len(messages) > 1 {
			e.heading("Signed message %d of %d: %s", i+1, len(messages), title(p))
		}
		outcomes, requestVerified = append(outcomes, e.judgement(j)), requestVerified || p.Response == nil && j.Verified
	}
	if e.Outcome = slices.Min(outcomes); slices.Contains(outcomes, Stopped) {
		e.Outcome = Stopped
	}
	return e, nil
}

func title(p paste.Message) string {
	if p.Response != nil {
		return fmt.Sprint("the response ", p.Response.Status)
	}
	return cmp.Or(p.Request.Method, "a request") + " " + p.Request.Target
}

// suiteFor returns the suite that a capture fits best, and how well.
func (o Options) suiteFor(p paste.Message, g suite.Given) (best *suite.Suite, fit suite.Fit) {
	for _, s := range o.Suites {
		if s.Fits == nil {
			continue
		}
		own := s.Fits(p.Capture, g)
		if !o.Guessed && p.Document == nil {
			own = max(own, suite.FitsUnsigned)
		}
		if own > fit {
			best, fit = s, own
		}
	}
	return best, fit
}

// best returns the signed messages of the first reading that shows the most: a signature base, what it lacks for one, or a signature.
// If no message is signed, it returns the first that some suite can judge.
func (o Options) best(ctx context.Context, readings []paste.Reading) (best paste.Reading) {
	most := 0
	for _, r := range readings {
		var signed, unsigned paste.Reading
		for _, p := range r {
			if _, fit := o.suiteFor(p, suite.Given{}); fit >= suite.FitsFormat {
				signed = append(signed, p)
			} else if fit == suite.FitsUnsigned && unsigned == nil {
				unsigned = paste.Reading{p}
			}
		}
		shows := len(unsigned)
		if signed != nil {
			s, _ := o.suiteFor(signed[0], suite.Given{})
			j := s.Judge(ctx, signed[0].Capture, suite.Given{Guessed: o.Guessed})
			switch {
			case !signed[0].Partial && most < 3:
				return signed
			case j.Base != nil && j.First(suite.CheckFails) == nil:
				shows = 6
			case j.Base != nil:
				shows = 5
			case j.First(suite.CheckCannotTell) != nil:
				shows = 4
			case j.Signature != "":
				shows = 3
			default:
				shows = 2
			}
		} else {
			signed = unsigned
		}
		if shows > most {
			best, most = signed, shows
		}
	}
	return best
}

func (o Options) judge(ctx context.Context, p paste.Message) suite.Judgement {
	if p.Scheme = cmp.Or(o.Scheme, p.Scheme); o.Body != nil {
		p = p.WithBody(o.Body)
	}
	s, _ := o.suiteFor(p, o.Given)
	return s.Judge(ctx, p.Capture, o.Given)
}
