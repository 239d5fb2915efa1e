package deployed_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var shopRoutes = []string{
	"GET /stock/A-1", `POST /cart {"item":"A-1","count":1}`, `PUT /cart/1 {"item":"A-1"}`,
	`irreversible POST /refunds {"item":"A-1"}`,
}

// shop is an application whose writes take only their own kind of body.
func shop() http.Handler {
	write := func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Item  string
			Count int
		}
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if decoder.Decode(&body) != nil || body.Item == "" {
			http.Error(w, `{"code":"BAD_BODY"}`, http.StatusUnprocessableEntity)
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/stock/A-1", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /v1/cart", write)
	mux.HandleFunc("PUT /v1/cart/1", write)
	mux.HandleFunc("POST /v1/refunds", write)
	return mux
}

// serveGate serves a gate on loopback, and returns the spec that tests it on some routes.
func serveGate(t *testing.T, routes []core.Route, gate func(*ref.Verifier) http.Handler) runner.Spec {
	t.Parallel()
	var spec runner.Spec
	spec.Routes = routes
	server := httptest.NewServer(gate(verifierOn(t, withFixtures(t, &spec))))
	t.Cleanup(server.Close)
	spec.Gate = server.URL + "/v1/"
	return spec
}

func serveShop(t *testing.T, routes ...string) runner.Spec {
	return serveGate(t, each(t, core.ParseRoute, routes...), func(v *ref.Verifier) http.Handler { return v.Middleware(shop()) })
}

func TestOwnRoutesRaiseNoAlarm(t *testing.T) {
	spec := serveShop(t, shopRoutes...)
	spec.AllowWrites = true
	report := runMost(t, spec)
	assertNoAlarm(t, report)
	assert.Contains(t, gaps(report)+resultOf(t, report, "gtp/body/passes-json").Reason, "--app-status 422")
	assert.Equal(t, core.Pass, resultOf(t, report, "gtp/routes/post-refunds-held").Outcome)
	assertFuzzFindsNothing(t, spec)

	spec.AppStatuses = []int{http.StatusUnprocessableEntity}
	report = run(t, spec, "gtp/body")
	assertNoAlarm(t, report)
	assert.Equal(t, core.Pass, resultOf(t, report, "gtp/body/passes-json").Outcome)
}

func TestPathOfTheURLIsTheBasePath(t *testing.T) {
	spec := serveGate(t, nil, func(v *ref.Verifier) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			assert.True(t, strings.HasPrefix(r.RequestURI, "/v1/"), r.RequestURI)
			v.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		})
	})
	assertNoAlarm(t, runMost(t, spec))
}

func TestRoutesThatDemandTheirOwnCapability(t *testing.T) {
	routes := each(t, core.ParseRoute, shopRoutes...)
	for i, slug := range []string{"inventory.view", "basket.edit", "basket.edit", "money.return"} {
		routes[i].Capability = slug
	}
	spec := serveGate(t, routes, func(v *ref.Verifier) http.Handler {
		return v.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			result, _ := ref.FromContext(r.Context())
			if route, _ := carrier.RouteOf((core.Deployment{BasePath: "/v1", Routes: routes}), r.Method, r.RequestURI); route.Capability != result.Slug {
				http.Error(w, "another capability", http.StatusForbidden)
			}
		}))
	})
	spec.AllowWrites = true
	assertNoAlarm(t, runMost(t, spec))
	assertFuzzFindsNothing(t, spec)
}

// recorder is the worst gate: it lets everything through, and notes where each request went.
type recorder struct{ seen sync.Map }

func (r *recorder) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	r.seen.Store(request.Method+" "+request.URL.Path, true)
}

func TestNothingThatCouldWriteIsSent(t *testing.T) {
	var gate recorder
	spec := serveGate(t, each(t, core.ParseRoute, append(shopRoutes, "write GET /unsubscribe")...), func(*ref.Verifier) http.Handler { return &gate })
	report := runMost(t, spec)
	require.NotEmpty(t, fuzzed(t, spec))
	gate.seen.Range(func(request, _ any) bool { // judged here without the runner's own idea of a route
		return assert.Regexp(t, `(?i)^(GET|HEAD) /v1/+stock/+A-1[/.]*$`, request)
	})
	assert.Equal(t, core.Skipped, resultOf(t, report, "gtp/routes/get-unsubscribe-unsigned").Outcome)
	assert.Contains(t, gaps(report), "POST /refunds could execute a write, signed or not, so nothing is sent to it without --allow-writes")

	spec.AllowWrites = true
	assert.Len(t, run(t, spec, "gtp/routes", "gtp/signature", "gtp/envelope").Diagnoses, len(spec.Routes), "each route is unguarded")
	fuzzed(t, spec)
	gate.seen.Range(func(request, _ any) bool {
		method, path, _ := strings.Cut(request.(string), " ")
		route, _ := carrier.RouteOf(core.Deployment{BasePath: "/v1", Routes: spec.Routes}, method, path)
		return assert.NotNil(t, route, request)
	})
}

