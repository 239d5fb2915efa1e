package reports_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestAnIssueShowsNothingSignedWithTheRunsKeys(t *testing.T) {
	sent := &core.Failure{Sent: []core.Line{{Text: "real keys", Role: core.Essential}}}
	r := &core.Report{Carrier: core.Gate, Cases: []core.Result{
		{Outcome: core.Known, Cause: "one", Failure: &core.Failure{Reproduction: &core.Reproduction{Messages: []string{"test keys"}}}},
		{Outcome: core.Fail, Cause: "one", Failure: sent},
		{Outcome: core.Fail, Cause: "another", Failure: sent},
	}}
	page := func(i int) string {
		var text strings.Builder
		require.NoError(t, reports.Issue(&text, r, reports.Cause{&r.Cases[i]}))
		return text.String()
	}
	assert.Contains(t, page(1), "test keys")
	assert.NotContains(t, page(1)+page(2), "real keys")
	r.Carrier = core.Client
	assert.Contains(t, page(2), "real keys")
}
