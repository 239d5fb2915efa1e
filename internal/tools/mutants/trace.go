package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/quick"
	"github.com/gtp-conform/gtp-conform/internal/tools/mutants/probe"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// trace runs each case with no mutant on, and notes which mutants it reaches.
func (r *round) trace(ctx context.Context, mutants []mutant) error {
	file, err := os.CreateTemp(r.spec.Dir, "trace")
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // scratch
	if err := file.Truncate(int64(len(mutants) + 1)); err != nil {
		return err
	}
	r.reach = map[int][]*suite.Case{}
	variable := probe.TraceVariable + "=" + file.Name()
	t := tracer{file: file, size: len(mutants) + 1}

	// The program calls the reference as it starts, to make its suites. No answer depends on that.
	idle := exec.CommandContext(ctx, filepath.Join(r.spec.Dir, "gtp-conform"), "serve", "adapter")
	idle.Env = append(os.Environ(), variable)
	if idle.Run() != nil {
		return fmt.Errorf("the instrumented adapter does not start: %v", idle.ProcessState)
	}
	irrelevant := slices.DeleteFunc(t.take(), func(id int) bool { return mutants[id-1].global })

	return r.with(ctx, variable, longTimeout, func(session *engine.Session) (err error) {
		r.carrier = session.Info.Carrier
		if t.run, err = session.Prepare(ctx, r.suite); err != nil {
			return err
		}
		return r.traceCases(ctx, &t, irrelevant)
	})
}

// traceCases fills in the reach of each mutant. One that is irrelevant at start-up counts only where a case reaches it.
func (r *round) traceCases(ctx context.Context, t *tracer, irrelevant []int) error {
	// What is done at start-up, and not again, may show in any case. What is done for a new set-up may show in any of that set-up.
	lasting, bySetup := map[int]bool{}, map[string]map[int]bool{}
	started := t.take()
	_, plainest := t.play(ctx, suite.Case{Exchanges: []suite.Exchange{r.suite.Plainest}})
	markMissing(lasting, started, plainest)

	heavy := map[int][]*suite.Case{}
	for i := range r.cases {
		c := &r.cases[i]
		if quick.IsHeavy(c) && r.carrier != core.Gate {
			continue // MCP's ways in start many processes
		}
		result, reached := t.play(ctx, *c)
		if fateOf(result) != survived {
			return fmt.Errorf("%q does not pass with no mutant on:\n%s", t.run.Info.Name, reports.Failure(result))
		}
		reach := r.reach
		switch {
		case result.Outcome != core.Pass:
			continue
		case quick.IsHeavy(c):
			reach = heavy
		default:
			if bySetup[string(c.Setup)] == nil {
				_, again := t.play(ctx, *c)
				bySetup[string(c.Setup)] = map[int]bool{}
				markMissing(bySetup[string(c.Setup)], reached, again)
			}
			for id := range bySetup[string(c.Setup)] {
				if !slices.Contains(reached, id) {
					reached = append(reached, id)
				}
			}
			r.passed = append(r.passed, c)
		}
		for _, id := range reached {
			reach[id] = append(reach[id], c)
		}
	}
	for id := range lasting {
		if !slices.Contains(irrelevant, id) {
			r.reach[id] = r.passed
		}
	}
	for id, cases := range heavy {
		if r.reach[id] == nil {
			r.reach[id] = cases[:min(len(cases), maxWays)]
		}
	}
	return t.err
}

// markMissing adds to a set each id of the first list that the second, which is sorted, lacks.
func markMissing(set map[int]bool, first, second []int) {
	for _, id := range first {
		if _, found := slices.BinarySearch(second, id); !found {
			set[id] = true
		}
	}
}

// tracer plays cases on an unmutated target. It keeps its first error, and then does nothing.
type tracer struct {
	run  *engine.Run
	file *os.File
	size int
	err  error
}

// play returns what became of a case, and the mutants that it reached.
func (t *tracer) play(ctx context.Context, c suite.Case) (core.Result, []int) {
	if t.err != nil {
		return core.Result{}, nil
	}
	results, err := t.run.Cases(ctx, []suite.Case{c})
	t.err = err
	if err != nil {
		return core.Result{}, nil
	}
	return results[0], t.take()
}

// take returns, in order, the mutants reached since it was last called.
func (t *tracer) take() (reached []int) {
	marks := make([]byte, t.size)
	_, readErr := t.file.ReadAt(marks, 0)
	_, writeErr := t.file.WriteAt(make([]byte, t.size), 0)
	t.err = errors.Join(t.err, readErr, writeErr)
	for id, mark := range marks {
		if mark != 0 {
			reached = append(reached, id)
		}
	}
	return reached
}