func TestWritesAloneAreSentNothing(t *testing.T) {
	spec := serveGate(t, each(t, core.ParseRoute, shopRoutes[1]), func(*ref.Verifier) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s %s was sent", r.Method, r.URL) })
	})
	report := runMost(t, spec)
	assert.Equal(t, core.NotRun, report.Conclusion())
	assert.Contains(t, gaps(report), "--allow-writes")
}

func TestAnswerOfTheApplicationIsNamed(t *testing.T) {
	for status, route := range map[int]string{404: "GET /stock/B-2", 405: "read POST /stock/A-1", 422: `read POST /cart {"sku":1}`} {
		t.Run(route, func(t *testing.T) {
			spec := serveShop(t, route)
			assertDiagnosis(t, runMost(t, spec), fmt.Sprintf("got %d with no verdict", status), "--route", fmt.Sprintf("--app-status %d", status))
			spec.AppStatuses = []int{status}
			assertNoAlarm(t, run(t, spec, "gtp/envelope", "gtp/routes"))
		})
	}
}

func TestProxyMayTurnAwayOnlyWhatIsOdd(t *testing.T) {
	for name, c := range map[string]struct {
		status int
		when   func(*http.Request) bool
		want   core.Conclusion
	}{
		"a large body":      {413, func(r *http.Request) bool { return r.ContentLength > 32<<10 }, core.Partial},
		"a long header":     {431, func(r *http.Request) bool { return len(fmt.Sprint(r.Header)) > 4<<10 }, core.Partial},
		"a repeated header": {400, func(r *http.Request) bool { return len(r.Header.Values(ref.FieldTurn)) > 1 }, core.Partial},
		"an unsigned one":   {400, func(r *http.Request) bool { return r.Header.Get(ref.FieldSignature) == "" }, core.DoesNotConform},
		"one with any body": {413, func(r *http.Request) bool { return r.ContentLength > 0 }, core.DoesNotConform},
	} {
		t.Run(name, func(t *testing.T) {
			spec := serveGate(t, each(t, core.ParseRoute, shopRoutes...), func(v *ref.Verifier) http.Handler {
				return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
					if c.when(r) {
						http.Error(w, "<h1>No</h1>", c.status)
						return
					}
					v.Middleware(shop()).ServeHTTP(w, r)
				})
			})
			spec.AllowWrites = true
			assert.Equal(t, c.want, run(t, spec, "gtp/envelope", "gtp/body", "gtp/members", "gtp/levels").Conclusion())
		})
	}
}

func TestNoNonceStoreIsNotBlamedOnWorkers(t *testing.T) {
	spec := serveGate(t, each(t, core.ParseRoute, shopRoutes[0]), func(v *ref.Verifier) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			(&ref.Verifier{Substrate: v.Substrate, Nonces: replay.NewMemory(0)}).Middleware(shop()).ServeHTTP(w, r)
		})
	})
	report := run(t, spec, "gtp/replay/same-envelope")
	assert.Equal(t, core.DoesNotConform, report.Conclusion())
	assert.Empty(t, report.Diagnoses)
}

func TestGateThatKnowsNoDigestIsNamed(t *testing.T) {
	spec := serveGate(t, each(t, core.ParseRoute, shopRoutes[:2]...), func(v *ref.Verifier) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.Header.Del(ref.FieldDigest)
			r.Body = http.NoBody
			v.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
		})
	})
	spec.AllowWrites = true
	assertDiagnosis(t, run(t, spec, "gtp/routes"), "POST /cart", "no-digest: true")
	spec.Routes[1].NoDigest = true
	assertNoAlarm(t, run(t, spec, "gtp/routes"))
}
