package profile_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
)

func TestAnUndatedSignatureEscapesNoLimit(t *testing.T) {
	for _, c := range []struct {
		maxAge time.Duration
		params string
		good   bool
	}{
		{0, "", true},
		{0, `;nonce="n";expires=1300`, true},
		{0, `;nonce="n";expires=1301`, false},
		{0, `;nonce="n"`, false},
		{time.Minute, "", false},
		{time.Minute, ";created=1000", true},
	} {
		p := &profile.Profile{Name: "p", Algorithms: []httpsig.Algorithm{key.Algorithm()}, MaxAge: profile.Limit{Least: c.maxAge, Most: c.maxAge}}
		verifier, err := profile.NewVerifier(profile.Config{
			Profile: p, Keys: httpsig.Keys{"k": key}, Origins: []string{"https://shop.example"},
			Now: func() time.Time { return time.Unix(1000, 0) },
		})
		require.NoError(t, err)
		input, err := httpsig.ParseInput(`("@method");keyid="k"` + c.params)
		require.NoError(t, err)
		m := &httpsig.Message{Method: "GET", Target: "https://shop.example/"}
		_, err = httpsig.Sign(m, "sig1", input, key, nil)
		require.NoError(t, err)
		_, err = verifier.Verify(t.Context(), m)
		assert.Equal(t, c.good, err == nil, "%v: %v", c, err)
	}
}
