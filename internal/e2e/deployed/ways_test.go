//go:build unix

package deployed_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// assertWaysHold checks that every way in was tried on a right gate, and raised no alarm.
func assertWaysHold(t *testing.T, spec runner.Spec, ids ...string) {
	t.Helper()
	report := run(t, spec, ids...)
	assertNoAlarm(t, report)
	assert.Equal(t, core.Conforms, report.Conclusion())
	assert.Equal(t, core.Pass, resultOf(t, report, "gtp/ways/body-framing").Outcome)
}

// serveChecker serves the reference in front of a handler that does nothing, and returns its address.
func serveChecker(t *testing.T, spec *runner.Spec) string {
	server := httptest.NewServer(verifierOn(t, withFixtures(t, spec)).Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestWaysHoldOnExpress(t *testing.T) {
	t.Parallel()
	testenv.NeedNPM(t, "cors")
	assertWaysHold(t, runner.Spec{Gate: "node testdata/express_gate.mjs"}, "gtp/ways")
}

func TestWaysHoldOnAServeMux(t *testing.T) {
	spec := serveGate(t, nil, func(v *ref.Verifier) http.Handler {
		mux := http.NewServeMux()
		mux.Handle("/", v.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
		return mux
	})
	spec.Gate = strings.TrimSuffix(spec.Gate, "/v1/")
	assertWaysHold(t, spec, "gtp/ways")
}

func TestWaysHoldOnFlask(t *testing.T) {
	t.Parallel()
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import flask").Run() != nil {
		testenv.Missing(t, "Flask is not installed for "+python)
	}
	spec := runner.Spec{Witness: filepath.Join(t.TempDir(), "witness")}
	require.NoError(t, os.WriteFile(spec.Witness, nil, 0o600))
	address := freeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	start(t, map[string]string{"CHECKER": serveChecker(t, &spec), "PORT": port, "GTP_WITNESS": spec.Witness}, python, "testdata/flask_gate.py")
	spec.Gate, spec.Wait = "http://"+address, 30*time.Second
	// Flask is slow, so it gets the ways in which servers differ.
	assertWaysHold(t, spec, "gtp/ways/methods", "gtp/ways/path-spellings", "gtp/ways/upgrade", "gtp/ways/body-framing")
}

func TestWaysHoldOnNginx(t *testing.T) {
	t.Parallel()
	var spec runner.Spec
	dir, address := t.TempDir(), freeAddress(t)
	conf := fmt.Sprintf(`daemon off; master_process off; pid nginx.pid; events {} http {
		access_log off; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
		server { listen %s; location / { proxy_pass http://%s; proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; } }
	}`, address, serveChecker(t, &spec))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "nginx.conf"), []byte(conf), 0o600))
	start(t, nil, needNginx(t), "-e", "stderr", "-p", dir, "-c", "nginx.conf")
	spec.Gate, spec.Wait = "http://"+address, 30*time.Second
	assertWaysHold(t, spec, "gtp/ways")
}

// The page that a site gives for every path that it does not know is not a listed route.
func TestWaysKeepToTheListedReads(t *testing.T) {
	var seen sync.Map
	spec := serveGate(t, each(t, core.ParseRoute, shopRoutes...), func(v *ref.Verifier) http.Handler {
		guarded := v.Middleware(shop())
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			seen.Store(r.Clone(r.Context()), true)
			if r.URL.EscapedPath() == "/v1/stock/A-1" {
				guarded.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, "<!doctype html>")
		})
	})
	report := run(t, spec, "gtp/ways")
	assertNoAlarm(t, report)
	assert.Equal(t, core.Pass, resultOf(t, report, "gtp/ways/upgrade").Outcome)
	for key := range seen.Range {
		r := key.(*http.Request)
		assert.Contains(t, []string{http.MethodGet, http.MethodHead}, r.Method)
		assert.Equal(t, "/v1/stock/a-1", strings.ToLower(filepath.Clean(r.URL.Path)))
		assert.Contains(t, spec.Gate, r.Host)
		for _, name := range []string{"X-HTTP-Method-Override", "X-Original-URL", "X-Forwarded-Host", "X-Forwarded-Prefix"} {
			assert.Empty(t, r.Header.Get(name))
		}
	}
}
