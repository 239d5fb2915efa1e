package profile_test

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
)

var key, _ = httpsig.NewKey("", ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))

func Example() {
	gnap, _ := profile.Load("gnap")
	verifier, _ := profile.NewVerifier(profile.Config{
		Profile: gnap, Keys: httpsig.Keys{"client-1": key}, Origins: []string{"https://shop.example"},
	})
	server := httptest.NewServer(verifier.Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})))
	defer server.Close()

	client := http.Client{Transport: &profile.Transport{Signer: &profile.Signer{Profile: gnap, Key: key, KeyID: "client-1"}}}
	response, err := client.Get(server.URL) // which is not the server's origin
	if err != nil {
		return
	}
	defer response.Body.Close() //nolint:errcheck // only read
	text, _ := io.ReadAll(response.Body)
	fmt.Print(response.StatusCode, " ", string(text))
	// Output: 401 wrong-origin: the request is not for one of this server's origins
}

// guarded starts a server that verifies by gnap in front of app.
func guarded(t *testing.T, app http.HandlerFunc) *httptest.Server {
	server := httptest.NewUnstartedServer(nil)
	verifier, err := profile.NewVerifier(profile.Config{
		Profile: load(t, "gnap"), Keys: httpsig.Keys{"k": key}, Origins: []string{"http://" + server.Listener.Addr().String()},
	})
	require.NoError(t, err)
	server.Config.Handler = verifier.Middleware(app)
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func transport(t *testing.T) *profile.Transport {
	return &profile.Transport{Signer: &profile.Signer{Profile: load(t, "gnap"), Key: key, KeyID: "k"}, Base: &http.Transport{}}
}

func send(t *testing.T, through http.RoundTripper, method, url, body string) string {
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	response, err := (&http.Client{Transport: through}).Do(request)
	require.NoError(t, err)
	text, err := io.ReadAll(response.Body)
	require.NoError(t, errors.Join(err, response.Body.Close()))
	assert.Empty(t, request.Header, "the caller's request is left as it was")
	return fmt.Sprint(response.StatusCode, " ", strings.TrimSpace(string(text)))
}

func echoOrRedirect(w http.ResponseWriter, r *http.Request) {
	if status, err := strconv.Atoi(r.URL.Path[1:]); err == nil {
		http.Redirect(w, r, r.URL.RawQuery, status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	keyID, _ := profile.FromContext(r.Context())[0].Params.Text("keyid")
	fmt.Fprintln(w, keyID, r.Method, string(body))
}

func TestTransportSignsEachHop(t *testing.T) {
	server, other, through := guarded(t, echoOrRedirect), guarded(t, echoOrRedirect), transport(t)
	assert.Equal(t, "200 k POST tea", send(t, through, "POST", server.URL+"/a/../b c#fragment", "tea"))
	assert.Equal(t, "200 k POST tea", send(t, through, "POST", server.URL+"/307?/moved", "tea"))
	assert.Equal(t, "200 k GET", send(t, through, "POST", server.URL+"/303?/moved", "tea"))

	assert.Contains(t, send(t, through, "POST", server.URL+"/307?"+other.URL, "tea"), "401 no-signature")
	through.SignRedirect = func(*http.Request) bool { return true }
	assert.Equal(t, "200 k POST tea", send(t, through, "POST", server.URL+"/307?"+other.URL, "tea"))
}

func TestTransportSignsARetryAgain(t *testing.T) {
	var requests atomic.Int32
	server, through := guarded(t, func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 { // its nonce is spent
			panic(http.ErrAbortHandler)
		}
		echoOrRedirect(w, r)
	}), transport(t)
	for range 2 {
		assert.Equal(t, "200 k GET", send(t, through, "GET", server.URL, ""))
	}
	assert.EqualValues(t, 3, requests.Load())
}

type brokenStore struct{}

func (brokenStore) Use(context.Context, string, time.Time, time.Time) (bool, error) {
	return true, io.EOF
}

func TestEveryGoodSignatureIsSpent(t *testing.T) {
	p := load(t, "gnap")
	config := profile.Config{Profile: p, Keys: httpsig.Keys{"k": key}, Origins: []string{"https://SHOP.example:443/"}}
	verifier, err := profile.NewVerifier(config)
	require.NoError(t, err)

	relabelled := *p
	relabelled.Label = "sig2"
	m := &httpsig.Message{Method: "GET", Target: "https://shop.example/"}
	for _, by := range []*profile.Profile{p, &relabelled} {
		_, err = (&profile.Signer{Profile: by, Key: key, KeyID: "k"}).Sign(m)
		require.NoError(t, err)
	}
	signatures, err := verifier.Verify(t.Context(), m)
	require.NoError(t, err)
	assert.Len(t, signatures, 2)
	m.Header = m.Header[2:]
	_, err = verifier.Verify(t.Context(), m)
	require.ErrorIs(t, err, profile.ErrReplayed)

	config.Nonces = brokenStore{}
	verifier, err = profile.NewVerifier(config)
	require.NoError(t, err)
	request := httptest.NewRequest(http.MethodGet, m.Target, nil)
	request.Header = m.Header.AddTo(nil)
	answer := httptest.NewRecorder()
	verifier.Middleware(nil).ServeHTTP(answer, request)
	assert.Equal(t, http.StatusServiceUnavailable, answer.Code)
}

func TestAnUnsafeConfigurationIsRefused(t *testing.T) {
	for want, c := range map[string]profile.Config{
		"the server's origins":  {},
		"is not an origin":      {Origins: []string{"shop.example"}},
		`/v1" is not an origin`: {Origins: []string{"https://shop.example/v1"}},
		"the nearest is 720h":   {Origins: []string{"https://shop.example"}, MaxAge: 1000 * time.Hour},
	} {
		c.Profile, c.Keys = load(t, "gnap"), httpsig.Keys{}
		_, err := profile.NewVerifier(c)
		require.ErrorContains(t, err, want)
	}
	_, err := (&profile.Signer{Profile: load(t, "ucp"), Key: key, KeyID: "k"}).Sign(&httpsig.Message{Method: "GET", Target: "https://a/"})
	assert.ErrorIs(t, err, httpsig.ErrAlgorithm)
}

func TestARestartLetsNoReplayThrough(t *testing.T) {
	p, m := load(t, "gnap"), &httpsig.Message{Method: "GET", Target: "https://shop.example/"}
	earlier := func() time.Time { return time.Now().Add(-5 * time.Second) }
	_, err := (&profile.Signer{Profile: p, Key: key, KeyID: "k", Now: earlier}).Sign(m)
	require.NoError(t, err)
	verifier, err := profile.NewVerifier(profile.Config{Profile: p, Keys: httpsig.Keys{"k": key}, Origins: []string{"https://shop.example"}})
	require.NoError(t, err)
	_, err = verifier.Verify(t.Context(), m)
	assert.ErrorIs(t, err, profile.ErrReplayed)
}
