package webbotauth_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	wba "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

func TestKeySetFormats(t *testing.T) {
	const refused, ok = wba.Reason("the set is refused"), wba.NonceConsumed
	jwk := strings.TrimSuffix(string(must(json.Marshal(must(agentKey.JWK())))), "}")
	set := func(rest string) string { return `{"keys":[` + jwk + rest + `]}` }
	for text, want := range map[string][2]wba.Reason{
		set(`}`):                 {ok, ok},
		set(`},` + jwk + `}`):    {ok, ok},
		set(`,"alg":"EdDSA"}`):   {ok, refused},
		set(`,"alg":"ed25519"}`): {refused, ok},
		set(`,"kid":"label"}`):   {ok, refused},
		set(`,"kid":"` + must(wba.Thumbprint(agentKey)) + `"}`): {ok, ok},
		set(`,"use":"enc"}`):        {wba.UnsupportedAlgorithm, wba.UnsupportedAlgorithm},
		set(`,"key_ops":["sign"]}`): {wba.UnsupportedAlgorithm, wba.UnsupportedAlgorithm},
		set(`},{"kty":"AKP"},{"kty":"OKP","crv":"X25519","x":"AA"}`):                 {ok, ok},
		set(`},{"kty":"RSA","n":"AQAB","e":"AQAB"}`):                                 {ok, ok},
		set(`},{"kty":"OKP","crv":"Ed25519","x":"AA"}`):                              {refused, refused},
		set(`},{"kty":"OKP","crv":"Ed25519","x":"` + strings.Repeat("A", 43) + `"}`): {refused, refused}, // of small order
		set(`},{"kty":"oct","k":"AA"}`):                                              {refused, refused},
		set(`,"d":"AA"}`):                                                            {refused, refused},
		set(`,"d":""}`):                                                              {refused, refused},
		set(`,"X":"AA","D":1}`):                                                      {ok, ok},
		`{"Keys":[]}`:                                                                {refused, refused},
		set(`,"kid":1}`):                                                             {refused, refused},
		set(`},null`):                                                                {refused, refused},
		set(`}` + strings.Repeat(`,{"kty":"AKP"}`, 63)):                              {ok, ok},
		set(`}` + strings.Repeat(`,{"kty":"AKP"}`, 64)):                              {refused, refused},
		set(`}`) + strings.Repeat(" ", wba.MaxKeySetBytes):                           {refused, refused},
		"\uFEFF" + set(`}`):                                                          {refused, refused},
		`{"keys":[]}`:                                                                {wba.UnknownKey, wba.UnknownKey},
		`{}`:                                                                         {refused, refused},
		`[]`:                                                                         {refused, refused},
	} {
		for i, format := range []wba.KeyFormat{wba.JOSE, wba.Directory00, wba.JWKS} {
			got := refused
			if keys, err := wba.ParseKeySet([]byte(text), format); err == nil {
				verifier := must(wba.NewVerifier(wba.Config{Policy: wba.DraftPolicy(), Keys: keys, Now: frozen}))
				got = verifier.Verify(t.Context(), sign(t, request(), "sig1", agentKey)).Reason
			}
			if format == wba.JWKS && slices.Contains(want[:], ok) { // It admits what either of the others does.
				want[0] = ok
			}
			assert.Equal(t, want[i%2], got, "%s: %.200s", format, text)
		}
	}
}

func TestParseAgent(t *testing.T) {
	for _, c := range []struct {
		field    string
		revision wba.Revision
		want     wba.Agent
	}{
		{`a="https://A.example/"`, wba.Draft00, wba.Agent{URL: "https://a.example", KeysURL: "https://a.example" + wba.DirectoryPath, Format: wba.JWKS}},
		{`"https://a.example:80"`, wba.Draft00, wba.Agent{URL: "https://a.example:80", KeysURL: "https://a.example:80" + wba.DirectoryPath, Format: wba.JWKS}},
		{`a="https://a.example/k";type=jwks_uri`, wba.Draft00, wba.Agent{URL: "https://a.example/k", KeysURL: "https://a.example/k", Format: wba.JWKS}},
		{`a="https://a.example"`, wba.Draft01, wba.Agent{URL: "https://a.example", KeysURL: "https://a.example/", Format: wba.JWKS}},
		{`a="https://a.example?u=1";type=jwks_uri`, wba.Draft00, wba.Agent{URL: "https://a.example/", KeysURL: "https://a.example/?u=1", Format: wba.JWKS}},
		{`a="https://a.example//%20+%2b%7e%c3"`, wba.Draft01, wba.Agent{URL: "https://a.example//%20+%2B~%C3", KeysURL: "https://a.example//%20+%2B~%C3", Format: wba.JWKS}},
		{`a="https://a.example/x/%2e./%6b%2f?v=1#f"`, wba.Draft01, wba.Agent{URL: "https://a.example/k%2F", KeysURL: "https://a.example/k%2F?v=1", Format: wba.JWKS}},
		{`a="https://a.example/mine/../yours#?"`, wba.Draft01, wba.Agent{URL: "https://a.example/yours", KeysURL: "https://a.example/yours", Format: wba.JWKS}},
	} {
		got, err := wba.ParseAgent(c.field, "a", c.revision)
		require.NoError(t, err, c.field)
		assert.Equal(t, c.want, got)
	}
	_, err := wba.ParseAgent(`a="https://a.example";type=directory`, "a", wba.Draft01)
	assert.ErrorContains(t, err, string(wba.UnsupportedDiscoveryType))
}

