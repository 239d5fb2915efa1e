package httpsig_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

func clock() time.Time { return time.Unix(1000, 0) }

func signed(m *httpsig.Message, label, input string) *httpsig.Message {
	must(httpsig.Sign(m, label, must(httpsig.ParseInput(input)), testKey, nil))
	return m
}

func verify(v httpsig.Verifier, m *httpsig.Message) error {
	v.Keys, v.Now = httpsig.Keys{"": testKey, "k": testKey}, clock
	_, err := v.Verify(m)
	return err
}

func TestSignatureFields(t *testing.T) {
	for _, c := range []struct {
		lines []string
		want  error
	}{
		{nil, httpsig.ErrNoSignature},
		{[]string{"Signature-Input: a=()", "signature: b=::", "SIGNATURE-INPUT: b=()", "Signature: a=::"}, nil},
		{[]string{"Signature-Input: a=()", "Signature: a=:YQ:"}, nil},
		{[]string{"Signature-Input: a=()"}, httpsig.ErrMalformed},
		{[]string{"Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input:", "Signature:"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=(), b=()", "Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=()", "Signature: a=::, b=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=(),", "Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=1", "Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=(date)", "Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=();created=1.0", "Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=();keyid=k", "Signature: a=::"}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=()", `Signature: a=""`}, httpsig.ErrMalformed},
		{[]string{"Signature-Input: a=(), a=()", "Signature: a=::"}, httpsig.ErrRepeatedLabel},
		{[]string{"Signature-Input: a=()", "Signature: a=::", "Signature: a=::"}, httpsig.ErrRepeatedLabel},
	} {
		_, err := httpsig.Signatures(request("/", c.lines...))
		assert.ErrorIs(t, err, c.want, c.lines)
	}
}

func TestRepeatedParameterKeepsItsFirstPlaceAndLastValue(t *testing.T) {
	signature := must(httpsig.Signatures(request("/", `Signature-Input: a=( "x" );p=1; q;p=2`, "Signature: a=::")))[0]
	assert.True(t, signature.RepeatedParam)
	assert.Equal(t, `("x");p=2;q`, signature.String())
}

func TestTimePolicy(t *testing.T) {
	for _, c := range []struct {
		params       string
		maxAge, skew time.Duration
		want         error
	}{
		{";created=700", 0, 0, nil},
		{";created=699", 0, 0, httpsig.ErrTooOld},
		{";created=989", 10 * time.Second, 0, httpsig.ErrTooOld},
		{";created=-999999999999999", 0, 0, httpsig.ErrTooOld},
		{";created=1030", 0, 0, nil},
		{";created=1031", httpsig.AnyAge, 0, httpsig.ErrTooNew},
		{";created=1001", 0, -1, httpsig.ErrTooNew},
		{";created=999999999999999", 0, 0, httpsig.ErrTooNew},
		{"", 0, 0, httpsig.ErrTooOld},
		{";expires=1000", httpsig.AnyAge, 0, nil},
		{";expires=999", httpsig.AnyAge, 0, httpsig.ErrExpired},
		{";created=1000;expires=0", 0, 0, httpsig.ErrExpired},
	} {
		verifier := httpsig.Verifier{AllowPartial: true, MaxAge: c.maxAge, Skew: c.skew}
		assert.ErrorIs(t, verify(verifier, signed(request("/"), "a", "()"+c.params)), c.want, c.params)
	}
}

func TestDefaultCoverageAndDigests(t *testing.T) {
	good, bad := httpsig.ContentDigest([]byte("body")), httpsig.ContentDigest([]byte("other"))
	post := func(digest string) *httpsig.Message {
		return with(request("/", "Content-Digest: "+digest), func(m *httpsig.Message) { m.Body = []byte("body") })
	}
	trailed := func(digest string) *httpsig.Message {
		return with(post(good), func(m *httpsig.Message) { m.Trailer.Add("Content-Digest", digest) })
	}
	const target = `"@method" "@target-uri" `
	for _, c := range []struct {
		message    *httpsig.Message
		components string
		want       error
	}{
		{request("/?a"), target, nil},
		{request("/"), `"@method" "@authority" "@path"`, nil},
		{request("/?a"), `"@method" "@authority" "@path"`, httpsig.ErrCoverage},
		{request("/"), `"@target-uri"`, httpsig.ErrCoverage},
		{request("/"), `"@method" "@path"`, httpsig.ErrCoverage},
		{response(nil), `"@status"`, nil},
		{response(nil), `"x"`, httpsig.ErrCoverage},
		{with(response(post(good)), func(m *httpsig.Message) { m.Body = []byte("body") }), `"@status" "content-digest";req`, httpsig.ErrCoverage},
		{post(good), target, httpsig.ErrCoverage},
		{post("md5=:AA==:, " + good), target + `"content-digest"`, nil},
		{post(good), target + `"content-digest";key="sha-256"`, nil},
		{post(bad), target + `"content-digest";sf`, httpsig.ErrDigest},
		{post(good + ", sha-512=:AA==:"), target + `"content-digest"`, httpsig.ErrDigest},
		{post("md5=:AA==:"), target + `"content-digest"`, httpsig.ErrDigest},
		{post("md5=:AA==:, " + good), target + `"content-digest";key="md5"`, httpsig.ErrDigest},
		{post("=" + good), target + `"content-digest"`, httpsig.ErrDigest},
		{trailed(good), target + `"content-digest";tr`, nil},
		{trailed(bad), target + `"content-digest";tr`, httpsig.ErrDigest},
	} {
		m := signed(c.message, "a", "("+c.components+");created=1000")
		assert.ErrorIs(t, verify(httpsig.Verifier{}, m), c.want, c.components)
	}
}

