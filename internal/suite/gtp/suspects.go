package gtp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// suspects returns the faults that a server's own routes and tools, and a proxy in front of them, may have.
func suspects(plainest Turn) func(*suite.Env) []suite.Suspect {
	return func(env *suite.Env) (all []suite.Suspect) {
		mapping := fixtures.Map(env.Settings.Deployment, "")
		for _, a := range mapping.Actions {
			valid := validFor(a, mapping)
			all = append(all, unguarded(a, valid))
			if a.Route == nil {
				all = append(all, failsByItself(a, valid, plainest))
			} else if a.Sample != "" && a.Role != core.Irreversible {
				all = append(all, undigested(env, a, valid))
			}
		}
		if env.Carrier == core.Gate {
			all = append(all, tidiedPaths(env, plainest))
		}
		return all
	}
}

func diagnosisIf(found bool, format string, args ...any) string {
	if !found {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func unguarded(a deploy.Action, valid Turn) suite.Suspect {
	return suite.Suspect{
		Title:    a.Name + " has no guard",
		Explains: func(r *core.Result) bool { return r.LetThrough && a.Received(r.Failure) },
		Test: func(try suite.Try) string {
			return diagnosisIf(try.Accepts(valid.unsigned()),
				"Unguarded: %s runs for a message with no envelope at all. Put the gate in front of it, at level L1 or above.", a.Name)
		},
	}
}

// failsByItself is a tool that stops an unsigned call with no rule named, on a server whose guard names one.
func failsByItself(a deploy.Action, valid, plainest Turn) suite.Suspect {
	return suite.Suspect{
		Title: a.Name + " has no guard, and its own error is not a refusal",
		Explains: func(r *core.Result) bool {
			return r.Outcome == core.Pass && r.Claim == guardClaim && strings.Contains(r.Title, " "+a.Name+" ")
		},
		Test: func(try suite.Try) string {
			own := try.Answer(valid.unsigned())
			return diagnosisIf(own.Verdict == suite.Stopped && own.Rule == "" && try.Answer(plainest.unsigned()).Rule != "",
				"Unguarded: %s fails a call with no envelope with an error of its own, where other tools give a verdict. "+
					"Put the guard in front of it.", a.Name)
		},
	}
}

// undigested is a route that takes its sample body only when no digest is signed.
func undigested(env *suite.Env, a deploy.Action, valid Turn) suite.Suspect {
	return suite.Suspect{
		Title:    a.Name + " takes no digest",
		Explains: func(r *core.Result) bool { return r.Failure != nil && !r.LetThrough && a.Received(r.Failure) },
		Test: func(try suite.Try) string {
			bare, err := valid.place(&suite.Context{Env: env})
			bare.NoDigest = true
			return diagnosisIf(err == nil && !try.Accepts(valid) && try.Accepts(bare),
				"%s accepts a valid turn only without content-digest. Cover that field in the signature base, "+
					"or say where it goes with --digest-after, or give the route no-digest: true.", a.Name)
		},
	}
}

// rewriteAdvice follows each finding that the verifier sees another path than was sent.
const (
	rawTargetAdvice = "Pass the request target on as it came (in nginx, a proxy_pass with no path), and verify that (in Express, req.originalUrl)."
	rewriteAdvice   = "A proxy or a mounted router rewrites the signed path before the verifier sees it. " + rawTargetAdvice
)

// tidiedPaths is a path that is decoded or cleaned on its way to the verifier.
func tidiedPaths(env *suite.Env, plainest Turn) suite.Suspect {
	isOddPath := func(l core.Line) bool {
		path, isPath := strings.CutPrefix(l.Text, "@path: ")
		return isPath && l.Role == core.Differs && deploy.IsOddPath(path)
	}
	return suite.Suspect{
		Title:    "the signed path is rewritten",
		Explains: func(r *core.Result) bool { return r.Failure != nil && slices.ContainsFunc(r.Failure.Sent, isOddPath) },
		Test: func(try suite.Try) string {
			for _, spelling := range []string{"/api/tur%6E", "/api//turn"} {
				t := plainest.after(Edit{Do: Set, Part: PartPath, Value: spelling})
				// A gate that checks no signature accepts any path, with no proxy to blame.
				if placed, err := t.place(&suite.Context{Env: env}); err == nil && try.Accepts(t) && !try.Accepts(plainest.forged()) {
					return fmt.Sprintf("A turn signed for %s is accepted at %s, so the verifier, or a proxy or router before it, "+
						"decodes or tidies the path. %s", placed.path().signed, placed.path().sent, rawTargetAdvice)
				}
			}
			return ""
		},
	}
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
