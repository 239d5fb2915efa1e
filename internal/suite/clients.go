package suite

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Part is the part of a suite for one kind of target that is no verifier.
type Part struct {
	// Suite stands in for the suite, and Cases are all that such a target is run for.
	Suite *Suite
	Cases []Case
}

// Clients is the part of a suite that tests clients. Package clients makes it.
type Clients struct {
	Part
	// Tool, if set, says that the clients make MCP calls, of this tool.
	Tool string
	// Directory, if set, tests the keys that a client publishes.
	Directory *Part
}

// Parts returns the suite's parts, by the carrier that each is for.
func (s *Suite) Parts() map[core.Carrier]*Part {
	parts := map[core.Carrier]*Part{}
	if s.Clients != nil {
		if parts[core.Client] = &s.Clients.Part; s.Clients.Directory != nil {
			parts[core.Directory] = s.Clients.Directory
		}
	}
	return parts
}

// Has reports whether a case is one for the part's kind of target.
func (p *Part) Has(c Case) bool {
	return len(c.Exchanges) > 0 && c.Exchanges[0].Recipe.Op() == p.Suite.Plainest.Recipe.Op()
}

// For returns the suite as it is run on a carrier.
func (s *Suite) For(carrier core.Carrier) *Suite {
	if part := s.Parts()[carrier]; part != nil {
		return part.Suite
	}
	return s
}

// InSetup is a relayed recipe that a verifier accepts only in a set-up of its own, such as one with the listener's origin.
type InSetup struct {
	Recipe
	Setup json.RawMessage
}

// Finding is what is wrong with the requests that a target has sent.
type Finding struct {
	Cause, Fix string
	// Warning is true if the protocol only advises against it.
	Warning bool
	core.Failure
}
