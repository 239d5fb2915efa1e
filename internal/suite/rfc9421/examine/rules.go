package examine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
)

// Plain are the rules of the RFC alone, which leaves age and coverage to the application.
var Plain = Rules{Name: "RFC 9421", Demands: func(s Signed) []suite.Check {
	const covers = "it covers enough that it cannot be moved to another message"
	date := s.inDate()
	switch {
	case date.Outcome == suite.CheckWarns:
		date.Detail += "; how old is too old is the application's choice"
	case s.Params.Get("created") == nil && date.Outcome == suite.CheckHolds:
		date.Outcome, date.Detail = suite.CheckWarns, "it has no created parameter to show its age"
	}
	return []suite.Check{date, suite.Advise(covers, s.CheckCoversMessage(s.Message))}
}}

// AtItsOwnTime follows the detail of a signature that has expired.
const AtItsOwnTime = "; --at judges an old capture at its own time"

// inDate fails a signature that has expired, and warns of one that a verifier with the default limits finds too old or too new.
func (s Signed) inDate() suite.Check {
	const name = "it is in date"
	keyID, _ := s.Params.Text("keyid")
	created, dated := s.Params.Int("created")
	// The verifier checks the time first, so it needs no real key to say that the time is wrong.
	_, err := (&httpsig.Verifier{Keys: httpsig.Keys{keyID: {}}, Label: s.Label, Now: func() time.Time { return s.Now }}).Verify(s.Message)
	check := forge.Untimely(name, created, s.Now)
	switch expires, expiring := s.Params.Int("expires"); {
	case forge.InMilliseconds(created):
	case expiring && expires < s.Now.Unix() || errors.Is(err, httpsig.ErrExpired):
		check.Detail = fmt.Sprintf("it expired at %d, and the time is %d%s", expires, s.Now.Unix(), AtItsOwnTime)
	case dated && (errors.Is(err, httpsig.ErrTooOld) || errors.Is(err, httpsig.ErrTooNew)):
		check.Outcome = suite.CheckWarns
	default:
		return suite.Require(name, nil)
	}
	return check
}

// Profile returns the rules of an application profile.
func Profile(p *profile.Profile) Rules {
	return Rules{Name: "the profile " + p.Name + " of RFC 9421", Demands: func(s Signed) []suite.Check {
		var algorithm httpsig.Algorithm
		if s.Key != nil {
			algorithm = s.Key.Algorithm()
		} else if !s.Named && len(s.Keys) > 0 {
			return nil // it is somebody else's, such as a proxy's
		}
		m := *s.Message
		if length := strings.Join(m.Header.Values("Content-Length"), ""); s.Capture.BodyLeftOut && length != "" && length != "0" {
			m.Body = []byte("what was left out")
		}
		broken := map[profile.Demand][]string{}
		for _, v := range p.Violations(&m, s.Signature, algorithm, s.Now) {
			// The body and the time have checks of their own.
			if v.Demand != profile.Expires && v.Demand != profile.MaxAge && (v.Demand != profile.Digests || s.CheckBody(&m) == nil) {
				broken[v.Demand] = append(broken[v.Demand], v.Detail)
			}
		}

		checks := []suite.Check{s.inDateBy(p)}
		for _, d := range profile.Demands() {
			name := "it meets the profile's demand " + string(d)
			if details := broken[d]; details != nil {
				checks = append(checks, suite.Require(name, fmt.Errorf("%s (%s)", strings.Join(details, "; "), p.SourceOf(d))))
			} else if p.Line(d) != 0 && !slices.Contains([]profile.Demand{profile.Expires, profile.MaxAge, profile.Signatures}, d) {
				checks = append(checks, suite.Require(name, nil))
			}
		}
		return checks
	}}
}

// inDateBy fails what the profile's verifier refuses, but only warns of an age that the profile lets a server choose.
func (s Signed) inDateBy(p *profile.Profile) suite.Check {
	check := s.inDate()
	created, dated := s.Params.Int("created")
	age := s.Now.Sub(time.Unix(created, 0))
	switch limit := p.MaxAge; {
	case check.Outcome == suite.CheckFails || !dated:
	case age >= 0 && age <= limit.Least:
		return suite.Require(check.Name, nil)
	case limit.Most != 0 && age > limit.Most, check.Outcome == suite.CheckWarns && (age < 0 || limit.Most == 0):
		return forge.Untimely(check.Name, created, s.Now)
	}
	return check
}
