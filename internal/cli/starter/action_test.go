package starter_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

type step struct {
	ID, Run string
	Env     map[string]string
}

func actionSteps(t *testing.T) map[string]step {
	text, err := os.ReadFile(testenv.Path(t, "action.yml"))
	require.NoError(t, err)
	var action struct{ Runs struct{ Steps []step } }
	require.NoError(t, yaml.Unmarshal(text, &action))
	steps := map[string]step{}
	for _, s := range action.Runs.Steps {
		steps[s.ID] = s
	}
	return steps
}

var expression = regexp.MustCompile(`\$\{\{ (\S+) \}\}`)

// execute runs a step's script as GitHub does, given the value of each expression.
func (s step) execute(t *testing.T, values map[string]string) (string, error) {
	cmd := exec.Command(testenv.Need(t, "bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", s.Run)
	cmd.Env = os.Environ()
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+expression.ReplaceAllStringFunc(value, func(e string) string { return values[strings.Trim(e, "${} ")] }))
	}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestNoScriptOfTheActionHoldsAnExpression(t *testing.T) {
	shellcheck := testenv.Need(t, "shellcheck")
	for id, s := range actionSteps(t) {
		assert.NotContains(t, s.Run, "${{", id)
		cmd := exec.Command(shellcheck, "--shell=bash", "-")
		cmd.Stdin = strings.NewReader(s.Run)
		out, err := cmd.CombinedOutput()
		assert.NoError(t, err, "%s", out)
	}
}

func TestTheActionBuildsAndRuns(t *testing.T) {
	steps, temp := actionSteps(t), t.TempDir()
	t.Setenv("GITHUB_ACTIONS", "") // or its failures would annotate a real job
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	t.Setenv("GITHUB_ACTION_PATH", testenv.Path(t))
	t.Setenv("GITHUB_OUTPUT", filepath.Join(temp, "output"))
	t.Setenv("RUNNER_TEMP", temp)
	t.Setenv("GTP_CONFORM_CACHE", temp)
	t.Chdir(t.TempDir())

	out, err := steps["build"].execute(t, nil)
	require.NoError(t, err, out)
	output, err := os.ReadFile(os.Getenv("GITHUB_OUTPUT"))
	require.NoError(t, err)
	binary := string(bytes.TrimSpace(bytes.TrimPrefix(output, []byte("binary="))))
	values := map[string]string{"steps.build.outputs.binary": binary}

	out, err = steps["run"].execute(t, values)
	require.Error(t, err)
	assert.Contains(t, out, "needs one of the inputs")

	const folder = `a b"; touch made; $(touch made)`
	require.NoError(t, os.WriteFile("known.txt", []byte("format 1\n"), 0o644))
	values["inputs.adapter"], values["inputs.known-failures"] = "'"+binary+"' serve adapter", "known.txt"
	values["inputs.reports"], values["inputs.args"] = folder, "--suite\r\n  gtp\n\n--case=*/plainest\n"
	out, err = steps["run"].execute(t, values)
	require.NoError(t, err, out)
	assert.Contains(t, out, "CONFORMS: 1 passed")
	assert.NoFileExists(t, "made")
	for _, report := range []string{"report.json", "junit.xml", "report.html"} {
		assert.FileExists(t, filepath.Join(folder, report))
	}

	values["inputs.adapter"] = "false"
	_, err = steps["run"].execute(t, values)
	assert.Error(t, err, "the job must fail with the run")
}
