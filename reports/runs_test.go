package reports_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// hostile is text that each format would act on if it were not escaped.
const hostile = "</pre></details><script>window.pwned=1</script><img src=x onerror=window.pwned=1>\"'&amp;]]>" +
	"\x1b[2J\x00\u202e\xff|``` [link](x) **bold**\r\n::error::pwned\n##[error]pwned%0A"

// noEnvelope is the case that the faulty verifiers get wrong.
const noEnvelope = "gtp/envelope/none"

// fault changes the reference's result.
type fault func(gtp.Result) (gtp.Result, error)

type faultyVerifier struct {
	reference *gtp.Verifier
	fault     fault
}

func (v faultyVerifier) Check(ctx context.Context, e gtp.Envelope) (gtp.Result, error) {
	r, err := v.reference.Check(ctx, e)
	if err == nil && v.fault != nil && r.Verdict.Step == gtp.StepEnvelope {
		return v.fault(r)
	}
	return r, err
}

// faulty returns the reference, with a fault in how it answers a request that has no envelope.
func faulty(f fault) core.Target {
	return runner.GTP(func(text []byte, clock func() time.Time) (faultyVerifier, error) {
		substrate, err := gtp.ParseSubstrate(text)
		reference := &gtp.Verifier{Substrate: substrate}
		reference.Clock = clock
		return faultyVerifier{reference, f}, err
	})
}

func letsThrough(r gtp.Result) (gtp.Result, error) {
	r.Verdict = gtp.Verdict{OK: true, Status: gtp.Pass, HTTPCode: http.StatusOK}
	return r, nil
}

func answersHostile(r gtp.Result) (gtp.Result, error) {
	r.Verdict.HTTPCode, r.Verdict.Code, r.Verdict.Detail = http.StatusForbidden, hostile, hostile
	return r, nil
}

func breaks(r gtp.Result) (gtp.Result, error) { return r, errors.New("out of order") }

var envelopeCases = runner.Filter{Paths: []string{"../features/gtp/envelope.feature"}}

func runWith(t testing.TB, name string, target core.Target, opts runner.Options) *core.Report {
	t.Helper()
	r, err := runner.Run(t.Context(), target, opts)
	require.NoError(t, err)
	r.Target, r.Command = name, "gtp-conform run --adapter "+name
	return r
}

func run(t testing.TB, name string, f fault) *core.Report {
	t.Helper()
	return runWith(t, name, faulty(f), runner.Options{Filter: envelopeCases})
}

func matrixOf(targets ...*core.Report) *core.Matrix {
	m := targets[0].Matrix()
	m.Targets = targets
	first, last := targets[0].Target, targets[len(targets)-1].Target
	m.Grids = []core.Grid{{Suite: "gtp", Cells: []core.Cell{
		{Signer: first, Verifier: first, Accepted: 4, Sent: 4},
		{Signer: first, Verifier: last, Accepted: 3, Sent: 4, Refusal: "a query: refused 401"},
	}}}
	return m
}

// hostileRun has hostile text wherever a target or a user can put any.
func hostileRun(t testing.TB) *core.Report {
	r := run(t, hostile, answersHostile)
	require.NotEmpty(t, reports.Failures(r))
	r.Diagnoses, r.Notes, r.Rules[0].Says = []string{hostile}, []string{hostile}, hostile
	r.KnownFailures, r.Stale = hostile, []core.Stale{{ID: noEnvelope, Line: 3, Problem: hostile}}
	for i, c := range r.Cases {
		r.Cases[i].Title, r.Cases[i].Hint, r.Cases[i].Reason, r.Cases[i].Cause = hostile, hostile, hostile, hostile
		if f := c.Failure; f != nil {
			r.Cases[i].Outcome = core.Error // for its log to be shown
			f.Wanted, f.Got, f.Detail = hostile, hostile, hostile
			f.Log, f.Again, f.Wire, f.Base, f.Scenario = hostile, hostile, core.Bytes(hostile), core.Bytes(hostile), []string{hostile}
			f.Sent, f.Diff = []core.Line{{Text: hostile, Role: core.Differs}}, core.FirstDiff([]byte("é"), []byte(hostile))
		}
	}
	return r
}

