package target_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var onlyAdapter = []string{"adapter"}

func TestAdapterWithABadHello(t *testing.T) {
	each(t, onlyAdapter, []string{"speaks another protocol", "declares nothing"}, func(t *testing.T, spec runner.Spec) {
		assert.Regexp(t, "speaks protocol 2, not 1|declares no suite", cannotRun(t, spec))
	})
}

func TestAdapterErrorIsNeverForgiven(t *testing.T) {
	each(t, onlyAdapter, []string{"throws once", "disowns verify"}, func(t *testing.T, spec runner.Spec) {
		assert.Regexp(t, "TypeError|the target declares all", onlyMarked(t, run(t, spec), core.Error).Failure.Detail)
	})
}

func TestAdapterMayLackWhatItDoesNotDeclare(t *testing.T) {
	each(t, onlyAdapter, []string{"lacks body"}, func(t *testing.T, spec runner.Spec) {
		assert.Equal(t, `the target lacks the capability "body"`, onlyMarked(t, run(t, spec), core.Skipped).Reason)
	})
}

func TestAdapterWithAWrongIDIsNotWaitedFor(t *testing.T) {
	each(t, onlyAdapter, []string{"mistakes the id"}, func(t *testing.T, spec runner.Spec) {
		spec.Timeout = time.Hour
		assert.Contains(t, onlyMarked(t, run(t, spec, "marked", "after"), core.Error).Failure.Detail, "which no request had")
	})
}
