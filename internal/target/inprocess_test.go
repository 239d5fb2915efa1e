package target_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// checker passes each result of the reference through a fault.
type checker struct {
	verifier *gtp.Verifier
	fault    func(*gtp.Result) error
}

func (c checker) Check(ctx context.Context, e gtp.Envelope) (gtp.Result, error) {
	result := must(c.verifier.Check(ctx, e))
	err := c.fault(&result)
	return result, err
}

func faulty(fault func(*gtp.Result) error) core.Target {
	return runner.GTP(func(text []byte, clock func() time.Time) (checker, error) {
		substrate, err := gtp.ParseSubstrate(text)
		substrate.Clock = clock
		return checker{&gtp.Verifier{Substrate: substrate}, fault}, err
	})
}

func inProcess(t *testing.T, opts core.Options, fault func(*gtp.Result) error) *core.Report {
	report, err := runner.Run(t.Context(), faulty(fault), runner.Options{Filter: few, Options: opts})
	require.NoError(t, err)
	return report
}

func TestInProcessFailureIsNeverForgiven(t *testing.T) {
	for got, fail := range map[string]func() error{
		"panicked": func() error { panic("out of cheese") },
		"failed":   func() error { return errors.New("out of cheese") },
	} {
		var failed atomic.Bool
		failure := onlyMarked(t, inProcess(t, core.Options{}, func(r *gtp.Result) error {
			if r.TurnID == "marked" && !failed.Swap(true) {
				return fail()
			}
			return nil
		}), core.Error).Failure
		assert.Equal(t, []string{got, "out of cheese"}, []string{failure.Got, failure.Detail})
	}
}

func TestInProcessWithOneVerdict(t *testing.T) {
	always := func(status gtp.Status) *core.Report {
		return inProcess(t, core.Options{}, func(r *gtp.Result) error {
			r.Verdict = gtp.Verdict{Status: status}
			return nil
		})
	}
	onlyPlainest(t, always(gtp.Refused), core.Fail)
	onlyPlainest(t, always("MAYBE"), core.Error)
	assert.Equal(t, core.Pass, named(always(gtp.Pass), "after").Outcome)
	assert.True(t, named(always(gtp.Pass), "held").LetThrough)
}

func TestVerifierThatIgnoresItsClockIsToldOnce(t *testing.T) {
	report, err := runner.Run(t.Context(), runner.GTP(func(text []byte, _ func() time.Time) (*gtp.Verifier, error) {
		substrate, err := gtp.ParseSubstrate(text)
		return &gtp.Verifier{Substrate: substrate}, err
	}), runner.Options{Filter: runner.Filter{IDs: []string{"gtp/envelope/plainest", "gtp-mcp/binding/plainest"}}})
	require.NoError(t, err)
	assert.Equal(t, core.Tally{core.Fail: 2}, report.Tally())
	require.Len(t, report.Diagnoses, 1)
	assert.Contains(t, report.Diagnoses[0], "on the real clock only")
}
