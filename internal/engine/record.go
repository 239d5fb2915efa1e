package engine

import (
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// record is what is kept of a case until the run is over.
type record struct {
	sent   *suite.Case
	result core.Result
	// instance is nil if the case was not sent.
	instance *instance
	began    time.Time
	// postponed is true if it was not sent because the target kept timing out.
	postponed bool
	// These are as in the attempt of the case or, if that is what went wrong, of its control.
	broke, hung, crashed, late bool
	// These are as in the attempt of the case itself.
	refused  bool
	accepted int
	// wrong is the sending that went wrong, in the case or its control.
	wrong *sending
	// blamesWay is true if the cause is the way in through which a message went ahead.
	blamesWay bool
	// onlyShared is true if a message went ahead on a shared server, and not in the case's own set-up.
	onlyShared bool
	// invalid is the fault of the case itself.
	invalid error
}

// recordOf judges an attempt.
func (r *Run) recordOf(c *suite.Case, a attempt) *record {
	one := &record{sent: c, result: core.Result{About: c.About}, instance: a.instance, refused: a.refused(), accepted: a.accepted}
	if a.invalid() {
		one.invalid = a.err
		return one
	}
	if one.result.Level = r.levelOf(c); c.MustStop && a.letThrough() {
		one.result.Level = core.Must
	}
	judge(&one.result, c, a)
	if one.blamesWay = a.letThrough() && a.wrong.Plain != nil; one.blamesWay {
		one.result.Cause, one.result.Hint = holeOf(a.wrong.Exchange), c.Hint
	}
	one.result = r.hide(one.result)
	one.noteBreak(a)
	return one
}

func (c *record) noteBreak(a attempt) {
	c.broke, c.hung, c.crashed, c.late = a.broke(), a.hung(), a.crashed(), a.late
	c.wrong = a.wrongSending()
}

// replace takes the record of a later attempt. What was let through stays let through.
func (c *record) replace(later *record) {
	if c.result.LetThrough && !later.result.LetThrough {
		c.broke, c.crashed = later.broke, later.crashed
		return
	}
	*c = *later
}

// setAside gives the case an outcome that says nothing of the target.
func (c *record) setAside(outcome core.Outcome, reason string) {
	c.result = core.Result{About: c.result.About, Outcome: outcome, Reason: reason}
}

// repeatable reports whether the case was answered, and is small enough to be sent many more times.
func (c *record) repeatable() bool {
	return c.instance != nil && !c.broke && c.result.Outcome != core.Skipped && c.sent.Continuation == nil
}
