package discovery_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
)

func TestOneVerifierServesEveryKindOfAgent(t *testing.T) {
	const directory, set = home + webbotauth.DirectoryPath, home + "/team/keys.json"
	serve := func(w http.ResponseWriter, r *http.Request) {
		jwk, sibling := must(key.JWK()), must(newKey().JWK())
		if r.URL.String() != directory {
			jwk = must(otherKey.JWK())
		}
		jwk.Alg, sibling.Alg, sibling.Kid = "ed25519", "EdDSA", "2027-01"
		w.Header().Set("Content-Type", webbotauth.DirectoryMediaType)
		_ = json.NewEncoder(w).Encode(map[string][]httpsig.JWK{"keys": {jwk, sibling}})
	}
	type signer = webbotauth.SignerConfig
	client, _ := openClient(serve)
	for _, c := range []struct {
		signer signer
		want   string
	}{
		{signer{Key: key, Agent: home}, home},
		{signer{Key: key, Agent: home, Form: webbotauth.Legacy}, home},
		{signer{Key: key, Agent: directory}, home},
		{signer{Key: key, Agent: directory, Revision: webbotauth.Draft01}, home},
		{signer{Key: key, Agent: directory, Revision: webbotauth.Draft01, Form: webbotauth.Legacy}, home},
		{signer{Key: otherKey, Agent: set}, set},
		{signer{Key: otherKey, Agent: set + "?v=2", Revision: webbotauth.Draft01}, set},
		{signer{Key: otherKey, Agent: home + "?user=mallory", Revision: webbotauth.Draft01}, home + "/"},
		{signer{Key: otherKey, Agent: home, Revision: webbotauth.Draft01}, ""},
		{signer{Key: key, Agent: set, Revision: webbotauth.Draft01}, ""},
	} {
		var got string
		for _, candidate := range verify(t, client, c.signer).Verified() {
			got = candidate.Identity.Agent
		}
		assert.Equal(t, c.want, got, c.signer.Agent)
	}
}

func TestAnAllowedSetAllowsNoOtherOnItsHost(t *testing.T) {
	allow := []string{home + webbotauth.DirectoryPath, "https://EXAMPLE.com/team/%6beys"}
	client := must(discovery.New(discovery.Config{Allow: allow, Transport: &web{handler: publish(key)}}))
	require.NoError(t, find(t, client, agentAt(home), key))
	require.NoError(t, find(t, client, setAt(home+"/team/keys?v=2"), key))
	for _, path := range []string{"", "/uploads/keys", "/team/keys/../../uploads/keys", "/team/keys2"} {
		assert.ErrorIs(t, find(t, client, setAt(home+path), key), discovery.ErrOriginDenied, path)
	}
}

func TestAStaleSetIsRevalidated(t *testing.T) {
	const modified = "Fri, 31 Dec 1999 00:00:00 GMT"
	for condition, validator := range map[string][]string{"If-None-Match": {"Etag", `W/"1"`}, "If-Modified-Since": {"Last-Modified", modified}} {
		synctest.Test(t, func(t *testing.T) {
			client, web := openClient(publish(key, append(validator, "Cache-Control", "max-age=0", "Age", "30")...))
			for range 100 {
				require.NoError(t, find(t, client, agentAt(home), key))
			}
			require.EqualValues(t, 1, web.fetches.Load())

			web.handler = func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, validator[1], r.Header.Get(condition))
				w.Header().Set("Cache-Control", "max-age=100")
				w.WriteHeader(http.StatusNotModified)
			}
			for _, wait := range []time.Duration{10, 99, 1} {
				time.Sleep(wait * time.Second)
				require.NoError(t, find(t, client, agentAt(home), key))
			}
			assert.EqualValues(t, 3, web.fetches.Load(), "a 304 gives the set its own lifetime")

			web.handler = publish(otherKey)
			time.Sleep(100 * time.Second)
			assert.Error(t, find(t, client, agentAt(home), key), "a removed key")
		})
	}
}

func TestA304ThatWasNotAskedForIsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signed := must(webbotauth.NewDirectory(webbotauth.DirectoryConfig{Agent: home, Keys: []httpsig.Key{key}}))
		for name, first := range map[string]http.HandlerFunc{
			"no validator": publish(key),
			"no-store":     publish(key, "Etag", `"1"`, "Cache-Control", "no-store"),
			"proof": func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Etag", `"1"`)
				signed.ServeHTTP(w, r)
			},
		} {
			web := &web{handler: first}
			client := must(discovery.New(discovery.Config{Open: true, Transport: web, RequireProof: name == "proof"}))
			require.NoError(t, find(t, client, agentAt(home), key), name)
			web.handler = func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) }
			time.Sleep(5 * time.Minute)
			assert.ErrorContains(t, find(t, client, agentAt(home), key), "304", name)
		}
	})
}
