package webbotauth_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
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
		set(`},{"kty":"AKP"},{"kty":"OKP","crv":"X25519","x":"AA"}`): {ok, ok},
		set(`},{"kty":"RSA","n":"AQAB","e":"AQAB"}`):                 {ok, ok},
		set(`},{"kty":"OKP","crv":"Ed25519","x":"AA"}`):              {refused, refused},
		set(`},{"kty":"oct","k":"AA"}`):                              {refused, refused},
		set(`,"d":"AA"}`):                                            {refused, refused},
		set(`,"d":""}`):                                              {refused, refused},
		set(`,"X":"AA","D":1}`):                                      {ok, ok},
		`{"Keys":[]}`:                                                {refused, refused},
		set(`,"kid":1}`):                                             {refused, refused},
		set(`},null`):                                                {refused, refused},
		set(`}` + strings.Repeat(`,{"kty":"AKP"}`, 63)):              {ok, ok},
		set(`}` + strings.Repeat(`,{"kty":"AKP"}`, 64)):              {refused, refused},
		set(`}`) + strings.Repeat(" ", wba.MaxKeySetBytes):           {refused, refused},
		"\uFEFF" + set(`}`):                                          {refused, refused},
		`{"keys":[]}`:                                                {wba.UnknownKey, wba.UnknownKey},
		`{}`:                                                         {refused, refused},
		`[]`:                                                         {refused, refused},
	} {
		for i, format := range []wba.KeyFormat{wba.JWKS, wba.Directory00} {
			got := refused
			if keys, err := wba.ParseKeySet([]byte(text), format); err == nil {
				verifier := must(wba.NewVerifier(wba.Config{Policy: wba.DraftPolicy(), Keys: keys, Now: frozen}))
				got = verifier.Verify(t.Context(), sign(t, request(), "sig1", agentKey)).Reason
			}
			assert.Equal(t, want[i], got, "%s: %.200s", format, text)
		}
	}
}

func TestParseAgent(t *testing.T) {
	for _, c := range []struct {
		field    string
		revision wba.Revision
		want     wba.Agent
	}{
		{`a="https://A.example/"`, wba.Draft00, wba.Agent{URL: "https://a.example", KeysURL: "https://a.example" + wba.DirectoryPath, Format: wba.Directory00}},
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
	assert.Error(t, err, "a listed key that did not sign is dropped")
}