func TestRequiringAComponentKeepsTheUsualDemands(t *testing.T) {
	verifier := httpsig.Verifier{Components: httpsig.Components("x")}
	for components, want := range map[string]error{
		`"@method" "@target-uri" "x"`: nil, `"@method" "@target-uri"`: httpsig.ErrCoverage, `"x"`: httpsig.ErrCoverage,
	} {
		assert.ErrorIs(t, verify(verifier, signed(request("/", "X: 1"), "a", "("+components+");created=1000")), want, components)
	}
}

type brokenResolver struct{}

func (brokenResolver) ResolveKey(string) (httpsig.Key, error) {
	return httpsig.Key{}, errors.ErrUnsupported
}

func TestChoosingAmongSignatures(t *testing.T) {
	m := request("/", "X: 1")
	signed(m, "broken", `("x");tag="old"`)
	signed(m, "foreign", `();keyid="other";tag="app"`)
	signed(m, "good", `();keyid="k";tag="app"`)
	m.Header[0].Value = "2"
	for _, c := range []struct {
		verifier httpsig.Verifier
		want     error
	}{
		{httpsig.Verifier{}, httpsig.ErrMismatch},
		{httpsig.Verifier{Label: "good"}, nil},
		{httpsig.Verifier{Tag: "app"}, nil},
		{httpsig.Verifier{Label: "foreign"}, httpsig.ErrUnknownKey},
		{httpsig.Verifier{Label: "good", Tag: "old"}, httpsig.ErrNoSignature},
		{httpsig.Verifier{Label: "good", Algorithms: []httpsig.Algorithm{httpsig.RSAPSS}}, httpsig.ErrAlgorithm},
	} {
		c.verifier.AllowPartial, c.verifier.MaxAge = true, httpsig.AnyAge
		require.ErrorIs(t, verify(c.verifier, m), c.want)
	}
	_, err := (&httpsig.Verifier{Keys: brokenResolver{}}).Verify(m)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	_, err = new(httpsig.Verifier).Verify(m)
	require.ErrorIs(t, err, httpsig.ErrUnknownKey)
}

func TestAFailedSigningLeavesTheMessageAlone(t *testing.T) {
	public := must(httpsig.NewKey("", testKey.Public()))
	for want, signer := range map[string]httpsig.Signer{
		"repeated-label":    {Key: testKey, Label: "taken"},
		"malformed":         {Key: testKey, Label: "Upper"},
		"missing-component": {Key: testKey, Components: httpsig.Components("absent")},
		"invalid-component": {Key: testKey, Components: httpsig.Components("signature")},
		"wrong-algorithm":   {Key: testKey, Params: httpsig.Params{{"alg", "hmac-sha256"}}},
		"private key":       {Key: public},
	} {
		m := signed(request("/"), "taken", "()")
		m.Body = []byte("body")
		before := slices.Clone(m.Header)
		_, err := signer.Sign(m)
		require.ErrorContains(t, err, want)
		assert.Equal(t, before, m.Header)
	}
}

func BenchmarkVerify(b *testing.B) {
	m := request("/foo?param=Value&Pet=dog",
		"Date: Tue, 20 Apr 2021 02:07:55 GMT", "Content-Type: application/json", "Content-Length: 18")
	signed(m, "sig1", `("date" "@method" "@path" "@authority" "content-type" "content-length");created=1000;keyid="k"`)
	verifier := httpsig.Verifier{Keys: httpsig.Keys{"k": testKey}, AllowPartial: true, Now: clock}
	b.Run("whole", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(verifier.Verify(m))
		}
	})
	b.Run("without-cryptography", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			must(httpsig.Base(m, must(httpsig.Signatures(m))[0].Input, nil))
		}
	})
}
