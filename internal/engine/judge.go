package engine

import (
	"cmp"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// judge gives a result the outcome that an attempt earned.
func judge(result *core.Result, c *suite.Case, a attempt) {
	atLevel := func(must core.Outcome) core.Outcome {
		if result.Level == core.Must {
			return must
		}
		return core.Warn
	}
	if a.wrong != nil {
		result.Hint = cmp.Or(a.wrong.answer.Hint, result.Hint)
	}
	result.Flooded, result.LetThrough = a.flooded, a.letThrough()
	if c.Continuation != nil && a.err != nil && a.skip() == nil && !result.LetThrough {
		result.Level = core.Should // no protocol says how much a target must bear
	}
	switch skip := a.skip(); {
	case skip != nil:
		result.Outcome, result.Reason, result.Inapplicable = core.Skipped, skip.Reason, skip.Inapplicable
	case a.err != nil:
		result.Outcome, result.Failure = atLevel(core.Error), describe(c, a, a.wrong)
	case a.ran:
		result.Outcome, result.Failure = core.Fail, describe(c, a, a.wrong)
		result.Level = core.Must // whatever the reason for the refusal, the target itself said no
		result.Hint = "The handler ran after the gate said no. Return from the middleware once it has answered."
		result.Cause = "the handler runs after the gate says no"
	case a.wrong != nil:
		result.Outcome, result.Failure = atLevel(core.Fail), describe(c, a, a.wrong)
	case a.unpreferred != nil:
		a.unpreferred.Want = a.unpreferred.Prefer
		result.Outcome, result.Failure = core.Warn, describe(c, a, a.unpreferred)
	default:
		result.Outcome = core.Pass
	}
	if s := cmp.Or(a.wrong, a.unpreferred); s != nil && a.err == nil && s.answer.Finding != nil {
		showFinding(result, *s.answer.Finding)
	}
}

// showFinding puts what a target has sent, and what is wrong with that, in place of what it was sent.
func showFinding(result *core.Result, f suite.Finding) {
	f.Log = result.Failure.Log
	result.Cause, result.Hint, result.Failure = f.Cause, f.Fix, &f.Failure
}

// block marks a result as showing nothing, and shows what became of its control.
func block(result *core.Result, c *suite.Case, control attempt) {
	result.Outcome, result.Failure = core.Blocked, describe(c, control, control.wrong)
	if control.wrong != nil {
		result.Hint = cmp.Or(control.wrong.answer.Hint, result.Hint)
	}
	result.Reason = "the valid message that it was made from is not accepted either: " + result.Failure.Got
}
