package target_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// remote starts a server on a fixtures folder, as a user would.
func remote(t *testing.T, kind string, open func(a *actor, substrate string) http.Handler) (runner.Spec, *httptest.Server) {
	dir := t.TempDir()
	require.NoError(t, fixtures.Write(dir, runner.Suites(), nil, core.Settings{}))
	substrate := filepath.Join(dir, "substrate.json")
	a := &actor{verifier: &gtp.Verifier{Substrate: must(gtp.LoadSubstrate(substrate))}, witness: filepath.Join(dir, "witness")}
	server := httptest.NewServer(open(a, substrate))
	t.Cleanup(server.Close)
	spec := specFor(kind, server.URL)
	spec.Fixtures, spec.Witness = dir, a.witness
	return spec, server
}

func gateWith(fault string) func(*actor, string) http.Handler {
	return func(a *actor, _ string) http.Handler {
		a.fault = fault
		return a
	}
}

func TestURLCanBeTestedTwice(t *testing.T) {
	t.Parallel()
	spec, _ := remote(t, "gate", gateWith("runs anyway"))
	for range 2 {
		requireRan(t, run(t, spec, "marked", "after"), "marked")
	}
}

func TestURLOnOtherFixtures(t *testing.T) {
	spec, _ := remote(t, "gate", gateWith(""))
	spec.Fixtures = t.TempDir()
	require.NoError(t, fixtures.Write(spec.Fixtures, runner.Suites(), nil, core.Settings{}))
	report := run(t, spec)
	onlyPlainest(t, report, core.Fail)
	assert.Contains(t, report.Diagnoses[0], "--fixtures")
}

func TestURLThatIsNotListening(t *testing.T) {
	for _, kind := range servers {
		spec, server := remote(t, kind, gateWith(""))
		server.Close()
		assert.Contains(t, cannotRun(t, spec), "no connection")
	}
}

func TestURLThatGoesAwayIsOneCause(t *testing.T) {
	t.Parallel()
	var server *httptest.Server
	started := make(chan struct{})
	spec, server := remote(t, "gate", func(a *actor, _ string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			<-started
			if strings.Contains(r.Header.Get(gtp.FieldTurn), "marked") {
				assert.NoError(t, server.Listener.Close())
				panic(http.ErrAbortHandler)
			}
			a.ServeHTTP(w, r)
		})
	})
	close(started)
	spec.Jobs = 1
	report := run(t, spec, "before", "marked", "held", "after")
	requireOutcomes(t, report, outcomes{"marked": core.Error, "held": core.Blocked, "after": core.Blocked})
	require.Len(t, report.Diagnoses, 1)
	assert.Contains(t, report.Diagnoses[0], "stopped answering, at about gtp/envelope/marked")
}

func TestURLThatDiesOfAShouldKeepsItsMustResults(t *testing.T) {
	t.Parallel()
	var dead atomic.Bool
	spec := overHTTP(t, "", func(w http.ResponseWriter, _ *http.Request, asked, response string) {
		if strings.Contains(asked, `id=\"constructor\"`) {
			dead.Store(true)
		}
		if dead.Load() {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, response)
	})
	target, opts, err := spec.Open()
	require.NoError(t, err)
	opts.Jobs = 1
	filter := runner.Filter{IDs: []string{"gtp/trust/driver-constructor", "gtp/trust/parent-less", gtpsuite.CallsSuite().PlainestID}}
	report, err := runner.Run(t.Context(), target, runner.Options{Options: opts, Filter: filter})
	require.NoError(t, err)

	got := outcomes{}
	for _, result := range report.Cases {
		got[result.ID] = result.Outcome
	}
	assert.Equal(t, outcomes{filter.IDs[0]: core.Warn, filter.IDs[1]: core.Pass, filter.IDs[2]: core.Blocked}, got)
	require.Len(t, report.Diagnoses, 1)
	assert.Contains(t, report.Diagnoses[0], "stopped answering, at about gtp/trust/driver-constructor")
}
