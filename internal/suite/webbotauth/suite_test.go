package webbotauth_test

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var allCases = sync.OnceValues(func() ([]suite.Case, error) { return casefile.BuiltIn(webbotauth.Suite(), casefile.Every) })

// run plays the cases whose ids go on with prefix. It reads the scenarios once,
// and leaves out those that send hundreds of requests, to keep many runs quick.
func run(t *testing.T, target core.Target, prefix string, with ...string) *core.Report {
	t.Helper()
	defer func() { require.NoError(t, target.Close()) }()
	cases, err := allCases()
	require.NoError(t, err)
	session, err := engine.Start(t.Context(), target, core.Options{With: with})
	require.NoError(t, err)
	prepared, err := session.Prepare(t.Context(), webbotauth.Suite())
	require.NoError(t, err)
	results, err := prepared.Cases(t.Context(), slices.DeleteFunc(slices.Clone(cases), func(c suite.Case) bool {
		return !strings.HasPrefix(c.ID, webbotauth.Name+"/"+prefix) || slices.ContainsFunc(c.Exchanges, isTraffic)
	}))
	require.NoError(t, err)
	return &core.Report{Cases: results, Notes: prepared.Notes, Diagnoses: prepared.Diagnoses}
}

func isTraffic(x suite.Exchange) bool { return x.Repeat > 0 }

// flagged returns the outcome of each case that failed or warned, by topic and name.
func flagged(report *core.Report) map[string]core.Outcome {
	outcomes := map[string]core.Outcome{}
	for _, result := range report.Cases {
		if result.Outcome != core.Pass && result.Outcome != core.Skipped {
			outcomes[strings.TrimPrefix(result.ID, webbotauth.Name+"/")] = result.Outcome
		}
	}
	return outcomes
}

// gate is the reference gate after a change to its configuration, behind an optional wrapper.
func gate(change func(*ref.Config), wrap func(http.Handler) http.HandlerFunc) core.Target {
	return runner.Handler(func(setup []byte) (http.Handler, error) {
		site, err := webbotauth.ParseSite(setup)
		if err != nil {
			return nil, err
		}
		config, err := site.Config(discovery.Config{Transport: offline{}})
		if err != nil {
			return nil, err
		}
		if change != nil {
			change(&config)
		}
		handler, err := site.Gate(config, func() {})
		if wrap != nil {
			handler = wrap(handler)
		}
		return handler, err
	})
}

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, net.ErrClosed }

func TestTheReferenceConformsInEveryProfile(t *testing.T) {
	for _, with := range [][]string{{"permissive", "legacy", "ecdsa", "rsa", "freshness", "replay", "body"}, {"agentsig"}, {"draft-00"}, {"draft-01"}} {
		for _, target := range []core.Target{runner.Reference(), gate(nil, nil)} {
			report := run(t, target, "", with...)
			for _, result := range reports.Failures(report) {
				t.Error(with, reports.Failure(result))
			}
			assert.Equal(t, core.Conforms, report.Conclusion(), with)
		}
	}
}

func TestAGateIsNotSentTheSuiteUnasked(t *testing.T) {
	chosen, err := runner.Select(runner.Filter{}, &carrier.Info{Carrier: core.Gate})
	require.NoError(t, err)
	assert.False(t, slices.ContainsFunc(chosen, func(s runner.Selection) bool { return s.Suite.Name == webbotauth.Name }))
}

func TestLocalPolicyRaisesNoAlarm(t *testing.T) {
	for name, change := range map[string]func(*ref.Config){
		"agentsig's": func(c *ref.Config) { c.Policy = ref.AgentsigPolicy() },
		"narrow": func(c *ref.Config) {
			c.Policy.Forms, c.Policy.Several = []ref.Form{ref.Dictionary}, ref.AllOf
			c.Policy.MaxLifetime, c.Policy.ClockSkew = time.Minute, 0
		},
		"needs the path": func(c *ref.Config) { c.Policy.Cover = []string{"@path"} },
		"lenient clock":  func(c *ref.Config) { c.Policy.ClockSkew = 5 * time.Minute },
	} {
		report := run(t, gate(change, nil), "")
		assert.Equal(t, core.Conforms, report.Conclusion(), name)
		assert.Empty(t, flagged(report), name)
	}
}

func TestAGateMayAnswer503WhenItCannotDecide(t *testing.T) {
	report := run(t, gate(nil, func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			answer := httptest.NewRecorder()
			next.ServeHTTP(answer, r)
			if strings.Contains(answer.Body.String(), `"unverified"`) {
				answer.Code = http.StatusServiceUnavailable
			}
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		}
	}), "parameters/unknown-key")
	assert.Equal(t, core.Conforms, report.Conclusion())
}

func TestARefusalOfTheValidRequestIsExplained(t *testing.T) {
	for advice, change := range map[string]func(*ref.Config){
		"lasts a minute": func(c *ref.Config) { c.Policy.MaxLifetime = 30 * time.Second },
		"reads the keys": func(c *ref.Config) { c.Keys, _ = ref.NewKeySet() },
	} {
		assert.Contains(t, strings.Join(run(t, gate(change, nil), "signature/plainest").Diagnoses, "\n"), advice)
	}
}

// byKeyIDAlone finds a key under any agent, and believes the one that is claimed.
type byKeyIDAlone struct{ ref.KeySource }

func (k byKeyIDAlone) Key(ctx context.Context, _ ref.Agent, thumbprint string) (ref.Key, error) {
	if key, err := k.KeySource.Key(ctx, ref.Agent{URL: "https://agent.example"}, thumbprint); err == nil {
		return key, nil
	}
	return k.KeySource.Key(ctx, ref.Agent{URL: "https://other.example"}, thumbprint)
}

