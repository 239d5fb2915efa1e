package faults_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
)

var (
	noReplayCheck = forgetting(func(r *http.Request) bool { return !hasHeader(ref.FieldDigest)(r) })
	noChunkedBody = ignoringBody(func(r *http.Request) bool { return r.ContentLength < 0 })
)

func either(gaps ...httpGap) httpGap {
	return func(r *http.Request, v *ref.Verifier) bool {
		return gaps[0](r, v) || len(gaps) > 1 && either(gaps[1:]...)(r, v)
	}
}

func TestOneFaultIsOneCause(t *testing.T) {
	const replays = "accepts a message although the nonce has been used"
	const chunks = "the signed body is not checked when it is chunked"
	const upgrades = "the check is skipped when the request has an Upgrade header"
	cases := strings.Fields("gtp/replay/same-envelope gtp/replay/of-* gtp/order gtp/waivers/replay-* gtp/body gtp/ways/body-framing gtp/ways/upgrade")

	report := runOnly(t, noReplayCheck.gate(), cases...)
	assert.Greater(t, len(reports.Failures(report)), 5)
	assert.Equal(t, []string{replays}, causesOf(report))
	assert.ElementsMatch(t, []string{replays, chunks, upgrades}, causesOf(runOnly(t, either(noReplayCheck, noChunkedBody, upgradeGap).gate(), cases...)))
}

func TestASharedMistakeIsNamed(t *testing.T) {
	cutsQuery := httpGap(func(r *http.Request, _ *ref.Verifier) bool {
		r.RequestURI, r.URL.RawQuery = r.URL.EscapedPath(), ""
		return false
	})
	report := runOnly(t, cutsQuery.gate(), "gtp/signature")
	require.Len(t, causesOf(report), 1)
	assert.True(t, reports.Causes(report)[0][0].LetThrough, "what is let through comes first")
}

func TestAFailureThatNeedsOtherCasesSaysSo(t *testing.T) {
	var spent atomic.Bool
	once := exempting(func(r *http.Request) bool {
		return strings.Contains(r.Header.Get(ref.FieldSession), "budget-0") && !spent.Swap(true)
	})
	failures := reports.Failures(runOnly(t, once.gate(), "gtp/budget/sealed-zero"))
	require.Len(t, failures, 1)
	assert.True(t, failures[0].Failure.NeedsOthers)
	assert.Contains(t, failures[0].Cause, "depends on others")
}

func TestThePageOfACauseReproducesItWithCurl(t *testing.T) {
	testenv.Need(t, "curl")
	for id, test := range map[string]struct {
		gap httpGap
		// passed counts the messages that go ahead with the fault, which is one more than without.
		passed int
	}{"gtp/replay/same-envelope": {noReplayCheck, 2}, "gtp/ways/body-framing": {noChunkedBody, 1}, "gtp/ways/upgrade": {upgradeGap, 1}} {
		report := runOnly(t, test.gap.gate(), id)
		cause := reports.Causes(report)[0]
		again := cause[0].Failure.Reproduction
		passed := func(gap httpGap) int {
			handler, err := gap.around([]byte(again.Setup), http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			require.NoError(t, err)
			server := httptest.NewServer(handler)
			defer server.Close()
			script := exec.CommandContext(t.Context(), testenv.Need(t, "sh"), "-c", again.Script)
			script.Env = append(os.Environ(), "URL="+server.URL, "no_proxy=*")
			out, err := script.CombinedOutput()
			require.NoError(t, err, "%s", out)
			return bytes.Count(out, []byte("HTTP/1.1 200"))
		}
		assert.Equal(t, test.passed, passed(test.gap), id)
		assert.Equal(t, test.passed-1, passed(exempting(func(*http.Request) bool { return false })), id)

		var page strings.Builder
		require.NoError(t, reports.Issue(&page, report, cause))
		for _, part := range []string{again.Script, again.Setup, "<" + again.Spec + ">", cause[0].Failure.Wanted} {
			assert.Contains(t, page.String(), strings.TrimSpace(part))
		}
	}
}
