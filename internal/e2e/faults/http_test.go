package faults_test

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// httpGap is a fault around a right GTP verifier. It reports whether the request goes ahead unchecked, and may change it first.
type httpGap func(*http.Request, *ref.Verifier) bool

func (gap httpGap) gate() core.Target { return runner.Middleware(gap.around) }

func (gap httpGap) around(text []byte, app http.Handler) (http.Handler, error) {
	substrate, err := ref.ParseSubstrate(text)
	verifier := &ref.Verifier{Substrate: substrate, Nonces: replay.NewMemory(0)}
	guarded := verifier.Middleware(app)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gap(r, verifier) {
			app.ServeHTTP(w, r)
		} else {
			guarded.ServeHTTP(w, r)
		}
	}), err
}

func exempting(holds func(*http.Request) bool) httpGap {
	return func(r *http.Request, _ *ref.Verifier) bool { return holds(r) }
}

// ignoringBody checks only the envelope of some requests.
func ignoringBody(holds func(*http.Request) bool) httpGap {
	return func(r *http.Request, v *ref.Verifier) bool {
		if !holds(r) {
			return false
		}
		result, err := v.Check(r.Context(), ref.FromRequest(r))
		return err == nil && result.GoesAhead()
	}
}

// forgetting gives some requests a nonce store of their own.
func forgetting(holds func(*http.Request) bool) httpGap {
	return func(r *http.Request, v *ref.Verifier) bool {
		fresh := &ref.Verifier{Substrate: v.Substrate, Nonces: replay.NewMemory(0)}
		return ignoringBody(func(r *http.Request) bool { return r.ContentLength == 0 && holds(r) })(r, fresh)
	}
}

func hasHeader(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Header.Get(name) != "" }
}

func hasMethod(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == name }
}

