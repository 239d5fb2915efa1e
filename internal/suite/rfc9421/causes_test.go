package rfc9421

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
)

func TestEveryPatternOfACauseNamesACase(t *testing.T) {
	text, err := os.ReadFile(testenv.Path(t, "runner", "testdata", "case-ids", Name+".txt"))
	require.NoError(t, err)
	ids := strings.Fields(string(text))
	for _, c := range causes {
		for pattern := range strings.FieldsSeq(c.proof + " " + c.cases) {
			assert.True(t, slices.ContainsFunc(ids, func(id string) bool { return isAmong(id, pattern) }), "%s: %s", c.says, pattern)
		}
	}
}
