package child

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWindowsPathsKeepTheirBackslashes(t *testing.T) {
	for line, want := range map[string][]string{
		`.\bin\check.exe -v`:                    {`.\bin\check.exe`, "-v"},
		`"C:\Bob's Files\node.exe" src\gate.js`: {`C:\Bob's Files\node.exe`, `src\gate.js`},
		`'C:\a b\c.exe' \\host\share\ x`:        {`C:\a b\c.exe`, `\\host\share\`, "x"},
		`check "say \"no\""`:                    {"check", `say "no"`},
	} {
		words, err := split(line, "windows")
		require.NoError(t, err)
		assert.Equal(t, want, words)
	}
	words, err := split(`my\ check`, "linux")
	require.NoError(t, err)
	assert.Equal(t, []string{"my check"}, words)
}
