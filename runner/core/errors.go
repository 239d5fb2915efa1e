package core

import (
	"fmt"
)

// Unsupported is an adapter's answer that it lacks a capability.
type Unsupported struct{ Capability string }

func (u *Unsupported) Error() string { return fmt.Sprintf("%.80q is unsupported", u.Capability) }

// Unreachable is the error for a target that cannot be tested at all.
type Unreachable struct {
	Err  error
	Hint string
	Log  string
	// Lasting is true if waiting for the target to come up will not help.
	Lasting bool
}

func (u *Unreachable) Error() string { return u.Err.Error() }
func (u *Unreachable) Unwrap() error { return u.Err }
