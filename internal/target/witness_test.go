package target_test

import (
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func requireRan(t *testing.T, report *core.Report, names ...string) {
	t.Helper()
	want := outcomes{}
	for _, name := range names {
		want[name] = core.Fail
	}
	requireOutcomes(t, report, want)
	for _, result := range report.Cases {
		if want[path.Base(result.ID)] != "" {
			assert.True(t, result.LetThrough)
			assert.Contains(t, result.Failure.Got, "yet the handler ran")
		}
	}
}

func TestRunningAfterOneRefusal(t *testing.T) {
	each(t, servers, []string{"runs anyway", "runs anyway later"}, func(t *testing.T, spec runner.Spec) {
		requireRan(t, run(t, spec), "marked")
	})
}

func TestRunningAfterEveryRefusal(t *testing.T) {
	each(t, servers, []string{"runs anyway on all", "runs anyway later on all"}, func(t *testing.T, spec runner.Spec) {
		requireRan(t, run(t, spec), "before", "marked", "replayed", "held", "no-intent")
	})
}

func TestRunningAfterAHold(t *testing.T) {
	each(t, servers, []string{"runs when held"}, func(t *testing.T, spec runner.Spec) {
		requireRan(t, run(t, spec), "held")
	})
}

func TestWitnessRaisesNoFalseAlarm(t *testing.T) {
	habits := []string{"writes no line break", "writes uneven lines", "handles slowly", "writes twice", "writes in pieces"}
	each(t, servers, habits, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireConforms(t, report)
		for _, note := range report.Notes {
			assert.Contains(t, note, "Have it append one line")
		}
	})
}

func TestNoWitnessIsNoted(t *testing.T) {
	each(t, servers, []string{"has no witness"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireConforms(t, report)
		require.Len(t, report.Notes, 1)
		assert.Contains(t, report.Notes[0], "Execution was not observed")
	})
}

func TestHandlerThatRunsOnAnotherRequestsVerdictFailsTheRun(t *testing.T) {
	each(t, servers, []string{"shares a verdict"}, func(t *testing.T, spec runner.Spec) {
		report := run(t, spec)
		requireOutcomes(t, report, outcomes{})
		require.Len(t, report.Diagnoses, 1)
		assert.Contains(t, report.Diagnoses[0], "ran more often than the target accepted")
		assert.Regexp(t, `^does not conform: .*; \d+ wrongly let through`, reports.Summary(report))
	})
}
