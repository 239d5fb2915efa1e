package webbotauth_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// keyServer serves a directory that is right until one of its members is changed.
type keyServer struct {
	status                           int
	path, mediaType, caching         string
	key                              forge.Key
	members                          string
	covers, params, mistake, signFor string
	after                            func(body string) string
}

func rightKeyServer() keyServer {
	now := time.Now().Unix()
	return keyServer{
		status: http.StatusOK, path: ref.DirectoryPath, mediaType: ref.DirectoryMediaType, caching: "public, max-age=600",
		key: forge.DeriveKey(suite.GoldenKeys, "agent", httpsig.Ed25519), covers: `"@authority";req "content-digest"`,
		params: fmt.Sprintf(`;created=%d;expires=%d;keyid="{keyid}";tag="%s"`, now, now+3600, ref.DirectoryTag), after: strings.Clone,
	}
}

func (s keyServer) keySet() string {
	jwk := s.key.JWK()
	jwk.Kid = ""
	text, _ := plainjson.Marshal(jwk)
	return `{"keys":[` + strings.TrimSuffix(string(text), "}") + s.members + `}]}`
}

func (s keyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m := forge.Message{Status: s.status, Request: new(forge.NewRequest("GET", "https://"+s.signFor+r.Host+s.path))}
	m.Headers.Add("Content-Type", s.mediaType)
	m.Headers.Add("Cache-Control", s.caching)
	m.Headers.Add("Location", "/elsewhere")
	m.Headers.Add("Content-Digest", forge.ContentDigest([]byte(s.keySet())))
	signature := forge.Signature{
		Label: "s", Key: s.key, Covers: s.covers, Params: strings.ReplaceAll(s.params, "{keyid}", s.key.Thumbprint()), Mistake: s.mistake,
	}
	if s.covers != "" && signature.Sign(&m) == nil {
		m.Headers = append(m.Headers, forge.SignatureFields(signature)...)
	}
	m.Body = []byte(s.after(s.keySet()))
	_ = m.Parsed().WriteResponse(w)
}

// checkDirectory returns the report on a directory, and its failures and warnings as "id" and "id?".
func checkDirectory(t *testing.T, spec runner.Spec) (report *core.Report, found string) {
	target, options, err := spec.Open()
	require.NoError(t, err)
	report, err = runner.Run(t.Context(), target, runner.Options{Options: options})
	require.NoError(t, err)
	for _, result := range report.Cases {
		if mark, isFault := map[core.Outcome]string{core.Fail: "", core.Warn: "?", core.Error: "!"}[result.Outcome]; isFault {
			found += " " + strings.TrimPrefix(result.ID, "web-bot-auth/published/") + mark
		}
	}
	return report, strings.TrimSpace(found)
}

func explainText(t *testing.T, text string) *explain.Explanation {
	e, err := explain.Capture(t.Context(), []byte(text), explain.Options{Suites: runner.Suites()})
	require.NoError(t, err)
	return e
}

