package explain_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// A request, and its base as the RFC gives it.
const (
	input = `("@method" "@target-uri" "@authority" "@path" "@query" "@request-target" "accept" "x-flags";sf "content-digest")` +
		`;created=1798880400;expires=1798884000;keyid="k1"`
	digest = "sha-256=:LPJNul+wow4m6DsqxbninhsWHlwfp0JecwQzYpOLmCQ=:"
	head   = "POST /a%20b?c=%41 HTTP/1.1\nHost: Shop.example:8443\nAccept: a\nAccept: b\nX-Flags: 1,   2\n" +
		"Content-Length: 5\nContent-Digest: " + digest + "\nSignature-Input: sig1=" + input
	base = `"@method": POST
"@target-uri": https://Shop.example:8443/a%20b?c=%41
"@authority": shop.example:8443
"@path": /a%20b
"@query": ?c=%41
"@request-target": /a%20b?c=%41
"accept": a, b
"x-flags";sf: 1, 2
"content-digest": ` + digest + `
"@signature-params": ` + input
)

func request(signature []byte) string {
	return head + "\nSignature: sig1=:" + base64.StdEncoding.EncodeToString(signature) + ":\n\nhello"
}

func signed(t *testing.T, name, text string) []byte {
	signature, err := suite.GoldenKeys.Private(name).Sign(nil, []byte(text), crypto.Hash(0))
	require.NoError(t, err)
	return signature
}

// trusting judges with a JWK Set of these keys, by keyid.
func trusting(t *testing.T, keys map[string]crypto.PublicKey) explain.Options {
	var set []httpsig.JWK
	for id, public := range keys {
		key, err := httpsig.NewKey("", public)
		if err != nil {
			key, err = httpsig.NewKey(httpsig.RSAPSS, public)
		}
		require.NoError(t, err)
		jwk, err := key.JWK()
		require.NoError(t, err)
		jwk.Kid, jwk.Alg = id, ""
		set = append(set, jwk)
	}
	text, err := json.Marshal(map[string][]httpsig.JWK{"keys": set})
	require.NoError(t, err)
	parsed, err := forge.ParseKeys("jwks.json", text)
	require.NoError(t, err)
	return explain.Options{Given: suite.Given{Keys: parsed, At: suite.GoldenTime}}
}

func twoKeys(t *testing.T) explain.Options {
	return trusting(t, map[string]crypto.PublicKey{"k1": suite.GoldenKeys.Public("k1"), "k2": suite.GoldenKeys.Public("k2")})
}

func TestAnRFC9421Request(t *testing.T) {
	text, o := request(signed(t, "k1", base)), twoKeys(t)
	e, err := capture(t, strings.ReplaceAll(text, "\n", "\r\n"), o)
	require.NoError(t, err)
	assert.Equal(t, base, string(e.Base))
	assert.Contains(t, explained(t, text, o, explain.Sound), `the key "k1" in jwks.json, by ed25519`)
	assert.Contains(t, explained(t, text, explain.Options{Given: suite.Given{At: o.At}}, explain.Unjudged), "no key was given")

	assert.Contains(t, explained(t, strings.Replace(text, "hello", "hullo", 1), o, explain.Stopped), "FAIL  the body matches")
	assert.Contains(t, explained(t, strings.Replace(text, "Accept: b", "Accept: c", 1), o, explain.Stopped), "none of the usual mistakes")
	assert.Contains(t, explained(t, strings.Replace(text, "X-Flags", "Y", 1), o, explain.Stopped), "FAIL  its base can be built")
	assert.Contains(t, explained(t, request(signed(t, "k2", base)), o, explain.Stopped), `used the key "k2"`)

	o.At = suite.GoldenTime.Add(30 * time.Minute)
	assert.Contains(t, explained(t, text, o, explain.Sound), "it is stale, created 30m0s ago")
	o.At = suite.GoldenTime.Add(2 * time.Hour)
	assert.Regexp(t, `(?s)ok    the key signed.*expired.*ok    it covers`, explained(t, text, o, explain.Stopped))
}

func TestMistakesInTheSignature(t *testing.T) {
	urlSafe := head + "\nSignature: sig1=" + base64.RawURLEncoding.EncodeToString(signed(t, "k1", base+"\n")) + "\n\nhello"
	assert.Regexp(t, `(?s)signature is misspelt.*ends the base with a newline`, explained(t, urlSafe, twoKeys(t), explain.Stopped))

	inMilliseconds := strings.NewReplacer("created=1798880400", "created=1798880400000")
	text := inMilliseconds.Replace(request(signed(t, "k1", inMilliseconds.Replace(base))))
	assert.Contains(t, explained(t, text, twoKeys(t), explain.Stopped), "created is in milliseconds")

	ec, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	short := sha256.Sum256([]byte(base))
	der, err := ecdsa.SignASN1(rand.Reader, ec, short[:])
	require.NoError(t, err)
	assert.Contains(t, explained(t, request(der), trusting(t, map[string]crypto.PublicKey{"k1": ec.Public()}), explain.Stopped), "in DER")

	private, err := rsa.GenerateKey(rand.Reader, 2048)
	require.NoError(t, err)
	o, long := trusting(t, map[string]crypto.PublicKey{"k1": private.Public()}), sha512.Sum512([]byte(base))
	salted, err := rsa.SignPSS(rand.Reader, private, crypto.SHA512, long[:], &rsa.PSSOptions{SaltLength: 32})
	require.NoError(t, err)
	assert.Contains(t, explained(t, request(salted), o, explain.Stopped), "another salt length")

	named := strings.NewReplacer(`keyid="k1"`, `keyid="k1";alg="rsa-pss-sha512"`)
	short = sha256.Sum256([]byte(named.Replace(base)))
	pkcs1, err := rsa.SignPKCS1v15(nil, private, crypto.SHA256, short[:])
	require.NoError(t, err)
	assert.Contains(t, explained(t, named.Replace(request(pkcs1)), o, explain.Stopped), `uses rsa-v1_5-sha256 but says "rsa-pss-sha512"`)
}

func TestAKeyWithNoIDServesOneOfSeveralSigners(t *testing.T) {
	text := strings.Replace(request(signed(t, "k1", base)), "\n\n", "\nSignature-Input: proxy=();keyid=\"other\"\nSignature: proxy=:AAAA:\n\n", 1)
	o := explain.Options{Given: suite.Given{Keys: pemKey(t, suite.GoldenKeys.Public("k1")), At: suite.GoldenTime}}
	assert.Contains(t, explained(t, text, o, explain.Sound), "no key was given for its keyid")
}

func TestAResponse(t *testing.T) {
	const input = `("@status");created=1798880400;keyid="k1"`
	signature := base64.StdEncoding.EncodeToString(signed(t, "k1", "\"@status\": 204\n\"@signature-params\": "+input))
	explained(t, "HTTP/2 204\nsignature-input: r="+input+"\nsignature: r=:"+signature+":", twoKeys(t), explain.Sound)
}
