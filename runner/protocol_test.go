package runner_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/target/adapter"
	"github.com/gtp-conform/gtp-conform/runner"
)

// The runner's real requests to the Node adapter are recorded, and then given to the Go one too.
func TestAdapterTrafficMatchesItsSchema(t *testing.T) {
	t.Parallel()
	spec := nodeModule(t, "export const { checkTurn } = v;")
	spec.Adapter = shellquote.Join(testenv.Need(t, "sh"), "-c",
		"tee requests | "+spec.Adapter+` | while read -r line; do printf '%s\n' "$line" >> responses; printf '%s\n' "$line"; done`)
	target, opts, err := spec.Open()
	require.NoError(t, err)
	requireClean(t, target, runner.Options{Options: opts, Filter: fewTurns})
	requests, err := os.ReadFile(filepath.Join(spec.Dir, "requests"))
	require.NoError(t, err)
	responses, err := os.ReadFile(filepath.Join(spec.Dir, "responses"))
	require.NoError(t, err)

	served := bytes.NewBuffer(responses)
	require.NoError(t, adapter.Serve(t.Context(), "Go", runner.ReferenceLibrary(), bytes.NewReader(requests), served))
	check := schemas(t)
	for kind, lines := range map[string][]byte{"request": requests, "response": served.Bytes()} {
		require.Contains(t, string(lines), `"id":3,`)
		for line := range bytes.Lines(lines) {
			assert.NoError(t, check("adapter.schema.json#/$defs/"+kind, line))
		}
	}
}

func TestServeAnswersEveryBadRequest(t *testing.T) {
	var out strings.Builder
	require.NoError(t, adapter.Serve(t.Context(), "Go", runner.ReferenceLibrary(), strings.NewReader(strings.Join([]string{
		`{"id":1,"op":"verify","suite":"gtp","input":{}}`,
		`{"id":2,"op":"setup","suite":"chess","setup":{}}`,
		``,
		`{"id":3,"op":"setup","suite":"gtp","setup":{"keyRegistry":{},"sessions":{},"catalog":{}}}`,
		`{"id":4,"op":"castle","suite":"gtp","input":{}}`,
		`not JSON`,
	}, "\r\n")), &out))
	assert.Regexp(t, `^{"id":1,"error":".*has not been set up"}
{"id":2,"unsupported":"chess"}
{"id":3}
{"id":4,"unsupported":"castle"}
{"id":0,"error":"invalid character.*"}
$`, out.String())
}
