package middleware_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	mw "github.com/gtp-conform/gtp-conform/reference/webbotauth/middleware"
)

// arriving returns the request of a line such as "GET /a", which may go on with the name of a field that says DELETE.
func arriving(line string) *http.Request {
	words := strings.Fields(line)
	r := httptest.NewRequest(words[0], site+words[1], nil)
	r.RequestURI = words[1]
	for _, field := range words[2:] {
		r.Header.Set(field, http.MethodDelete)
	}
	return r
}

// cover adds a signature of some components, which lasts a day.
func cover(r *http.Request, label, components, params string) *http.Request {
	now := time.Now().Unix()
	input := must(httpsig.ParseInput(fmt.Sprintf(`(%s "signature-agent";key="%s");created=%d;expires=%d;keyid="%s";tag="web-bot-auth"%s`,
		components, label, now, now+86400, must(webbotauth.Thumbprint(key)), params)))
	r.Header.Add(webbotauth.FieldAgent, label+`="https://agent.example"`)
	return must(r, httpsig.SignRequestWith(r, func(m *httpsig.Message) error {
		_, err := httpsig.Sign(m, label, input, key, nil)
		return err
	}))
}

func TestAChangeOfStateNeedsASignatureOfItsOwn(t *testing.T) {
	const (
		once, whole = `;nonce="n"`, `"@method" "@target-uri"`
		admitted    = webbotauth.Reason("")
		uncovered   = webbotauth.InsufficientCoverage
	)
	for _, c := range []struct {
		request, components, params string
		want                        webbotauth.Reason
	}{
		{"GET /orders/7", `"@authority"`, "", admitted},
		{"HEAD /orders/7?payment_method=1", `"@authority"`, "", admitted},
		{"DELETE /orders/7", `"@authority"`, "", uncovered},
		{"POST /refund", `"@authority"`, once, uncovered},
		{"get /orders/7", `"@authority"`, once, uncovered},
		{"POST /refund", `"@target-uri"`, once, uncovered},
		{"POST /refund", `"@method" "@authority"`, once, uncovered},
		{"POST /refund", whole, "", webbotauth.NonceRequired},
		{"POST /refund", whole, once, admitted},
		{"POST /refund", `"@method" "@authority" "@path"`, once, admitted},
		{"POST /refund?sum=9", `"@method" "@authority" "@path"`, once, uncovered},
		{"POST /refund?sum=9&a=1", `"@method" "@authority" "@path" "@query-param";name="a"`, once, uncovered},
		{"POST /refund?sum=9", `"@method" "@authority" "@path" "@query"`, once, admitted},
		{"POST /refund?sum=9", `"@method" "@authority" "@request-target"`, once, admitted},
		{"GET /orders/7?_method=DELETE", `"@authority"`, "", uncovered},
		{"GET /orders/7?a=%;%5Fmethod=DELETE", whole, "", webbotauth.NonceRequired},
		{"GET /orders/7 X-HTTP-Method-Override", whole, once, uncovered},
		{"POST /orders/7 X_HTTP_Method", whole, once, uncovered},
		{"POST /orders/7 X-Method-Override", whole + ` "x-method-override"`, once, admitted},
	} {
		var got webbotauth.Reason
		handler := must(mw.Enforce(config(), mw.Enforcement{Refuse: func(_ http.ResponseWriter, status int, outcome mw.Outcome) {
			assert.Equal(t, http.StatusForbidden, status, c)
			got = outcome.Result.Reason
		}}, echo))
		r := cover(arriving(c.request), "sig1", c.components, c.params)
		serve(handler, r)
		assert.Equal(t, c.want, got, c)
		if serve(handler, r); c.params == once {
			assert.Equal(t, webbotauth.ReplayDetected, got, c)
		}
	}
}

func TestTheSignersDefaultsPass(t *testing.T) {
	handler := must(mw.Enforce(config(), mw.Enforcement{}, echo))
	for _, line := range []string{"DELETE /orders/7?a=1", "POST /orders/7 X-HTTP-Method-Override", "GET /items?q={a|b}^100%"} {
		r := arriving(line)
		require.NoError(t, signer.SignRequest(r))
		assert.Equal(t, http.StatusOK, serve(handler, r).Code, line)
	}
}

