package fixturekey_test

import (
	"crypto/ed25519"
	"crypto/elliptic"
	"slices"
	"testing"

	"filippo.io/edwards25519"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/forge/fixturekey"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestANameAlwaysGivesTheSameKey(t *testing.T) {
	keys := core.FreshKeys()
	for _, curve := range []elliptic.Curve{elliptic.P256(), elliptic.P384()} {
		key := fixturekey.ECDSA(keys, "a", curve)
		assert.True(t, key.Equal(fixturekey.ECDSA(keys, "a", curve)))
		assert.False(t, key.Equal(fixturekey.ECDSA(keys, "b", curve)))
	}
}

func TestUnreducedIsTheSameScalarSpelledOtherwise(t *testing.T) {
	keys, message := core.FreshKeys(), []byte("a message")
	right := ed25519.Sign(keys.Private("a"), message)
	other := fixturekey.Unreduced(slices.Clone(right))
	assert.False(t, ed25519.Verify(keys.Public("a"), message, other))

	reduced, err := edwards25519.NewScalar().SetUniformBytes(slices.Concat(other[32:], make([]byte, 32)))
	require.NoError(t, err)
	assert.Equal(t, right, slices.Concat(other[:32], reduced.Bytes()))
}
