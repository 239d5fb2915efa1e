package explain_test

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// cause returns what a refusal says that the signer did, or "".
func cause(t *testing.T, text string, o explain.Options) string {
	t.Helper()
	_, said, _ := strings.Cut(explained(t, text, o, explain.Stopped), "\nCause\n  The signer ")
	did, _, _ := strings.Cut(said, ". Fix that")
	return did
}

func TestWhatAURLWasWhenItWasSigned(t *testing.T) {
	const normalises, records = "normalises the URL before signing, by ", " records, which a proxy then changed"
	o := twoKeys(t)
	for _, c := range []struct{ signed, sent, header, want string }{
		{"https://a.example/c", "/b/../c", "", normalises + "removing dot segments"},
		{"https://a.example/~b%20", "/%7Eb%20", "", normalises + "decoding unreserved characters"},
		{"https://a.example/?a=1&b=2", "/?b=2&a=1", "", normalises + "sorting the query"},
		{"https://a.example/c?q=%C3%A9", "/./c?q=%c3%a9", "", normalises + "removing dot segments, and " + normalises + "writing percent-escapes in capitals"},
		{"https://a.example", "/", "", "signs before the URL is normalised, with its path empty"},
		{"https://a.example/é b%2F", "/%C3%A9%20b%2F", "", "signs before the URL is normalised, with its spaces or letters not yet percent-encoded"},
		{"https://a.example:443/b", "/b", "", "signs the default port, which is not sent"},
		{"https://shop.example/b", "/b", "X-Forwarded-Host: edge.example, shop.example", "signed the host that X-Forwarded-Host" + records},
		{"https://shop.example/b", "/b", `Forwarded: for=192.0.2.1;host="shop.example"`, "signed the host that Forwarded" + records},
		{"http://a.example/b", "/b", `CF-Visitor: {"scheme":"http"}`, "signed the scheme that Cf-Visitor" + records},
		{"https://a.example/v1/b?c", "/b", "x-envoy-original-path: /v1/b?c", "signed the URL that X-Envoy-Original-Path" + records},
		{
			"http://shop.example:81/api/b", "/b", "X-Forwarded-Proto: http\nX-Forwarded-Host: shop.example\nX-Forwarded-Port: 81\nX-Forwarded-Prefix: /api/",
			"signed the scheme that X-Forwarded-Proto" + records + ", and signed the host that X-Forwarded-Host" + records +
				", and signed the port that X-Forwarded-Port" + records + ", and signed the path prefix that X-Forwarded-Prefix" + records,
		},
		{"https://else.example/b", "/b", "X-Forwarded-Host: shop.example", ""},
	} {
		text := "GET " + c.sent + " HTTP/1.1\n" + lines(signing(t, fields("Host", "a.example"), plainParams, `"@target-uri": `+c.signed)) + "\n" + c.header
		assert.Equal(t, c.want, cause(t, text, o), c.signed)
	}

	for written, want := range map[string]string{
		"https://a.example/b/../c": "signed before the URL was normalised", "https://a.example/c#top": "signed the URL's fragment, which is never sent",
	} {
		text := "curl '" + written + "' " + each(signing(t, nil, plainParams, `"@target-uri": `+written), "-H '%s: %s'", " ")
		assert.Equal(t, want, cause(t, text, o))
		assert.Contains(t, explained(t, text, o, explain.Stopped), `signed  "@target-uri": `+written+"\n"+`    sent    "@target-uri": https://a.example/c`)
	}
	h := signing(t, fields("Authorization", "b", "X-Forwarded-Authorization", "a", "X-Original-Method", "PUT"), plainParams, `"@method": PUT`, `"authorization": a`)
	assert.Regexp(t, "the Authorization that .* the method that", cause(t, "GET /\n"+lines(h), o))
}

func TestAnotherHashOrPaddingIsNamed(t *testing.T) {
	for _, c := range []struct {
		alg           httpsig.Algorithm
		mistake, want string
	}{
		{httpsig.RSAPSS, "hashes with SHA-1", "RSA-PSS, hashed with SHA-1"},
		{httpsig.RSAPSS, "hashes with SHA-256", "RSA-PSS, hashed with SHA-256"},
		{httpsig.RSAPKCS1, "hashes with SHA-512", "RSA with PKCS #1 v1.5 padding, hashed with SHA-512"},
		{httpsig.ECDSAP384, "hashes with SHA-256", "ECDSA, hashed with SHA-256"},
	} {
		key, m := forge.DeriveKey(suite.GoldenKeys, "a", c.alg), forge.NewRequest("GET", "https://a.example/")
		s := forge.Signature{Label: "s", Key: key, Covers: `"@authority"`, Params: plainParams, Mistake: c.mistake}
		require.NoError(t, s.Sign(&m))
		keys, err := forge.ParseKeys("key.pem", []byte(forge.PublicPEM(key.Private.Public())))
		require.NoError(t, err)
		text, o := "GET https://a.example/\n"+lines(forge.SignatureFields(s)), explain.Options{Given: suite.Given{Keys: keys}}
		assert.Equal(t, c.mistake, cause(t, text, o))
		assert.Contains(t, explained(t, text, o, explain.Stopped), "the signer uses "+c.want)
	}
}

