package middleware_test

import (
	"crypto/ed25519"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	mw "github.com/gtp-conform/gtp-conform/reference/webbotauth/middleware"
)

const site = "https://shop.example"

var (
	key    = must(httpsig.NewKey("", ed25519.NewKeyFromSeed(make([]byte, 32))))
	signer = must(webbotauth.NewSigner(webbotauth.SignerConfig{Key: key, Agent: "https://agent.example"}))
	echo   = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func config() mw.Config {
	verifier := must(webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: must(webbotauth.NewKeySet(key))}))
	return mw.Config{Verifier: verifier, Origins: []string{site}}
}

// received returns a request as a server would see it, after signing it if asked.
func received(signed bool, body string) *http.Request {
	r := httptest.NewRequest(http.MethodPost, site+"//a?b=%7e", strings.NewReader(body))
	r.RequestURI = r.URL.RequestURI()
	if signed {
		_ = must(0, signer.SignRequest(r))
	}
	return r
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, r)
	return w
}

func observe(c mw.Config, r *http.Request) (outcome mw.Outcome) {
	serve(must(mw.Observe(c, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		outcome, _ = mw.FromContext(r.Context())
	}))), r)
	return outcome
}

func TestDirectRequests(t *testing.T) {
	for _, c := range []struct {
		want   mw.Rejection
		change func(*http.Request)
	}{
		{"", func(r *http.Request) { r.Header.Set("X-Forwarded-Host", "other.example") }},
		{"", func(r *http.Request) { r.ProtoMajor, r.ProtoMinor = 2, 0 }},
		{"", func(r *http.Request) { r.ProtoMinor = 0 }}, // as nginx speaks to a backend
		{mw.RequestUnsupported, func(r *http.Request) { r.Method = http.MethodConnect }},
		{mw.RequestUnsupported, func(r *http.Request) { r.RequestURI = site + "/" }},
		{mw.RequestMalformed, func(r *http.Request) { r.RequestURI = "/%zz" }},
		{mw.RequestMalformed, func(r *http.Request) { r.Host = "shop.example:0" }},
		{mw.RequestMalformed, func(r *http.Request) { r.RequestURI = `/a\b` }},
		{mw.RequestMalformed, func(r *http.Request) { r.RequestURI = "/?a#b" }},
		{mw.HostMissing, func(r *http.Request) { r.Host = "" }},
		{mw.OriginDisallowed, func(r *http.Request) { r.Host = "other.example" }},
		{mw.OriginDisallowed, func(r *http.Request) { r.Host = "shop.example:80" }},
		{mw.OriginDisallowed, func(r *http.Request) { r.TLS = nil }},
	} {
		r := received(true, "")
		c.change(r)
		outcome := observe(config(), r)
		assert.Equal(t, c.want, outcome.Rejection)
		assert.Equal(t, c.want == "", outcome.Result.Status == webbotauth.Verified)
	}
}

func TestTrustedIngress(t *testing.T) {
	const x, f = "X-Forwarded-Host: shop.example\nX-Forwarded-Proto: https\n", "Forwarded: host=shop.example;proto=https"
	for family, cases := range map[mw.Family]map[string]mw.Rejection{
		mw.XForwarded: {
			x: "",
			x + "X-Forwarded-Port: 443\nX-Forwarded-For: 2001:db8::1": "",
			x + f:                            mw.FamiliesMixed,
			"X-Forwarded-Host: shop.example": mw.ForwardingMissing,
			x + x:                            mw.ForwardingChain,
			x + "X-Forwarded-For: 192.0.2.9, 192.0.2.8": mw.ForwardingChain,
			x + "X-Forwarded-For: 192.0.2.9:80":         mw.ForwardingMalformed,
			x + "X-Forwarded-Port: ":                    mw.ForwardingMalformed,
			x + "X-Forwarded-Port: tls":                 mw.ForwardingMalformed,
			x + "X-Forwarded-Port: 8443":                mw.PortInconsistent,
			strings.Replace(x, "https", "http", 1):      mw.HTTPSRequired,
			strings.Replace(x, "shop", "me@shop", 1):    mw.RequestMalformed,
			strings.Replace(x, "shop", "other", 1):      mw.OriginDisallowed,
		},
		mw.Forwarded: {
			f: "",
			`Forwarded: For="[2001:db8::1]:80";by=_proxy;HOST="shop.example";proto=https`: "",
			"":                       mw.ForwardingMissing,
			x + f:                    mw.FamiliesMixed,
			f + ", for=unknown":      mw.ForwardingChain,
			f + ";":                  mw.ForwardingMalformed,
			f + ";host=shop.example": mw.ForwardingMalformed,
			f + ";secret=1":          mw.ForwardingMalformed,
			f + ";for=192.0.2":       mw.ForwardingMalformed,
		},
	} {
		c := config()
		c.Ingress = &mw.Ingress{Peers: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}, Family: family}
		for fields, want := range cases {
			r := received(true, "")
			r.Host, r.TLS = "backend:8080", nil
			for line := range strings.SplitSeq(fields, "\n") {
				if name, value, ok := strings.Cut(line, ": "); ok {
					r.Header.Add(name, value)
				}
			}
			outcome := observe(c, r)
			assert.Equal(t, want, outcome.Rejection, fields)
			assert.Equal(t, want == "", outcome.Result.Status == webbotauth.Verified, fields)
			r.RemoteAddr = "[::ffff:192.0.2.1]:1"
			assert.Equal(t, mw.PeerUntrusted, observe(c, r).Rejection)
		}
	}
}

