package rfc9421_test

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/replay"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// strict has every demand that the shipped profiles lack.
const strict = `name: strict
covers: ["@authority", "@path", date, x-tenant]
covers-with-body: [content-digest, content-length]
covers-with-query: ["@query"]
requires: [nonce, alg, keyid]
algorithms: [ed25519, hmac-sha256, ecdsa-p384-sha384]
digests: [sha-512]
keyid: thumbprint
label: pay
tag: a "b"
max-age: 2m
max-lifetime: 8m
expires: enforced
nonce: once
`

func saved(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "profile.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func load(t *testing.T, name string) *profile.Profile {
	p, err := profile.Load(name)
	require.NoError(t, err)
	return p
}

type setUp struct {
	Keys        []httpsig.JWK
	Origins     []string
	Certificate string
}

func guard(p *profile.Profile, text []byte, app http.Handler) (http.Handler, error) {
	var s setUp
	err := json.Unmarshal(text, &s)
	keys := httpsig.Keys{}
	for _, jwk := range s.Keys {
		keys[jwk.Kid], _ = jwk.Key("")
	}
	verifier, problem := profile.NewVerifier(profile.Config{Profile: p, Keys: keys, Origins: s.Origins, Nonces: replay.NewMemory(0)})
	if err = cmp.Or(err, problem); err != nil {
		return nil, err
	}
	return verifier.Middleware(app), nil
}

func gateBy(p *profile.Profile) core.Target {
	return runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) { return guard(p, text, app) })
}

func runUnder(t *testing.T, target core.Target, opts runner.Options) *core.Report {
	t.Helper()
	report, err := runner.Run(t.Context(), target, opts)
	require.NoError(t, err)
	return report
}

func fuzzUnder(t *testing.T, target core.Target, name string, cases int) []*fuzz.Finding {
	opts := fuzz.Options{Cases: cases, Seed: 1}
	opts.Settings.Profile = name
	report, err := fuzz.Run(t.Context(), target, opts)
	require.NoError(t, err)
	return report.Findings
}

func requireConforms(t *testing.T, report *core.Report) {
	t.Helper()
	for _, result := range reports.Failures(report) {
		t.Error(reports.Failure(result))
	}
	require.Equal(t, core.Conforms, report.Conclusion(), reports.Summary(report))
}

func TestTheReferenceConformsToEveryProfile(t *testing.T) {
	for _, name := range append(profile.Names(), saved(t, strict), saved(t, "name: bare\nalgorithms: [ed25519]")) {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			report := runUnder(t, runner.Reference(), runner.Options{Filter: runner.Filter{Profile: name}})
			requireConforms(t, report)
			assert.GreaterOrEqual(t, report.Tally()[core.Pass], 150)

			for _, finding := range fuzzUnder(t, runner.Reference(), name, 100) {
				t.Error(reports.Failure(finding.Result))
			}
		})
	}
}

func TestTheMiddlewareConformsOnEveryWayIn(t *testing.T) {
	t.Parallel()
	requireConforms(t, runUnder(t, gateBy(load(t, "gnap")), runner.Options{Filter: runner.Filter{Profile: "gnap"}}))
}

// A gate that lacks one demand fails the rule of that demand, and no other.
func TestEachDemandIsTestedAlone(t *testing.T) {
	t.Parallel()
	path := saved(t, strict+"covers-if-sent: [authorization]\n")
	var rules []string
	for _, d := range profile.Demands() {
		if d != profile.Forbids && d != profile.Signatures {
			rules = append(rules, "PROFILE-"+strings.ToUpper(string(d)))
		}
	}
	for rule, drop := range map[string]func(*profile.Profile){
		"PROFILE-COVERS":            func(p *profile.Profile) { p.Covers = p.Covers[1:] },
		"PROFILE-COVERS-WITH-BODY":  func(p *profile.Profile) { p.CoversWithBody = p.CoversWithBody[1:] },
		"PROFILE-COVERS-WITH-QUERY": func(p *profile.Profile) { p.CoversWithQuery = nil },
		"PROFILE-COVERS-IF-SENT":    func(p *profile.Profile) { p.CoversIfSent = nil },
		"PROFILE-REQUIRES":          func(p *profile.Profile) { p.Requires = p.Requires[1:] },
		"PROFILE-ALGORITHMS":        func(p *profile.Profile) { p.Algorithms = append(p.Algorithms, httpsig.ECDSAP256) },
		"PROFILE-DIGESTS":           func(p *profile.Profile) { p.Digests = nil },
		"PROFILE-LABEL":             func(p *profile.Profile) { p.Label = "" },
		"PROFILE-TAG":               func(p *profile.Profile) { p.Tag = "" },
		"PROFILE-MAX-AGE":           func(p *profile.Profile) { p.MaxAge = profile.Limit{Least: 3 * time.Minute, Most: 3 * time.Minute} },
		"PROFILE-MAX-LIFETIME":      func(p *profile.Profile) { p.MaxLifetime += time.Second },
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			p := load(t, path)
			drop(p)
			broken := map[string]bool{}
			for _, result := range reports.Failures(runUnder(t, gateBy(p), runner.Options{Filter: runner.Filter{Profile: path, Rules: rules}})) {
				broken[result.Rules[0]] = result.LetThrough
			}
			assert.Equal(t, map[string]bool{rule: true}, broken)
		})
	}
}

