package serve_test

import (
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/serve"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func webBotAuthGate(t *testing.T, site []byte, config serve.Config) (http.Handler, error) {
	t.Helper()
	config.Substrate = filepath.Join(t.TempDir(), "site.json")
	require.NoError(t, os.WriteFile(config.Substrate, site, 0o600))
	return serve.Gate(t.Context(), runner.Suites(), config)
}

func TestWebBotAuthGateIsChosenByItsSetUp(t *testing.T) {
	target := runner.Handler(func(site []byte) (http.Handler, error) { return webBotAuthGate(t, site, serve.Config{Exposed: true}) })
	runner.TestWith(t, target, runner.Options{Filter: runner.Filter{IDs: []string{webbotauth.Name + "/coverage"}}})
}

func TestWebBotAuthGateKeepsGoldenKeysOnLoopback(t *testing.T) {
	site, err := webbotauth.Suite().Render(&suite.Context{Env: &suite.Env{Keys: suite.GoldenKeys}})
	require.NoError(t, err)
	_, err = webBotAuthGate(t, site, serve.Config{})
	require.NoError(t, err)
	_, err = webBotAuthGate(t, site, serve.Config{Exposed: true})
	require.ErrorContains(t, err, "only allowed on loopback")
}

func TestWebBotAuthGatesShareARedisWithEachOtherAndWithGTP(t *testing.T) {
	redis := testenv.StartRedis(t)
	_, err := serve.Gate(t.Context(), runner.Suites(), serve.Config{Substrate: writeSubstrate(t, core.FreshKeys(), false), Redis: redis.URL})
	require.NoError(t, err)
	inTurn := runner.Handler(func(site []byte) (_ http.Handler, err error) {
		var gates [2]http.Handler
		for i := range gates {
			if gates[i], err = webBotAuthGate(t, site, serve.Config{Redis: redis.URL, RedisIsNew: true}); err != nil {
				return nil, err
			}
		}
		var turn atomic.Uint32
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { gates[turn.Add(1)%2].ServeHTTP(w, r) }), nil
	})
	replays := []string{webbotauth.Name + "/freshness/replayed", webbotauth.Name + "/freshness/replayed-at-once"}
	runner.TestWith(t, inTurn, runner.Options{Options: core.Options{With: []string{"replay"}}, Filter: runner.Filter{IDs: replays}})
}
