package gtp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// reviewer looks for the faults of a deployment behind the failures of a run.
type reviewer struct {
	env      *suite.Env
	plainest Turn
	results  []core.Result
	try      suite.Try
}

func review(plainest Turn) func(*suite.Env, []core.Result, suite.Try) []string {
	return func(env *suite.Env, results []core.Result, try suite.Try) []string {
		r := reviewer{env, plainest, results, try}
		diagnoses := []string{r.unenforced()}
		if env.Carrier.IsServer() {
			diagnoses = slices.Concat(diagnoses, r.unguarded(), r.undigested(), []string{r.workers(), r.tidiedPaths()})
		}
		return slices.DeleteFunc(diagnoses, func(text string) bool { return text == "" })
	}
}

// unexplained returns the failures that have no cause yet, and that a test keeps.
func (r reviewer) unexplained(keep func(*core.Result) bool) (found []*core.Result) {
	for i := range r.results {
		if result := &r.results[i]; result.Failure != nil && result.Cause == "" && keep(result) {
			found = append(found, result)
		}
	}
	return found
}

// explain names the cause of some results.
func explain(results []*core.Result, cause string) {
	for _, result := range results {
		result.Cause = cause
	}
}

// answer returns the answer to one turn, which is empty if there is none.
func (r reviewer) answer(t Turn) suite.Answer {
	if answers := r.try(suite.Exchange{Recipe: t}); answers != nil {
		return answers[0]
	}
	return suite.Answer{}
}

func (r reviewer) accepts(t Turn) bool { return r.answer(t).Verdict == suite.Accepted }

// unenforced finds a target that stops nothing. With routes or tools, unguarded names each instead.
func (r reviewer) unenforced() string {
	d := r.env.Settings.Deployment
	failures := r.unexplained(func(result *core.Result) bool { return result.LetThrough })
	if len(failures) < 2 || len(d.Routes)+len(d.Tools) > 0 || !r.accepts(r.plainest.unsigned()) || !r.accepts(r.plainest.forged()) {
		return ""
	}
	explain(failures, "nothing is enforced")
	return "Nothing is enforced: a turn goes ahead with no envelope, and with a forged signature. " +
		"Check that the verifier is called, that its verdict is acted on, and that a substrate with no level counts as L1, not L0."
}

// unguarded names each route or tool that runs for a message with no envelope.
func (r reviewer) unguarded() (diagnoses []string) {
	mapping := fixtures.Map(r.env.Settings.Deployment, "")
	for _, a := range mapping.Actions {
		unsigned, cause := validFor(a, mapping).unsigned(), a.Name+" has no guard"
		failures := r.unexplained(func(result *core.Result) bool { return result.LetThrough && a.Received(result.Failure) })
		if len(failures) > 0 && r.accepts(unsigned) {
			explain(failures, cause)
			diagnoses = append(diagnoses,
				fmt.Sprintf("Unguarded: %s runs for a message with no envelope at all. Put the gate in front of it, at level L1 or above.", a.Name))
		} else if passes := r.passesOf(a); a.Route == nil && len(passes) > 0 && r.failsByItself(unsigned) {
			for _, result := range passes {
				result.Outcome = core.Blocked
				result.Reason = "the tool's own error is not a refusal"
				result.Cause = cause
			}
			diagnoses = append(diagnoses, fmt.Sprintf("Unguarded: %s fails a call with no envelope with an error of its own, where other tools give a verdict. "+
				"Put the guard in front of it.", a.Name))
		}
	}
	return diagnoses
}

// passesOf returns the cases that were made for an action and passed.
func (r reviewer) passesOf(a deploy.Action) (found []*core.Result) {
	for i, result := range r.results {
		if result.Outcome == core.Pass && result.Claim == guardClaim && strings.Contains(result.Title, " "+a.Name+" ") {
			found = append(found, &r.results[i])
		}
	}
	return found
}

// failsByItself reports whether an unsigned call is stopped with no rule named, on a server whose guard names one.
func (r reviewer) failsByItself(unsigned Turn) bool {
	a := r.answer(unsigned)
	return a.Verdict == suite.Stopped && a.Rule == "" && r.answer(r.plainest.unsigned()).Rule != ""
}