func TestAGapInAGateIsLetThrough(t *testing.T) {
	t.Parallel()
	lax := load(t, "gnap")
	lax.CoversIfSent = nil
	// Each gap returns the handler that a request goes to, and may change the request first.
	type handlers struct{ gate, laxGate, app http.Handler }
	for id, gap := range map[string]func(*http.Request, handlers) http.Handler{
		"size/gate-body": func(r *http.Request, h handlers) http.Handler {
			if r.ContentLength <= 1<<20 {
				return h.gate
			}
			_, _ = io.Copy(io.Discard, r.Body)
			return h.app
		},
		"size/gate-parameter": func(r *http.Request, h handlers) http.Handler {
			if len(r.Header.Get(httpsig.FieldSignatureInput)) <= 8<<10 {
				return h.gate
			}
			return h.app
		},
		"covers-if-sent/without-2.authorization": func(r *http.Request, h handlers) http.Handler {
			if r.ContentLength > 0 {
				return h.gate
			}
			return h.laxGate
		},
		"ways/restated-path": func(r *http.Request, h handlers) http.Handler {
			r.RequestURI, r.URL.Path = strings.ReplaceAll(r.RequestURI, "//", "/"), strings.ReplaceAll(r.URL.Path, "//", "/")
			return h.gate
		},
	} {
		target := runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
			gate, err := guard(load(t, "gnap"), text, app)
			laxGate, laxErr := guard(lax, text, app)
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				gap(r, handlers{gate, laxGate, app}).ServeHTTP(w, r)
			}), cmp.Or(err, laxErr)
		})
		report := runUnder(t, target, runner.Options{Filter: runner.Filter{Profile: "gnap", IDs: []string{"rfc9421/" + id}}})
		assert.True(t, report.Cases[0].LetThrough, id)
	}
}

func TestTheFuzzerFindsAMissingDemand(t *testing.T) {
	t.Parallel()
	lax := load(t, "ucp")
	lax.CoversWithQuery = nil
	var rules []string
	for _, finding := range fuzzUnder(t, gateBy(lax), "ucp", 1200) {
		assert.True(t, finding.Result.LetThrough, finding.Result.Title)
		rules = append(rules, finding.Result.Rules...)
	}
	assert.Contains(t, rules, "PROFILE-COVERS-WITH-QUERY")
}

func TestAProfileIsFoundByTrying(t *testing.T) {
	t.Parallel()
	const demands = `covers: ['@method', '@authority', '@path']
covers-with-body: [content-digest]
covers-with-query: ['@query']
requires: [created, keyid, nonce]
algorithms: [ecdsa-p384-sha384]
digests: [sha-256]
tag: only-ours
max-age: 2m
expires: enforced
nonce: once
signatures: any
`
	p := load(t, saved(t, "name: ours\n"+demands))
	_, err := runner.FindProfile(t.Context(), gateBy(p), core.Options{})
	require.ErrorContains(t, err, "accepts none of the signed requests", "nobody can guess a tag")

	asking := runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		gate, err := guard(p, text, app)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Accept-Signature", `s=("@method" "@authority" "@path" "@query" "content-digest");created;nonce;tag="only-ours"`)
			gate.ServeHTTP(w, r)
		}), err
	})
	report := runUnder(t, asking, runner.Options{Filter: runner.Filter{IDs: []string{"rfc9421/covers*", "rfc9421/max-age"}}})
	requireConforms(t, report)
	assert.Contains(t, report.Suites[0].Found, demands)
}

