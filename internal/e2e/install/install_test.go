package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

const module = "github.com/gtp-conform/gtp-conform"

func run(t *testing.T, dir string, env []string, command ...string) string {
	t.Helper()
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return string(out)
}

func TestInstalledProgramsRunOutsideTheCheckout(t *testing.T) {
	bin := t.TempDir()
	run(t, testenv.Path(t), []string{"GOBIN=" + bin}, "go", "install", "./cmd/...")
	out := run(t, bin, []string{"GTP_CONFORM_CACHE=" + bin}, filepath.Join(bin, "gtp-conform"), "run", "--hook", "./gtp-check", "--rule", "GTP-009")
	assert.Contains(t, out, "CONFORMS")
}

func TestVerifiersLinkNoHeavyLibrary(t *testing.T) {
	deps := run(t, testenv.Path(t), nil, "go", "list", "-deps", "./cmd/gtp-check", "./reference/gtp", "./reference/httpsig",
		"./reference/webbotauth", "./reference/receipt")
	require.Contains(t, deps, module+"/reference/replay")
	for _, heavy := range []string{"redis", "jackc", "modelcontextprotocol", "cucumber", module + "/runner", "\ntesting\n"} {
		assert.NotContains(t, deps, heavy)
	}
}

func TestAnotherModuleImportsTheRunner(t *testing.T) {
	dir, root := t.TempDir(), testenv.Path(t)
	read := func(name string) string {
		text, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		return string(text)
	}
	// It starts from our own requirements, so that nothing has to be downloaded.
	for name, text := range map[string]string{
		"go.mod": strings.Replace(read("go.mod"), module, "example.com/gate", 1), "go.sum": read("go.sum"),
		"gate_test.go": read("internal/e2e/install/testdata/gate_test.go"),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	run(t, dir, nil, "go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+root)
	out := run(t, dir, nil, "go", "test", "-v", "-vet=off", ".")
	assert.Contains(t, out, "--- PASS: TestGate/gtp/commit/irreversible-unknown-mode")
	assert.Contains(t, out, "--- PASS: FuzzGate/seed#99")
}
