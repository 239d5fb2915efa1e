package main

import (
	"context"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
)

// timeout is for a mutant that blocks. It is a thousand times what an answer takes, so that a busy machine kills none.
const timeout = 5 * time.Second

// round is one suite on one carrier.
type round struct {
	// spec has a command whose program is in bin.
	spec  runner.Spec
	bin   string
	suite *suite.Suite
	cases []suite.Case
	// reach lists, by mutant, the cases in which it computes another value. No other case can kill it.
	reach map[int][]*suite.Case
}

// with starts the round's target with one more environment variable, for as long as use runs.
func (r *round) with(ctx context.Context, variable string, use func(*engine.Run) error) error {
	spec := r.spec
	for _, command := range []*string{&spec.Adapter, &spec.Gate, &spec.MCP, &spec.MCPHTTP, &spec.Hook} {
		if *command != "" {
			*command = "GOMAXPROCS=1 GOGC=400 " + shellquote.Join(variable) + " ./" + *command
		}
	}
	spec.Dir, spec.Timeout = r.bin, timeout
	target, opts, err := spec.Open()
	if err != nil {
		return err
	}
	defer target.Close()           //nolint:errcheck // only scratch files can be left
	opts.Linger = time.Microsecond // the reference does nothing once it has answered
	session, err := engine.Start(ctx, target, opts)
	if err != nil {
		return err
	}
	run, err := session.Prepare(ctx, r.suite)
	if err != nil {
		return err
	}
	return use(run)
}
