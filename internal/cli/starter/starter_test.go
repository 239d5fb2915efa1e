package starter_test

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/starter"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// begin writes a starter in a new project, and makes that the working directory.
func begin(t *testing.T, choice starter.Choice) starter.Project {
	t.Chdir(t.TempDir())
	p, err := starter.Find(choice, ".")
	require.NoError(t, err)
	_, err = p.Write(".", starter.LocalAction)
	require.NoError(t, err)
	return p
}

// run does as the next steps say, with some of the cases.
func run(t *testing.T, p starter.Project, ids ...string) (*core.Report, string) {
	first := strings.Fields(cmp.Or(p.Build, p.Command))
	testenv.Need(t, first[0])
	if p.Build != "" {
		out, err := exec.Command(first[0], first[1:]...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	spec := runner.Spec{Timeout: time.Minute, Settings: core.Settings{Profile: p.Profile}}
	*map[core.Carrier]*string{
		core.Adapter: &spec.Adapter, core.Gate: &spec.Gate, core.Hook: &spec.Hook, core.MCP: &spec.MCP, core.Client: &spec.Client,
	}[p.Kind] = p.Command
	target, options, err := spec.Open()
	require.NoError(t, err)
	filter := runner.Filter{Suites: strings.Fields(p.NamedSuite), IDs: ids}
	report, err := runner.Run(t.Context(), target, runner.Options{Filter: filter, Options: options})
	if err != nil {
		report = runner.NotRun(p.Command, err)
	}
	var shown bytes.Buffer
	require.NoError(t, reports.Terminal(&shown, report, reports.Screen{}))
	return report, strings.Join(strings.Fields(shown.String()), " ")
}

// choices are every template, and in one language every other suite and a profile, with each kind of target that they test.
func choices() (all []starter.Choice) {
	for _, kind := range starter.Kinds() {
		for _, language := range starter.Names() {
			all = append(all, starter.Choice{Language: language, Kind: kind})
		}
		others := []starter.Choice{{Language: "python", Kind: kind, Profile: runner.WithProfiles().Profiles[0]}}
		for _, s := range runner.Suites()[1:] {
			others = append(others, starter.Choice{Language: "python", Kind: kind, Suite: s.Name})
		}
		all = append(all, slices.DeleteFunc(others, func(c starter.Choice) bool { _, err := starter.Find(c, "."); return err != nil })...)
	}
	return all
}

func nameOf(c starter.Choice) string { return c.Language + "-" + c.Kind + "-" + c.Suite + c.Profile }

func TestAStarterFailsClosedAndSaysWhatToFillIn(t *testing.T) {
	require.Len(t, choices(), 28)
	for _, choice := range choices() {
		t.Run(nameOf(choice), func(t *testing.T) {
			p := begin(t, choice)
			text, err := os.ReadFile(p.Source)
			require.NoError(t, err)
			assert.Less(t, bytes.Count(text, []byte("\n")), 90)

			ids := []string{"*/plainest"}
			if p.Kind == core.Client {
				ids = []string{"*/client/nonce"}
			} else if p.Suite == "rfc9421" {
				ids = nil
			}
			report, shown := run(t, p, ids...)
			assert.NotZero(t, report.Conclusion().ExitCode())
			assert.Zero(t, report.Tally()[core.Pass])
			assert.NotContains(t, shown, "let through")
			if p.Kind == core.Adapter { // its stderr may come after its answer
				assert.Contains(t, shown, `It declares "`+p.Op+`" but answers "unsupported": fill that in`)
			} else {
				assert.Regexp(t, `Fill in the (two TODOs|TODO) in `+p.Source, shown)
			}
		})
	}
}

// fillIn replaces the lines with the TODOs.
func fillIn(t *testing.T, p starter.Project, answers ...string) {
	text, err := os.ReadFile(p.Source)
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	for i, line := range lines {
		if strings.Contains(line, "TODO:") {
			lines[i], answers = answers[0], answers[1:]
		}
	}
	require.Empty(t, answers)
	require.NoError(t, os.WriteFile(p.Source, []byte(strings.Join(lines, "\n")), 0o644))
}

func TestAFilledInStarterPasses(t *testing.T) {
	const (
		open = `return { ...substrate, seenNonces: new Map() };`
		lib  = `const lib = { ...(await import('../lib/verifier.mjs')), ...(await import('../lib/verdict.mjs')) }; `
		sign = lib + `const signing = { fields: JSON.parse(process.env.GTP_FIELDS), keyid: key.kid,
			privateKeyPem: (await import('node:crypto')).createPrivateKey({ key, format: 'jwk' }) }; `
	)
	example := os.DirFS(testenv.Path(t, "interop", "gtp-node"))
	for _, c := range []struct {
		kind, suite, ids string
		answers          []string
	}{
		{"adapter", "", "gtp/envelope gtp/replay", []string{open, lib + `return lib.checkTurn(input.envelope, { ...verifier, now });`}},
		{"hook", "", "gtp/envelope/plainest gtp/envelope/none", []string{open, lib + `const result = lib.checkTurn(input.gtp ?? input, verifier);
			return { admit: lib.goesAhead(result), result };`}},
		{"gate", "", "gtp/commit", []string{open, lib + `const { verdict } =
			lib.checkTurn({ method: request.method, path: request.url, fields: request.headers }, verifier);
			return { status: verdict.httpCode, body: verdict };`}},
		{"mcp", "", "gtp/commit", []string{open, lib + `const result = lib.checkMcpCall(params, verifier);
			return lib.goesAhead(result) ? { arguments: params.arguments ?? {} } : { refusal: result.verdict };`}},
		{"client", "", "gtp/client/post", []string{
			sign + `return lib.signEnvelope({ ...signing, headers: signing.fields, method, path: url.pathname, body }).fields;`,
		}},
		{"client", "gtp-mcp", "gtp-mcp/client/call", []string{sign + `return lib.signMcpCall({ ...signing, ...params })._meta;`}},
	} {
		t.Run(c.kind+c.suite, func(t *testing.T) {
			p := begin(t, starter.Choice{Language: "node", Kind: c.kind, Suite: c.suite})
			require.NoError(t, os.CopyFS("lib", example))
			fillIn(t, p, c.answers...)
			report, shown := run(t, p, strings.Fields(c.ids)...)
			assert.Zero(t, report.Conclusion().ExitCode(), shown)
			assert.Positive(t, report.Tally()[core.Pass], shown)
		})
	}
}

func TestTheOtherStartersCarryAVerdict(t *testing.T) {
	const pass = `{"verdict": {"status": "PASS"}}`
	for choice, answer := range map[starter.Choice]string{
		{Language: "python", Kind: "adapter"}: "return " + pass,
		{Language: "python", Kind: "hook"}:    "return True, " + pass,
		{Language: "python", Kind: "gate"}:    "return 200, {}",
		{Language: "python", Kind: "mcp"}:     `return {"arguments": {}}`,
		{Language: "go", Kind: "adapter"}:     "return json.RawMessage(`" + pass + "`), nil",
		{Language: "go", Kind: "hook"}:        "return true, json.RawMessage(`" + pass + "`), nil",
		{Language: "go", Kind: "gate"}:        "return 200, nil",
		{Language: "go", Kind: "mcp"}:         `return []byte("{}"), nil`,
	} {
		t.Run(nameOf(choice), func(t *testing.T) {
			p := begin(t, choice)
			fillIn(t, p, "", "    "+answer)
			report, shown := run(t, p, "gtp/envelope/plainest", "gtp/envelope/none")
			assert.Equal(t, core.Tally{core.Pass: 1, core.Fail: 1}, report.Tally(), shown)
			assert.Contains(t, shown, "1 wrongly let through")
		})
	}
}

func TestTheOtherClientsSendTheirRequest(t *testing.T) {
	for choice, answer := range map[starter.Choice]string{
		{Language: "python", Kind: "client"}:                   `return {"X-Unsigned": "1"}`,
		{Language: "python", Kind: "client", Suite: "gtp-mcp"}: `return {"unsigned": 1}`,
		{Language: "go", Kind: "client"}:                       "return nil",
		{Language: "go", Kind: "client", Suite: "gtp-mcp"}:     "return nil",
	} {
		t.Run(nameOf(choice), func(t *testing.T) {
			p := begin(t, choice)
			fillIn(t, p, "    "+answer)
			_, shown := run(t, p, "*/client/body-spaces")
			assert.Contains(t, shown, "sent a request without a signature")
		})
	}
}

// actionlint checks the workflow's inputs against the action, which it finds where the submodule would be.
func TestTheWorkflowIsValid(t *testing.T) {
	actionlint := testenv.Need(t, "actionlint")
	action, err := os.ReadFile(testenv.Path(t, "action.yml"))
	require.NoError(t, err)
	for _, choice := range []starter.Choice{
		{Language: "node"},
		{Language: "python", Kind: "mcp", Suite: "receipt-guard"},
		{Language: "go", Kind: "gate", Profile: runner.WithProfiles().Profiles[0]},
	} {
		begin(t, choice)
		require.NoError(t, os.Mkdir(".git", 0o755))
		require.NoError(t, os.Mkdir(starter.LocalAction, 0o755))
		lint := func(action []byte) (string, error) {
			require.NoError(t, os.WriteFile(filepath.Join(starter.LocalAction, "action.yml"), action, 0o644))
			out, err := exec.Command(actionlint).CombinedOutput()
			return string(out), err
		}
		out, err := lint(action)
		require.NoError(t, err, out)
		out, _ = lint(bytes.Replace(action, []byte("known-failures:"), []byte("renamed:"), 1))
		assert.Contains(t, out, `input "known-failures" is not defined`)
	}
}
