package serve_test

import (
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/serve"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// writeSubstrate writes the plain substrate for some keys, with a frozen clock if asked.
func writeSubstrate(t *testing.T, keys *core.Keys, frozen bool) string {
	t.Helper()
	text, err := gtpsuite.Suite().Render(&suite.Context{Env: &suite.Env{Carrier: core.Gate, Keys: keys}, Frozen: frozen, Now: suite.GoldenTime})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "substrate.json")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

// signedHeaders returns those of a valid GET of the root.
func signedHeaders(key ed25519.PrivateKey) (http.Header, error) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	err := gtp.Signer{Key: key, KeyID: gtpsuite.Drivers["clerk"].KeyID}.SignRequest(request, gtpsuite.Plainest().Fields)
	return request.Header, err
}

func TestOnlyLoopbackTakesPublishedKeysOrAFrozenClock(t *testing.T) {
	for want, substrate := range map[string]string{
		"secret is published": writeSubstrate(t, suite.GoldenKeys, false),
		"freezes the clock":   writeSubstrate(t, core.FreshKeys(), true),
	} {
		_, err := serve.Gate(t.Context(), runner.Suites(), serve.Config{Suite: "gtp", Substrate: substrate})
		require.NoError(t, err)
		_, err = serve.Gate(t.Context(), runner.Suites(), serve.Config{Suite: "gtp", Substrate: substrate, Exposed: true})
		require.ErrorContains(t, err, want)
		_, err = serve.MCP(t.Context(), runner.Suites(), serve.Config{Suite: "gtp", Substrate: substrate, Exposed: true})
		require.ErrorContains(t, err, want)
	}
}

func TestTwoGatesOnOneRedisPassATurnOnce(t *testing.T) {
	redis, keys := testenv.StartRedis(t), core.FreshKeys()
	var gates []*httptest.Server
	for range 2 {
		gate, err := serve.Gate(t.Context(), runner.Suites(), serve.Config{Suite: "gtp", Substrate: writeSubstrate(t, keys, false), Redis: redis.URL, RedisIsNew: true})
		require.NoError(t, err)
		gates = append(gates, httptest.NewServer(gate))
		t.Cleanup(gates[len(gates)-1].Close)
	}
	headers, err := signedHeaders(keys.Private("clerk"))
	require.NoError(t, err)
	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 100}}
	defer client.CloseIdleConnections()
	send := func(gate *httptest.Server) int {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, gate.URL+"/", nil)
		request.Header = headers
		response, err := client.Do(request)
		if !assert.NoError(t, err) || !assert.NoError(t, response.Body.Close()) {
			return 0
		}
		return response.StatusCode
	}

	statuses := make([]int, 1000)
	var all sync.WaitGroup
	for i := range statuses {
		all.Go(func() { statuses[i] = send(gates[i%2]) })
	}
	all.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	assert.Equal(t, 1, counts[http.StatusOK], counts)
	assert.Equal(t, 999, counts[http.StatusUnauthorized]+counts[http.StatusServiceUnavailable], counts)

	// With Redis gone, and then back without its data, the replay gets no verdict.
	redis.Kill()
	assert.Equal(t, http.StatusServiceUnavailable, send(gates[0]))
	redis.Restart()
	for _, gate := range gates {
		assert.Equal(t, http.StatusServiceUnavailable, send(gate))
	}
}

func TestNoWebPageCanCallTheMCPServer(t *testing.T) {
	handler, err := serve.MCPOverHTTP(t.Context(), runner.Suites(), serve.Config{Substrate: writeSubstrate(t, core.FreshKeys(), false)})
	require.NoError(t, err)
	for origin, want := range map[string]int{"": http.StatusOK, "http://example.com": http.StatusForbidden, "null": http.StatusForbidden} {
		request := httptest.NewRequest(http.MethodPost, "http://example.com/mcp", strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
		if origin != "" {
			request.Header.Set("Origin", origin)
		}
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		assert.Equal(t, want, response.Code, origin)
	}
}