var kinds map[string]core.Results

// everyKind returns real results of every kind, by name. Tests share them, and do not change them.
func everyKind(t *testing.T) map[string]core.Results {
	if kinds == nil {
		kinds = runEveryKind(t)
	}
	return kinds
}

func runEveryKind(t *testing.T) map[string]core.Results {
	known := runner.Options{Filter: envelopeCases, KnownFailures: filepath.Join(t.TempDir(), "known.txt"), WriteKnownFailures: true}
	excused := runWith(t, "excused", faulty(letsThrough), known)
	known.WriteKnownFailures = false
	require.FileExists(t, known.KnownFailures)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	interrupted, err := runner.Run(ctx, faulty(nil), runner.Options{Filter: envelopeCases, OnProgress: func(int, int) { cancel() }})
	require.NoError(t, err)

	refusesAll := runner.Handler(func([]byte) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }), nil
	})
	right, open, absent := run(t, "right", nil), run(t, "open", letsThrough), runner.NotRun("absent", os.ErrNotExist)
	cut, attacker := matrixOf(right), matrixOf(right, hostileRun(t))
	cut.Incomplete, attacker.Grids[0].Cells[1].Refusal = true, hostile
	return map[string]core.Results{
		"right": right, "open": open, "absent": absent, "excused": excused, "interrupted": interrupted,
		"broken":  run(t, "broken", breaks),
		"stale":   runWith(t, "stale", faulty(nil), known),
		"stuck":   runWith(t, "stuck", refusesAll, runner.Options{Filter: envelopeCases}),
		"hostile": hostileRun(t), "hostile error": runner.NotRun(hostile, &core.Unreachable{Err: errors.New(hostile), Log: hostile}),
		"matrix": matrixOf(right, absent, open), "green matrix": matrixOf(right, excused), "cut matrix": cut, "hostile matrix": attacker,
	}
}

func eachKind(t *testing.T, test func(*testing.T, core.Results)) {
	for name, results := range everyKind(t) {
		t.Run(name, func(t *testing.T) { test(t, results) })
	}
}

// large repeats a real failure and a real pass: one case in failEvery fails, each rule in a way of its own.
func large(t testing.TB, cases, failEvery int) *core.Report {
	const rules = 300
	r := run(t, "large", letsThrough)
	passed, failed := r.Cases[0], reports.Failures(r)[0]
	r.Rules, r.Cases = nil, nil
	for i := range rules {
		r.Rules = append(r.Rules, core.Rule{ID: fmt.Sprintf("R-%d", i), Suite: "gtp", Says: failed.Hint})
	}
	for i := range cases {
		c, rule := passed, r.Rules[i*rules/cases].ID
		if i%failEvery == 0 {
			own := *failed.Failure
			own.Sent = append([]core.Line{{Text: fmt.Sprintf("field: %d", i), Role: core.Differs}}, own.Sent...)
			c = failed
			c.Failure, c.Cause = &own, fmt.Sprint("accepts a message of the kind ", i)
		}
		c.ID, c.Rules, c.Claim = fmt.Sprintf("gtp/large/case-%d", i), []string{rule}, rule
		r.Cases = append(r.Cases, c)
	}
	return r
}

type format func(io.Writer, core.Results) error

func terminal(screen reports.Screen) format {
	return func(w io.Writer, results core.Results) error { return reports.Terminal(w, results, screen) }
}

func render(t testing.TB, write format, results core.Results) string {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, write(&text, results))
	return text.String()
}

var fileFormats = map[string]format{"json": reports.JSON, "junit": reports.JUnit, "markdown": reports.Markdown, "html": reports.HTML}

func BenchmarkFormats(b *testing.B) {
	for _, cases := range []int{10_000, 100_000} {
		r := large(b, cases, 10)
		measure := func(name string, write format) {
			b.Run(fmt.Sprintf("%s/%d", name, cases), func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, write(io.Discard, r))
				}
			})
		}
		measure("terminal", terminal(reports.Screen{}))
		for name, write := range fileFormats {
			measure(name, write)
		}
	}
}
