package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Review finds out why cases failed, for [Session.NameCauses]: it tests each suspect, and experiments on
// the failures that none explains. The reference only says why a message is wrong, and decides no outcome.
func (r *Run) Review(ctx context.Context, results []core.Result, reference core.Target) {
	if len(r.failed) == 0 && r.Env.Settings.Tools == nil {
		return
	}
	handlerRan := func(result core.Result) bool {
		return result.Failure != nil && result.Failure.Kind == core.HandlerRan && !r.failed[result.ID].blamesWay
	}
	if slices.ContainsFunc(results, handlerRan) {
		r.diagnoseOnce("The gate refuses, but lets the handler run all the same: the caller sees a refusal or a hold, and the work is done. " +
			"Call the next handler only for a message that passes, and return once the middleware has answered.")
	}
	e := r.newExperiments(ctx, reference)
	for _, suspect := range r.suspects() {
		e.test(suspect, results)
	}
	for i := range results {
		if results[i].Failure != nil {
			r.symptoms[results[i].ID] = e.examine(&results[i], r.failed[results[i].ID])
		}
	}
	clear(r.failed)
}

// test gives a suspect the results that it explains, if the target has that fault.
func (e *experiments) test(suspect suite.Suspect, results []core.Result) {
	var explained []*core.Result
	for i := range results {
		if result := &results[i]; result.Cause == "" && suspect.Explains(result) {
			explained = append(explained, result)
		}
	}
	if explained != nil && suspect.Test != nil {
		diagnosis := suspect.Test(func(exchanges ...suite.Exchange) []suite.Answer { return e.answers(e.ctx, exchanges) })
		if diagnosis == "" {
			return
		}
		e.diagnoseOnce(diagnosis)
	}
	for _, result := range explained {
		if result.Cause = suspect.Title; result.Failure == nil {
			result.Outcome, result.Reason = core.Blocked, suspect.Title
		}
	}
}

// suspects returns the faults that any protocol can have, and the suite's own.
func (r *Run) suspects() (all []suite.Suspect) {
	if r.suite.Suspects != nil {
		all = r.suite.Suspects(r.Env)
	}
	if r.suite.Samples == nil {
		return all
	}
	stopped := r.suite.Samples(carrier.Shape{}).Stopped
	unenforced := suite.Suspect{
		Title:    "nothing is enforced",
		Explains: func(result *core.Result) bool { return result.LetThrough },
		Test: func(try suite.Try) string {
			d := r.Env.Settings.Deployment
			if len(d.Routes)+len(d.Tools) > 0 || !r.letThroughWithNoHistory() || !try.Accepts(stopped[0].Recipe) || !try.Accepts(stopped[1].Recipe) {
				return ""
			}
			return strings.TrimSpace("Nothing is enforced: a message goes ahead unsigned, and with a forged signature. " +
				"Check that the verifier is called, and that its verdict is acted on. " + r.suite.Unenforced)
		},
	}
	all = slices.Insert(all, 0, unenforced)
	if at := slices.IndexFunc(stopped, func(s suite.Sample) bool { return s.Replayed }); at >= 0 && r.Info.Carrier.IsServer() {
		all = append(all, suite.Suspect{
			Title:    "each worker has its own nonce store",
			Explains: func(result *core.Result) bool { return result.LetThrough && r.failed[result.ID].wrong.isCopy() },
			Test:     func(try suite.Try) string { return countWorkers(try, stopped[at].Recipe) },
		})
	}
	return all
}

// letThroughWithNoHistory tells a target that never checks from one that has only just been made to give up.
func (r *Run) letThroughWithNoHistory() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.failed)), func(c *record) bool {
		return c.result.LetThrough && c.sent.Continuation == nil
	})
}

// countWorkers tells a nonce store for each worker from no store at all, and from one that is slow to record. It sends a
// used message in rounds, each at once so that a balancer must spread it: each worker accepts it once, and then none is left.
func countWorkers(try suite.Try, valid suite.Recipe) string {
	const rounds, width = 6, 16
	exchanges := []suite.Exchange{{Recipe: valid}, {Recipe: valid, At: 100}}
	for i := 1; i < rounds*width; i++ {
		exchanges = append(exchanges, suite.Exchange{Recipe: valid, At: 100, Together: i%width > 0})
	}
	answers := try(exchanges...)
	accepted := func(answers []suite.Answer) int {
		return len(slices.DeleteFunc(slices.Clone(answers), func(a suite.Answer) bool { return a.Verdict != suite.Accepted }))
	}
	if accepted(answers) < 2 || accepted(answers[len(answers)-width:]) > width/2 {
		return ""
	}
	return fmt.Sprintf("Each worker keeps its own nonce store: one message, sent %d times, was accepted %d times, once for each "+
		"worker that it reached. Keep nonces in one store that all workers share, such as Redis with SET NX.", len(answers), accepted(answers))
}

// answers is a [suite.Try].
func (r *Run) answers(ctx context.Context, exchanges []suite.Exchange) (answers []suite.Answer) {
	for i := range exchanges {
		exchanges[i].Want = []suite.Want{{Verdict: suite.Accepted}, {Verdict: suite.Stopped}}
	}
	if r.Stuck() || r.Halted() {
		return nil
	}
	if a := r.try(ctx, &suite.Case{Exchanges: exchanges}, unwatched); a.passed() {
		for _, s := range a.sendings {
			answers = append(answers, s.answer)
		}
	}
	return answers
}
