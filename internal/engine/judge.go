package engine

import (
	"cmp"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// judge gives a result the outcome that a trial earned.
func judge(result *core.Result, c *suite.Case, t trial) {
	atLevel := func(must core.Outcome) core.Outcome {
		if result.Level == core.Must {
			return must
		}
		return core.Warn
	}
	if t.wrong != nil {
		result.Hint = cmp.Or(t.wrong.answer.Hint, result.Hint)
	}
	result.Flooded = t.flooded
	if c.Play != nil && t.err != nil && t.skip() == nil {
		result.Level = core.Should // no protocol says how much a target must bear
	}
	switch skip := t.skip(); {
	case skip != nil:
		result.Outcome, result.Reason, result.Inapplicable = core.Skipped, skip.Reason, skip.Inapplicable
	case t.err != nil:
		result.Outcome, result.Failure = atLevel(core.Error), describe(c, t, t.wrong)
	case t.ran:
		result.Outcome, result.Failure, result.LetThrough = core.Fail, describe(c, t, t.wrong), true
		result.Level = core.Must // whatever the reason for the refusal, the target itself said no
		result.Hint = "The handler ran after the gate said no. Return from the middleware once it has answered."
		result.Cause = handlerRan
		result.Failure.Got += ", yet the handler ran"
	case t.wrong != nil:
		result.Outcome, result.Failure = atLevel(core.Fail), describe(c, t, t.wrong)
		result.LetThrough = t.wrong.answer.Verdict == suite.Accepted && !suite.Allows(t.wrong.Want, suite.Accepted)
	case t.unpreferred != nil:
		t.unpreferred.Want = t.unpreferred.Prefer
		result.Outcome, result.Failure = core.Warn, describe(c, t, t.unpreferred)
	default:
		result.Outcome = core.Pass
	}
}

// block marks a result as showing nothing, and shows what became of its control.
func block(result *core.Result, c *suite.Case, control trial) {
	result.Outcome, result.Failure = core.Blocked, describe(c, control, control.wrong)
	if control.wrong != nil {
		result.Hint = cmp.Or(control.wrong.answer.Hint, result.Hint)
	}
	result.Reason = "the valid message that it was made from is not accepted either: " + result.Failure.Got
}
