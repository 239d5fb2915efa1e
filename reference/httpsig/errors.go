package httpsig

import "fmt"

// Reason is the kind of a refusal. Test for one with [errors.Is].
type Reason string

func (r Reason) Error() string { return string(r) }

// Reasons that the signature fields cannot be read.
const (
	ErrNoSignature   Reason = "no-signature"
	ErrMalformed     Reason = "malformed-signature"
	ErrRepeatedLabel Reason = "repeated-label"
	ErrTooLarge      Reason = "too-large"
)

// Reasons that no signature base exists.
const (
	// ErrRepeatedComponent is an identifier that is covered twice.
	ErrRepeatedComponent Reason = "repeated-component"
	// ErrUnknownComponent is an unregistered derived name or component parameter.
	ErrUnknownComponent Reason = "unknown-component"
	// ErrUnknownFieldType is the sf parameter on a field that [FieldTypes] lacks.
	ErrUnknownFieldType Reason = "unknown-field-type"
	// ErrInvalidComponent is an identifier that the RFC forbids, at all or on this kind of message.
	ErrInvalidComponent Reason = "invalid-component"
	// ErrMissingComponent is a field, member, query parameter or request that is not there.
	ErrMissingComponent Reason = "missing-component"
	// ErrInvalidValue is a value that is malformed, ambiguous or not ASCII.
	ErrInvalidValue Reason = "invalid-value"
)

// Reasons that a well-formed signature is refused.
const (
	ErrUnknownKey Reason = "unknown-key"
	ErrAlgorithm  Reason = "wrong-algorithm"
	ErrMismatch   Reason = "signature-mismatch"
	ErrCoverage   Reason = "insufficient-coverage"
	ErrTooOld     Reason = "too-old"
	ErrTooNew     Reason = "created-in-future"
	ErrExpired    Reason = "expired"
	ErrDigest     Reason = "digest-mismatch"
)

// Error is a refusal to sign or accept a message.
type Error struct {
	Reason Reason
	// Component is the identifier at fault, if one is.
	Component string
	Detail    string
}

func (e *Error) Error() string {
	if e.Component != "" {
		return fmt.Sprintf("%s: %s: %s", e.Reason, e.Component, e.Detail)
	}
	return fmt.Sprintf("%s: %s", e.Reason, e.Detail)
}

// Unwrap returns the reason.
func (e *Error) Unwrap() error { return e.Reason }

func refuse(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Detail: fmt.Sprintf(format, args...)}
}
