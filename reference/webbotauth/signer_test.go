package webbotauth_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// The signatures are @agentsig/core's known answers. Their private key is not at
// hand, so the signer is held to every byte but those of the signature.
func TestAgentsigKnownAnswers(t *testing.T) {
	const (
		keyID  = "DR68nui99ukl-GUgfzQGaU3VwqRtArw-_DCN4LFtY84"
		params = `;created=1800000000;expires=1800000060;keyid="` + keyID + `";alg="ed25519";nonce="m2-public-test-nonce-0001";tag="web-bot-auth"`
	)
	keys := must(webbotauth.ParseKeySet(
		[]byte(`{"keys":[{"kty":"OKP","crv":"Ed25519","x":"mIcw-LSpCSET4vgWUc7pO3GTn32iCH2VXMFbiA3jACM"}]}`), webbotauth.JWKS))
	for form, want := range map[webbotauth.Form]httpsig.Fields{
		webbotauth.Dictionary: {
			{Name: "Signature-Input", Value: `agent=("@method" "@target-uri" "signature-agent";key="agent")` + params},
			{Name: "Signature", Value: "agent=:MAWhQ6nXD8WEqVQxB65FFiDRnQmPTsWKcpJsc+oZyoDVKVpYKVdsfhayZfMLMh+B85oOSKr8Zal1Kab7y4VcDA==:"},
			{Name: "Signature-Agent", Value: `agent="https://agent.example"`},
		},
		webbotauth.Legacy: {
			{Name: "Signature-Input", Value: `agent=("@method" "@target-uri" "signature-agent")` + params},
			{Name: "Signature", Value: "agent=:uve/hKoLzfALLZOWQOqnU/vXpLK4JMYjJchuhh1SDm0OphznC2HYV8Gqa2gffiZAvbobgE9Cs9rbOXLH09uNBg==:"},
			{Name: "Signature-Agent", Value: `"https://agent.example"`},
		},
	} {
		m := &httpsig.Message{Method: "GET", Target: "https://merchant.example/items?sku=42", Header: want}
		c := webbotauth.Config{Policy: webbotauth.AgentsigPolicy(), Keys: keys, Now: frozen}
		assert.Equal(t, webbotauth.TestKeyDisallowed, must(webbotauth.NewVerifier(c)).Verify(t.Context(), m).Reason)
		c.Policy.AllowTestKeys = true
		assert.Equal(t, webbotauth.NonceConsumed, must(webbotauth.NewVerifier(c)).Verify(t.Context(), m).Reason)

		signer := signerConfig()
		signer.Agent, signer.Form, signer.Label = "https://Agent.example:443/", form, "agent"
		signer.Nonce = func() string { return "m2-public-test-nonce-0001" }
		m.Header = nil
		signed(t, signer, m)
		m.Header[0].Value = strings.Replace(m.Header[0].Value, must(webbotauth.Thumbprint(agentKey)), keyID, 1)
		m.Header[1].Value = want[1].Value
		assert.Equal(t, want, m.Header)
	}
}

func TestNewSignerNamesWhatIsWrong(t *testing.T) {
	published := must(httpsig.ParseJWK("", []byte(`{"kty":"OKP","crv":"Ed25519","x":"JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs"}`)))
	secret := must(httpsig.NewKey(httpsig.HMACSHA256, bytes.Repeat([]byte{1}, 32)))
	type config = webbotauth.SignerConfig
	for _, c := range []struct {
		want   webbotauth.Reason
		change func(*config)
	}{
		{webbotauth.InvalidSigningKey, func(c *config) { c.Key = secret }},
		{webbotauth.TestKeyDisallowed, func(c *config) { c.Key = published }},
		{webbotauth.InvalidAgent, func(c *config) { c.Agent = "http://agent.example" }},
		{webbotauth.InvalidAgent, func(c *config) { c.Agent, c.Form = agentURL+"/keys", webbotauth.Legacy }},
		{webbotauth.ResourceLimit, func(c *config) { c.Agent += "/" + strings.Repeat("a", 2048) }},
		{webbotauth.InvalidLabel, func(c *config) { c.Label = "Sig 1" }},
		{webbotauth.UnsupportedProfile, func(c *config) { c.Form = "other" }},
		{webbotauth.UnsupportedComponent, func(c *config) { c.Components = httpsig.Components("signature") }},
		{webbotauth.InvalidSigningOptions, func(c *config) { c.Lifetime = 25 * time.Hour }},
	} {
		changed := signerConfig()
		c.change(&changed)
		_, err := webbotauth.NewSigner(changed)
		assert.ErrorIs(t, err, c.want)
	}
}

func TestSignerRefusalsLeaveTheRequestAlone(t *testing.T) {
	type config = webbotauth.SignerConfig
	for _, c := range []struct {
		want   webbotauth.Reason
		change func(*config, *httpsig.Message)
	}{
		{webbotauth.AlreadySigned, func(_ *config, m *httpsig.Message) { m.Header.Add("signature-agent", "") }},
		{webbotauth.NonceGenerationFailed, func(c *config, _ *httpsig.Message) { c.Nonce = func() string { return "" } }},
		{webbotauth.SigningFailed, func(c *config, _ *httpsig.Message) { c.Key = must(httpsig.NewKey("", c.Key.Public())) }},
		{webbotauth.UnsupportedComponent, func(c *config, _ *httpsig.Message) { c.Components = httpsig.Components("@other") }},
		{webbotauth.ResourceLimit, func(_ *config, m *httpsig.Message) { m.Target += strings.Repeat("a", httpsig.MaxHeadBytes) }},
		{webbotauth.InvalidRequest, func(c *config, _ *httpsig.Message) { c.Components = httpsig.Components("accept") }},
		{webbotauth.InvalidRequest, func(_ *config, m *httpsig.Message) {
			m.Header.Add("Content-Digest", httpsig.ContentDigest([]byte("other")))
		}},
	} {
		changed, m := signerConfig(), request()
		c.change(&changed, m)
		before := slices.Clone(m.Header)
		require.ErrorIs(t, must(webbotauth.NewSigner(changed)).Sign(m), c.want)
		assert.Equal(t, before, m.Header)
	}
}

func TestSignerNamesAKeySetAsEachRevisionDoes(t *testing.T) {
	for revision, want := range map[webbotauth.Revision]string{
		webbotauth.Draft00: `sig1="https://agent.example/keys.json";type=jwks_uri`,
		webbotauth.Draft01: `sig1="https://agent.example/keys.json"`,
	} {
		c := signerConfig()
		c.Agent, c.Revision = agentURL+"/keys.json", revision
		assert.Equal(t, []string{want}, signed(t, c, request()).Header.Values(webbotauth.FieldAgent))
	}
}

func TestSignerCoversEachComponentOnce(t *testing.T) {
	c, m := signerConfig(), request()
	c.Components, m.Body = httpsig.Components("@method", "content-digest", "@path"), []byte("order")
	result := newVerifier(webbotauth.AgentsigPolicy()).Verify(t.Context(), signed(t, c, m))
	assert.Equal(t, []string{`"@method"`, `"@target-uri"`, `"signature-agent";key="sig1"`, `"content-digest"`, `"@path"`}, result.Verified()[0].Covered)
}

func BenchmarkSign(b *testing.B) {
	signer := must(webbotauth.NewSigner(signerConfig()))
	for b.Loop() {
		if err := signer.Sign(request()); err != nil {
			b.Fatal(err)
		}
	}
}
