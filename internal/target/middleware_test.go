package target_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// afterMarked runs the few cases on the reference's middleware, which does something more once it has answered the marked one.
func afterMarked(t *testing.T, more func(app http.Handler, w http.ResponseWriter, r *http.Request)) *core.Report {
	report, err := runner.Run(t.Context(), runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		guarded := (&gtp.Verifier{Substrate: must(gtp.ParseSubstrate(text))}).Middleware(app)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			guarded.ServeHTTP(w, r)
			if strings.Contains(r.Header.Get(gtp.FieldTurn), "marked") {
				more(app, w, r)
			}
		}), nil
	}), runner.Options{Filter: few})
	require.NoError(t, err)
	return report
}

func TestMiddlewareThatForgetsToReturn(t *testing.T) {
	t.Parallel()
	requireRan(t, afterMarked(t, http.Handler.ServeHTTP), "marked")
}

func TestMiddlewareThatPanicsIsShownWhere(t *testing.T) {
	t.Parallel()
	report := afterMarked(t, func(http.Handler, http.ResponseWriter, *http.Request) { panic("out of cheese") })
	assert.Regexp(t, `^panic: out of cheese\n.*`+t.Name()+`.*\n.*middleware_test.go:\d+\n`, onlyMarked(t, report, core.Error).Failure.Log)
}

// A handler that writes uneven lines has every refused case run again.
func TestPassIsNotUndoneByRunningAgain(t *testing.T) {
	t.Parallel()
	requireConforms(t, runFeature(t, runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		verifier := &gtp.Verifier{Substrate: must(gtp.ParseSubstrate(text))}
		return verifier.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			app.ServeHTTP(w, r)
			if strings.Contains(r.Header.Get(gtp.FieldSignatureInput), "fixed") {
				app.ServeHTTP(w, r)
			}
		})), nil
	}), core.Options{}, passingTurns(1)+`
		* its nonce is `+"`fixed`"+`
		* the turn has been presented, and passes
		* the turn has been presented, and is refused
		Scenario: twice
		* a valid turn from "clerk" that uses "stock.read"
		* its nonce is `+"`{nonce}fixed`"+`
		* the turn has been presented, and passes`))
}

func TestKeptConnectionMayBeClosedWithoutNotice(t *testing.T) {
	t.Parallel()
	report := runFeature(t, runner.Handler(func([]byte) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			conn, _, err := http.NewResponseController(w).Hijack()
			must(0, err)
			must(conn.Write([]byte("HTTP/1.1 204 No Content\r\n\r\n")))
			must(0, conn.Close())
		}), nil
	}), core.Options{}, passingTurns(1)+`
		Scenario: kept
		* a valid turn from "clerk" that uses "stock.read"
		* its connection is kept open
		* the turn is presented 2 times in a row
		* each passes`)
	requireOutcomes(t, report, outcomes{"kept": core.Skipped})
	assert.Equal(t, core.Conforms, report.Conclusion())
}

func TestServerMayRefuseASetupThatNeedsNoVerdict(t *testing.T) {
	t.Parallel()
	report := runFeature(t, runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		if bytes.Contains(text, []byte("123456")) {
			return nil, errors.New("an odd window")
		}
		return app, nil
	}), core.Options{}, `
		Scenario Outline:
		* the window is 123456 ms
		* a valid turn from "clerk" that uses "stock.read"
		* the turn is presented
		* the turn <outcome>
		Examples:
		| id       | outcome                    |
		| optional | passes, or gets no verdict |
		| needed   | passes                     |`)
	requireOutcomes(t, report, outcomes{"needed": core.Error})
}

func TestOneRunAmongManyRefusalsIsFoundByHalves(t *testing.T) {
	t.Parallel()
	const refusals = 300
	var scenarios strings.Builder
	for i := range refusals {
		fmt.Fprintf(&scenarios, `
			Scenario: %d
			* a valid turn from "clerk" that uses "stock.read"
			* its gtp-turn is `+"`id=\"t%[1]d\"`"+`
			* after signing, the signature is "all zeros"
			* the turn is presented
			* the turn is refused`, i)
	}
	report := runFeature(t, runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		guarded := (&gtp.Verifier{Substrate: must(gtp.ParseSubstrate(text))}).Middleware(app)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			guarded.ServeHTTP(w, r)
			if r.Header.Get(gtp.FieldTurn) == `id="t217"` && strings.Contains(r.Header.Get("Signature"), "AAAAAAAA") {
				app.ServeHTTP(w, r)
			}
		}), nil
	}), core.Options{}, scenarios.String())
	requireRan(t, report, "217")
}