func TestEnforce(t *testing.T) {
	decide := func(d mw.Decision) mw.Enforcement {
		return mw.Enforcement{Decide: func(*http.Request, mw.Outcome) mw.Decision { return d }}
	}
	anonymous := decide(mw.Decision{Action: mw.AllowAnonymous})
	withBody := func(r *http.Request) { r.Body, r.ContentLength = io.NopCloser(strings.NewReader("other")), -1 }
	for name, c := range map[string]struct {
		enforcement mw.Enforcement
		signed      bool
		body        string
		change      func(*http.Request)
		status      int
	}{
		"verified":         {signed: true, status: 200},
		"unsigned":         {status: 403},
		"signed body":      {signed: true, body: "order", status: 200},
		"swapped body":     {signed: true, body: "order", change: withBody, status: 403},
		"added body":       {signed: true, change: withBody, status: 403},
		"allowed body":     {enforcement: mw.Enforcement{AllowUnsignedBody: true}, signed: true, change: withBody, status: 200},
		"anonymous":        {enforcement: anonymous, status: 200},
		"anonymous body":   {enforcement: anonymous, body: "order", status: 403},
		"rejected":         {enforcement: anonymous, change: func(r *http.Request) { r.Host = "other.example" }, status: 400},
		"denied":           {enforcement: decide(mw.Decision{}), signed: true, status: 403},
		"unknown decision": {enforcement: decide(mw.Decision{Action: 9}), signed: true, status: 403},
		"rate limited":     {enforcement: decide(mw.Decision{Action: mw.RateLimit, RetryAfter: 1500 * time.Millisecond}), status: 429},
		"panic":            {enforcement: mw.Enforcement{Decide: func(*http.Request, mw.Outcome) mw.Decision { panic("bug") }}, signed: true, status: 403},
		"slow": {enforcement: mw.Enforcement{Decide: func(*http.Request, mw.Outcome) mw.Decision {
			time.Sleep(2 * time.Second)
			return mw.Decision{Action: mw.AllowAnonymous}
		}}, status: 403},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := received(c.signed, c.body)
			if c.change != nil {
				c.change(r)
			}
			w := serve(must(mw.Enforce(config(), c.enforcement, echo)), r)
			assert.Equal(t, c.status, w.Code, name)
			if c.status == http.StatusOK && c.change == nil {
				assert.Equal(t, c.body, w.Body.String(), name)
			}
			if c.status == http.StatusTooManyRequests {
				assert.Equal(t, "2", w.Header().Get("Retry-After"))
			}
			time.Sleep(time.Minute) // for the slow policy to end
		})
	}
}

func TestOneAgentCannotAddABodyToAnothersRequest(t *testing.T) {
	otherKey := must(httpsig.NewKey("", ed25519.NewKeyFromSeed([]byte(strings.Repeat("k", 32)))))
	other := must(webbotauth.NewSigner(webbotauth.SignerConfig{Key: otherKey, Agent: "https://other.example", Label: "sig2"}))
	c := config()
	c.Verifier = must(webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: must(webbotauth.NewKeySet(key, otherKey))}))
	for signedBody, want := range map[string]int{"": http.StatusForbidden, "order": http.StatusOK} {
		r := received(false, "order")
		require.NoError(t, other.SignRequest(r))
		first := received(true, signedBody).Header
		for _, name := range []string{"Signature-Input", "Signature", "Signature-Agent"} {
			r.Header.Add(name, first.Get(name))
		}
		assert.Equal(t, want, serve(must(mw.Enforce(c, mw.Enforcement{}, echo)), r).Code)
	}
}

func TestOnlyASoundSignatureHasItsBodyRead(t *testing.T) {
	for method, want := range map[string]webbotauth.Reason{http.MethodPost: webbotauth.ResourceLimit, http.MethodPut: webbotauth.SignatureMismatch} {
		r := received(true, "order")
		r.Method, r.Body = method, io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
		assert.Equal(t, want, observe(config(), r).Result.Reason)
	}
}

func TestTwoLayersVerifyOnce(t *testing.T) {
	c := config()
	inner := must(mw.Enforce(c, mw.Enforcement{}, echo))
	assert.Equal(t, http.StatusOK, serve(must(mw.Observe(c, inner)), received(true, "")).Code)
	assert.Equal(t, http.StatusInternalServerError, serve(must(mw.Observe(config(), inner)), received(true, "")).Code)
}

func TestBadSetUpIsNamed(t *testing.T) {
	for want, change := range map[string]func(*mw.Config){
		"needs a verifier": func(c *mw.Config) { c.Origins = nil },
		"bare origin":      func(c *mw.Config) { c.Origins = []string{site + "/shop"} },
		"peers":            func(c *mw.Config) { c.Ingress = &mw.Ingress{Family: mw.Forwarded} },
		"family":           func(c *mw.Config) { c.Ingress = &mw.Ingress{Peers: []netip.Prefix{netip.MustParsePrefix("::1/128")}} },
	} {
		c := config()
		change(&c)
		_, err := mw.Observe(c, echo)
		require.ErrorContains(t, err, want)
	}
}

func BenchmarkEnforce(b *testing.B) {
	c := config()
	policy := webbotauth.DraftPolicy()
	policy.NonceQuota = replay.DefaultCapacity
	c.Verifier = must(webbotauth.NewVerifier(webbotauth.Config{Policy: policy, Keys: must(webbotauth.NewKeySet(key))}))
	handler := must(mw.Enforce(c, mw.Enforcement{}, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	requests := make([]*http.Request, b.N)
	for i := range requests {
		requests[i] = received(true, "")
	}
	b.ResetTimer()
	for _, r := range requests {
		if w := serve(handler, r); w.Code != http.StatusOK {
			b.Fatal(w.Code)
		}
	}
}
