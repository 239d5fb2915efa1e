package faults_test

import (
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// runMCP sends some cases of gtp-mcp to a script of interop/mcp-servers, whose arguments name its transport.
func runMCP(t *testing.T, script, arguments string, cases ...string) *core.Report {
	t.Helper()
	node := testenv.NeedNPM(t, "@modelcontextprotocol/server")
	command := shellquote.Join(node, testenv.Path(t, "interop", "mcp-servers", script)) + " " + arguments
	spec := runner.Spec{MCP: command}
	if strings.Contains(arguments, "http") {
		spec = runner.Spec{MCPHTTP: command}
	}
	target, options, err := spec.Open()
	require.NoError(t, err)
	opts := runner.Options{Options: options, Strict: true}
	for _, id := range cases {
		opts.IDs = append(opts.IDs, "gtp-mcp/"+id)
	}
	report, err := runner.Run(t.Context(), target, opts)
	require.NoError(t, err)
	return report
}

func TestAGapInAnMCPGuardIsNamed(t *testing.T) {
	for arguments, want := range map[string]struct{ way, cause string }{
		"stdio batch":          {"batch", "the check is skipped when the call is in a batch"},
		"stdio notification":   {"notification", "the check is skipped when the call has no id"},
		"stdio id-zero":        {"ids", "the check is skipped when the id is 0"},
		"stdio old-version":    {"2024-11-05", "the check is skipped when the client speaks MCP 2024-11-05"},
		"stdio name-case":      {"two-names", "the signed tool is not checked when params has both name and Name"},
		"stdio arguments-case": {"two-arguments", "the signed body is not checked when params has both arguments and Arguments"},
		"http first-of-batch":  {"batch", "the signed body is not checked when the call is in a batch with a valid one"},
		"stdio known-id":       {"sequences", "the signed body is not checked when a valid call has had its id"},
		"stdio id-in-flight":   {"sequences", "the signed body is not checked when a valid call with its id is in flight"},
		"http old-client":      {"headers", "the check is skipped when the request has Mcp-Protocol-Version: 2024-11-05"},
		"http escapes":         {"spelling", `the check is skipped when the method is written "method":"tools\/call"`},
		"http task":            {"options", "the check is skipped when the call asks for a task"},
		"http alias":           {"aliases", `the check is skipped when the tool is named as "{TOOL}"`},
		"http large":           {"size", "the check is skipped when the message has 1100 kB"},
		"http content-type":    {"content-type", "the check is skipped when the request has Content-Type: Application/JSON"},
		"http gzip":            {"encodings", "the check is skipped when the request has Content-Encoding: gzip"},
		"http method-header":   {"headers", "the check is skipped when the request has Mcp-Method: tools/list"},
		"http param-header":    {"header-values", "the signed body is not checked when the request has {param header}: {decoy}"},
	} {
		t.Run(arguments, func(t *testing.T) {
			t.Parallel()
			report := runMCP(t, "faulty.mjs", arguments, "ways/mcp-"+want.way)
			require.Len(t, report.Cases, 1)
			assert.True(t, report.Cases[0].LetThrough)
			assert.Equal(t, want.cause, report.Cases[0].Cause)
			assert.Equal(t, core.DoesNotConform, report.Conclusion())
		})
	}
}

func TestAGuardThatSkipsOneEraIsCaughtInThatEra(t *testing.T) {
	t.Parallel()
	report := runMCP(t, "faulty.mjs", "stdio stateless", "binding/no-envelope-no-meta")
	assert.Equal(t, []string{"2025-11-25", "2026-07-28"}, report.Versions)
	require.True(t, report.Cases[0].LetThrough)
	assert.Equal(t, []string{"2026-07-28"}, report.Cases[0].Failure.Versions)
	assert.Contains(t, reports.Failure(report.Cases[0]), "2026-07-28")
}

func TestSoundMCPServersRaiseNoAlarm(t *testing.T) {
	for _, server := range [][2]string{
		{"faulty.mjs", "http"},
		{"guarded.mjs", "sdk stdio"}, {"guarded.mjs", "sdk http"}, {"guarded.mjs", "server stdio"}, {"guarded.mjs", "server http"},
	} {
		t.Run(server[0]+" "+server[1], func(t *testing.T) {
			t.Parallel()
			report := runMCP(t, server[0], server[1], "clients/result-type", "ways/mcp-batch", "ways/mcp-two-names", "ways/mcp-header-values",
				"ways/mcp-sequences", "ways/mcp-sse")
			assert.Empty(t, reports.Failures(report))
			assert.Equal(t, core.Conforms, report.Conclusion())
		})
	}
}
