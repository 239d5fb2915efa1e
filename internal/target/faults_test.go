package target_test

import (
	"context"
	"path"
	"path/filepath"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestHangOnOneCase(t *testing.T) {
	each(t, kinds, []string{"hangs"}, func(t *testing.T, spec runner.Spec) {
		spec.Timeout = impatient
		failure := onlyMarked(t, run(t, spec), core.Error).Failure
		assert.Equal(t, "no answer in time", failure.Got)
		assert.Contains(t, failure.Detail, "--timeout")
	})
}

func TestHangOnEveryCase(t *testing.T) {
	each(t, kinds, []string{"hangs on all"}, func(t *testing.T, spec runner.Spec) {
		spec.Timeout = impatient
		if spec.Hook != "" {
			spec.Timeout = time.Second / 10 // it need not even start
		}
		report := run(t, spec)
		failure := onlyPlainest(t, report, core.Error).Failure
		assert.Equal(t, "no answer in time", failure.Got)
		if spec.Hook != "" {
			assert.Contains(t, failure.Detail, "waited 300ms", "a hook's first run has longer")
			assert.Contains(t, report.Diagnoses[0], "Give a server with --gate")
		}
	})
}

func TestHarmlessHabitsConform(t *testing.T) {
	each(t, kinds, []string{"floods stderr", "chatters", "ignores SIGTERM", "leaves a grandchild"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireConforms(t, report)
		var order []string
		for _, result := range report.Cases {
			order = append(order, path.Base(result.ID))
		}
		assert.Equal(t, []string{"plainest", "before", "marked", "replayed", "held", "no-intent", "after"}, order)
		assert.Empty(t, report.Notes)
	})
}

func TestPassingEverything(t *testing.T) {
	each(t, kinds, []string{"passes everything"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireOutcomes(t, report, outcomes{"before": core.Fail, "marked": core.Fail, "replayed": core.Fail, "held": core.Fail, "no-intent": core.Fail})
		for _, result := range report.Cases {
			assert.Equal(t, result.Outcome == core.Fail, result.LetThrough, result.ID)
		}
	})
}

func TestRefusingEverything(t *testing.T) {
	each(t, kinds, []string{"refuses everything"}, func(t *testing.T, spec runner.Spec) {
		assert.Contains(t, onlyPlainest(t, run(t, spec), core.Fail).Failure.Got, "refused 403")
	})
}

func TestRefusedControlBlocksItsCase(t *testing.T) {
	each(t, kinds, []string{"refuses writes"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec, "no-intent")
		requireOutcomes(t, report, outcomes{"no-intent": core.Blocked})
		assert.Contains(t, report.Cases[0].Reason, "is not accepted either: refused 403")
		assert.Equal(t, core.DoesNotConform, report.Conclusion())
	})
}

func TestCrashIsBlamedOnItsCase(t *testing.T) {
	each(t, kinds, []string{"crashes"}, func(t *testing.T, spec runner.Spec) {
		failure := onlyMarked(t, run(t, spec), core.Error).Failure
		assert.Regexp(t, "exit (status )?7", failure.Got+failure.Detail)
		assert.Contains(t, failure.Log, "out of cheese")
	})
}

func TestCrashAfterAnswering(t *testing.T) {
	each(t, longLived, []string{"answers and crashes", "answers and crashes later"}, func(t *testing.T, spec runner.Spec) {
		failure := onlyMarked(t, run(t, spec), core.Error).Failure
		assert.Equal(t, "answered, then the target ended", failure.Got)
		assert.Contains(t, failure.Log, "out of cheese")
	})
}

func TestCrashAfterTheLastAnswer(t *testing.T) {
	each(t, longLived, []string{"answers and crashes later"}, func(t *testing.T, spec runner.Spec) {
		onlyMarked(t, run(t, spec, "marked"), core.Error)
	})
}

func TestCrashThatNoCaseCausesFailsTheRun(t *testing.T) {
	each(t, servers, []string{"crashes under load", "crashes in time"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireOutcomes(t, report, outcomes{})
		require.Len(t, report.Diagnoses, 1)
		assert.Regexp(t, "exit status 7.*number or timing.*out of cheese", report.Diagnoses[0])
		assert.Equal(t, core.DoesNotConform, report.Conclusion())
	})
}

