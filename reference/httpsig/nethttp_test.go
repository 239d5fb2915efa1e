package httpsig_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

func TestSignedExchangeOverHTTP(t *testing.T) {
	verifier := httpsig.Verifier{Keys: httpsig.Keys{"k": testKey}}
	covering := func(components string) *httpsig.Signer {
		return &httpsig.Signer{Key: testKey, KeyID: "k", Components: must(httpsig.ParseInput("(" + components + ")")).Components}
	}
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received := must(httpsig.FromRequest(r))
		_, err := verifier.Verify(received)
		assert.NoError(t, err)
		reply := &httpsig.Message{Status: http.StatusCreated, Request: received, Body: must(io.ReadAll(r.Body))}
		reply.Trailer.Add("Done", "yes")
		must(covering(`"@target-uri";req "done";tr`).Sign(reply))
		assert.NoError(t, reply.WriteResponse(w))
	})

	for name, http2 := range map[string]bool{"HTTP/1.1": false, "HTTP/2.0": true} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewUnstartedServer(echo)
			server.EnableHTTP2 = http2
			server.StartTLS()
			defer server.Close()

			const target = "/a%2Fb/../c?x=1;y='"
			direct := must(http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+target, strings.NewReader("body")))
			require.NoError(t, covering(`"@request-target" "@scheme" "host" "content-length"`).SignRequest(direct))

			m := request(target, "Host: "+server.Listener.Addr().String(), "Twice: 1", "twice: 2")
			m.Method, m.Body, m.Trailer = http.MethodPut, []byte("body"), httpsig.Fields{{Name: "Sum", Value: "1"}}
			must(covering(`"twice";bs "sum";tr`).Sign(m))

			for _, r := range []*http.Request{direct, must(m.ToRequest(t.Context()))} {
				reply, err := server.Client().Do(r)
				require.NoError(t, err)
				assert.Equal(t, name, reply.Proto)
				_, err = verifier.Verify(must(httpsig.FromResponse(reply)))
				require.NoError(t, err)
				assert.Equal(t, "body", string(must(io.ReadAll(reply.Body))))
				require.NoError(t, reply.Body.Close())
			}
		})
	}
}

func TestAReverseProxySignsTheTargetThatItSends(t *testing.T) {
	verifier := httpsig.Verifier{Keys: httpsig.Keys{"k": testKey}}
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received := must(httpsig.FromRequest(r))
		_, err := verifier.Verify(received)
		assert.NoError(t, err)
		reply := &httpsig.Message{Status: http.StatusAccepted, Request: received}
		must(httpsig.Sign(reply, "a", must(httpsig.ParseInput(`("@path";req);keyid="k"`)), testKey, nil))
		assert.NoError(t, reply.WriteResponse(w))
	}))
	defer origin.Close()
	proxy := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must(url.Parse(origin.URL + "/inner")))
			assert.NoError(t, (&httpsig.Signer{Key: testKey, KeyID: "k"}).SignRequest(r.Out))
		},
		ModifyResponse: func(r *http.Response) error {
			m := must(httpsig.FromResponse(r))
			return must(httpsig.Signatures(m))[0].Verify(m, testKey, nil)
		},
	}
	answer := httptest.NewRecorder()
	proxy.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/orders?a=1", strings.NewReader("body")))
	assert.Equal(t, http.StatusAccepted, answer.Code)
}

func TestAnUnreadBodyIsNeverVouchedFor(t *testing.T) {
	for components, want := range map[string]error{"": httpsig.ErrCoverage, `"content-digest"`: httpsig.ErrDigest} {
		r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader("added on the way"))
		r.Header.Set("Content-Digest", httpsig.ContentDigest(nil))
		m := signed(httpsig.RequestHead(r), "a", `("@method" "@target-uri" `+components+");created=1000")
		assert.ErrorIs(t, verify(httpsig.Verifier{}, m), want)
	}
}

func TestAnOversizedBodyIsRefusedAndKept(t *testing.T) {
	const size = httpsig.MaxBodyBytes + 2
	content := strings.Repeat("a", size)
	for _, declared := range []int64{size, -1} {
		body := strings.NewReader(content)
		r := httptest.NewRequest(http.MethodPost, "/", body)
		r.ContentLength = declared
		_, err := httpsig.FromRequest(r)
		require.ErrorIs(t, err, httpsig.ErrTooLarge)
		assert.Equal(t, declared == size, body.Len() == size, "only a body of unknown length is read")
		assert.EqualValues(t, size, must(io.Copy(io.Discard, r.Body)))
	}
}
