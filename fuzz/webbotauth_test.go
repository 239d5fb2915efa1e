package fuzz_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	botsuite "github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/middleware"
	"github.com/gtp-conform/gtp-conform/vectors"
)

// botVector is the input of a golden vector's verify operation.
type botVector struct {
	botsuite.HTTP
	Web []botsuite.Response
}

func (v botVector) field(name string) string { return v.Headers.Get(name) }

// botVectors returns the plain site, and every request of the golden vectors.
func botVectors(f *testing.F) (site botsuite.Site, requests []botVector) {
	text, err := vectors.FS.ReadFile(botsuite.Name + ".json")
	require.NoError(f, err)
	file, err := plainjson.Decode[casefile.File](text)
	require.NoError(f, err)
	site, err = botsuite.ParseSite(file.Setups["plain"])
	require.NoError(f, err)
	for _, c := range file.Cases {
		for _, x := range c.Exchanges {
			var v botVector
			if x.Op == "verify" && json.Unmarshal(x.Input, &v) == nil {
				requests = append(requests, v)
			}
		}
	}
	require.NotEmpty(f, requests)
	return site, requests
}

func botConfig(t testing.TB, site botsuite.Site) webbotauth.Config {
	config, err := site.Config(discovery.Config{})
	require.NoError(t, err)
	config.Now = func() time.Time { return suite.GoldenTime }
	return config
}

// Whatever is verified covers the site and the agent it is attributed to, is
// fresh, was signed by that agent's key, and is not verified twice if it has a nonce.
func FuzzWebBotAuthVerify(f *testing.F) {
	site, requests := botVectors(f)
	for _, v := range requests {
		f.Add(v.URL, v.field(webbotauth.FieldAgent), v.field(httpsig.FieldSignatureInput), v.field(httpsig.FieldSignature))
	}
	config := botConfig(f, site)
	f.Fuzz(func(t *testing.T, target, agent, input, signature string) {
		m := &httpsig.Message{Method: http.MethodGet, Target: target}
		m.Header.Add(webbotauth.FieldAgent, agent)
		m.Header.Add(httpsig.FieldSignatureInput, input)
		m.Header.Add(httpsig.FieldSignature, signature)
		verifier, err := webbotauth.NewVerifier(config)
		require.NoError(t, err)
		result := verifier.Verify(t.Context(), m)
		require.Equal(t, result.Reason.Status(), result.Status)
		require.Equal(t, result.Status == webbotauth.Verified, len(result.Verified()) > 0)

		signatures, _ := httpsig.Signatures(m)
		for _, c := range result.Verified() {
			s := signatures[slices.IndexFunc(signatures, func(s httpsig.Signature) bool { return s.Label == c.Label })]
			require.True(t, s.Covers("@authority") || s.Covers("@target-uri"))
			expires, _ := s.Params.Int("expires")
			require.Greater(t, expires, suite.GoldenTime.Add(-config.Policy.ClockSkew).Unix())

			base, err := httpsig.Base(m, s.Input, nil)
			require.NoError(t, err)
			require.Regexp(t, `(?im)^"signature-agent".*: "`+regexp.QuoteMeta(c.Identity.Agent)+`[:/"]`, string(base))
			var published struct{ Keys []httpsig.JWK }
			require.NoError(t, json.Unmarshal(site.Agents[c.Identity.Agent], &published))
			require.True(t, slices.ContainsFunc(published.Keys, func(jwk httpsig.JWK) bool {
				key, err := jwk.Key("")
				return err == nil && key.Verify(base, s.Value)
			}))
		}
		for _, c := range verifier.Verify(t.Context(), m).Verified() {
			require.False(t, c.ReplayProtected)
		}
	})
}

// An agent's canonical URL is a fixed point, and net/url, which does the
// fetching, finds the same origin in it as in the URL of its keys.
func FuzzWebBotAuthAgent(f *testing.F) {
	_, requests := botVectors(f)
	for _, v := range requests {
		f.Add(v.field(webbotauth.FieldAgent))
	}
	f.Fuzz(func(t *testing.T, field string) {
		for _, revision := range []webbotauth.Revision{webbotauth.Draft00, webbotauth.Draft01, webbotauth.AnyRevision} {
			agent, err := webbotauth.ParseAgent(field, "sig1", revision)
			if err != nil {
				_, typed := errors.AsType[*webbotauth.Error](err)
				require.True(t, typed, err)
				continue
			}
			again, err := webbotauth.ParseAgent(`"`+agent.URL+`"`, "", webbotauth.Draft01)
			require.NoError(t, err)
			name, err := url.Parse(agent.URL)
			require.NoError(t, err)
			if name.Path != "/" { // which only draft -00 tells from the bare origin
				require.Equal(t, agent.URL, again.URL)
			}

			keys, err := url.Parse(agent.KeysURL)
			require.NoError(t, err)
			require.Equal(t, "https://"+name.Host, keys.Scheme+"://"+keys.Host)
			require.Nil(t, keys.User)
		}
	})
}

