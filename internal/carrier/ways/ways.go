// Package ways lists each carrier's ways in: the forms of a message for which a guard may be skipped, or misled.
// They know no protocol. Package suite crosses them with the messages that each suite must stop.
package ways

import (
	"slices"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Way is one kind of way around a guard. It makes one case in each suite.
type Way struct {
	// Name ends the case's id, so it never changes.
	Name, Title string
	On          core.Carrier
	// Hint says how guards come to have this gap.
	Hint  string
	Forms []Form
}

// Form is one example of a way.
type Form struct {
	// Shape is what the message is signed for, and Dress what is done to it afterwards.
	Shape carrier.Shape
	Dress carrier.Dress
	// Alters, if set, is the signed part that the dress changes. The form is then worn by a valid message.
	Alters Part
	// Brief sends only the first messages that a suite must stop. It is for ways with many forms that are much alike.
	Brief bool
	// Once sends only the very first. It is for forms that may each cost a server its process.
	Once bool
}

// Part is something that a signature may bind.
type Part string

// The parts.
const (
	Method Part = "method"
	Path   Part = "path"
	Query  Part = "query"
	Host   Part = "host"
	// Site is not changed by a dress: the message is signed for another than the target serves.
	Site Part = "site"
	Tool Part = "tool"
	// Body is also the arguments of a call.
	Body Part = "body"
	// NoBody is the absence of a body.
	NoBody Part = "absence of a body"
)

// Fault says what it means if a message goes ahead with this part changed.
func (p Part) Fault() string {
	switch p {
	case NoBody:
		return "a body that was not signed is accepted"
	case Site:
		return "a signature for another site is accepted"
	}
	return "the signed " + string(p) + " is not checked"
}

// All returns every way, of every carrier.
var All = sync.OnceValue(func() []Way { return slices.Concat(pathWays(), headerWays(), restatingWays(), bodyWays(), mcpWays()) })

// Plainly returns the plainest form that alters a part, if the carrier has one. A guard that lets this through
// does not check the part at all, so no way is to blame.
func Plainly(on core.Carrier, part Part) (Form, bool) {
	form, found := plainAlterations[on][part]
	return form, found
}

var plainAlterations = map[core.Carrier]map[Part]Form{
	core.MCP: {Body: sent("", changedArguments)[0], Tool: ofDecoy()[0]},
	core.Gate: {
		Method: {Shape: carrier.Shape{Method: "PUT"}, Dress: request("", carrier.RequestDress{Method: "POST"})},
		Path:   {Shape: carrier.Shape{Target: "/other{path}"}, Dress: request("", carrier.RequestDress{Target: "/another{path}"})},
		Query:  {Dress: request("", carrier.RequestDress{Target: "{path}?x=1"})},
		Host:   {Dress: request("", carrier.RequestDress{Host: carrier.OtherSite})},
		Body:   bodyForms("", "POST", jsonBody, carrier.RequestDress{})[0],
		NoBody: bodyForms("", "POST", jsonBody, carrier.RequestDress{})[1],
	},
}
