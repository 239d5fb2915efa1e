package runner

import (
	"testing"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Test checks a target, with a subtest for each case. A warning is logged and does not fail.
func Test(t *testing.T, target core.Target) {
	t.Helper()
	TestWith(t, target, Options{})
}

// TestWith is [Test] with options.
func TestWith(t *testing.T, target core.Target, opts Options) {
	t.Helper()
	report, err := Run(t.Context(), target, opts)
	if err != nil {
		t.Fatal(reports.Error(err))
	}
	for _, problem := range reports.Problems(report) {
		t.Error(problem)
	}
	for _, result := range report.Cases {
		t.Run(result.ID, func(t *testing.T) {
			switch {
			case result.Failure == nil && result.Outcome != core.Pass: // a diagnosis has failed the test for what is blocked
				t.Skip(result.Reason)
			case result.FailsRun(opts.Strict):
				t.Error("\n" + reports.Failure(result))
			case result.Failure != nil:
				t.Log("\n" + reports.Failure(result))
			}
		})
	}
}
