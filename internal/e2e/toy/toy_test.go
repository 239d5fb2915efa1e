package toy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/e2e/toy/testdata/toy"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const feature = "testdata/toy/password.feature"

// build returns gtp-conform as it would be with the toy in the list of suites.
func build(t *testing.T) string {
	dir, listPath := t.TempDir(), testenv.Path(t, "runner", "suites.go")
	text, err := os.ReadFile(listPath)
	require.NoError(t, err)
	list := strings.NewReplacer(
		"import (", `import ( "github.com/gtp-conform/gtp-conform/internal/e2e/toy/testdata/toy"`,
		"receipt.Suite(),", "receipt.Suite(), toy.Suite(),",
	).Replace(string(text))
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{listPath: filepath.Join(dir, "suites.go")}})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "suites.go"), []byte(list), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	program := filepath.Join(dir, "gtp-conform")
	run(t, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", filepath.Join(dir, "overlay.json"), "-o", program,
		testenv.Path(t, "cmd", "gtp-conform"))
	return program
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	t.Setenv("GTP_CONFORM_CACHE", t.TempDir())
	out, err := exec.Command(program, args...).CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

// writeVectors does for the toy what `make vectors` does for each suite in the list.
func writeVectors(t *testing.T) string {
	text, err := os.ReadFile(feature)
	require.NoError(t, err)
	cases, err := casefile.Load(toy.Suite(), []suite.File{{Path: feature, Text: text}}, casefile.Every)
	require.NoError(t, err)
	file, err := casefile.Transcribe(toy.Suite(), core.Settings{}, cases)
	require.NoError(t, err)
	require.NotEmpty(t, file.Cases[1].Exchanges[0].Input)
	text, err = file.Lines()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "toy.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestAProtocolIsOneFolderAndOneLine(t *testing.T) {
	program := build(t)
	gate := program + " serve gate"
	for _, args := range [][]string{
		{"--cases", feature},
		{"--cases", feature, "--gate", gate},
		{"--cases", feature, "--adapter", program + " serve adapter"},
		{"--cases", writeVectors(t)},
	} {
		assert.Contains(t, run(t, program, append([]string{"run", "--strict"}, args...)...), "CONFORMS: 2 passed", args)
	}
	assert.Contains(t, run(t, program, "fuzz", "--suite", "toy", "--gate", gate, "--count", "20", "--out", t.TempDir()), "20 cases")

	fixtures := t.TempDir()
	run(t, program, "fixtures", fixtures)
	assert.FileExists(t, filepath.Join(fixtures, "toy.json"))
}
