package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Carries says why a target cannot be sent a suite. Some suites are sent to a server only if the user has asked for them.
func Carries(info *carrier.Info, suite *suite.Suite, asked bool) error {
	suite = suite.For(info.Carrier)
	if !slices.Contains(suite.Carriers, info.Carrier) || !asked && !suite.ByDefault && info.Suites == nil {
		return fmt.Errorf("the suite %s cannot be run on %s", suite.Name, info.Carrier.Noun())
	}
	if _, declared := info.Suites[suite.Name]; info.Suites != nil && !declared {
		return fmt.Errorf("the target does not declare the suite %s", suite.Name)
	}
	return nil
}

// fit says why a case cannot run on this target, if it cannot.
func (r *Run) fit(c *suite.Case) *carrier.Skip {
	if !c.IsFor(r.Info.Carrier) {
		nouns := make([]string, len(c.On))
		for i, by := range c.On {
			nouns[i] = by.Noun()
		}
		return &carrier.Skip{Reason: "only for " + strings.Join(nouns, " or "), Inapplicable: true}
	}
	if r.unable != nil {
		return r.unable
	}
	for _, variant := range r.suite.Variants(c.Needs) {
		if !r.Env.Has(variant) {
			return &carrier.Skip{Reason: fmt.Sprintf("only with %q", variant), Inapplicable: true}
		}
	}
	needs := r.needs(c)
	for _, need := range needs {
		if skip := r.unprobed[need]; skip != nil {
			return skip
		}
		if !r.Env.Has(need) {
			return lacks(need)
		}
	}
	if slices.Contains(needs, suite.Clock) && !r.timeMoves() && movesClock(c) {
		return &carrier.Skip{Reason: "the clock of a running server cannot be moved", Inapplicable: true}
	}
	if r.Info.UserStarted && (c.Setup != nil || slices.Contains(needs, suite.Clock)) {
		return &carrier.Skip{Reason: "it needs another set-up, which only a target given as a command can be started on"}
	}
	return nil
}

// needs returns the capabilities that a case names, and those that its exchanges imply.
func (r *Run) needs(c *suite.Case) []string {
	needs := slices.Clip(c.Needs)
	for _, x := range exchangesFor(r.Env, c) {
		if r.Info.Carrier == core.Adapter {
			needs = append(needs, x.Recipe.Op())
		}
		if x.At > suite.MaxWait || x.At < 0 {
			needs = append(needs, suite.Clock)
		}
	}
	return needs
}

// exchangesFor leaves out the optional exchanges that a target cannot answer, unless that is all of them.
func exchangesFor(env *suite.Env, c *suite.Case) []suite.Exchange {
	unanswerable := func(x suite.Exchange) bool {
		return x.Optional && env.Carrier == core.Adapter && !env.Has(x.Recipe.Op())
	}
	if !slices.ContainsFunc(c.Exchanges, unanswerable) {
		return c.Exchanges
	}
	if rest := slices.DeleteFunc(slices.Clone(c.Exchanges), unanswerable); len(rest) > 0 {
		return rest
	}
	return c.Exchanges
}

func lacks(capability string) *carrier.Skip {
	return &carrier.Skip{Reason: fmt.Sprintf("the target lacks the capability %q", capability)}
}

func movesClock(c *suite.Case) bool {
	return slices.ContainsFunc(c.Exchanges, func(x suite.Exchange) bool { return x.At != 0 })
}

// timeMoves reports whether the target is given the time with each message. A server is given it once, at its start.
func (r *Run) timeMoves() bool { return !r.Info.Carrier.IsServer() }

// freezes reports whether a case is judged at the runner's time. Hooks and
// servers keep their own clock where they can, since that is the one they are deployed with.
func (r *Run) freezes(c *suite.Case) bool {
	wanted := r.Info.Carrier == core.Adapter || slices.Contains(c.Needs, suite.Clock) || movesClock(c) && r.timeMoves() ||
		r.Info.Carrier.IsServer() && !r.Info.UserStarted && !movesClock(c) && slices.ContainsFunc(c.Exchanges, acceptsBackdated)
	return wanted && r.Env.Has(suite.Clock)
}

// acceptsBackdated reports whether an exchange wants what a server on its own clock may
// rightly refuse: a message from before it started, whose nonce it cannot know to be unused.
func acceptsBackdated(x suite.Exchange) bool {
	recipe, ok := x.Recipe.(suite.Dated)
	return ok && recipe.Backdated() && suite.Allows(x.Want, suite.Accepted)
}
