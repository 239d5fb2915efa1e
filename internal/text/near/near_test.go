package near_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/text/near"
)

func TestSuggest(t *testing.T) {
	names := []string{"body", "bs", "key", "body", "clock", "gtp/replay/a", "gtp/replay/b"}
	for typed, want := range map[string]string{
		"bdy":             "; did you mean body?",
		"CLOK":            "; did you mean clock?",
		"*replay*":        "; did you mean gtp/replay/a, gtp/replay/b?",
		"nothing like it": "",
	} {
		assert.Equal(t, want, near.Suggest(typed, names), typed)
	}
}