func TestAMisspellingIsNamed(t *testing.T) {
	text, o := "GET https://a.example/\n"+lines(signing(t, nil, plainParams, `"@method": GET`, `"@path": /`)), twoKeys(t)
	for _, c := range []struct{ right, wrong, want string }{
		{"keyid", "keyId", "writes a capital letter in a parameter's name"},
		{"sig1", "Sig1", "writes a capital letter in a label"},
		{"=1798880400", `="1798880400"`, "writes a time that is not an Integer"},
		{"=1798880400", "=1798880400.25", "writes a time that is not an Integer"},
		{`"k1"`, "k1", "leaves the quotes off a parameter"},
		{`"`, "'", "writes single quotes"},
		{`" "`, `", "`, "puts commas between the components"},
		{`"@method" "@path"`, "@method @path", "leaves the quotes off the components"},
		{";keyid", ", keyid", "puts commas between the parameters"},
		{"created=", "created = ", "puts spaces in the wrong places in Signature-Input"},
		{"Signature: sig1=", "Signature: ", "leaves the label out of Signature"},
		{"Signature: sig1=", "Signature: sig2=", "labels the two signature fields differently"},
		{"@path", "@Path", "misspells a component"},
		{"@path", "@target_uri", "misspells a component"},
		{"@method", "method", "misspells a component"},
		{"keyid", "key_id", "misspells the parameter keyid"},
		{"created", "craeted", "misspells the parameter created"},
		{"(", "((", ""},
	} {
		assert.Equal(t, c.want, cause(t, strings.ReplaceAll(text, c.right, c.wrong), o), c.wrong)
	}
	assert.Contains(t, explained(t, strings.ReplaceAll(text, "keyid", "keyId"), o, explain.Stopped), "keyId should be keyid")
	assert.Contains(t, cause(t, "GET /\nSignature: "+`keyId="k1",algorithm="hs2019",signature="AAAA"`, o), "draft-cavage")
}

func TestWhatADigestIsOf(t *testing.T) {
	const otherwise = "hashes JSON that is serialised otherwise, with "
	sent := func(digest, body string) string {
		h := signing(t, fields("Content-Length", fmt.Sprint(len(body)), "Content-Digest", digest), plainParams, `"content-digest": `+digest)
		return "POST /\n" + lines(h) + "\n\n" + body
	}
	bySHA512 := func(text string) string {
		sum := sha512.Sum512([]byte(text))
		return "sha-512=:" + base64.StdEncoding.EncodeToString(sum[:]) + ":"
	}
	o := twoKeys(t)
	for _, c := range []struct{ hashed, body, want string }{
		{`{"sku":"\u00e9"}`, `{"sku":"é"}`, otherwise + "other escapes in its strings"},
		{`{"b":"😀","a":"\u003c"}`, `{"b":"😀","a":"<"}`, otherwise + "other escapes in its strings"},
		{`["a/b"]`, `["a\/b"]`, otherwise + "other escapes in its strings"},
		{`{"qty":1}`, `{"qty":1.0}`, otherwise + "its numbers spelt otherwise"},
		{`{"qty":1.0}`, `{"qty":1}`, otherwise + "its numbers spelt otherwise"},
		{`{"b":1,"a":2}`, `{"b": 1, "a": 2}`, otherwise + "no whitespace"},
		{"{\n  \"b\": [\n    1\n  ]\n}", `{"b":[1]}`, otherwise + "other whitespace"},
		{`{"a":{"c":1,"d":1},"b":1}`, `{"b":1,"a":{"d":1,"c":1}}`, otherwise + "its keys sorted"},
		{`{"c":1,"a":1,"b":1}`, `{"a":1,"b":1,"c":1}`, otherwise + "its keys unsorted"},
		{`{"a": "\ud83d\ude00", "b": 1}`, `{"b":1,"a":"😀"}`, otherwise + "other escapes in its strings and its keys sorted and other whitespace"},
		{"", "a", "hashes an empty body"},
		{"\xe9", "é", "hashes the body in Latin-1, not UTF-8"},
		{`{"a":1}`, `{"a":2}`, ""},
	} {
		assert.Equal(t, c.want, cause(t, sent(forge.ContentDigest([]byte(c.hashed)), c.body), o), c.hashed)
		assert.Equal(t, c.want, cause(t, sent(forge.ContentDigest([]byte(c.body))+", "+bySHA512(c.hashed), c.body), o), c.hashed)
	}
	weak := md5.Sum([]byte("a"))
	for digest, want := range map[string]string{
		fmt.Sprintf("sha-256=:%x:", sha256.Sum256([]byte("a"))):       "misspells the digest",
		strings.ToUpper("sha") + forge.ContentDigest([]byte("a"))[3:]: "misspells the digest",
		strings.Replace(bySHA512("a"), "512", "256", 1):               "names another algorithm in the digest than it uses",
		"md5=:" + base64.StdEncoding.EncodeToString(weak[:]) + ":":    "makes the digest with MD5",
	} {
		assert.Equal(t, want, cause(t, sent(digest, "a"), o), digest)
	}

	// A call is hashed in canonical form, so its arguments as they are written are the other serialisation.
	for written, want := range map[string]string{
		`{"sku": "\u00e9"}`: "other escapes in its strings", `{"qty": 1.0}`: "its numbers spelt otherwise", `{"b": 1,"a": 1}`: "its keys unsorted",
	} {
		turn := gtpsuite.Plainest()
		turn.Call, turn.Body, turn.Hashed = true, new(core.Bytes(written)), new(core.Bytes(strings.ReplaceAll(written, " ", "")))
		assert.Equal(t, otherwise+want, cause(t, wire(t, turn, core.MCP, gtp.Dialect{}), plain(t)))
	}
}

