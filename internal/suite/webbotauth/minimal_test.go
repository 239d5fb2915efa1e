package webbotauth_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/dunglas/httpsfv"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// minimal is a gate on RFC 9421 alone that does what the draft requires, and whatever optional checks it is given.
type minimal struct {
	// agent returns the origin whose directory a member of Signature-Agent names.
	agent  func(url string, params *httpsfv.Params) string
	checks []optionalCheck
}

type optionalCheck func(*httpsig.Message, httpsig.Signature) bool

func as00(url string, params *httpsfv.Params) string {
	if kind, stated := params.Get("type"); stated && kind != httpsfv.Token("directory") {
		return ""
	}
	return url
}

// as01 takes the site's agents for the URLs of their keys.
func as01(url string, params *httpsfv.Params) string {
	if len(params.Names()) > 0 {
		return ""
	}
	return url
}

// as01ByDirectory knows that their keys are at the well-known path.
func as01ByDirectory(url string, params *httpsfv.Params) string {
	if origin, isDirectory := strings.CutSuffix(as01(url, params), ref.DirectoryPath); isDirectory {
		return origin
	}
	return ""
}

func (g minimal) target() core.Target {
	return runner.Handler(func(setup []byte) (http.Handler, error) {
		var site struct {
			Origins []string
			Agents  map[string]struct{ Keys []httpsig.JWK }
		}
		err := json.Unmarshal(setup, &site)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			m, _ := httpsig.FromRequest(r)
			m.Scheme = "https"
			signatures, _ := httpsig.Signatures(m)
			verifies := func(s httpsig.Signature) bool { return g.verifies(m, s, site.Agents[g.agentOf(m, s)].Keys) }
			if !serves(site.Origins, r) || !slices.ContainsFunc(signatures, verifies) {
				w.WriteHeader(http.StatusForbidden)
			}
		}), err
	})
}

func serves(origins []string, r *http.Request) bool {
	return slices.Contains(origins, "https://"+strings.TrimSuffix(strings.ToLower(r.Host), ":443"))
}

func (g minimal) agentOf(m *httpsig.Message, s httpsig.Signature) string {
	members, err := httpsfv.UnmarshalDictionary(m.Header.Values(ref.FieldAgent))
	if err != nil || !s.Covers("signature-agent", httpsig.Param{Name: "key", Value: s.Label}) {
		return ""
	}
	member, _ := members.Get(s.Label)
	item, _ := member.(httpsfv.Item)
	if url, ok := item.Value.(string); ok {
		return g.agent(url, item.Params)
	}
	return ""
}

func (g minimal) verifies(m *httpsig.Message, s httpsig.Signature, keys []httpsig.JWK) bool {
	i := slices.IndexFunc(keys, func(jwk httpsig.JWK) bool { return s.Params.Get("keyid") == jwk.Kid })
	if i < 0 || s.Params.Get("tag") != ref.Tag || s.Params.Get("created") == nil || !s.Covers("@authority") && !s.Covers("@target-uri") {
		return false
	}
	key, err := keys[i].Key("")
	return err == nil && s.Params.Get("expires") != nil && s.Verify(m, key, nil) == nil &&
		!slices.ContainsFunc(g.checks, func(holds optionalCheck) bool { return !holds(m, s) })
}

func unexpired(_ *httpsig.Message, s httpsig.Signature) bool {
	expires, _ := s.Params.Int("expires")
	return time.Now().Unix() <= expires
}

func begun(_ *httpsig.Message, s httpsig.Signature) bool {
	created, _ := s.Params.Int("created")
	return created <= time.Now().Unix()
}

func digestMatches(m *httpsig.Message, s httpsig.Signature) bool { return s.CheckBody(m) == nil }

// once accepts each nonce once, unless between its look and its note another request comes.
func once(between time.Duration) optionalCheck {
	var seen sync.Map
	return func(_ *httpsig.Message, s httpsig.Signature) bool {
		nonce, has := s.Params.Text("nonce")
		if _, used := seen.Load(nonce); !has || used {
			return !has
		}
		time.Sleep(between)
		_, used := seen.LoadOrStore(nonce, true)
		return !used || between > 0
	}
}

// only applies a check to some requests.
func only(applies func(*httpsig.Message) bool, check optionalCheck) optionalCheck {
	return func(m *httpsig.Message, s httpsig.Signature) bool { return !applies(m) || check(m, s) }
}

func failures(report *core.Report) (ids []string) {
	for id, outcome := range flagged(report) {
		if outcome != core.Warn {
			ids = append(ids, id)
		}
	}
	return ids
}

