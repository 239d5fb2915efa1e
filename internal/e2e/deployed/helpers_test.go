package deployed_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// each parses lines of routes or tools.
func each[T any](t testing.TB, parse func(string) (T, error), lines ...string) (parsed []T) {
	for _, line := range lines {
		value, err := parse(line)
		require.NoError(t, err)
		parsed = append(parsed, value)
	}
	return parsed
}

// withFixtures writes the fixtures for a spec, and returns the path of its substrate.
func withFixtures(t *testing.T, spec *runner.Spec) string {
	spec.Fixtures = t.TempDir()
	require.NoError(t, fixtures.Write(spec.Fixtures, runner.Suites(), nil, core.Settings{Deployment: spec.Deployment}))
	return filepath.Join(spec.Fixtures, "substrate.json")
}

func verifierOn(t *testing.T, path string) *ref.Verifier {
	substrate, err := ref.LoadSubstrate(path)
	require.NoError(t, err)
	return &ref.Verifier{Substrate: substrate, Nonces: replay.NewMemory(0)}
}

func tryRun(t *testing.T, spec runner.Spec, ids ...string) (*core.Report, error) {
	target, options, err := spec.Open()
	if err != nil {
		return nil, err
	}
	return runner.Run(t.Context(), target, runner.Options{Options: options, Filter: runner.Filter{IDs: ids}})
}

// runMost checks a target on all cases but those that send thousands of turns.
func runMost(t *testing.T, spec runner.Spec) *core.Report {
	t.Helper()
	features, err := filepath.Glob(testenv.Path(t, "features", "gtp", "*.feature"))
	require.NoError(t, err)
	ids := []string{"gtp/replay/same-envelope"}
	for _, feature := range features {
		if topic := strings.TrimSuffix(filepath.Base(feature), ".feature"); topic != "replay" {
			ids = append(ids, "gtp/"+topic)
		}
	}
	if spec.Routes != nil {
		ids = append(ids, "gtp/routes")
	} else if spec.MCP != "" { // each is sent in two eras
		ids = []string{"gtp/capability", "gtp/commit", "gtp/levels", "gtp/trust", "gtp-mcp/arguments", "gtp-mcp/binding", "gtp-mcp/tools"}
	}
	return run(t, spec, ids...)
}

// run checks a target on the cases with some ids, or on all.
func run(t *testing.T, spec runner.Spec, ids ...string) *core.Report {
	t.Helper()
	report, err := tryRun(t, spec, ids...)
	if err != nil {
		require.FailNow(t, reports.Error(err))
	}
	return report
}

// assertNoAlarm checks that a right target got no failure, warning or diagnosis.
func assertNoAlarm(t *testing.T, report *core.Report) {
	t.Helper()
	for _, result := range reports.Failures(report) {
		t.Error(reports.Failure(result))
	}
	assert.Empty(t, report.Diagnoses)
	assert.Zero(t, report.Tally()[core.Blocked])
	assert.Positive(t, report.Tally()[core.Pass])
}

// assertDiagnosis checks that a run failed with one diagnosis, which has each text in it.
func assertDiagnosis(t *testing.T, report *core.Report, texts ...string) {
	t.Helper()
	assert.Equal(t, core.DoesNotConform, report.Conclusion())
	require.Len(t, report.Diagnoses, 1)
	for _, text := range texts {
		assert.Contains(t, report.Diagnoses[0], text)
	}
}

// assertFuzzFindsNothing fuzzes a right target.
func assertFuzzFindsNothing(t *testing.T, spec runner.Spec) {
	t.Helper()
	assert.Empty(t, fuzzed(t, spec))
}

// fuzzed returns the failures that the fuzzer finds.
func fuzzed(t *testing.T, spec runner.Spec) (failures []string) {
	target, options, err := spec.Open()
	require.NoError(t, err)
	report, err := fuzz.Run(t.Context(), target, fuzz.Options{Options: options, Seed: 1, Cases: 200})
	require.NoError(t, err)
	require.Positive(t, report.Cases)
	for _, finding := range report.Findings {
		failures = append(failures, reports.Failure(finding.Result))
	}
	return failures
}

func resultOf(t *testing.T, report *core.Report, id string) core.Result {
	t.Helper()
	for _, result := range report.Cases {
		if result.ID == id {
			return result
		}
	}
	require.FailNow(t, "no case "+id)
	return core.Result{}
}

// gaps joins the reasons for which must cases were skipped.
func gaps(report *core.Report) string {
	var reasons []string
	for _, result := range report.Cases {
		if result.LeavesGap() {
			reasons = append(reasons, result.Reason)
		}
	}
	return strings.Join(reasons, "\n")
}
