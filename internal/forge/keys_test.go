package forge_test

import (
	"crypto/ed25519"
	"slices"
	"testing"

	"filippo.io/edwards25519"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestANameAlwaysGivesTheSameKey(t *testing.T) {
	keys := core.FreshKeys()
	for _, alg := range httpsig.Algorithms() {
		key := forge.DeriveKey(keys, "a", alg)
		assert.Equal(t, key.JWK(), forge.DeriveKey(core.KeysFrom(keys.Secret()), "a", alg).JWK())
		assert.NotEqual(t, key.JWK(), forge.DeriveKey(keys, "b", alg).JWK())
	}
}

func TestUnreducedIsTheSameScalarSpelledOtherwise(t *testing.T) {
	keys, message := core.FreshKeys(), []byte("a message")
	right := ed25519.Sign(keys.Private("a"), message)
	mistake, err := forge.OfAnyRequest.Find("adds the group order to S")
	require.NoError(t, err)
	other := mistake.Bytes(slices.Clone(right))
	assert.False(t, ed25519.Verify(keys.Public("a"), message, other))

	reduced, err := edwards25519.NewScalar().SetUniformBytes(slices.Concat(other[32:], make([]byte, 32)))
	require.NoError(t, err)
	assert.Equal(t, right, slices.Concat(other[:32], reduced.Bytes()))
}

func TestJWKsAreWhatTheReferenceReads(t *testing.T) {
	published, _ := forge.PublishedKey("test-key-rsa")
	for _, key := range append(everyKey(), published) {
		thumbprint, err := key.JWK().Thumbprint()
		require.NoError(t, err)
		assert.Equal(t, thumbprint, key.Thumbprint(), key.Alg)
		assert.Empty(t, key.JWK().D+key.JWK().P, key.Alg)
		if key.Alg == httpsig.RSAPSS || key.Alg == httpsig.RSAPKCS1 && key.Private != published.Private {
			continue // a signer is never given a derived RSA key
		}
		private, err := key.PrivateJWK().Key(key.Alg)
		require.NoError(t, err, key.Alg)
		signature, err := private.Sign([]byte("a message"))
		require.NoError(t, err, key.Alg)
		assert.True(t, key.Parsed().Verify([]byte("a message"), signature), key.Alg)
	}
}

func everyKey() (keys []forge.Key) {
	for _, alg := range httpsig.Algorithms() {
		keys = append(keys, forge.DeriveKey(suite.GoldenKeys, "a", alg))
	}
	return keys
}
