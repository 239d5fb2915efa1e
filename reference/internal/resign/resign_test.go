package resign_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/internal/resign"
)

func TestNoBodyIsAnnouncedThatIsNotThere(t *testing.T) {
	for method, http2 := range map[string]bool{http.MethodGet: true, http.MethodPost: false} {
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			assert.Zero(t, r.ContentLength, method)
		}))
		server.EnableHTTP2 = http2
		server.StartTLS()
		t.Cleanup(server.Close)
		r, err := http.NewRequestWithContext(t.Context(), method, server.URL, nil)
		require.NoError(t, err)
		r.Header.Set("Idempotency-Key", "1")
		response, err := resign.Request{Request: r, Once: true, Sign: func(*http.Request) error { return nil }}.Send(server.Client().Transport)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		assert.Equal(t, http2, response.ProtoMajor == 2)
	}
}
