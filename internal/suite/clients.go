package suite

import (
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clients is the part of a suite that tests clients. Package clients makes it.
type Clients struct {
	// Suite stands in for the suite when the target is a client, and Cases are all that a client is run for.
	Suite *Suite
	Cases []Case
	// Tool, if set, says that the clients make MCP calls, of this tool.
	Tool string
}

// Has reports whether a case is one for a client.
func (clients *Clients) Has(c Case) bool {
	return len(c.Exchanges) > 0 && c.Exchanges[0].Recipe.Op() == clients.Suite.Plainest.Recipe.Op()
}

// For returns the suite as it is run on a carrier.
func (s *Suite) For(carrier core.Carrier) *Suite {
	if carrier == core.Client && s.Clients != nil {
		return s.Clients.Suite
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
