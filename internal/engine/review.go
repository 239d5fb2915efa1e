package engine

import (
	"context"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// handlerRan is the cause of every failure in which the witness shows the handler running after a refusal.
const handlerRan = "the handler runs after the gate says no"

// Review looks for one cause behind many failures. It adds each that it finds
// to the diagnoses, and names it in the results that it explains.
func (r *Run) Review(ctx context.Context, results []core.Result) {
	if r.Stuck() || r.Halted() {
		return
	}
	if slices.ContainsFunc(results, func(result core.Result) bool { return result.Cause == handlerRan }) {
		r.Diagnoses = append(r.Diagnoses, "The gate refuses, but lets the handler run all the same: the caller sees a refusal and the work is done. "+
			"Once the middleware has answered it must return, and not call the next handler.")
	}
	if r.suite.Review == nil {
		return
	}
	try := func(exchanges ...suite.Exchange) []suite.Answer { return r.answers(ctx, exchanges) }
	r.Diagnoses = append(r.Diagnoses, r.suite.Review(r.Env, results, try)...)
}

// answers is a [core.Try].
func (r *Run) answers(ctx context.Context, exchanges []suite.Exchange) (answers []suite.Answer) {
	for i := range exchanges {
		exchanges[i].Want = []suite.Want{{Verdict: suite.Accepted}, {Verdict: suite.Stopped}}
	}
	a := r.try(ctx, &suite.Case{Exchanges: exchanges}, unwatched)
	if !a.passed() {
		return nil
	}
	for _, s := range a.sendings {
		answers = append(answers, s.answer)
	}
	return answers
}
