package gtp_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// observed is the reference, noting each kind of turn that each step stops.
type observed struct {
	verifier *ref.Verifier
	stopped  *sync.Map
}

func stops(step ref.Step, kind string) string { return fmt.Sprintf("%q stops %s", step, kind) }

func (o observed) Check(ctx context.Context, e ref.Envelope) (ref.Result, error) {
	result, err := o.verifier.Check(ctx, e)
	turn, _ := ref.ParseTurn(e) // an ambiguous one is of no kind
	o.stopped.Store(stops(result.Verdict.Step, turn.Driver.Type), true)
	o.stopped.Store(stops(result.Verdict.Step, string(turn.Capability.Verb)), true)
	return result, err
}

// A verifier may apply a check to some drivers or verbs only, so each check has to be shown on every kind.
func TestNoKindOfTurnIsExemptFromACheck(t *testing.T) {
	t.Parallel()
	var stopped sync.Map
	_, err := runner.Run(t.Context(), runner.GTP(func(text []byte, clock func() time.Time) (observed, error) {
		substrate, err := ref.ParseSubstrate(text)
		substrate.Clock = clock
		return observed{&ref.Verifier{Substrate: substrate}, &stopped}, err
	}), runner.Options{Filter: runner.Filter{IDs: []string{
		"gtp/signature/checked-*", "gtp/signature/spoiled-*", "gtp/freshness", "gtp/replay/of-*",
		"gtp/capability/session-*", "gtp/trust", "gtp/budget", "gtp/intent", "gtp/commit",
	}}})
	require.NoError(t, err)
	for _, step := range []ref.Step{
		ref.StepSignature, ref.StepFresh, ref.StepNonce, ref.StepCatalog, ref.StepTrust, ref.StepParent,
		ref.StepBudget, ref.StepBudgetClaim, ref.StepIntentVerdict, ref.StepReversibility,
	} {
		for _, kind := range []string{"agent", "human", "can_read", "can_act", "can_model"} {
			_, shown := stopped.Load(stops(step, kind))
			assert.True(t, shown, "no case shows that %s", stops(step, kind))
		}
	}
}

// runGate runs some cases on the reference middleware, behind a server that may change or answer a request first.
func runGate(t *testing.T, server func(w http.ResponseWriter, r *http.Request, gate http.Handler), ids ...string) *core.Report {
	t.Helper()
	report, err := runner.Run(t.Context(), runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		substrate, err := ref.ParseSubstrate(text)
		gate := (&ref.Verifier{Substrate: substrate}).Middleware(app)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { server(w, r, gate) }), err
	}), runner.Options{Filter: runner.Filter{IDs: ids}})
	require.NoError(t, err)
	return report
}

// With no nonce store, the reference refuses turns from before it started.
func TestAGateThatHasJustStartedRaisesNoAlarm(t *testing.T) {
	t.Parallel()
	target := runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		substrate, err := ref.ParseSubstrate(text)
		return (&ref.Verifier{Substrate: substrate}).Middleware(app), err
	})
	filter := runner.Filter{IDs: []string{"gtp/freshness/window-wide-old", "gtp/replay/dated-in-a-wide-window", "gtp/replay/odd-nonce-zero"}}
	for want, without := range map[core.Conclusion][]string{core.Conforms: nil, core.Partial: {"clock"}} {
		report, err := runner.Run(t.Context(), target, runner.Options{Filter: filter, Options: core.Options{Without: without}})
		require.NoError(t, err)
		assert.Equal(t, want, report.Conclusion(), reports.Failures(report))
	}
}

func TestOrdinaryServersRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	report := runGate(t, func(w http.ResponseWriter, r *http.Request, gate http.Handler) {
		if r.Method == http.MethodOptions { // as Python's http.server does with no do_OPTIONS
			w.WriteHeader(http.StatusNotImplemented)
			return
		}
		for name, lines := range r.Header { // as WSGI does
			r.Header.Set(name, strings.Join(lines, ","))
		}
		r.RequestURI = r.URL.RequestURI() // as most Go gates do
		gate.ServeHTTP(w, r)
	}, "gtp/envelope", "gtp/signature/method-*", "gtp/signature/path-*")
	assert.Equal(t, core.Conforms, report.Conclusion(), reports.Failures(report))
}

func TestGateThatStopsNothingGetsOneDiagnosis(t *testing.T) {
	t.Parallel()
	report := runGate(t, func(http.ResponseWriter, *http.Request, http.Handler) {}, "gtp/budget", "gtp/signature/path-*")
	require.Len(t, report.Diagnoses, 1)
	assert.Contains(t, report.Diagnoses[0], "Nothing is enforced")
}

func TestProxyIsNotBlamedWhereNoSignatureIsChecked(t *testing.T) {
	t.Parallel()
	report := runGate(t, func(w http.ResponseWriter, r *http.Request, gate http.Handler) {
		if r.Header.Get(ref.FieldSignature) == "" {
			gate.ServeHTTP(w, r)
		}
	}, "gtp/signature/path-*")
	assert.Equal(t, core.DoesNotConform, report.Conclusion())
	assert.Empty(t, report.Diagnoses)
}

func TestStepBeforeAnyTurnSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	for _, step := range []string{`its session is "open"`, `it uses "cart.add" instead`, `it has all ten fields`, `3 other turns pass`, `the level is L1`} {
		feature := "Feature: f\nScenario: s\nGiven " + step + "\nWhen the turn is presented\nThen the turn passes\n"
		path := filepath.Join(t.TempDir(), "mine.feature")
		require.NoError(t, os.WriteFile(path, []byte(feature), 0o600))
		_, err := runner.Select(runner.Filter{Suites: []string{gtp.Name}, Paths: []string{path}}, nil)
		assert.ErrorContains(t, err, "a scenario first needs", step)
	}
}

func TestCallGoesToTheToolThatItsSlugNames(t *testing.T) {
	turn := gtp.Plainest()
	turn.Fields[ref.FieldCapability] = `xslug=0; slug = "ping.read"; verb=can_read; bit=0`
	m, err := turn.Build(&suite.Context{Env: &suite.Env{Carrier: core.MCP, Keys: suite.GoldenKeys}})
	require.NoError(t, err)
	assert.Equal(t, "ping.read", m.Call.Name)
}
