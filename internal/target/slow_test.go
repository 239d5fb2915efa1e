package target_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// These targets are in process, so their hours of waiting pass on a fake clock.

func TestRunIsCutShortAfterManyHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		report := inProcess(t, core.Options{Jobs: 1}, func(r *gtp.Result) error {
			if r.Verdict.Status != gtp.Pass {
				<-t.Context().Done()
			}
			return nil
		})
		requireOutcomes(t, report, outcomes{
			"before": core.Error, "marked": core.Blocked, "replayed": core.Blocked, "held": core.Blocked, "no-intent": core.Blocked, "after": core.Blocked,
		})
		require.Len(t, report.Diagnoses, 1)
		assert.Contains(t, report.Diagnoses[0], "cut short")
	})
}

func TestTargetThatTimesOutOnlyInACrowdGetsTheRestAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs = 2
		var calls atomic.Int32
		report := runFeature(t, faulty(func(*gtp.Result) error {
			if n := calls.Add(1); n > 1 && n <= 1+5*jobs { // after the plainest, as many as halt a run
				<-t.Context().Done()
			}
			return nil
		}), core.Options{Jobs: jobs}, passingTurns(30))
		requireConforms(t, report)
		require.Len(t, report.Notes, 1)
		assert.Contains(t, report.Notes[0], "lower --jobs")
	})
}

func TestFewHangsOnShouldCasesOnlyWarn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		report := runFeature(t, faulty(func(r *gtp.Result) error {
			if r.TurnID == "marked" {
				<-t.Context().Done()
			}
			return nil
		}), core.Options{Jobs: 1}, `
		@should
		Scenario Outline:
		* a valid turn from "clerk" that uses "stock.read"
		* its gtp-turn is `+"`id=\"marked\"`"+`
		* the turn is presented
		* the turn passes
		Examples:
		| id |
		| a  |
		| b  |
		| c  |`)
		requireOutcomes(t, report, outcomes{"a": core.Warn, "b": core.Warn, "c": core.Warn})
		assert.Equal(t, core.Conforms, report.Conclusion())
	})
}

func TestSlowTargetIsSentNoStaleTraffic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requireConforms(t, runFeature(t, faulty(func(*gtp.Result) error {
			time.Sleep(9 * time.Second)
			return nil
		}), onTheRealClock, passingTurns(1)+"\n* 40 other turns pass"))
	})
}

func TestWrongAnswerIsTriedAgainOnlyIfItWasLate(t *testing.T) {
	for delay, want := range map[time.Duration]outcomes{time.Second: {"0": core.Fail}, time.Minute: {}} {
		synctest.Test(t, func(t *testing.T) {
			var calls atomic.Int32
			requireOutcomes(t, runFeature(t, faulty(func(r *gtp.Result) error {
				if calls.Add(1) == 2 { // the first is the plainest
					time.Sleep(delay)
					r.Verdict.Status = gtp.Refused
				}
				return nil
			}), onTheRealClock, passingTurns(1)), want)
		})
	}
}

var onTheRealClock = core.Options{Without: []string{suite.Clock}, Timeout: time.Hour}

func passingTurns(count int) (scenarios string) {
	for i := range count {
		scenarios += fmt.Sprintf(`
			Scenario: %d
			* a valid turn from "clerk" that uses "stock.read"
			* the turn is presented
			* the turn passes`, i)
	}
	return scenarios
}

func TestWrongAcceptanceStandsHoweverLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var once sync.Once
		report := runFeature(t, faulty(func(r *gtp.Result) error {
			if r.Verdict.Status != gtp.Pass {
				once.Do(func() {
					time.Sleep(time.Minute)
					r.Verdict = gtp.Verdict{Status: gtp.Pass, HTTPCode: 200}
				})
			}
			return nil
		}), onTheRealClock, passingTurns(1)+"\n* the turn has been presented, and is refused")
		requireOutcomes(t, report, outcomes{"0": core.Fail})
		assert.True(t, report.Cases[0].LetThrough)
	})
}