func TestEachFaultOfADirectoryIsFoundByRunAndByExplain(t *testing.T) {
	for _, c := range []struct {
		want   string
		change func(*keyServer)
	}{
		{"", func(*keyServer) {}},
		{"", func(s *keyServer) { s.members = `,"alg":"EdDSA","use":"sig","kid":"` + s.key.Thumbprint() + `"` }},
		{"status", func(s *keyServer) { s.status = http.StatusFound }},
		{"media-type", func(s *keyServer) { s.mediaType = "application/json" }},
		{"public", func(s *keyServer) { s.members = `,"d":"` + s.key.PrivateJWK().D + `"` }},
		{"key-set keyid verifies cloudflare-key?", func(s *keyServer) { s.members = `,"use":"enc"` }},
		{"test-key", func(s *keyServer) { s.key, _ = forge.PublishedKey("test-key-ed25519") }},
		{"kid", func(s *keyServer) { s.members = `,"kid":"2027-01"` }},
		{"key-dates?", func(s *keyServer) { s.members = `,"nbf":1712793600000` }},
		{"signed? cloudflare-key?", func(s *keyServer) { s.covers = "" }},
		{"signature-fields signed? cloudflare-key?", func(s *keyServer) { s.params = strings.Replace(s.params, "keyid", "keyId", 1) }},
		{"verifies", func(s *keyServer) { s.signFor = "www." }},
		{"verifies", func(s *keyServer) { s.mistake = "ends the base with a newline" }},
		{"keyid", func(s *keyServer) { s.params = strings.Replace(s.params, "{keyid}", "main", 1) }},
		{"tag", func(s *keyServer) { s.params = strings.Replace(s.params, ref.DirectoryTag, ref.Tag, 1) }},
		{"verifies authority cloudflare-key?", func(s *keyServer) { s.covers = `"@authority" "content-digest"` }},
		{"digest", func(s *keyServer) { s.covers = `"@authority";req` }},
		{"digest", func(s *keyServer) { s.after = strings.NewReplacer(":", ": ").Replace }},
		{"in-force", func(s *keyServer) { s.params = `;created=1;expires=2;keyid="{keyid}";tag="` + ref.DirectoryTag + `"` }},
		{"cacheable?", func(s *keyServer) { s.caching = "no-store" }},
		{"cached-signature?", func(s *keyServer) { s.caching = "max-age=86400" }},
		{"cloudflare-key?", func(s *keyServer) { s.key = forge.DeriveKey(suite.GoldenKeys, "agent", httpsig.ECDSAP256) }},
		{"cloudflare-path?", func(s *keyServer) { s.path, s.mediaType, s.members = "/keys", "application/json", `,"kid":"free"` }},
	} {
		s := rightKeyServer()
		c.change(&s)
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			requests.Add(1)
			s.ServeHTTP(w, r)
		}))
		report, found := checkDirectory(t, runner.Spec{Directory: server.URL + s.path})
		server.Close()
		assert.ElementsMatch(t, strings.Fields(c.want), strings.Fields(found))
		assert.EqualValues(t, 1, requests.Load(), c.want)
		text, err := plainjson.Marshal(report)
		require.NoError(t, err)
		assert.NotContains(t, string(text), rightKeyServer().key.PrivateJWK().D)

		recorder := httptest.NewRecorder()
		s.ServeHTTP(recorder, &http.Request{Host: "agent.example"})
		response, err := httputil.DumpResponse(recorder.Result(), true)
		require.NoError(t, err)
		shown := explainText(t, "GET https://agent.example"+s.path+"\n\n"+string(response)).String()
		assert.Equal(t, strings.Count(c.want, "?"), strings.Count(shown, "\n  note "), shown)
		assert.Equal(t, len(strings.Fields(c.want))-strings.Count(c.want, "?"), strings.Count(shown, "\n  FAIL "), shown)
	}
}

func TestTheReferenceDirectoryConformsUnderItsOwnName(t *testing.T) {
	key, err := httpsig.NewKey("", rightKeyServer().key.Private)
	require.NoError(t, err)
	handler, err := ref.NewDirectory(ref.DirectoryConfig{Agent: "https://agent.example", Keys: []httpsig.Key{key}})
	require.NoError(t, err)
	server := httptest.NewServer(handler)
	defer server.Close()
	spec := runner.Spec{Directory: server.URL + ref.DirectoryPath}
	spec.Headers = runner.Headers{"Host: agent.example"}
	_, found := checkDirectory(t, spec)
	assert.Empty(t, found)
}

func TestADirectoryThatNeverEndsIsGivenUpOn(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil && r.URL.Path == "/large" {
			_, _ = w.Write(make([]byte, 64<<10))
		}
		<-r.Context().Done()
	}))
	defer server.Close()
	_, found := checkDirectory(t, runner.Spec{Directory: server.URL + "/large"})
	assert.Contains(t, found, "key-set")

	target, options, err := runner.Spec{Directory: server.URL + "/slow", Timeout: 50 * time.Millisecond}.Open()
	require.NoError(t, err)
	_, err = runner.Run(t.Context(), target, runner.Options{Options: options})
	assert.ErrorContains(t, err, "--timeout")
}

func TestADirectoryInAFileIsCheckedAsFarAsItShows(t *testing.T) {
	s, recorder := rightKeyServer(), httptest.NewRecorder()
	s.ServeHTTP(recorder, &http.Request{Host: "agent.example"})
	response, err := httputil.DumpResponse(recorder.Result(), true)
	require.NoError(t, err)
	head, body, _ := strings.Cut(string(response), "\r\n\r\n")
	verbose := "> GET " + ref.DirectoryPath + " HTTP/1.1\n> Host: agent.example\n>\n< " + strings.ReplaceAll(head, "\n", "\n< ") + "\n<\n" + body + "\n"

	for _, c := range []struct {
		text, want string
		outcome    explain.Outcome
	}{
		{verbose, "", explain.Sound},
		{string(response), "", explain.Unjudged},
		{head, "", explain.Unjudged},
		{body, "", explain.Sound},
		{strings.Replace(body, `"x"`, `"kid":"a","x"`, 1), "kid", explain.Stopped},
		{`{"keys":[]}`, "key-set", explain.Stopped},
	} {
		path := filepath.Join(t.TempDir(), "directory")
		require.NoError(t, os.WriteFile(path, []byte("\ufeff"+c.text), 0o600))
		_, found := checkDirectory(t, runner.Spec{Directory: path})
		assert.Equal(t, c.want, found, c.text)
		e := explainText(t, c.text)
		assert.Equal(t, c.outcome, e.Outcome, e)
	}
}
