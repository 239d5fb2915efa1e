package suite

import (
	"cmp"
	"encoding/json"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// For returns the suite as it is run on a carrier.
func (s *Suite) For(carrier core.Carrier) *Suite { return cmp.Or(s.Parts[carrier], s) }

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
