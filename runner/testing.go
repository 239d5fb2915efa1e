package runner

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/kballard/go-shellquote"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Test checks a target, with a subtest for each case. A warning is logged and
// does not fail. The last thing logged is what the run left untested.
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
	for _, result := range report.Cases {
		t.Run(result.ID, func(t *testing.T) { show(t, result, opts.Strict) })
	}
	for _, problem := range reports.Problems(report) {
		t.Error(problem)
	}
	t.Log(reports.Summary(report))
}

// show makes a subtest of a result. A place in this file would tell the reader nothing, so none is printed with a failure.
func show(t *testing.T, result core.Result, strict bool) {
	if result.Failure == nil {
		if result.Outcome != core.Pass { // a diagnosis fails the test for what is blocked
			t.Skip(result.Reason)
		}
		return
	}
	result.Failure.Again = shellquote.Join("go", "test", "-run", regexp.QuoteMeta(t.Name())+"$")
	fmt.Fprint(t.Output(), reports.Failure(result))
	if result.FailsRun(strict) {
		t.Fail()
	}
}
