package carrier

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// Skip is the error for a case that cannot be run.
type Skip struct {
	Reason string
	// Inapplicable means that the case has no meaning for this kind of target, so nothing is left untested.
	Inapplicable bool
	// Unlisted means that the server does not list the tool that the case calls.
	Unlisted bool
	// WentAhead means that the case shows nothing because a plain message that must be stopped was not.
	WentAhead bool
}

func (s *Skip) Error() string { return s.Reason }

// Cannot returns the Skip for something that a carrier has no way to carry.
func Cannot(format string, args ...any) error {
	return &Skip{Reason: fmt.Sprintf(format, args...), Inapplicable: true}
}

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

// Trouble is the error for something that the runner itself cannot do, such as make a temporary file.
type Trouble struct{ Err error }

func (t *Trouble) Error() string { return t.Err.Error() }

func (t *Trouble) Unwrap() error { return t.Err }

// shortages are what the system says when it has no more of something for the runner.
// Starting a process gives EBADF when the descriptors that it needs are past the limit.
var shortages = []error{
	syscall.EMFILE, syscall.ENFILE, syscall.EBADF, syscall.ENOSPC, syscall.EDQUOT, syscall.ENOMEM, syscall.ENOBUFS, syscall.EAGAIN,
}

// IsTrouble reports whether an error is the runner's own, and says nothing of the target.
func IsTrouble(err error) bool {
	_, trouble := errors.AsType[*Trouble](err)
	_, targets := errors.AsType[*Fault](err)
	return trouble || !targets && slices.ContainsFunc(shortages, func(shortage error) bool { return errors.Is(err, shortage) })
}

// ErrHungUp is the error for a connection that the server closed without a byte of response.
var ErrHungUp = errors.New("the server closed the connection")