// A set that parses has no private member, and finds a key only by its computed thumbprint.
func FuzzWebBotAuthKeySet(f *testing.F) {
	site, requests := botVectors(f)
	for _, set := range site.Agents {
		f.Add([]byte(set))
	}
	for _, v := range requests {
		for _, response := range v.Web {
			f.Add([]byte(response.Body))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, format := range []webbotauth.KeyFormat{webbotauth.JWKS, webbotauth.JOSE, webbotauth.Directory00} {
			set, err := webbotauth.ParseKeySet(text, format)
			if err != nil {
				continue
			}
			var listed struct{ Keys []json.RawMessage }
			require.NoError(t, json.Unmarshal(text, &listed))
			jwks, thumbprints := make([]httpsig.JWK, len(listed.Keys)), map[string]bool{}
			for i, entry := range listed.Keys {
				require.NoError(t, json.Unmarshal(entry, &jwks[i]))
				require.Empty(t, jwks[i].D+jwks[i].K)
				thumbprint, err := jwks[i].Thumbprint()
				thumbprints[thumbprint] = err == nil
			}
			for _, jwk := range jwks {
				_, err := set.Key(t.Context(), webbotauth.Agent{}, jwk.Kid)
				require.Equal(t, thumbprints[jwk.Kid], err == nil)
			}
		}
	})
}

// No forwarding field gets a request past the ingress unless it names the site over https, once.
func FuzzWebBotAuthIngress(f *testing.F) {
	site, requests := botVectors(f)
	for _, v := range requests {
		u, err := url.Parse(v.URL)
		require.NoError(f, err)
		f.Add(`for="[2001:db8::1]:80";host="` + u.Host + `";proto=` + u.Scheme)
	}
	verifier, err := webbotauth.NewVerifier(botConfig(f, site))
	require.NoError(f, err)
	ingress := &middleware.Ingress{Family: middleware.Forwarded, Peers: []netip.Prefix{netip.MustParsePrefix("192.0.2.0/24")}}
	handler, err := middleware.Enforce(middleware.Config{Verifier: verifier, Origins: []string{"https://shop.example"}, Ingress: ingress},
		middleware.Enforcement{}, http.NotFoundHandler())
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, forwarded string) {
		r, w := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		r.Header.Set("Forwarded", forwarded)
		if handler.ServeHTTP(w, r); w.Code == http.StatusBadRequest {
			return
		}
		require.Equal(t, http.StatusForbidden, w.Code)
		require.Regexp(t, `(?i)(^|;)host="?shop\.example(:0*443)?"?(;|$)`, forwarded)
		require.Regexp(t, `(^|;)(?i:proto)="?https"?(;|$)`, forwarded)
		require.Equal(t, 1, strings.Count(strings.ToLower(forwarded), "host="))
	})
}

// botDirectory answers every fetch from memory.
type botDirectory struct {
	header http.Header
	body   string
}

func (d *botDirectory) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Header: d.header, Body: io.NopCloser(strings.NewReader(d.body))}, nil
}

// Whatever a directory says about caching, its key serves the request that
// fetched it, and is gone five minutes after it was removed.
func FuzzWebBotAuthFreshness(f *testing.F) {
	site, _ := botVectors(f)
	date := suite.GoldenTime.UTC().Format(http.TimeFormat)
	f.Add("max-age=240", "0", date, "")
	f.Add("public, s-maxage=99999999999999999999", "", "", "")
	f.Add("", "10", date, suite.GoldenTime.AddDate(7000, 0, 0).UTC().Format(http.TimeFormat))
	agent, err := webbotauth.ParseAgent(`"https://agent.example"`, "", webbotauth.Draft00)
	require.NoError(f, err)
	var published struct{ Keys []httpsig.JWK }
	require.NoError(f, json.Unmarshal(site.Agents[agent.URL], &published))
	f.Fuzz(func(t *testing.T, cacheControl, age, date, expires string) {
		now := suite.GoldenTime
		directory := &botDirectory{body: string(site.Agents[agent.URL]), header: http.Header{
			"Content-Type": {webbotauth.DirectoryMediaType}, "Cache-Control": {cacheControl}, "Age": {age}, "Date": {date}, "Expires": {expires},
		}}
		client, err := discovery.New(discovery.Config{Open: true, Transport: directory, Now: func() time.Time { return now }})
		require.NoError(t, err)
		_, err = client.Key(t.Context(), agent, published.Keys[0].Kid)
		require.NoError(t, err)
		now, directory.body = now.Add(5*time.Minute), `{"keys":[]}`
		_, err = client.Key(t.Context(), agent, published.Keys[0].Kid)
		require.Error(t, err)
	})
}