// A server by URL has its own routes and token, and fetches the key from the profile that a request names.
func TestADeployedServerFetchesItsKeys(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	under, err := runner.Under("ucp")
	require.NoError(t, err)
	require.NoError(t, fixtures.Write(dir, runner.Suites(), under, core.Settings{}))
	certificate, err := os.ReadFile(filepath.Join(dir, "public-certificate.pem"))
	require.NoError(t, err)
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(certificate))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	var seen sync.Map
	lax := load(t, "ucp")
	lax.CoversIfSent = nil
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r.Method+" "+r.URL.Path, true)
		address := strings.TrimSuffix(strings.TrimPrefix(r.Header.Get("UCP-Agent"), `profile="`), `"`)
		response, err := client.Get(address)
		if err != nil || r.Header.Get("Idempotency-Key") != "hunter2-hunter2" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		defer response.Body.Close() //nolint:errcheck // only read
		text, _ := io.ReadAll(response.Body)
		text = append([]byte(`{"origins":["https://shop.example"],`), text[1:]...)
		gate, _ := guard(lax, text, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		gate.ServeHTTP(w, r)
	}))
	defer server.Close()

	spec := runner.Spec{Gate: server.URL + "/v1", Fixtures: dir}
	spec.Profile, spec.Headers = "ucp", runner.Headers{"Idempotency-Key: hunter2-hunter2"}
	spec.Routes = []core.Route{{Method: "POST", Path: "/pay", Body: "{}"}, {Path: "/stock"}}
	target, opts, err := spec.Open()
	require.NoError(t, err)
	report := runUnder(t, target, runner.Options{Options: opts, Filter: runner.Filter{IDs: []string{"rfc9421/covers", "rfc9421/routes"}}})

	assert.Empty(t, reports.Failures(report))
	assert.Equal(t, core.Partial, report.Conclusion(), "writes are not allowed")
	seen.Range(func(route, _ any) bool { return assert.Equal(t, "GET /v1/stock", route) })

	spec.AllowWrites = true
	target, opts, err = spec.Open()
	require.NoError(t, err)
	report = runUnder(t, target, runner.Options{Options: opts, Filter: runner.Filter{IDs: []string{"*/without.idempotency-key"}}})
	require.True(t, report.Cases[0].LetThrough)
	text, err := json.Marshal(report)
	require.NoError(t, err)
	assert.NotContains(t, string(text), "hunter2")
}

func TestPeerInterledger(t *testing.T) {
	checkServer(t, "@interledger/http-signature-utils", "interledger", "open-payments",
		"accepts a body that is not signed; accepts a signature with no created; accepts a signature that is a year old",
		"a body need not be signed", "a good signature is refused beside another", "a required parameter may be left out",
		"a signature may be too old, or dated far ahead",
	)
}

func TestPeerFedify(t *testing.T) {
	checkServer(t, "@fedify/fedify", "fedify", "activitypub", "accepts a signature that covers nothing; accepts a body that is not signed",
		"a body need not be signed", "a signature need not cover what the profile requires",
	)
}

// checkServer holds a server to exactly the demands of its profile that it is known to break. `make interop` runs every case.
func checkServer(t *testing.T, library, program, name, note string, confirmed ...string) {
	t.Parallel()
	command := shellquote.Join(testenv.NeedNPM(t, library), testenv.Path(t, "interop", "servers", program+".mjs"))
	target, opts, err := runner.Spec{Gate: command}.Open()
	require.NoError(t, err)
	ids := []string{"rfc9421/covers*", "rfc9421/requires", "rfc9421/keyid", "rfc9421/digest", "*/freshness/year-old", "*/labels/chosen-first"}
	report := runUnder(t, target, runner.Options{Options: opts, Filter: runner.Filter{Profile: name, IDs: ids}})
	found := map[string]bool{}
	for _, result := range reports.Failures(report) {
		found[cmp.Or(result.Cause, result.ID)] = true
	}
	assert.ElementsMatch(t, confirmed, slices.Collect(maps.Keys(found)))
	assert.Contains(t, strings.Join(report.Notes, "\n"), note)
}
