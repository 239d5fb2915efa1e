package gtp_test

import (
	"crypto/ed25519"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

func TestTransportSignsEachSendingAndNothingForAnotherOrigin(t *testing.T) {
	var (
		mu     sync.Mutex
		inputs []string
	)
	note := func(r *http.Request) int {
		mu.Lock()
		defer mu.Unlock()
		inputs = append(inputs, r.Header.Get(gtp.FieldSignatureInput)+r.Header.Get(gtp.FieldSession))
		return len(inputs)
	}
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { note(r) }))
	defer other.Close()
	first := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch note(r) {
		case 1:
			http.Redirect(w, r, "/moved", http.StatusFound)
		case 2:
			panic(http.ErrAbortHandler) // on a kept connection, so the request is repeated
		default:
			http.Redirect(w, r, other.URL, http.StatusFound)
		}
	}))
	defer first.Close()

	signer := gtp.Signer{Key: ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), KeyID: "k"}
	client := http.Client{Transport: signer.Transport(first.Client().Transport, func(*http.Request) (map[string]string, error) {
		return map[string]string{gtp.FieldSession: `cred="secret"`}, nil
	})}
	response, err := client.Get(first.URL)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	require.Len(t, inputs, 4)
	for i, input := range inputs[:3] {
		assert.Contains(t, input, "nonce=")
		assert.NotContains(t, inputs[:i], input)
	}
	assert.Empty(t, inputs[3])
}
