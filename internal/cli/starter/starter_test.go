package starter_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/starter"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// begin writes a starter in a new project, and makes that the working directory.
func begin(t *testing.T, name string) starter.Language {
	language, err := starter.Find(name)
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	_, err = language.Write(".", starter.LocalAction)
	require.NoError(t, err)
	return language
}

func run(t *testing.T, language starter.Language, ids ...string) (*core.Report, string) {
	testenv.Need(t, strings.Fields(language.Command)[0])
	target, options, err := runner.Spec{Adapter: language.Command, Timeout: time.Minute}.Open()
	require.NoError(t, err)
	report, err := runner.Run(t.Context(), target, runner.Options{Filter: runner.Filter{IDs: ids}, Options: options})
	require.NoError(t, err)
	var shown bytes.Buffer
	require.NoError(t, reports.Terminal(&shown, report, reports.Screen{}))
	return report, shown.String()
}

func TestAStarterSaysWhatToFillIn(t *testing.T) {
	for _, name := range starter.Names() {
		t.Run(name, func(t *testing.T) {
			language := begin(t, name)
			text, err := os.ReadFile(language.Adapter)
			require.NoError(t, err)
			assert.Less(t, bytes.Count(text, []byte("\n")), 50)
			assert.Equal(t, 2, bytes.Count(text, []byte("TODO:")))

			report, shown := run(t, language, "gtp/envelope")
			assert.Equal(t, 1, report.Conclusion().ExitCode())
			assert.Zero(t, report.Tally()[core.Pass])
			assert.Contains(t, shown, `It declares "verify" but answers "unsupported"`)
		})
	}
}

// fillIn replaces the lines with the two TODOs.
func fillIn(t *testing.T, language starter.Language, answers ...string) {
	text, err := os.ReadFile(language.Adapter)
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		if strings.Contains(line, "TODO:") {
			lines[i], answers = answers[0], answers[1:]
		}
	}
	require.NoError(t, os.WriteFile(language.Adapter, []byte(strings.Join(lines, "\n")), 0o644))
}

func TestAFilledInStarterPasses(t *testing.T) {
	example := os.DirFS(testenv.Path(t, "interop", "gtp-node"))
	language := begin(t, "node")
	require.NoError(t, os.CopyFS("lib", example))
	fillIn(t, language,
		`return { ...substrate, seenNonces: new Map() };`,
		`return (await import('../lib/verifier.mjs')).checkTurn(input.envelope, { ...verifier, now });`)
	report, shown := run(t, language)
	assert.Zero(t, report.Conclusion().ExitCode(), shown)
	assert.Positive(t, report.Tally()[core.Pass])
}

func TestTheOtherStartersCarryAVerdict(t *testing.T) {
	for name, answers := range map[string][]string{
		"python": {"    return substrate", `    return {"verdict": {"status": "PASS"}}`},
		"go":     {"", "return json.RawMessage(`{\"verdict\":{\"status\":\"PASS\"}}`), nil"},
	} {
		t.Run(name, func(t *testing.T) {
			language := begin(t, name)
			fillIn(t, language, answers...)
			report, shown := run(t, language, "gtp/envelope")
			assert.Positive(t, report.Tally()[core.Pass])
			assert.Zero(t, report.Tally()[core.Error])
			assert.Contains(t, shown, "wrongly let through")
		})
	}
}

// actionlint checks the workflow's inputs against the action, which it finds where the submodule would be.
func TestTheWorkflowIsValid(t *testing.T) {
	actionlint := testenv.Need(t, "actionlint")
	action, err := os.ReadFile(testenv.Path(t, "action.yml"))
	require.NoError(t, err)
	for _, name := range starter.Names() {
		begin(t, name)
		require.NoError(t, os.Mkdir(".git", 0o755))
		require.NoError(t, os.Mkdir(starter.LocalAction, 0o755))
		lint := func(action []byte) (string, error) {
			require.NoError(t, os.WriteFile(filepath.Join(starter.LocalAction, "action.yml"), action, 0o644))
			out, err := exec.Command(actionlint).CombinedOutput()
			return string(out), err
		}
		out, err := lint(action)
		require.NoError(t, err, out)
		out, _ = lint(bytes.Replace(action, []byte("known-failures:"), []byte("renamed:"), 1))
		assert.Contains(t, out, `input "known-failures" is not defined`)
	}
}