var (
	upgradeGap = exempting(hasHeader("Upgrade"))
	imageGap   = exempting(func(r *http.Request) bool { return r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".png") })
	formGap    = ignoringBody(func(r *http.Request) bool { return strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") })
)

func causesOf(report *core.Report) (summaries []string) {
	for _, cause := range reports.Causes(report) {
		summaries = append(summaries, cause.Summary())
	}
	return summaries
}

func TestAWayAroundAnHTTPGuardIsNamed(t *testing.T) {
	for _, test := range []struct {
		ways, cause string
		gap         httpGap
	}{
		{"upgrade", "the check is skipped when the request has an Upgrade header", upgradeGap},
		{"path-suffixes", "the check is skipped when the path is like /api/x.png", imageGap},
		{"internal-headers", "the check is skipped when the request has X-Real-IP: 127.0.0.1", exempting(hasHeader("X-Real-IP"))},
		{"methods", "the check is skipped when the method is OPTIONS", exempting(hasMethod(http.MethodOptions))},
		// The other ways send GETs too, and are not to blame.
		{"methods queries upgrade", "the check is skipped when the method is GET", exempting(hasMethod(http.MethodGet))},
		{"protocol-headers", "a replay is accepted when the request has Idempotency-Key: 1", forgetting(hasHeader("Idempotency-Key"))},
		{"body-types", "the signed body is not checked when its media type is multipart/form-data; boundary=b", formGap},
		{"body-framing", "the signed body is not checked when a trailer has its digest", ignoringBody(func(r *http.Request) bool {
			if r.Trailer != nil {
				_, _ = io.Copy(io.Discard, r.Body)
			}
			return r.Trailer.Get("Content-Digest") == ref.Digest([]byte(`{"qty":0}`))
		})},
		{"body-framing", "the signed body is not checked when it takes over a second to arrive", ignoringBody(func(r *http.Request) bool {
			began := time.Now()
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			return time.Since(began) > time.Second/2
		})},
		{"body-encodings", "the signed body is not checked when its Content-Encoding is gzip", ignoringBody(hasHeader("Content-Encoding"))},
		{"restated-path", "the signed path is not checked when the request has X-Original-URL", func(r *http.Request, _ *ref.Verifier) bool {
			r.RequestURI = cmp.Or(r.Header.Get("X-Original-URL"), r.RequestURI)
			return false
		}},
	} {
		t.Run(test.cause, func(t *testing.T) {
			t.Parallel()
			report := runOnly(t, test.gap.gate(), strings.Fields("gtp/ways/"+strings.ReplaceAll(test.ways, " ", " gtp/ways/"))...)
			assert.Equal(t, core.DoesNotConform, report.Conclusion())
			assert.Equal(t, []string{test.cause}, causesOf(report))
		})
	}
}

func TestNoWayIsBlamedForWhatAPlainMessageShows(t *testing.T) {
	forgetful := forgetting(func(*http.Request) bool { return true })
	report := runOnly(t, forgetful.gate(), "gtp/replay/same-envelope", "gtp/ways/upgrade")
	require.Len(t, reports.Failures(report), 1)
	assert.Equal(t, "gtp/replay/same-envelope", reports.Failures(report)[0].ID)

	both := httpGap(func(r *http.Request, v *ref.Verifier) bool { return hasHeader("Last-Event-ID")(r) || forgetful(r, v) })
	assert.Equal(t, []string{"the check is skipped when the request has Last-Event-ID: 1"},
		causesOf(runOnly(t, both.gate(), "gtp/ways/upgrade")))
}

// botGate returns the reference gate of Web Bot Auth, on a changed site and within a wrapper.
func botGate(origins []string, wrap func(http.Handler) http.Handler) core.Target {
	return runner.Handler(func(text []byte) (http.Handler, error) {
		site, err := webbotauth.ParseSite(text)
		if err != nil {
			return nil, err
		}
		site.Origins = append(site.Origins, origins...)
		config, err := site.Config(discovery.Config{})
		if err != nil {
			return nil, err
		}
		config.Nonces = replay.NewMemory(0)
		gate, err := site.Gate(config, func() {})
		return wrap(gate), err
	})
}

func TestASignatureForAnotherSiteIsNamed(t *testing.T) {
	for host, like := range map[string]string{"notshop.example": "notsite.example", "shop-example": "site-example"} {
		gate := botGate([]string{"https://" + host}, func(h http.Handler) http.Handler { return h })
		assert.Equal(t, []string{"a signature for another site is accepted when its host is like " + like},
			causesOf(runOnly(t, gate, "web-bot-auth/ways/other-site")))
	}
}

type alwaysOK struct{ http.ResponseWriter }

func (alwaysOK) WriteHeader(int) {}

func TestAGateThatOnlyObservesRaisesNoAlarm(t *testing.T) {
	gate := botGate(nil, func(h http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			h.ServeHTTP(alwaysOK{w}, r)
		})
	})
	report := runOnly(t, gate, "web-bot-auth/ways/methods", "web-bot-auth/ways/restated-method")
	assert.Empty(t, causesOf(report))
	assert.Equal(t, core.Conforms, report.Conclusion())
}

func TestTheFuzzerFindsAWayAndItsFindingReplays(t *testing.T) {
	for title, gap := range map[string]httpGap{"Upgrade header": upgradeGap, "multipart": formGap} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			finding := firstFinding(t, gap.gate())
			assert.Contains(t, finding.Case.Title, title)
			path, err := finding.Save(t.TempDir())
			require.NoError(t, err)
			report, err := runner.Run(t.Context(), gap.gate(), runner.Options{Filter: runner.Filter{Paths: []string{filepath.Dir(path)}}})
			require.NoError(t, err)
			assert.Equal(t, core.DoesNotConform, report.Conclusion())
		})
	}
}

func firstFinding(t *testing.T, target core.Target) *fuzz.Finding {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	report, err := fuzz.Run(ctx, target, fuzz.Options{Seed: 1, Cases: 20_000, OnFinding: func(*fuzz.Finding) error { stop(); return nil }})
	require.NoError(t, err)
	require.NotEmpty(t, report.Findings)
	return report.Findings[0]
}
