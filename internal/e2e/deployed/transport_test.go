package deployed_test

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const token = `sk/Live+9f2c"41d7e8<b05a`

func TestEchoedHeaderIsNeverShown(t *testing.T) {
	for name, echo := range map[string]func(w http.ResponseWriter, value string){
		"in JSON": func(w http.ResponseWriter, v string) {
			w.WriteHeader(http.StatusTeapot)
			_ = json.NewEncoder(w).Encode([]string{v})
		},
		"in a 500": func(w http.ResponseWriter, v string) {
			http.Error(w, url.QueryEscape(v)+" "+v, http.StatusInternalServerError)
		},
		"at the cut": func(w http.ResponseWriter, v string) {
			http.Error(w, strings.Repeat(".", 175)+v, http.StatusInternalServerError)
		},
		"as a rule": func(w http.ResponseWriter, v string) {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"rule":%q}`, v)
		},
		"for a status": func(w http.ResponseWriter, v string) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, v, "\r\n")
			_ = conn.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := serveGate(t, each(t, core.ParseRoute, shopRoutes[0]), func(v *ref.Verifier) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					assert.NotEmpty(t, r.Header.Get("Authorization")) // a way in may send one of its own
					if r.Header.Get(ref.FieldSignature) == "" {
						echo(w, r.Header.Get("Authorization"))
						return
					}
					v.Middleware(shop()).ServeHTTP(w, r)
				})
			})
			spec.Headers = runner.Headers{"Authorization: Bearer " + token}
			report := run(t, spec, "gtp/routes")
			var text bytes.Buffer
			require.NoError(t, reports.JSON(&text, report))
			all := text.String() + fmt.Sprintf("%+v", spec.Headers)
			if name == "in a 500" { // findings are hidden by the same code, so one echo is enough
				all += strings.Join(fuzzed(t, spec), "")
			}
			assert.Contains(t, text.String(), "[hidden]")
			for _, piece := range []string{"Live", "9f2c", "41d7e8", "b05a"} {
				assert.NotRegexp(t, `(?m)\b`+piece, all)
			}
		})
	}
}

func TestMCPErrorHidesAnEchoedHeader(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "unknown key "+r.Header.Get("X-Api-Key"), http.StatusUnauthorized)
	}))
	defer server.Close()
	t.Setenv("DESK_KEY", "k3y")
	spec := runner.Spec{MCP: server.URL, Transport: runner.Transport{Headers: runner.Headers{"X-Api-Key: ${DESK_KEY}"}}}
	withFixtures(t, &spec)
	_, err := tryRun(t, spec)
	require.ErrorContains(t, err, "unknown key [hidden]")
}

func TestWaitOutlastsAProxyWithNoApplication(t *testing.T) {
	var requests atomic.Int64
	spec := serveGate(t, each(t, core.ParseRoute, shopRoutes[0]), func(v *ref.Verifier) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.Add(1) <= 3 {
				http.Error(w, "Bad Gateway", http.StatusBadGateway)
				return
			}
			v.Middleware(shop()).ServeHTTP(w, r)
		})
	})
	assertDiagnosis(t, run(t, spec, "gtp/routes"), "502", "--wait")
	spec.Wait = time.Minute
	assertNoAlarm(t, run(t, spec, "gtp/routes"))
}

func TestWaitOutlastsAClosedPort(t *testing.T) {
	t.Parallel()
	var spec runner.Spec
	spec.Routes = each(t, core.ParseRoute, shopRoutes[0])
	server := httptest.NewUnstartedServer(verifierOn(t, withFixtures(t, &spec)).Middleware(shop()))
	address := server.Listener.Addr().String()
	require.NoError(t, server.Listener.Close())
	spec.Gate, spec.Wait = "http://"+address+"/v1", 20*time.Second
	time.AfterFunc(300*time.Millisecond, func() {
		var err error
		server.Listener, err = net.Listen("tcp", address)
		if assert.NoError(t, err) {
			t.Cleanup(server.Close)
			server.Start()
		}
	})
	assertNoAlarm(t, run(t, spec, "gtp/routes"))
}

func TestFailuresOfTLSNameTheirSetting(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	spec := runner.Spec{Transport: writeCertificates(t, dir)}
	spec.Routes = each(t, core.ParseRoute, shopRoutes[0])
	certificate, err := tls.LoadX509KeyPair(filepath.Join(dir, "server.pem"), filepath.Join(dir, "server.key"))
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(verifierOn(t, withFixtures(t, &spec)).Middleware(shop()))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	spec.Gate = server.URL + "/v1"
	assertNoAlarm(t, run(t, spec, "gtp/routes"))

	for wanted, spoil := range map[string]func(*runner.Spec){
		"--cert and --key":         func(s *runner.Spec) { s.Cert, s.Key = "", "" },
		"--server-name":            func(s *runner.Spec) { s.ServerName = "shop.test" },
		"holds no PEM certificate": func(s *runner.Spec) { s.CA = s.Key },
		"--key needs --cert":       func(s *runner.Spec) { s.Cert = "" },
		"does not match":           func(s *runner.Spec) { s.Cert = s.CA },
		"are for an https URL":     func(s *runner.Spec) { s.Gate = strings.Replace(s.Gate, "https", "http", 1) },
	} {
		spoiled := spec
		spoil(&spoiled)
		_, err := tryRun(t, spoiled)
		require.Error(t, err, wanted)
		assert.Contains(t, reports.Error(err), wanted)
	}
}
