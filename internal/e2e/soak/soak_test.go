package soak_test

import (
	"flag"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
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
	require.NoError(t, fixtures.Write(dir, runner.Suites(), nil, core.Settings{}))
	keys, err := fixtures.Read(dir, runner.Suites(), core.Deployment{})
	require.NoError(t, err)
	return shop{filepath.Join(dir, "substrate.json"), gtp.Signer{Key: keys.Private("clerk"), KeyID: gtpsuite.Drivers["clerk"].KeyID}}
}
