package secret_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/text/secret"
)

func TestHide(t *testing.T) {
	secrets := secret.HeaderValues("Bearer t0k/en+V4lue", "1", "Basic YW5uOnMzc2FtZQ==")
	for text, want := range map[string]string{
		"got Bearer t0k/en+V4lue.": "got [hidden].",
		"got T0K/EN+V4LUE":         "got [hidden]",
		`"t0k\/en+V4lue"`:          `"[hidden]"`,
		"?t=t0k%2Fen%2BV4lue&":     "?t=[hidden]&",
		"cut at t0k/en+…":          "cut at [hidden]…",
		"password s3same":          "password [hidden]",
		"401 GTP-011, tenant 1":    "401 GTP-011, tenant [hidden]",
		"nothing to hide, Zoë":     "nothing to hide, Zoë",
	} {
		assert.Equal(t, want, secrets.Hide(text))
	}
}