// undigested names each route that takes its sample body only when no digest is signed.
func (r reviewer) undigested() (diagnoses []string) {
	mapping := fixtures.Map(r.env.Settings.Deployment, "")
	for _, a := range mapping.Actions {
		failures := r.unexplained(func(result *core.Result) bool { return !result.LetThrough && a.Received(result.Failure) })
		if len(failures) == 0 || a.Route == nil || a.Sample == "" || a.Role == core.Irreversible {
			continue
		}
		valid := validFor(a, mapping)
		bare, err := valid.place(&suite.Context{Env: r.env})
		bare.NoDigest = true
		if err == nil && !r.accepts(valid) && r.accepts(bare) {
			explain(failures, a.Name+" takes no digest")
			diagnoses = append(diagnoses, fmt.Sprintf("%s accepts a valid turn only without content-digest. Cover that field in the signature base, "+
				"or say where it goes with --digest-after, or give the route no-digest: true.", a.Name))
		}
	}
	return diagnoses
}

// A used envelope is sent again in rounds, each at once so that a balancer must spread it.
const (
	replayRounds = 6
	replayWidth  = 16
)

// workers tells a nonce store for each worker from no store at all: each worker
// accepts an envelope once, and then there is none left that has not seen it.
func (r reviewer) workers() string {
	failures := r.unexplained(func(result *core.Result) bool {
		return result.LetThrough && result.Failure.Message > 1 && strings.Contains(result.Failure.Wanted, "GTP-YK-003")
	})
	if len(failures) == 0 {
		return ""
	}
	exchanges := []suite.Exchange{{Recipe: r.plainest}}
	for i := range replayRounds * replayWidth {
		exchanges = append(exchanges, suite.Exchange{Recipe: r.plainest, Together: i%replayWidth > 0})
	}
	accepted, inLastRound := 0, 0
	for i, a := range r.try(exchanges...) {
		if a.Verdict != suite.Accepted {
			continue
		}
		accepted++
		if i >= len(exchanges)-replayWidth {
			inLastRound++
		}
	}
	if accepted < 2 || inLastRound > replayWidth/2 {
		return ""
	}
	explain(failures, "each worker has its own nonce store")
	return fmt.Sprintf("Each worker keeps its own nonce store: one envelope, sent %d times, was accepted %d times, once for each worker that it reached. "+
		"Keep nonces in one store that all workers share, such as Redis with SET NX.", len(exchanges), accepted)
}

// rewriteAdvice follows each finding that the verifier sees another path than was sent.
const rewriteAdvice = "A proxy or a mounted router rewrites the signed path before the verifier sees it. " +
	"Pass the request target on as it came (in nginx, a proxy_pass with no path), and verify that (in Express, req.originalUrl)."

// tidiedPaths finds a path that is decoded or cleaned on its way to the verifier.
func (r reviewer) tidiedPaths() string {
	failures := r.unexplained(func(result *core.Result) bool {
		return slices.ContainsFunc(result.Failure.Sent, func(l core.Line) bool {
			path, isPath := strings.CutPrefix(l.Text, "@path: ")
			return isPath && l.Role == core.Differs && deploy.IsOddPath(path)
		})
	})
	// A gate that checks no signature accepts any path, with no proxy to blame.
	if len(failures) == 0 || r.env.Carrier != core.Gate || r.accepts(r.plainest.forged()) {
		return ""
	}
	for _, spelling := range []string{"/api/tur%6E", "/api//turn"} {
		t := r.plainest.after(Edit{Do: Set, Part: PartPath, Value: spelling})
		placed, err := t.place(&suite.Context{Env: r.env})
		if err == nil && r.accepts(t) {
			explain(failures, "the signed path is rewritten")
			path := placed.path()
			return fmt.Sprintf("A turn signed for %s is accepted at %s. Unless the verifier tidies paths itself: %s",
				path.signed, path.sent, rewriteAdvice)
		}
	}
	return ""
}

// diagnoseRewrite finds a prefix that is cut from the path, or added to it, on its way to the verifier.
func diagnoseRewrite(env *suite.Env, plainest Turn, accepts func(suite.Recipe) bool) string {
	t, err := plainest.place(&suite.Context{Env: env})
	if err != nil || env.Carrier != core.Gate {
		return ""
	}
	sent := t.path().sent
	for _, guess := range deploy.Rewrites(sent) {
		t.setPath(versions{signed: guess, sent: sent})
		if guess != sent && accepts(t) {
			return fmt.Sprintf("It does accept that turn at %s when it is signed for %s. %s", sent, guess, rewriteAdvice)
		}
	}
	return ""
}
