package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The most experiments for one suite. Each starts a process if the target is a hook.
const maxExperiments, maxHookExperiments = 3000, 100

// experiments asks a target more, to learn why its cases failed.
type experiments struct {
	*Run
	ctx context.Context
	// reference is nil if it would not start. It has the golden keys, so that its words are the same in every run.
	reference *Run
	// left counts down the experiments, and tried holds the clues whose mistakes have been tested.
	left  int
	tried map[clue]bool
	// forged is the target's answer to a forgery, once it has been asked.
	forged *suite.Answer
}

func (r *Run) newExperiments(ctx context.Context, reference core.Target) *experiments {
	e := &experiments{Run: r, ctx: ctx, left: maxExperiments, tried: map[clue]bool{}}
	if r.Info.Carrier == core.Hook {
		e.left = maxHookExperiments
	}
	opts := core.Options{Keys: suite.GoldenKeys, With: r.suite.Variants(r.Env.Capabilities)}
	if session, err := Start(ctx, reference, opts); err == nil && r.Info.Carrier != core.Client {
		e.reference, _ = session.Prepare(ctx, r.suite)
	}
	return e
}

// send sends a case, unless the target has had enough.
func (e *experiments) send(c *suite.Case) (a attempt, sent bool) {
	if e.left--; e.left < 0 || e.Stuck() || e.Halted() || e.gone {
		return a, false
	}
	a = e.try(e.ctx, c, unwatched)
	return a, a.skip() == nil && !a.invalid() && e.ctx.Err() == nil
}

// with returns a case that sends other exchanges in the set-up of c, on any carrier.
func with(c *suite.Case, exchanges ...suite.Exchange) *suite.Case {
	return &suite.Case{Setup: c.Setup, Needs: c.Needs, Exchanges: exchanges}
}

// reason returns the reference's answer to the last of some exchanges, if it answers all as wanted.
func (e *experiments) reason(c *suite.Case) (suite.Answer, bool) {
	if e.reference == nil {
		return suite.Answer{}, false
	}
	a := e.reference.try(e.ctx, c, unwatched)
	if !a.passed() || len(a.sendings) == 0 {
		return suite.Answer{}, false
	}
	return a.sendings[len(a.sendings)-1].answer, true
}

// forgery is the plainest message, with a signature of other bytes.
func (r *Run) forgery() *suite.Case {
	return single(suite.Exchange{Recipe: r.suite.Plainest.Recipe, Cut: suite.Cut{Base: 1}, Want: suite.AnyAnswer})
}

// passesAlone reports whether a case passes with nothing else in flight and, in the plain set-up, on a server that has seen no other.
func (e *experiments) passesAlone(c *suite.Case) bool {
	if !e.Info.Carrier.IsServer() || c.Races || c.Last {
		return false
	}
	e.apart = e.startsServers() && c.Setup == nil && !e.freezes(c)
	defer func() { e.apart = false }()
	a, sent := e.send(c)
	return sent && a.passed() && a.unpreferred == nil
}

// openForms describes each form of a way in through which a message gets, and each hole: a form with the fault that it shows.
// It does not count against the experiments, or what it finds would depend on how many other cases have failed.
func (e *experiments) openForms(c *suite.Case) (forms, holes []string) {
	for i, x := range c.Exchanges {
		if x.Plain == nil || suite.Allows(x.Want, suite.Accepted) || !e.canGoOn(e.ctx) {
			continue
		}
		first := slices.IndexFunc(c.Exchanges, func(other suite.Exchange) bool { return other.Salt == x.Salt }) // a replay needs its original
		if e.try(e.ctx, with(c, c.Exchanges[first:i+1]...), unwatched).letThrough() && !e.tryPlain(e.ctx, x.Plain, unwatched).letThrough() {
			forms, holes = append(forms, x.Dress.String()), append(holes, holeOf(x))
		}
	}
	return forms, holes
}

// smallest undoes the changes from the control one by one, while the reference
// answers for the same reason and the target still goes wrong in the same way.
func (e *experiments) smallest(c *suite.Case, s *sending, control suite.Recipe) suite.Recipe {
	least := suite.Exchange{Recipe: s.Recipe, Want: s.Want}
	reason, known := e.reason(with(c, least))
	stillWrong := func(tree any) bool {
		text, _ := plainjson.Marshal(tree) // it was decoded from JSON
		recipe, err := e.suite.Recipe(s.Recipe.Op(), text)
		if err != nil || e.left <= 0 {
			return false
		}
		smaller := with(c, suite.Exchange{Recipe: recipe, Want: s.Want})
		if now, ok := e.reason(smaller); !ok || gist(now.Detail) != gist(reason.Detail) {
			return false
		}
		a, sent := e.send(smaller)
		if !sent || a.err != nil || a.wrong == nil || a.wrong.answer.String() != s.answer.String() {
			return false
		}
		least.Recipe = recipe
		return true
	}
	if known {
		undo(asTree(s.Recipe), asTree(control), stillWrong)
	}
	return least.Recipe
}

func asTree(recipe suite.Recipe) (tree any) {
	text, _ := plainjson.Marshal(recipe) // every recipe round-trips through JSON
	_ = json.Unmarshal(text, &tree)
	return tree
}

// undo returns a JSON value that is as near to the control as keep allows: it takes the control's members, and drops items.
func undo(value, control any, keep func(any) bool) any {
	if fmt.Sprint(value) == fmt.Sprint(control) || keep(control) {
		return control
	}
	switch v := value.(type) {
	case map[string]any:
		usual, _ := control.(map[string]any)
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(v)), maps.Keys(usual))))) {
			set := func(member any) map[string]any {
				if v[name] = member; member == nil {
					delete(v, name)
				}
				return v
			}
			set(undo(v[name], usual[name], func(member any) bool { return keep(set(member)) }))
		}
	case []any:
		for i := len(v) - 1; i >= 0 && i < 20; i-- {
			if fewer := slices.Delete(slices.Clone(v), i, i+1); keep(fewer) {
				v = fewer
			}
		}
		return v
	}
	return value
}

// mistake returns the usual mistake with which the target does accept a valid message that it refuses.
func (e *experiments) mistake(c *suite.Case, valid suite.Recipe) (forge.Guess, bool) {
	if recipe, ok := valid.(forge.Fallible); ok {
		for _, guess := range forge.Guesses(e.Env, recipe) {
			if a, sent := e.send(with(c, suite.Exchange{Recipe: guess.Recipe, Want: accepted})); sent && a.passed() {
				return guess, true
			}
		}
	}
	return forge.Guess{}, false
}
