package receipt

import (
	"errors"
	"fmt"

	"github.com/gtp-conform/gtp-conform/reference/configjson"
)

// The settings that are kept as JSON read themselves, since a member that is
// misspelt, repeated or zero would otherwise lift a restriction.

// UnmarshalJSON reads as [configjson.Decode] does. A window_sec that is zero or
// null is not an absent one: it makes the policy invalid.
func (p *QuorumPolicy) UnmarshalJSON(text []byte) error {
	type plain QuorumPolicy
	if err := configjson.Decode(text, (*plain)(p)); err != nil {
		return fmt.Errorf("quorum policy: %w", err)
	}
	if p.WindowSec == 0 && objectAsSent(text).get("window_sec").Exists() {
		p.WindowSec = -1
	}
	return nil
}

// UnmarshalJSON reads as [configjson.Decode] does, and refuses a digest that is given but empty.
func (e *Expected) UnmarshalJSON(text []byte) error {
	type plain Expected
	if err := configjson.Decode(text, (*plain)(e)); err != nil {
		return fmt.Errorf("expected: %w", err)
	}
	if given := objectAsSent(text); given.get("plan_digest").Raw == `""` || given.get("manifest_digest").Raw == `""` {
		return errors.New("expected: an empty plan_digest or manifest_digest pins nothing: leave it out")
	}
	return nil
}

// UnmarshalJSON reads as [configjson.Decode] does.
func (t *ActivationTrust) UnmarshalJSON(text []byte) error {
	type plain ActivationTrust
	return configjson.Decode(text, (*plain)(t))
}

// UnmarshalJSON reads as [configjson.Decode] does.
func (a *Approver) UnmarshalJSON(text []byte) error {
	type plain Approver
	if err := configjson.Decode(text, (*plain)(a)); err != nil {
		return fmt.Errorf("approver: %w", err)
	}
	return nil
}
