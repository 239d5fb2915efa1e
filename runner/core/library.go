package core

import (
	"context"
	"encoding/json"
	"time"
)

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
