package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/tools/mutants/probe"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// fate is the worst that any case does to a mutant.
type fate int

const (
	survived fate = iota
	warned
	failed
)

func fateOf(result core.Result) fate {
	switch {
	case result.FailsRun(false):
		return failed
	case result.Outcome == core.Warn || result.Outcome == core.Blocked:
		return warned
	}
	return survived
}

// verdict is what became of a mutant.
type verdict struct {
	mutant
	fate fate
	// by is the case that killed it.
	by string
}

func (v verdict) String() string {
	fate := [...]string{survived: "survives", warned: "warns at ", failed: "fails "}[v.fate]
	return fmt.Sprintf("%s:%d: %s: %s%s", filepath.Base(v.position.Filename), v.position.Line, v.name, fate, v.by)
}

const (
	// maxRepeats is how many of the cases that a mutant has survived are sent
	// again on each further carrier. That can only understate the score.
	maxRepeats = 24
	// maxBatch cases are sent between looks for a kill. They share their controls.
	maxBatch = 64
)

// hunt sends a mutant the cases that reach it, round by round, until one fails the run.
func hunt(ctx context.Context, m mutant, rounds []*round) (verdict, error) {
	v := verdict{mutant: m}
	tried := map[*suite.Case]bool{}
	for _, r := range rounds {
		cases := r.choose(v, tried)
		if len(cases) == 0 {
			continue
		}
		err := r.with(ctx, fmt.Sprintf("%s=%d", probe.MutantVariable, m.id), func(run *engine.Run) error {
			if run.Stuck() {
				v.fate, v.by = failed, r.suite.PlainestID
			}
			return v.face(ctx, run, cases)
		})
		if _, unreachable := errors.AsType[*core.Unreachable](err); unreachable {
			v.fate, v.by, err = failed, "to start", nil
		}
		if err != nil || v.fate == failed {
			return v, cmp.Or(ctx.Err(), err)
		}
	}
	return v, ctx.Err()
}

// choose returns the cases that could make a verdict worse, the musts first.
func (r *round) choose(v verdict, tried map[*suite.Case]bool) (cases []suite.Case) {
	var repeats []suite.Case
	for _, c := range r.reach[v.id] {
		switch {
		case v.fate == warned && c.Level != core.Must:
		case !tried[c]:
			cases = append(cases, *c)
			tried[c] = true
		default:
			repeats = append(repeats, *c)
		}
	}
	for i, step := 0, 1+len(repeats)/maxRepeats; i < len(repeats); i += step {
		cases = append(cases, repeats[i])
	}
	slices.SortStableFunc(cases, func(a, b suite.Case) int { return cmp.Compare(a.Level, b.Level) })
	return cases
}

// face sends cases in growing batches, until none that is left could make the verdict worse.
func (v *verdict) face(ctx context.Context, run *engine.Run, cases []suite.Case) error {
	for size := 1; len(cases) > 0 && (v.fate == survived || v.fate == warned && cases[0].Level == core.Must); size *= 2 {
		size = min(size, maxBatch, len(cases))
		results, err := run.Cases(ctx, cases[:size])
		if err != nil {
			return err
		}
		for _, result := range results {
			if fate := fateOf(result); fate > v.fate {
				v.fate, v.by = fate, result.ID
			}
		}
		cases = cases[size:]
	}
	return nil
}