func TestADirectoryProvesItsKeysForItsOwnHost(t *testing.T) {
	now := epoch
	handler := must(wba.NewDirectory(wba.DirectoryConfig{Agent: agentURL, Keys: []httpsig.Key{agentKey, otherKey}, Now: func() time.Time { return now }}))
	get := func(method string) *httptest.ResponseRecorder {
		w := httptest.NewRecorder()
		handler.ServeHTTP(w, httptest.NewRequest(method, "https://impostor.example"+wba.DirectoryPath, nil))
		return w
	}
	w := get(http.MethodGet)
	assert.Equal(t, wba.DirectoryMediaType, w.Header().Get("Content-Type"))
	assert.Equal(t, http.StatusMethodNotAllowed, get(http.MethodPost).Code)
	check := func(url, body string, at time.Time) error {
		_, err := wba.VerifyDirectory(url, w.Header(), []byte(body), wba.Directory00, at)
		return err
	}
	require.NoError(t, check(agentURL, w.Body.String(), epoch))
	require.ErrorIs(t, check("https://impostor.example", w.Body.String(), epoch), httpsig.ErrMismatch)
	require.ErrorIs(t, check(agentURL, w.Body.String()+" ", epoch), httpsig.ErrDigest)
	require.ErrorContains(t, check(agentURL, w.Body.String(), epoch.Add(-time.Minute)), "it holds from")
	require.ErrorContains(t, check(agentURL, w.Body.String(), epoch.Add(24*time.Hour)), "it holds from")

	now = epoch.Add(24 * time.Hour)
	w = get(http.MethodGet)
	for _, name := range []string{"Signature", "Signature-Input"} {
		w.Header()[name] = w.Header()[name][:1]
	}
	proven := must(wba.VerifyDirectory(agentURL, w.Header(), w.Body.Bytes(), wba.JWKS, now))
	_, err := proven.Key(t.Context(), wba.Agent{}, must(wba.Thumbprint(agentKey)))
	require.NoError(t, err)
	_, err = proven.Key(t.Context(), wba.Agent{}, must(wba.Thumbprint(otherKey)))
	assert.ErrorContains(t, err, "has not signed the directory")
}

func TestAProofWithoutADigestIsExplained(t *testing.T) {
	keyID := must(wba.Thumbprint(agentKey))
	body := must(json.Marshal(map[string][]httpsig.JWK{"keys": {must(agentKey.JWK())}}))
	response := &httpsig.Message{Status: http.StatusOK, Request: &httpsig.Message{Method: "GET", Target: agentURL + wba.DirectoryPath}}
	asCloudflareDocuments := must(httpsig.ParseInput(`("@authority";req);alg="ed25519";keyid="` + keyID +
		`";nonce="n";tag="http-message-signatures-directory";created=1800000000;expires=1800000010`))
	must(httpsig.Sign(response, "sig1", asCloudflareDocuments, agentKey, nil))
	_, err := wba.VerifyDirectory(agentURL, response.Header.AddTo(nil), body, wba.JWKS, epoch)
	require.ErrorIs(t, err, httpsig.ErrCoverage)
	assert.ErrorContains(t, err, "Cloudflare documents a signature without content-digest")
}

func TestAgentsMayBeListedByTheURLOfTheirKeys(t *testing.T) {
	c := config(wba.DraftPolicy())
	set := must(wba.NewKeySet(agentKey))
	c.Keys = must(wba.NewAgents(map[string]*wba.KeySet{agentURL + wba.DirectoryPath: set, agentURL + "/keys.json": set}))
	for claimed, want := range map[string]string{"": agentURL, wba.DirectoryPath: agentURL, "/keys.json?v=2": agentURL + "/keys.json"} {
		result := must(wba.NewVerifier(c)).Verify(t.Context(), sign(t, request(), "sig1", agentKey, agentURL, agentURL+claimed))
		require.Equal(t, wba.Verified, result.Status, result.Detail)
		assert.Equal(t, want, result.Verified()[0].Identity.Agent)
	}
}