func TestAReusableSignatureLendsItsNameToNoWrite(t *testing.T) {
	write := func() *http.Request { return cover(arriving("DELETE /orders/7"), "seen", `"@authority"`, "") }
	beside := cover(write(), "own", `"@method" "@target-uri"`, `;nonce="n"`)
	assert.Equal(t, http.StatusForbidden, serve(must(mw.Enforce(config(), mw.Enforcement{}, echo)), beside).Code)

	anyone := mw.Enforcement{Decide: func(_ *http.Request, outcome mw.Outcome) mw.Decision {
		assert.Empty(t, outcome.Result.Verified())
		return mw.Decision{Action: mw.AllowAnonymous}
	}}
	count := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		outcome, _ := mw.FromContext(r.Context())
		fmt.Fprint(w, len(outcome.Result.Verified()), " agents")
	})
	assert.Equal(t, "0 agents", serve(must(mw.Enforce(config(), anyone, count)), write()).Body.String())
}

func TestAWebSocketChangesState(t *testing.T) {
	r := cover(arriving("GET /live"), "sig1", `"@authority"`, "")
	r.Header.Set("Upgrade", "WebSocket")
	assert.Equal(t, http.StatusForbidden, serve(must(mw.Enforce(config(), mw.Enforcement{}, echo)), r).Code)
}

func TestASiteMaySayWhatChangesState(t *testing.T) {
	enforcement := mw.Enforcement{ChangesState: func(r *http.Request) bool { return r.URL.Path == "/unsubscribe" }}
	for line, want := range map[string]int{"GET /unsubscribe": http.StatusForbidden, "POST /search": http.StatusOK} {
		assert.Equal(t, want, serve(must(mw.Enforce(config(), enforcement, echo)), cover(arriving(line), "sig1", `"@authority"`, "")).Code)
	}
}

func TestARefusalAsksForASignatureThatWouldPass(t *testing.T) {
	const agent, once = `"signature-agent";key="sig1"\);created;expires`, `;nonce="[\w-]{43}"`
	for want, r := range map[string]*http.Request{
		`"@authority" ` + agent:                                    arriving("GET /"),
		`"@method" "@target-uri" ` + agent + once:                  cover(arriving("DELETE /"), "sig1", `"@authority"`, ""),
		`"@method" "@target-uri" "x-http-method" ` + agent + once:  arriving("GET / X-HTTP-Method"),
		`"@method" "@target-uri" "content-digest" ` + agent + once: received(false, "order"),
	} {
		w := serve(must(mw.Enforce(config(), mw.Enforcement{}, echo)), r)
		assert.Equal(t, http.StatusForbidden, w.Code)
		assert.Regexp(t, `^sig1=\(`+want+`;tag="web-bot-auth"$`, w.Header().Get("Accept-Signature"))
	}
	deny := mw.Enforcement{Decide: func(*http.Request, mw.Outcome) mw.Decision { return mw.Decision{} }}
	assert.Empty(t, serve(must(mw.Enforce(config(), deny, echo)), received(true, "")).Header().Get("Accept-Signature"))
}

func TestABrowsersQueryReachesThePolicy(t *testing.T) {
	anyone := mw.Enforcement{Decide: func(*http.Request, mw.Outcome) mw.Decision { return mw.Decision{Action: mw.AllowAnonymous} }}
	assert.Equal(t, http.StatusOK, serve(must(mw.Enforce(config(), anyone, echo)), arriving("GET /a|b?q={a|b}^")).Code)
}

func TestAnEmptyBodyOfUnknownLengthIsNone(t *testing.T) {
	for body, status := range map[string]int{"": http.StatusOK, "x": http.StatusForbidden} {
		r := arriving("POST /refund")
		require.NoError(t, signer.SignRequest(r))
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), -1
		assert.Equal(t, status, serve(must(mw.Enforce(config(), mw.Enforcement{}, echo)), r).Code, body)
	}
}
