package serve_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/serve"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/runner/suite/webbotauth"
)

func webBotAuthGate(t *testing.T, site []byte, exposed bool) (http.Handler, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "site.json")
	require.NoError(t, os.WriteFile(path, site, 0o600))
	return serve.Gate(t.Context(), serve.Config{Substrate: path, Exposed: exposed})
}

func TestWebBotAuthGateIsChosenByItsSetUp(t *testing.T) {
	target := runner.Handler(func(site []byte) (http.Handler, error) { return webBotAuthGate(t, site, true) })
	runner.TestWith(t, target, runner.Options{Filter: runner.Filter{IDs: []string{webbotauth.Name + "/coverage"}}})
}

func TestWebBotAuthGateKeepsGoldenKeysOnLoopback(t *testing.T) {
	site, err := webbotauth.Suite().Render(&core.Context{Env: &core.Env{Keys: core.GoldenKeys}})
	require.NoError(t, err)
	_, err = webBotAuthGate(t, site, false)
	require.NoError(t, err)
	_, err = webBotAuthGate(t, site, true)
	require.ErrorContains(t, err, "only allowed on loopback")
}
