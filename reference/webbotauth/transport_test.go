package webbotauth_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	wba "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// sites are two origins on loopback that note each request that arrives, with its verdict.
// A request is redirected as its query says, and the first for /drop is not answered.
type sites struct {
	first, second *httptest.Server
	client        *http.Client

	mu      sync.Mutex
	arrived []string
	dropped bool
}

func startSites(t *testing.T) *sites {
	s, verifier := &sites{}, newVerifier(wba.DraftPolicy())
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result := verifier.Verify(r.Context(), must(httpsig.FromRequest(r)))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.arrived = append(s.arrived, fmt.Sprint(r.Method, " ", r.URL.Path, " ", r.ContentLength, " ", result.Reason))
		switch query := r.URL.Query(); {
		case r.URL.Path == "/drop" && !s.dropped:
			s.dropped = true
			panic(http.ErrAbortHandler)
		case query.Has("to"):
			http.Redirect(w, r, query.Get("to"), cmp.Or(map[string]int{"/see": http.StatusSeeOther}[r.URL.Path], http.StatusTemporaryRedirect))
		}
	})
	s.first, s.second = httptest.NewTLSServer(handler), httptest.NewTLSServer(handler)
	t.Cleanup(s.first.Close)
	t.Cleanup(s.second.Close)
	s.client = &http.Client{Transport: must(wba.NewSigner(signerConfig())).Transport(s.first.Client().Transport)}
	return s
}

// send returns what arrived for one request to the first site.
func (s *sites) send(t *testing.T, method, target string, body io.Reader, header http.Header) []string {
	r := must(http.NewRequestWithContext(t.Context(), method, s.first.URL+target, body))
	r.Header = header
	response, err := s.client.Do(r)
	require.NoError(t, err)
	_, _ = io.Copy(io.Discard, response.Body)
	require.NoError(t, response.Body.Close())
	assert.Empty(t, r.Header.Get("Signature"), "the caller's request is left alone")
	s.mu.Lock()
	defer s.mu.Unlock()
	arrived := s.arrived
	s.arrived = nil
	return arrived
}

func TestEachRedirectIsSignedAfresh(t *testing.T) {
	s := startSites(t)
	assert.Equal(t, []string{"GET /a 0 nonce-consumed", "GET /b 0 nonce-consumed"}, s.send(t, "GET", "/a?to="+s.second.URL+"/b", nil, nil))
	assert.Equal(t, []string{"POST /a 5 nonce-consumed", "POST /b 5 nonce-consumed"},
		s.send(t, "POST", "/a?to=/b", strings.NewReader("order"), nil))
	assert.Equal(t, []string{"POST /see 5 nonce-consumed", "GET /b 0 nonce-consumed"},
		s.send(t, "POST", "/see?to=/b", strings.NewReader("order"), http.Header{"Content-Digest": {httpsig.ContentDigest([]byte("order"))}}))
}

func TestAnotherOriginCannotAimAWrite(t *testing.T) {
	s := startSites(t)
	assert.Equal(t, []string{"POST /a 5 nonce-consumed", "POST /b 5 no-signature", "POST /refund 5 no-signature"},
		s.send(t, "POST", "/a?to="+s.second.URL+"/b?to="+s.first.URL+"/refund", strings.NewReader("order"), nil))
}

func TestARetryHasANewNonce(t *testing.T) {
	for method, body := range map[string]string{"GET": "", "POST": "order"} {
		s := startSites(t)
		s.send(t, "GET", "/", nil, nil) // Only a connection that has been used before is retried.
		want := fmt.Sprint(method, " /drop ", len(body), " nonce-consumed")
		assert.Equal(t, []string{want, want}, s.send(t, method, "/drop", strings.NewReader(body), http.Header{"Idempotency-Key": {"1"}}))
	}
}

func TestAnEmptyStreamIsSentAsNoBody(t *testing.T) {
	assert.Equal(t, []string{"POST /a 0 nonce-consumed"}, startSites(t).send(t, "POST", "/a", io.MultiReader(), nil))
}