func TestAMinimalGateOfEitherRevisionConforms(t *testing.T) {
	for note, gate := range map[string]minimal{
		"speaks draft -00, and refuses": {as00, []optionalCheck{unexpired, begun}},
		"speaks draft -01 and not -00":  {as01, []optionalCheck{unexpired, begun, digestMatches, once(0)}},
		"draft-01,directory-url":        {as01ByDirectory, []optionalCheck{unexpired, begun, digestMatches, once(0)}},
	} {
		report := run(t, gate.target(), "")
		assert.Empty(t, failures(report), note)
		assert.Contains(t, strings.Join(report.Notes, "\n"), note)
		assert.Contains(t, strings.Join(report.Notes, "\n"), "does not read Cloudflare's")
	}
}

func TestAGateCanBeHeldToDraft00(t *testing.T) {
	assert.Contains(t, failures(run(t, minimal{agent: as01}.target(), "agent/trailing", "draft-00")), "agent/trailing-parameter")
}

func TestAGateThatCutsTheWellKnownPathFromAnyURLIsCaught(t *testing.T) {
	upToThePath := func(url string, params *httpsfv.Params) string {
		origin, _, _ := strings.Cut(as00(url, params), ref.DirectoryPath)
		return origin
	}
	assert.Equal(t, []string{"agent/past-directory"}, failures(run(t, minimal{agent: upToThePath}.target(), "agent")))
}

func TestHalfACheckFailsThoughItWasNotDeclared(t *testing.T) {
	field := func(name, prefix string) func(*httpsig.Message) bool {
		return func(m *httpsig.Message) bool {
			return strings.HasPrefix(strings.Join(m.Header.Values(name), ""), prefix)
		}
	}
	method := func(name string) func(*httpsig.Message) bool {
		return func(m *httpsig.Message) bool { return m.Method == name }
	}
	for id, half := range map[string]optionalCheck{
		"freshness/expired-yesterday":    begun,
		"freshness/replayed-respelled":   only(method(http.MethodDelete), once(0)),
		"freshness/future":               unexpired,
		"freshness/replayed-at-once":     once(50 * time.Millisecond),
		"freshness/replayed-write":       only(method(http.MethodGet), once(0)),
		"freshness/body-of-put":          only(method(http.MethodPost), digestMatches),
		"freshness/body-retyped":         only(field("Content-Type", "application/json"), digestMatches),
		"freshness/body-changed-sha-512": only(field("Content-Digest", "sha-256"), digestMatches),
		"freshness/digest-member": func(m *httpsig.Message, s httpsig.Signature) bool {
			return !s.Covers("content-digest") || digestMatches(m, s)
		},
		"freshness/digest-member-added": func(m *httpsig.Message, _ httpsig.Signature) bool {
			digests := strings.Join(m.Header.Values("Content-Digest"), ", ")
			return digests == "" || strings.Contains(digests, httpsig.ContentDigest(m.Body))
		},
	} {
		assert.Equal(t, core.Fail, flagged(run(t, minimal{as00, []optionalCheck{half}}.target(), id))[id], id)
	}
}

func TestAnAdaptersRevisionsAreFound(t *testing.T) {
	for revision, note := range map[string]string{
		"": "speaks drafts -00 and -01", "00": "speaks draft -00, and refuses", "01": "speaks draft -01 and not -00",
	} {
		support := webbotauth.Suite().Reference
		open := support.Open
		support.Open = func(setup json.RawMessage) (func() core.Handler, error) {
			site, _ := webbotauth.ParseSite(setup)
			site.Revision = revision
			setup, _ = json.Marshal(site)
			return open(setup)
		}
		report := run(t, runner.Library("a library", core.Library{webbotauth.Name: support}), "")
		assert.Empty(t, flagged(report), revision)
		assert.Contains(t, strings.Join(report.Notes, "\n"), note)
	}
}

func TestASiteFileIsReadStrictly(t *testing.T) {
	const key = `"kty":"OKP","crv":"Ed25519","x":"AA"`
	site := func(members, keyMembers string) error {
		_, err := webbotauth.ParseSite([]byte(`{"agents":{"https://agent.example":{"keys":[{` + key + keyMembers + `}]}}` + members + `}`))
		return err
	}
	require.NoError(t, site(`,"proof":true`, `,"nbf":1,"exp":2,"ext":true,"x5c":[],"x5t":"","x5u":"","iat":1,"purpose":"rag"`))
	for want, err := range map[string]error{
		`"proof"`:   site(`,"proof":true,"proof":false`, ""),
		`"Policy"`:  site(`,"Policy":"agentsig"`, ""),
		`"prove"`:   site(`,"prove":true`, ""),
		`"use"`:     site("", `,"use":"enc","use":"sig"`),
		`"key_ops"`: site("", `,"keyops":["encrypt"]`),
	} {
		assert.ErrorContains(t, err, want)
	}
}
