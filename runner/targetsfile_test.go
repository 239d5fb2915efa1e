package runner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/runner"
)

func targetsIn(t *testing.T, dir, text string) ([]runner.Entry, error) {
	path := filepath.Join(dir, "targets.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return runner.ReadTargets(path)
}

func TestTargetsFile(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "witness")
	text := `version: 1
targets:
  - {name: ours, reference: true}

  - name: theirs  # staging
    gate: https://127.0.0.1:8443
    suites: [GTP]
    fixtures: keys
    ca: tls/ca.pem
    witness: ` + elsewhere + `
    timeout: 30s
`
	want := []runner.Entry{
		{Name: "ours", Reference: true, Spec: runner.Spec{Dir: dir}},
		{Name: "theirs", Suites: []string{"gtp"}, Spec: runner.Spec{
			Gate: "https://127.0.0.1:8443", Dir: dir, Fixtures: filepath.Join(dir, "keys"), Witness: elsewhere,
			Timeout: 30 * time.Second, Transport: runner.Transport{CA: filepath.Join(dir, "tls", "ca.pem")},
		}},
	}
	for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "---\n"} {
		entries, err := targetsIn(t, dir, saved)
		require.NoError(t, err)
		assert.Equal(t, want, entries)
	}
}

func TestBadTargetsFile(t *testing.T) {
	const start = "version: 1\ntargets:\n  - name: a\n    hook: ./a\n"
	for text, problem := range map[string]string{
		"":                                   `it needs the line "version: 1"`,
		"version: 2\nfuture: 1\n":            "it has version 2, and this release reads version 1",
		strings.Repeat("\n", 3<<20):          "larger than 1 MiB",
		"version: 1\n":                       `it lists no "targets"`,
		"version: 1\ntargets:\n  a: b\n":     "line 3: wanted a list",
		start + "    timout: 1s\n":           `line 5: the key "timout" is not known here; did you mean timeout`,
		start + "    call-path: /x\n":        `line 5: the key "call-path" is not known here; it belongs under "gtp"`,
		start + "      jobs: 1\n":            "line 5: a key cannot start here: check the indent",
		start + "    hook: ./b\n":            `line 5: mapping key "hook" already defined at line 4`,
		start + "    timeout: 30\n":          "line 5: wanted a duration such as 30s",
		start + "    with: body\n":           "line 5: wanted a list",
		start + "    with: [bdy]\n":          `line 3: there is no capability "bdy"; did you mean body`,
		start + "    suites: [gpt]\n":        `line 3: there is no suite "gpt"`,
		start + "    gate: ./a\n":            `line 3: "a" needs exactly one of`,
		start + "  - name: b\n":              `line 5: "b" needs exactly one of`,
		start + "  -\n":                      `line 5: the target has no "name"`,
		start + "  - {name: A, hook: ./b}\n": `line 5: the name "A" is taken by line 3`,
		start + "\tjobs: 1\n":                "tab",
		start + "---\n" + start:              "one YAML document",
	} {
		_, err := targetsIn(t, t.TempDir(), text)
		require.ErrorContains(t, err, problem, text)
		assert.ErrorContains(t, err, "targets.yaml: ")
	}
}

func TestInteropTargetsAreReadable(t *testing.T) {
	found, err := runner.ReadTargets(testenv.Path(t, "interop", "targets.yaml"), "node-hook", "Reference")
	require.NoError(t, err)
	require.Len(t, found, 2)
	assert.True(t, found[0].Reference)
}
