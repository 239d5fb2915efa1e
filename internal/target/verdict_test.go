package target_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// checkingBodies runs a few cases on a gate that gives its verifier the body of only some requests.
func checkingBodies(t *testing.T, checks func(*http.Request) bool) *core.Report {
	report, err := runner.Run(t.Context(), runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		verifier := &gtp.Verifier{Substrate: must(gtp.ParseSubstrate(text))}
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := must(io.ReadAll(r.Body))
			r.Body = io.NopCloser(bytes.NewReader(body))
			if checks(r) {
				verifier.Middleware(app).ServeHTTP(w, r)
			} else if verdict := must(verifier.Check(r.Context(), gtp.FromRequest(r))).Verdict; verdict.Status == gtp.Pass {
				app.ServeHTTP(w, r)
			} else {
				w.WriteHeader(verdict.HTTPCode)
			}
		}), nil
	}), runner.Options{Filter: runner.Filter{IDs: []string{"gtp/body/protected", "gtp/body/digest-missing", "gtp/body/changed-read"}}})
	require.NoError(t, err)
	return report
}

func TestHalfACheckIsAFault(t *testing.T) {
	t.Parallel()
	withDigest := checkingBodies(t, func(r *http.Request) bool { return r.Header.Get(gtp.FieldDigest) != "" })
	requireOutcomes(t, withDigest, outcomes{"protected": core.Fail, "digest-missing": core.Fail})

	onWrites := checkingBodies(t, func(r *http.Request) bool { return strings.Contains(r.Header.Get(gtp.FieldCapability), "can_act") })
	requireOutcomes(t, onWrites, outcomes{"changed-read": core.Fail})
}

func TestVerdictNamesACheckThatIsLacking(t *testing.T) {
	t.Parallel()
	report := checkingBodies(t, func(*http.Request) bool { return false })
	require.Equal(t, core.Conforms, report.Conclusion())
	for _, write := range []func(io.Writer, core.Results) error{
		reports.Markdown, reports.HTML, reports.JUnit,
		func(w io.Writer, results core.Results) error { return reports.Terminal(w, results, reports.Screen{}) },
	} {
		var text strings.Builder
		require.NoError(t, write(&text, report))
		assert.Contains(t, text.String(), "1 wrongly let through; does not check bodies")
	}
	assert.Equal(t, []string{"bodies"}, report.Suites[0].Unchecked)
}

func TestMustStopFailsOnlyWhatIsLetThrough(t *testing.T) {
	for status, want := range map[gtp.Status]core.Outcome{gtp.Pass: core.Fail, gtp.Paused: core.Warn} {
		report := runFeature(t, faulty(func(r *gtp.Result) error {
			if r.Verdict.Status == gtp.Refused {
				r.Verdict = gtp.Verdict{Status: status}
			}
			return nil
		}), core.Options{}, "@should @must-stop"+passingTurns(1)+"\n* the turn has been presented, and is refused")
		requireOutcomes(t, report, outcomes{"0": want})
	}
}

func TestAdapterThatWouldVerifyNothingCannotBeTested(t *testing.T) {
	t.Parallel()
	for fault, want := range map[string]string{
		"misspells a capability":    `"verfy", which is no capability of gtp; did you mean verify?`,
		"misspells a suite":         "did you mean gtp-mcp?",
		"forgets to declare verify": "would verify nothing",
		"verifies nothing":          "would verify nothing",
	} {
		_, err := try(t.Context(), actorSpec(t, "adapter", fault), runner.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestServerWithNoWriteToolMustBeSaidToHaveNone(t *testing.T) {
	each(t, onlyMCP, []string{"lists only a read"}, func(t *testing.T, spec runner.Spec) {
		assert.Contains(t, cannotRun(t, spec), "no write could be tested")
		spec.Tools = []core.Tool{{Name: "stock.read", Role: core.Read}}
		assert.Equal(t, core.Conforms, run(t, spec, "plainest").Conclusion())
	})
}

func TestFailureShowsItsOwnStderr(t *testing.T) {
	each(t, []string{"gate"}, []string{"logs and throws", "logs and crashes"}, func(t *testing.T, spec runner.Spec) {
		log := onlyMarked(t, run(t, spec), core.Error).Failure.Log
		assert.Contains(t, log, `judging id="marked"`)
		assert.Equal(t, 1, strings.Count(log, "judging"), log)
	})
}
