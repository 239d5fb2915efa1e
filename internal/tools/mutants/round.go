package main

import (
	"context"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// timeout is for a mutant that blocks. It is a thousand times what an answer takes.
// A busy machine may still exceed it, so a kill that took that long is tried again with longTimeout.
const timeout, longTimeout = 5 * time.Second, 20 * time.Second

// target is one way to run the reference.
type target struct {
	// spec has a command whose program is in its Dir.
	spec runner.Spec
	// suites and files, if set, are the only suites that it is sent, and the only files whose mutants it runs.
	suites, files []string
	rounds        []*round
}

// round is one suite on one target.
type round struct {
	*target
	suite   *suite.Suite
	cases   []suite.Case
	carrier core.Carrier
	// passed holds the light cases that pass with no mutant on.
	passed []*suite.Case
	// reach lists, by mutant, the cases in which it computes another value. No other case can kill it.
	reach map[int][]*suite.Case
}

// with starts the target with one more environment variable, for as long as use runs.
func (t *target) with(ctx context.Context, variable string, timeout time.Duration, use func(*engine.Session) error) error {
	spec := t.spec
	for _, command := range []*string{&spec.Adapter, &spec.Gate, &spec.MCP, &spec.MCPHTTP, &spec.Hook} {
		if *command != "" {
			*command = "GOMAXPROCS=1 GOGC=400 " + shellquote.Join(variable) + " ./" + *command
		}
	}
	spec.Timeout = timeout
	opened, opts, err := spec.Open()
	if err != nil {
		return err
	}
	defer opened.Close()           //nolint:errcheck // only scratch files can be left
	opts.Linger = time.Microsecond // the reference does nothing once it has answered
	session, err := engine.Start(ctx, opened, opts)
	if err != nil {
		return err
	}
	return use(session)
}
