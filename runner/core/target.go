package core

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Target is an implementation under test. It carries messages and knows no suite.
type Target interface {
	// Start prepares the target and says what it is. An error ends the run.
	Start(ctx context.Context) (Info, error)
	// Open gives the target a set-up. An error means that it would not start on it.
	Open(ctx context.Context, setup Setup) (Instance, error)
	// Close stops every process and removes every file that the target made.
	Close() error
}

// Info says what a target is.
type Info struct {
	Name    string
	Carrier Carrier
	// Suites holds the suites that the target declares, with its capabilities
	// in each. It is nil for a target that has no way to declare anything.
	Suites map[string][]string
	// Fixed is true for a target that the user started: it has only the plain set-up.
	Fixed bool
	// WitnessHint tells the user how to have the target's handler write a witness, if it has a handler.
	WitnessHint string
	// SilenceHint tells the user why a target of this kind usually gives no answer.
	SilenceHint string
	// Deployment is what the user said of its application. The engine fills it in.
	Deployment Deployment
}

// Setup is what a target is told to be true, such as a GTP substrate.
type Setup struct {
	Suite string
	Text  json.RawMessage
}

// Instance is a target with one set-up.
type Instance interface {
	// Begin starts a case, with nonce state of its own where the target allows.
	// It restarts a process that has died, within a time limit of its own.
	Begin(ctx context.Context) (Conn, error)
}

// Witnessed is an [Instance] whose handler may append to a file when it runs.
type Witnessed interface {
	// Witness returns the path of that file, or is empty.
	Witness() string
}

// Mortal is an [Instance] with a long-lived process. It shows a crash that no message was in flight for.
type Mortal interface {
	// Crashes returns how often the process has crashed, and the latest crash.
	Crashes() (count int, latest *Crash)
}

// Conn carries the messages of one case, some of them at once.
type Conn interface {
	// Send returns an error when the target broke, never when it said no.
	// It returns promptly once ctx is done.
	Send(ctx context.Context, m Message) (Reply, error)
	End()
}

// Skip is the error for a case that cannot be run.
type Skip struct {
	Reason string
	// Inapplicable means that the case has no meaning for this kind of target, so nothing is left untested.
	Inapplicable bool
}

func (s *Skip) Error() string { return s.Reason }

// Cannot returns the Skip for something that a carrier has no way to carry.
func Cannot(format string, args ...any) error {
	return &Skip{Reason: fmt.Sprintf(format, args...), Inapplicable: true}
}

// Unsupported is an adapter's answer that it lacks a capability.
type Unsupported struct{ Capability string }

func (u *Unsupported) Error() string { return fmt.Sprintf("%.80q is unsupported", u.Capability) }

// Crash is the error for a long-lived process that has ended, or can no longer be
// talked to. Any case in flight may be the cause, or one that has just been answered.
type Crash struct {
	// What completes "the target", as "ended" does, and How gives the details, such as "exit status 1".
	What, How string
	Log       string
}

func (c *Crash) Error() string { return "the target " + c.What + ": " + c.How }

// ErrSetupRefused marks the answer of a running target that it cannot use a set-up.
var ErrSetupRefused = errors.New("did not take the set-up")

// Fault is the error for a target which answers that it has failed. Unlike
// silence, that is no other case's doing, so the case is not run again.
type Fault struct{ Err error }

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// Unreachable is the error for a target that cannot be tested at all.
type Unreachable struct {
	Err  error
	Hint string
	Log  string
}

func (u *Unreachable) Error() string { return u.Err.Error() }
func (u *Unreachable) Unwrap() error { return u.Err }

// Library is Go code that answers operations, by suite.
type Library map[string]Support

// Support is a library's part in one suite.
type Support struct {
	// Capabilities include the operations that it answers.
	Capabilities []string
	// Open reads a set-up. Each call of fresh gives a handler with state of its own.
	Open func(setup json.RawMessage) (fresh func() Handler, err error)
}

// Handler answers an operation with a value that encodes as JSON. It may be
// called concurrently. A refusal is a value; an error is a failure or [*Unsupported].
type Handler func(ctx context.Context, op Operation) (output any, err error)

// DecodeAnd gives an operation's input to do, as a T.
func DecodeAnd[T any](op Operation, do func(T) (any, error)) (any, error) {
	var in T
	if err := json.Unmarshal(op.Input, &in); err != nil {
		return nil, err
	}
	return do(in)
}

// Clock returns the time that an operation is to act at.
func (op Operation) Clock() time.Time {
	if op.Now.IsZero() {
		return time.Now()
	}
	return op.Now
}

// Declared returns the library's suites, with its capabilities in each.
func (l Library) Declared() map[string][]string {
	suites := make(map[string][]string, len(l))
	for name, support := range l {
		suites[name] = append([]string{}, support.Capabilities...)
	}
	return suites
}
