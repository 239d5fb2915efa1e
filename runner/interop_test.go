package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// nodeModule returns the adapter's command for a module made from the Node example, which it knows as v.
func nodeModule(t *testing.T, source string) runner.Spec {
	dir := t.TempDir()
	root := filepath.Join(dir, "node_modules", "@scope", "gtp")
	require.NoError(t, os.MkdirAll(root, 0o755))
	for name, text := range map[string]string{
		"package.json": `{"version":"1.2.3","exports":{".":{"types":"./index.d.ts","import":"./index.mjs"}}}`,
		"index.mjs": fmt.Sprintf("import * as v from %q;\n%s",
			"file://"+filepath.ToSlash(testenv.Path(t, "interop", "gtp-node", "verifier.mjs")), source),
	} {
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	return runner.Spec{
		Dir:     dir,
		Adapter: shellquote.Join(testenv.Need(t, "node"), testenv.Path(t, "interop", "gtp-node", "adapter.mjs"), "@scope/gtp"),
	}
}

func features(t *testing.T, names ...string) (filter runner.Filter) {
	for _, name := range names {
		filter.Paths = append(filter.Paths, testenv.Path(t, "features", name+".feature"))
	}
	return filter
}

func TestNodeAdapterTakesEveryShape(t *testing.T) {
	const verifies = "export const { checkTurn, checkMcpCall } = v;"
	for name, test := range map[string]struct{ source, capabilities string }{
		"as the example": {verifies + "export const { signEnvelope, signMcpCall } = v;", "body clock sign verify"},
		"promises of headers and _meta": {verifies + `
			export const signEnvelope = async (r) => v.signEnvelope(r).fields;
			export const signMcpCall = async (r) => v.signMcpCall(r)._meta;`, "body clock sign verify"},
		"added headers and a request": {verifies + `
			export const signEnvelope = (r) => new Map(Object.entries(v.signEnvelope(r).fields).filter(([name]) => !/^gtp-/.test(name)));
			export const signMcpCall = (r) => ({ method: 'tools/call', params: v.signMcpCall(r) });`, "body clock sign verify"},
		"its own clock, no bodies and a BigInt": {`
			export const signEnvelope = ({ body, ...r }) => v.signEnvelope(r);
			export const checkTurn = (e, s) => ({ ...v.checkTurn(e, { ...s, now: undefined }), mask: 1n });`, "sign verify"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			target, opts, err := nodeModule(t, test.source).Open()
			require.NoError(t, err)
			report := requireClean(t, target, runner.Options{
				Options: opts, Filter: features(t, "gtp/signing", "gtp/wide-masks", "gtp-mcp/canonical"),
			})
			assert.Equal(t, "@scope/gtp 1.2.3", report.Target)
			assert.Equal(t, test.capabilities, strings.Join(report.Suites[0].Capabilities, " "))
		})
	}
}

func TestGridSendsWhatWasSigned(t *testing.T) {
	t.Parallel()
	// This library upper-cases the path on both sides, so it agrees only with itself.
	insular := nodeModule(t, `
		const loud = (e) => ({ ...e, path: e.path.toUpperCase() + '!' });
		export const signEnvelope = (r) => ({ ...v.signEnvelope(loud(r)), path: r.path });
		export const checkTurn = (e, s, o) => v.checkTurn(loud(e), s, o);`)
	m, err := runner.RunMatrix(t.Context(), []runner.Entry{
		{Name: "reference"},
		{Name: "absent", Spec: runner.Spec{Adapter: "./absent"}},
		{Name: "insular", Spec: insular},
		{Name: "twin"},
		{Name: "gate", Spec: runner.Spec{Gate: "node gate.mjs", Dir: testenv.Path(t, "interop", "gtp-node")}},
		{Name: "elsewhere", Suites: []string{"rfc9421"}},
	}, runner.MatrixOptions{Filter: features(t, "gtp/signing")})
	require.NoError(t, err)
	require.Len(t, m.Targets, 5)
	assert.Equal(t, core.Conforms, m.Targets[0].Conclusion())
	assert.Contains(t, m.Targets[1].Error, "cannot start")
	assert.Equal(t, core.DoesNotConform, m.Targets[2].Conclusion())

	require.Len(t, m.Grids, 1)
	agrees := map[string]bool{}
	for _, cell := range m.Grids[0].Cells {
		if cell.Signer != "twin" && cell.Verifier != "twin" { // it is there to show that a gate takes no signature for a replay
			agrees[cell.Signer+" to "+cell.Verifier] = cell.Accepted > 0
		}
		if cell.Accepted > 0 {
			assert.Equal(t, cell.Sent, cell.Accepted, cell.Refusal)
		} else {
			assert.Contains(t, cell.Refusal, "refused 401")
		}
	}
	assert.Equal(t, map[string]bool{
		"reference to reference": true, "reference to insular": false, "reference to gate": true,
		"insular to reference": false, "insular to insular": true, "insular to gate": false,
	}, agrees)
}

func TestReferenceTakesItsOwnSignatures(t *testing.T) {
	t.Parallel()
	m, err := runner.RunMatrix(t.Context(), []runner.Entry{{Name: "reference"}},
		runner.MatrixOptions{Filter: features(t, "gtp-mcp/canonical", "rfc9421/signing", "web-bot-auth/signing")})
	require.NoError(t, err)
	require.Len(t, m.Grids, 3)
	for _, grid := range m.Grids {
		assert.Equal(t, grid.Cells[0].Sent, grid.Cells[0].Accepted, grid.Cells[0].Refusal)
	}
}
