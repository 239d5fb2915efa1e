package webbotauth_test

import (
	"bytes"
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

		signer := newSigner()
		signer.Agent, signer.Form, signer.Label = "https://Agent.example:443/", form, "agent"
		signer.Nonce = func() string { return "m2-public-test-nonce-0001" }
		m.Header = nil
		require.NoError(t, signer.Sign(m))
		m.Header[0].Value = strings.Replace(m.Header[0].Value, must(webbotauth.Thumbprint(agentKey)), keyID, 1)
		m.Header[1].Value = want[1].Value
		assert.Equal(t, want, m.Header)
	}
}

func TestSignerRefusalsLeaveTheRequestAlone(t *testing.T) {
	published := must(httpsig.ParseJWK("", []byte(`{"kty":"OKP","crv":"Ed25519","x":"JrQLj5P_89iXES9-vFgrIy29clF9CC_oPPsw3c5D0bs"}`)))
	secret := must(httpsig.NewKey(httpsig.HMACSHA256, bytes.Repeat([]byte{1}, 32)))
	for _, c := range []struct {
		want   error
		change func(*webbotauth.Signer, *httpsig.Message)
	}{
		{webbotauth.ErrAlreadySigned, func(_ *webbotauth.Signer, m *httpsig.Message) { m.Header.Add("signature-agent", "") }},
		{webbotauth.ErrSigningKey, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Key = secret }},
		{webbotauth.ErrTestKey, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Key = published }},
		{webbotauth.ErrAgent, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Agent = "http://agent.example" }},
		{webbotauth.ErrAgent, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Agent, s.Form = agentURL+"/keys", webbotauth.Legacy }},
		{webbotauth.ErrSigningOptions, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Form = "other" }},
		{webbotauth.ErrSigningOptions, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Lifetime = 25 * time.Hour }},
		{webbotauth.ErrSigningOptions, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Nonce = func() string { return "" } }},
		{httpsig.ErrMissingComponent, func(s *webbotauth.Signer, _ *httpsig.Message) { s.Components = httpsig.Components("accept") }},
		{httpsig.ErrDigest, func(_ *webbotauth.Signer, m *httpsig.Message) {
			m.Header.Add("Content-Digest", httpsig.ContentDigest([]byte("other")))
		}},
	} {
		signer, m := newSigner(), request()
		c.change(signer, m)
		before := len(m.Header)
		require.ErrorIs(t, signer.Sign(m), c.want)
		assert.Len(t, m.Header, before)
	}
}

func TestSignerNamesAKeySetAsEachRevisionDoes(t *testing.T) {
	for revision, want := range map[webbotauth.Revision]string{
		webbotauth.Draft00: `sig1="https://agent.example/keys.json";type=jwks_uri`,
		webbotauth.Draft01: `sig1="https://agent.example/keys.json"`,
	} {
		signer, m := newSigner(), request()
		signer.Agent, signer.Revision = agentURL+"/keys.json", revision
		require.NoError(t, signer.Sign(m))
		assert.Equal(t, []string{want}, m.Header.Values(webbotauth.FieldAgent))
	}
}