func TestATagOrAProfileBringsItsDemands(t *testing.T) {
	const site, member = `"@authority": a.example`, `"signature-agent";key="sig1": "https://agent.example"`
	sent := func(params string, covered ...string) string {
		return "GET / HTTP/1.1\n" + lines(signing(t, fields("Host", "a.example", "Signature-Agent", `sig1="https://agent.example"`), params, covered...))
	}
	with := func(right, wrong string) string {
		return sent(strings.Replace(botParams, right, wrong, 1), site, member)
	}
	o := twoKeys(t)
	explained(t, sent(botParams, site, member), o, explain.Sound)
	for text, want := range map[string]string{
		sent(botParams):         "FAIL  it covers the site and the agent",
		sent(botParams, member): "FAIL  it covers the site and the agent",
		sent(botParams, site, `"signature-agent": sig1="https://agent.example"`): "FAIL  it covers the site and the agent",
		with("expires", "expire"):                                          "misspells the parameter expires",
		with("=1798880460", "=1799880460"):                                 "lifetime-exceeded",
		with(botKey.Thumbprint(), "k1"):                                    "names its key by its kid",
		with(botKey.Thumbprint(), botKey.Thumbprint()+"="):                 "writes the thumbprint in another encoding",
		with(botKey.Thumbprint(), botKey.JWK().X):                          "takes the public key itself for its thumbprint",
		with(";nonce", `;alg="EdDSA";nonce`):                               "names another algorithm in alg",
		strings.Replace(with("", ""), "GET /", "GET http://a.example/", 1): "FAIL  it travelled over TLS",
	} {
		assert.Contains(t, explained(t, text, o, explain.Stopped), want)
	}
	assert.Contains(t, explained(t, with("web-bot-auth", "web-bot-auth-2"), o, explain.Sound), "to Web Bot Auth it is unsigned")
	stranger := explain.Options{Given: suite.Given{Keys: pemKey(t, suite.GoldenKeys.Public("k2")), At: o.At}}
	explained(t, with("", ""), stranger, explain.Unjudged)

	o.Settings.Profile = "open-payments"
	whole := []string{`"@method": GET`, `"@target-uri": https://a.example/`}
	explained(t, sent(plainParams, whole...), o, explain.Sound)
	assert.Contains(t, explained(t, sent(plainParams, whole[0]), o, explain.Stopped), "does not cover @target-uri")
	assert.Contains(t, explained(t, sent(`;created=1700000000;keyid="k1"`, whole...), o, explain.Stopped), "it is stale")
	assert.Contains(t, explained(t, sent(`;created=1798890000;keyid="k1"`, whole...), o, explain.Stopped), "in the future")
}
