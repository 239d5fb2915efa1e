package fuzz

import (
	"context"
	"iter"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// maxShrinks bounds the cases sent to shrink one finding. Where time is short,
	// fewShrinks is enough to take out the changes that do not matter.
	maxShrinks, fewShrinks = 300, 10
)

// shrinker holds the smallest case so far that goes wrong in one way.
type shrinker struct {
	*subject
	best   trial
	result core.Result
	// unwell is true if the target has stopped accepting valid messages, so that no answer shows anything.
	unwell bool
}

// confirm sends the case again, and then checks that the target has not simply stopped accepting.
func (s *shrinker) confirm(ctx context.Context) (bool, error) {
	confirmed, err := s.try(ctx, s.best)
	if err != nil || ctx.Err() != nil || s.result.LetThrough {
		return confirmed, err
	}
	if s.Halted() {
		return s.result.Failure != nil && symptomOf(s.best, s.result).broke, nil // the time-outs that halted the run are proof enough
	}
	plainest := suite.Case{About: core.About{Level: core.Must}, Exchanges: []suite.Exchange{s.suite.Plainest}}
	result, err := s.Answer(ctx, &plainest)
	s.unwell = wrong(result)
	return confirmed, err
}

// try sends a case, and makes it the best if it goes wrong in the same way and no less badly.
func (s *shrinker) try(ctx context.Context, t trial) (bool, error) {
	sent, tries := t, 1
	sent.Case.Control = s.control(t)
	if t.Case.Races {
		tries = suite.RaceTries
	}
	for range tries {
		r, err := s.sendOne(ctx, sent)
		if err != nil {
			return false, err
		}
		before := symptomOf(s.best, s.result)
		if wrong(r) && symptomOf(t, r) == before && (before.broke || r.FailsRun(false) || !s.result.FailsRun(false)) {
			s.best, s.result = t, r
			return true, nil
		}
	}
	return false, nil
}

// sendOne waits to see what follows the answer only if that is what went wrong.
func (s *shrinker) sendOne(ctx context.Context, t trial) (core.Result, error) {
	if before := symptomOf(s.best, s.result); !before.broke && !before.ran {
		return s.Answer(ctx, &t.Case)
	}
	results, err := s.send(ctx, t)
	if err != nil {
		return core.Result{}, err
	}
	return results[0], nil
}

// shrink takes out whole changes, and then pieces of their texts, until nothing more can go or no sending is left.
func (s *shrinker) shrink(ctx context.Context, left int) error {
	for shrunk := true; shrunk; {
		shrunk = false
		for plan := range smaller(s.best.Plan) {
			if left == 0 || ctx.Err() != nil || s.Halted() {
				return nil
			}
			// A case in which the oracle sees something new may go wrong for another cause.
			probe, ok := s.best.grammar.Build(s.Env, plan)
			if !ok || !within(probe.Reasons, s.best.Reasons) {
				continue
			}
			left--
			var err error
			if shrunk, err = s.try(ctx, trial{probe, s.best.grammar}); err != nil {
				return err
			}
			if shrunk {
				break
			}
		}
	}
	return nil
}

// smaller yields the plans that are one cut away from a plan, the largest cuts first.
func smaller(plan suite.Plan) iter.Seq[suite.Plan] {
	return func(yield func(suite.Plan) bool) {
		for i := range plan {
			if !yield(slices.Delete(slices.Clone(plan), i, i+1)) {
				return
			}
		}
		for i, change := range plan {
			text := []rune(change.Text)
			for size := len(text); size > 0; size = nextCut(size) {
				for at := 0; at+size <= len(text); at += max(1, size/fineCut) {
					cut := slices.Clone(plan)
					cut[i].Text = string(text[:at]) + string(text[at+size:])
					if !yield(cut) {
						return
					}
				}
			}
		}
	}
}

// fineCut is the length below which every cut is tried, as it takes to drop one member of a JSON object.
const fineCut = 32

// nextCut returns the next length to try: about half of a long one, and one less than a short one.
func nextCut(size int) int { return size - max(1, size/fineCut*fineCut/2) }
