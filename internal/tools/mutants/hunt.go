package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/quick"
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

// kill is a case that a mutant does not pass.
type kill struct {
	round *round
	id    string
	fate  fate
}

// verdict is what became of a mutant.
type verdict struct {
	mutant
	fate fate
	// by is the first case that brought that fate, and kills holds all that were found.
	by    string
	kills []kill
}

func (v verdict) String() string {
	fate := [...]string{survived: "survives", warned: "warns at ", failed: "fails "}[v.fate]
	return fmt.Sprintf("%s:%d: %s: %s%s", filepath.Base(v.position.Filename), v.position.Line, v.name, fate, v.by)
}

// Each of these limits can only understate a score.
const (
	// Of the cases that a mutant has survived, maxRepeats are sent again to another adapter, and maxSlowRepeats to a gate or a hook.
	maxRepeats, maxSlowRepeats = 24, 6
	// maxNew is how many other cases it is sent on a server or a hook.
	maxNew = 24
	// maxWays is how many ways in are sent to a mutant that no other case reaches.
	maxWays = 3
	// maxBatch cases are sent between looks for a kill. They share their controls.
	maxBatch = 64
	// afterKill more cases are sent after a kill, so that the quick set has a choice.
	afterKill = 32
)

// hunt sends a mutant the cases that reach it, target by target, until one fails the run.
func hunt(ctx context.Context, m mutant) (verdict, error) {
	v := verdict{mutant: m}
	tried := map[*suite.Case]bool{}
	for _, t := range targets {
		if t.files != nil && !slices.Contains(t.files, filepath.Base(m.position.Filename)) {
			continue
		}
		chosen, survivedOne := map[*round][]suite.Case{}, len(tried) > 0
		for _, r := range t.rounds {
			if cases := r.choose(v, tried, survivedOne); len(cases) > 0 {
				chosen[r] = cases
			}
		}
		if len(chosen) == 0 {
			continue
		}
		found, err := t.try(ctx, m, chosen, timeout)
		// Only an adapter is always told the time.
		if err == nil && len(found.kills) > 0 && (found.slow || t.spec.Adapter == "") {
			found, err = t.try(ctx, m, chosen, longTimeout)
		}
		for _, k := range found.kills {
			if v.kills = append(v.kills, k); k.fate > v.fate {
				v.fate, v.by = k.fate, k.id
			}
		}
		if err != nil || v.fate == failed {
			return v, cmp.Or(ctx.Err(), err)
		}
	}
	return v, ctx.Err()
}

// choose returns the cases that could make a verdict worse: the quick ones first, and then the musts.
func (r *round) choose(v verdict, tried map[*suite.Case]bool, survivedOne bool) (cases []suite.Case) {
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
	if r.carrier == core.Adapter {
		cases = append(cases, sample(repeats, maxRepeats)...)
	} else if survivedOne {
		ownServer := func(c suite.Case) bool {
			return r.carrier.IsServer() && (c.Setup != nil || slices.Contains(c.Needs, suite.Clock))
		}
		if len(cases) > maxNew {
			cases = sample(slices.DeleteFunc(cases, ownServer), maxNew)
		}
		if r.carrier != core.MCP && v.fate == survived {
			cases = append(cases, sample(slices.DeleteFunc(repeats, ownServer), maxSlowRepeats)...)
		}
	}
	listed := quick.Listed()
	slices.SortStableFunc(cases, func(a, b suite.Case) int {
		return cmp.Or(cmp.Compare(len(listed[b.ID]), len(listed[a.ID])), cmp.Compare(a.Level, b.Level))
	})
	return cases
}

// sample returns at most so many cases, evenly spaced.
func sample(cases []suite.Case, most int) (some []suite.Case) {
	for i, step := 0, 1+(len(cases)-1)/most; i < len(cases); i += step {
		some = append(some, cases[i])
	}
	return some
}

// findings are what one start of a mutant showed.
type findings struct {
	kills []kill
	// slow is true if some step took long enough to hold a time-out.
	slow bool
}

// try starts a mutant, and sends it the chosen cases of each round.
func (t *target) try(ctx context.Context, m mutant, chosen map[*round][]suite.Case, limit time.Duration) (f findings, err error) {
	last := time.Now()
	isSlow := func() bool {
		f.slow, last = f.slow || time.Since(last) >= limit, time.Now()
		return f.slow
	}
	err = t.with(ctx, fmt.Sprintf("%s=%d", probe.MutantVariable, m.id), limit, func(session *engine.Session) error {
		for _, r := range t.rounds {
			if chosen[r] == nil || isSlow() && len(f.kills) > 0 {
				continue
			}
			kills, err := r.face(ctx, session, chosen[r], isSlow)
			if f.kills = append(f.kills, kills...); err != nil {
				return err
			}
		}
		return nil
	})
	if _, unreachable := errors.AsType[*core.Unreachable](err); unreachable {
		for r := range chosen {
			f.kills = append(f.kills, kill{r, r.suite.PlainestID, failed})
		}
		err = nil
	}
	isSlow()
	return f, err
}

// face sends cases in growing batches, until enough have been sent after one that fails the run.
func (r *round) face(ctx context.Context, session *engine.Session, cases []suite.Case, isSlow func() bool) (kills []kill, err error) {
	run, err := session.Prepare(ctx, r.suite)
	if err != nil {
		return nil, err
	}
	if run.Stuck() {
		return []kill{{r, r.suite.PlainestID, failed}}, nil
	}
	worst := survived
	for size := 1; len(cases) > 0; size *= 2 {
		size = min(size, maxBatch, len(cases))
		results, err := run.Cases(ctx, cases[:size])
		if err != nil {
			return kills, err
		}
		before, broke := worst, isSlow()
		for _, result := range results {
			if fate := fateOf(result); fate != survived {
				kills, worst = append(kills, kill{r, result.ID, fate}), max(worst, fate)
				broke = broke || result.Outcome == core.Error
			}
		}
		switch cases = cases[size:]; {
		case worst == failed && broke: // each crash costs a start, and each hang a time-out
			return kills, nil
		case worst == failed && before != failed:
			cases = cases[:min(len(cases), afterKill)]
		case worst == warned && before == survived:
			others := 0
			cases = slices.DeleteFunc(cases, func(c suite.Case) bool {
				others++
				return others > afterKill && c.Level != core.Must
			})
		}
	}
	return kills, nil
}
