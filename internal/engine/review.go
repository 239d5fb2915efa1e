package engine

import (
	"context"
	"slices"
	"time"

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
	r.Diagnoses = append(r.Diagnoses, r.suite.Review(r.Env, results, func(exchanges ...core.Exchange) (answers []core.Answer) {
		for i := range exchanges {
			exchanges[i].Want = []core.Want{{Verdict: core.Accepted}, {Verdict: core.Stopped}}
		}
		t := r.try(ctx, &core.Case{Exchanges: exchanges}, unwatched)
		if !t.passed() {
			return nil
		}
		for _, s := range t.sendings {
			answers = append(answers, s.answer)
		}
		return answers
	})...)
}

// Unable says why a server cannot be sent even the plainest exchange, if it cannot. It is then sent nothing.
func (r *Run) Unable() *core.Skip { return r.unable }

// retryPause spaces out the messages to a server that is still starting.
const retryPause = 200 * time.Millisecond

// awaitPlainest sends the plainest exchange until it gets a verdict or the wait
// is over. A proxy takes connections long before the application behind it is up.
func (r *Run) awaitPlainest(ctx context.Context) trial {
	for {
		t := r.tryPlainest(ctx)
		if t.err == nil || t.skip() != nil || t.invalid() || ctx.Err() != nil || time.Now().After(r.waitUntil) {
			return t
		}
		time.Sleep(retryPause)
		r.hangs.Store(0)
		r.instances.clear()
	}
}
