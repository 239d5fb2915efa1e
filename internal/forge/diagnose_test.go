package forge_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestEverySuiteDiagnosesFromTheTable(t *testing.T) {
	env := &suite.Env{Carrier: core.Adapter, Keys: suite.GoldenKeys}
	acceptsOnly := func(mistake string) func(suite.Recipe) bool {
		return func(recipe suite.Recipe) bool {
			text, err := json.Marshal(recipe)
			require.NoError(t, err)
			return strings.Contains(string(text), mistake)
		}
	}
	for _, s := range runner.Suites() {
		assert.Contains(t, s.Diagnose(env, acceptsOnly("ends the base with a newline")), "Fix that: the base has no final LF.", s.Name)
		// No plainest message has an escape in its path, so accepting this one would show nothing.
		assert.NotContains(t, s.Diagnose(env, acceptsOnly("decodes @path")), "decodes @path", s.Name)
	}
}
