package receipt

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
)

// A fault is the error of a callback or a store, where a guard carries on or
// refuses rather than return it. Its text is for the operator, never for the agent.
type fault struct {
	part string
	err  error
}

func (f fault) Error() string { return f.part + ": " + f.err.Error() }
func (f fault) Unwrap() error { return f.err }

// logFault logs the fault in err, if there is one.
func logFault(ctx context.Context, logger *slog.Logger, tool string, err error) {
	if f, ok := errors.AsType[fault](err); ok {
		cmp.Or(logger, slog.Default()).ErrorContext(ctx, "receipt: a part of the guard failed", "tool", tool, "part", f.part, "error", f.err)
	}
}