func TestSilenceUnderLoadIsNoted(t *testing.T) {
	each(t, []string{"gate"}, []string{"drops under load"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireConforms(t, report)
		require.Len(t, report.Notes, 1)
		assert.Contains(t, report.Notes[0], "--jobs")
	})
}

func TestFloodIsCutOff(t *testing.T) {
	each(t, kinds, []string{"floods"}, func(t *testing.T, spec runner.Spec) {
		spec.Timeout = time.Minute
		failure := onlyMarked(t, run(t, spec, "marked", "after"), core.Error).Failure
		assert.Contains(t, failure.Got, "flooded")
		assert.Less(t, len(failure.Got+failure.Detail+failure.Log), 4<<10)
	})
}

func TestGarbageIsNoVerdict(t *testing.T) {
	each(t, kinds, []string{"prints garbage on all"}, func(t *testing.T, spec runner.Spec) {
		if spec.MCP+spec.Adapter != "" { // a stray line is overlooked, so the answer is waited for
			spec.Timeout = impatient
		}
		failure := onlyPlainest(t, run(t, spec), core.Error).Failure
		assert.Contains(t, failure.Detail+failure.Log, "<garbage>")
	})
}

func TestTargetThatNeverStarts(t *testing.T) {
	each(t, longLived, []string{"never starts"}, func(t *testing.T, spec runner.Spec) {
		spec.Timeout = 100 * time.Millisecond
		assert.Regexp(t, "did not listen within 300ms|no answer within 300ms", cannotRun(t, spec))
	})
}

func TestTargetThatEndsAtOnce(t *testing.T) {
	each(t, longLived, []string{"will not start"}, func(t *testing.T, spec runner.Spec) {
		assert.Regexp(t, `exit status 7\n  \| out of cheese\n`, cannotRun(t, spec))
	})
}

func TestTargetThatDoesNotExist(t *testing.T) {
	for _, kind := range kinds {
		assert.Contains(t, cannotRun(t, specFor(kind, shellquote.Join(filepath.Join(t.TempDir(), "absent")))), "cannot start", kind)
	}
}

func TestFarClock(t *testing.T) {
	each(t, []string{"gate"}, []string{"has a far clock"}, func(t *testing.T, spec runner.Spec) {
		assert.Contains(t, cannotRun(t, spec), "the server's clock is 1h0m")
	})
}

func TestInterruption(t *testing.T) {
	each(t, kinds, []string{"hangs"}, func(t *testing.T, spec runner.Spec) {
		spec.Timeout, spec.Jobs = time.Hour, 1
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		report, err := try(ctx, spec, runner.Options{OnProgress: func(done, _ int) {
			if done == 2 {
				time.AfterFunc(late, interrupt)
			}
		}})
		require.NoError(t, err)
		assert.Equal(t, core.Tally{core.Pass: 2, core.Skipped: len(report.Cases) - 2}, report.Tally())
		assert.Equal(t, core.NotRun, report.Conclusion())
	})
}

func TestSecondAnswerIsBlamedOnItsCase(t *testing.T) {
	each(t, []string{"mcp", "adapter"}, []string{"answers twice"}, func(t *testing.T, spec runner.Spec) {
		assert.Regexp(t, `it answered request \d+ twice`, onlyMarked(t, run(t, spec, "marked", "after"), core.Error).Failure.Detail)
	})
}

func TestGateThatOutlivesItsListenerIsRestarted(t *testing.T) {
	each(t, []string{"gate"}, []string{"stops listening"}, func(t *testing.T, spec runner.Spec) {
		assert.Equal(t, "the target stopped listening", onlyMarked(t, run(t, spec, "marked", "after"), core.Error).Failure.Got)
	})
}

func TestGateBehindAForwardedPortIsWaitedFor(t *testing.T) {
	each(t, []string{"gate"}, []string{"hangs up at first"}, func(t *testing.T, spec runner.Spec) {
		requireConforms(t, run(t, spec, "plainest"))
	})
}
