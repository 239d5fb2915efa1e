package soak_test

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/fixtures"
	"github.com/gtp-conform/gtp-conform/internal/testenv"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
	gtpsuite "github.com/gtp-conform/gtp-conform/runner/suite/gtp"
)

var (
	duration = flag.Duration("load", time.Second, "how long the gate is held at saturation")
	kills    = flag.Int("kills", 50, "how many times the hook is killed")
)

// shop is a fixtures folder, and the clerk's signer.
type shop struct {
	substrate string
	signer    gtp.Signer
}

func newShop(t *testing.T) shop {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, fixtures.Write(dir, runner.Suites()))
	keys, err := fixtures.Read(dir, runner.Suites(), core.Deployment{})
	require.NoError(t, err)
	return shop{filepath.Join(dir, "substrate.json"), gtp.Signer{Key: keys.Private("clerk"), KeyID: gtpsuite.Drivers["clerk"].KeyID}}
}

// build returns the path of one of the module's commands, built as users build it.
func build(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	cmd := exec.Command("go", "build", "-o", dir+string(filepath.Separator), "./cmd/"+name)
	cmd.Dir = testenv.Path(t)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
	return filepath.Join(dir, name)
}
