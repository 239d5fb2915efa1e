package webbotauth_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

func readCorpus[T any](t *testing.T, name string) (content T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(must(os.ReadFile(testenv.Corpus(t, "web-bot-auth", name))), &content))
	require.NotEmpty(t, content)
	return content
}

// verifyPublished allows what published vectors need: test keys that last a century.
func verifyPublished(t *testing.T, m *httpsig.Message, private httpsig.JWK, at time.Time, revision webbotauth.Revision) webbotauth.Result {
	t.Helper()
	public := httpsig.JWK{Kty: private.Kty, Crv: private.Crv, X: private.X, N: private.N, E: private.E}
	c := webbotauth.Config{
		Policy: webbotauth.DraftPolicy(),
		Keys:   must(webbotauth.ParseKeySet(must(json.Marshal(map[string][]httpsig.JWK{"keys": {public}})), webbotauth.JWKS)),
		Now:    func() time.Time { return at },
	}
	c.Policy.Revision, c.Policy.MaxLifetime = revision, 101*365*24*time.Hour
	assert.NotEqual(t, webbotauth.Verified, must(webbotauth.NewVerifier(c)).Verify(t.Context(), m).Status, "a test key")
	c.Policy.AllowTestKeys = true
	return must(webbotauth.NewVerifier(c)).Verify(t.Context(), m)
}

func TestCorpusDraftVectors(t *testing.T) {
	type vector struct {
		ID, Key, Authority, Body string
		Drafts                   []webbotauth.Revision
		Headers                  [][2]string
		VerifyAt                 int64 `json:"verify_at"`
	}
	corpus := readCorpus[struct {
		Keys      map[string]httpsig.JWK `json:"public_keys"`
		Requests  []vector
		Responses []vector `json:"directory_responses"`
	}](t, "ietf_draft_vectors.json")
	for _, v := range corpus.Requests {
		for _, revision := range append(v.Drafts, webbotauth.AnyRevision) {
			m, at := &httpsig.Message{Method: "GET", Target: "https://" + v.Authority + "/"}, time.Unix(v.VerifyAt, 0)
			for _, field := range v.Headers {
				m.Header.Add(field[0], field[1])
			}
			assert.Equal(t, webbotauth.NonceConsumed, verifyPublished(t, m, corpus.Keys[v.Key], at, revision).Reason, v.ID)
			m.Target = "https://elsewhere.example/"
			assert.Equal(t, webbotauth.SignatureMismatch, verifyPublished(t, m, corpus.Keys[v.Key], at, revision).Reason, v.ID)
		}
	}
	for _, v := range corpus.Responses {
		header := http.Header{}
		for _, field := range v.Headers {
			header.Add(field[0], field[1])
		}
		url := "https://" + v.Authority + webbotauth.DirectoryPath
		set, err := webbotauth.VerifyDirectory(url, header, []byte(v.Body), webbotauth.Directory00, time.Unix(v.VerifyAt, 0))
		require.NoError(t, err, v.ID)
		_, err = set.Key(t.Context(), webbotauth.Agent{}, must(corpus.Keys[v.Key].Thumbprint()))
		assert.NoError(t, err, v.ID)
	}
}

func TestCorpusCloudflareVectors(t *testing.T) {
	paths := must(filepath.Glob(testenv.Corpus(t, "web-bot-auth", "web_bot_auth_architecture_*.json")))
	require.NotEmpty(t, paths)
	for _, path := range paths {
		for i, v := range readCorpus[[]struct {
			Key       httpsig.JWK
			URL       string `json:"target_url"`
			Created   int64  `json:"created_ms"`
			Signature string
			Input     string `json:"signature_input"`
			Agent     string `json:"signature_agent"`
		}](t, filepath.Base(path)) {
			m, want := &httpsig.Message{Method: "GET", Target: v.URL}, webbotauth.MalformedAgent
			m.Header.Add(httpsig.FieldSignatureInput, v.Input)
			m.Header.Add(httpsig.FieldSignature, v.Signature)
			if v.Agent != "" { // Both drafts require the field, which the older vectors may lack.
				m.Header.Add(webbotauth.FieldAgent, v.Agent)
				want = webbotauth.NonceConsumed
			}
			assert.Equal(t, want, verifyPublished(t, m, v.Key, time.UnixMilli(v.Created), webbotauth.Draft00).Reason, "%s %d", path, i)
		}
	}
}

func TestCorpusAgentFields(t *testing.T) {
	for _, v := range readCorpus[[]struct {
		Name, Header string
		Entries      []struct{ Label, URI, Type string }
	}](t, "web_bot_auth_signature_agent_v1.json") {
		for _, entry := range v.Entries {
			agent, err := webbotauth.ParseAgent(v.Header, entry.Label, webbotauth.Draft00)
			if refusal, refused := errors.AsType[*webbotauth.Error](err); refused && entry.Type == "cimd" {
				assert.Equal(t, webbotauth.UnsupportedDiscoveryType, refusal.Reason)
				continue
			}
			require.NoError(t, err, v.Name)
			assert.Equal(t, entry.URI, agent.URL)
			assert.Equal(t, entry.Type == "directory", strings.HasSuffix(agent.KeysURL, webbotauth.DirectoryPath), v.Name)
		}
	}
}

func TestCorpusThumbprints(t *testing.T) {
	for _, v := range readCorpus[[]struct{ Name, JWK, Thumbprint string }](t, "jwk_thumbprint_vectors.json") {
		set := must(webbotauth.ParseKeySet([]byte(`{"keys":[`+v.JWK+`]}`), webbotauth.JWKS))
		_, err := set.Key(t.Context(), webbotauth.Agent{}, v.Thumbprint)
		assert.NoError(t, err, v.Name)
	}
}