func TestAKeyOfAnotherAgentIsCaught(t *testing.T) {
	got := flagged(run(t, gate(func(c *ref.Config) { c.Keys = byKeyIDAlone{c.Keys} }, nil), "agent"))
	assert.Equal(t, core.Fail, got["agent/key-of-another-agent"])
	assert.Equal(t, core.Fail, got["agent/agent-port-80"])
}

func TestFreshnessBindsOnlyWhenDeclared(t *testing.T) {
	timeless := func(c *ref.Config) { c.Policy.ClockSkew = 48 * time.Hour }
	assert.Equal(t, core.Warn, flagged(run(t, gate(timeless, nil), "freshness/expired"))["freshness/expired"])
	assert.Equal(t, core.Fail, flagged(run(t, gate(timeless, nil), "freshness/future", "freshness"))["freshness/future"])
}

func TestAGateThatNeverReadsExpiresFailsByDefault(t *testing.T) {
	timeless := func(c *ref.Config) { c.Policy.ClockSkew = 10 * 365 * 24 * time.Hour }
	assert.Equal(t, core.Fail, flagged(run(t, gate(timeless, nil), "freshness/expired-last"))["freshness/expired-last-year"])
}

func TestAGateThatCannotBuildTheTargetURIIsStillTested(t *testing.T) {
	got := flagged(run(t, gate(nil, func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.Header.Get(httpsig.FieldSignatureInput), "@target-uri") {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			next.ServeHTTP(w, r)
		}
	}), "signature"))
	assert.Equal(t, map[string]core.Outcome{"signature/target-uri": core.Fail}, got)
}

func TestALegacyOnlyGateIsStillTested(t *testing.T) {
	report := run(t, gate(func(c *ref.Config) { c.Policy.Forms = []ref.Form{ref.Legacy} }, nil), "")
	assert.Contains(t, strings.Join(report.Notes, "\n"), "legacy-only")
	assert.Equal(t, core.Fail, flagged(report)["agent/dictionary"])
	assert.NotContains(t, flagged(report), "coverage/nothing")
}

func TestAGateThatSeesCleartextIsStillTested(t *testing.T) {
	report := run(t, runner.Handler(func(setup []byte) (http.Handler, error) {
		site, _ := webbotauth.ParseSite(setup)
		config, _ := site.Config(discovery.Config{Transport: offline{}})
		config.Policy.AllowCleartext, config.Nonces = true, replay.NewMemory(0)
		verifier, err := ref.NewVerifier(config)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !serves(site.Origins, r) {
				w.WriteHeader(http.StatusMisdirectedRequest)
				return
			}
			m, _ := httpsig.FromRequest(r)
			_ = json.NewEncoder(w).Encode(verifier.Verify(r.Context(), m)) // it only observes
		}), err
	}), "")
	assert.Contains(t, strings.Join(report.Notes, "\n"), "cleartext")
	assert.Empty(t, flagged(report))
}

func TestAFetchFromLoopbackIsCaught(t *testing.T) {
	trap := regexp.MustCompile(`"https://(127\.0\.0\.1:\d+)"`) // the runner's own listener
	got := flagged(run(t, gate(nil, func(next http.Handler) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if match := trap.FindStringSubmatch(r.Header.Get(ref.FieldAgent)); match != nil {
				if conn, err := net.Dial("tcp", match[1]); err == nil {
					_, _ = conn.Read(make([]byte, 1))
					_ = conn.Close()
				}
			}
			next.ServeHTTP(w, r)
		}
	}), "discovery"))
	assert.Equal(t, map[string]core.Outcome{"discovery/loopback-address": core.Warn}, got)
}

// library is the reference with one capability, behind a wrapper that is made anew for each case.
func library(capability string, wrap func(core.Handler) core.Handler) core.Target {
	open := func(setup json.RawMessage) (func() core.Handler, error) {
		fresh, err := webbotauth.Suite().Reference.Open(setup)
		return func() core.Handler { return wrap(fresh()) }, err
	}
	return runner.Library("a library", core.Library{webbotauth.Name: {Capabilities: []string{capability, suite.Clock}, Open: open}})
}

// stuck gives its first answer for ever.
func stuck(handle core.Handler) core.Handler {
	var first any
	return func(ctx context.Context, op core.Operation) (_ any, err error) {
		if first == nil {
			first, err = handle(ctx, op)
		}
		return first, err
	}
}

func TestASignerThatRepeatsItselfIsCaught(t *testing.T) {
	assert.Equal(t, map[string]core.Outcome{"signing/new-nonce": core.Warn}, flagged(run(t, library("sign", stuck), "signing")))
}

func TestADirectoryThatIsSignedOnlyOnceIsCaught(t *testing.T) {
	assert.Equal(t, map[string]core.Outcome{"directory/a-year-on": core.Fail}, flagged(run(t, library("directory", stuck), "directory")))
}

func TestADirectoryThatServesWhatItWasGivenIsCaught(t *testing.T) {
	echo := func(_ context.Context, op core.Operation) (any, error) {
		return map[string]any{"status": 200, "headers": [][]string{{"Content-Type", "application/json"}}, "body": string(op.Input)}, nil
	}
	assert.Equal(t, map[string]core.Outcome{
		"directory/media-type": core.Fail, "directory/public": core.Fail, "directory/kid": core.Fail, "directory/shared-secret": core.Fail,
		"directory/signed-by-one": core.Warn, "directory/signed-by-three": core.Warn,
	}, flagged(run(t, library("directory", func(core.Handler) core.Handler { return echo }), "directory")))
}
