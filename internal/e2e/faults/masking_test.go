package faults_test

import (
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/depth"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestAKnownHoleMasksNoOtherInItsWay(t *testing.T) {
	got := func(gap httpGap) string { return runOnly(t, gap.gate(), "gtp/ways/upgrade").Cases[0].Failure.Got }
	wider := exempting(func(r *http.Request) bool { return upgradeGap(r, nil) || hasHeader("Last-Event-ID")(r) })
	one := got(upgradeGap)
	assert.Equal(t, one, got(upgradeGap))
	assert.NotEqual(t, one, got(wider))
}

func TestASkipMasksNoLetThrough(t *testing.T) {
	for _, id := range []string{"gtp/ways/upgrade", "gtp/history/after-a-valid-one", "gtp/history/changed-copy"} {
		report := runOnly(t, exempting(func(*http.Request) bool { return true }).gate(), id)
		assert.Equal(t, core.Skipped, report.Cases[0].Outcome, id)
		assert.Equal(t, core.DoesNotConform, report.Conclusion(), id)
	}
}

func TestAHangMasksNoLetThrough(t *testing.T) {
	tested := gtpsuite.Suite()
	subject := depth.OfGate(tested, 0)
	var racing atomic.Bool
	target := exempting(func(r *http.Request) bool {
		if racing.Load() && r.Header.Get(gtp.FieldSignatureInput) == "" { // the unsigned message
			<-r.Context().Done()
		}
		return true
	}).gate()
	defer func() { require.NoError(t, target.Close()) }()
	c := subject.Cases()[0]
	c.Continuation = func(out suite.Sender) error {
		racing.Store(true)
		defer racing.Store(false)
		out.Send(suite.Outgoing{Recipe: subject.Stopped[0].Recipe}, suite.Outgoing{Recipe: subject.Stopped[1].Recipe, Because: "it is forged"})
		return nil
	}
	session, err := engine.Start(t.Context(), target, core.Options{Without: []string{"clock"}, Timeout: 500 * time.Millisecond})
	require.NoError(t, err)
	run, err := session.Prepare(t.Context(), tested)
	require.NoError(t, err)
	result, err := run.Answer(t.Context(), &c)
	require.NoError(t, err)
	assert.Equal(t, core.Fail, result.Outcome)
	assert.True(t, result.LetThrough)
}
