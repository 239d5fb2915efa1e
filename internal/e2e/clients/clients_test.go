package clients_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// specFor returns a client and its suite, given the name of a suite or a profile.
func specFor(protocol string, command ...string) (spec runner.Spec, suite string) {
	spec.Client = shellquote.Join(command...)
	if _, err := runner.FindSuite(protocol); err == nil {
		return spec, protocol
	}
	spec.Profile = protocol
	return spec, runner.WithProfiles().Name
}

// run returns the result of each case that a pattern names, by the last part of its id.
func run(t *testing.T, protocol, patterns string, command ...string) map[string]core.Result {
	t.Helper()
	spec, suite := specFor(protocol, command...)
	target, options, err := spec.Open()
	require.NoError(t, err)
	filter := runner.Filter{Suites: []string{suite}}
	for pattern := range strings.FieldsSeq(patterns) {
		filter.IDs = append(filter.IDs, suite+"/client/"+pattern)
	}
	report, err := runner.Run(t.Context(), target, runner.Options{Options: options, Filter: filter})
	require.NoError(t, err)
	results := map[string]core.Result{}
	for _, result := range report.Cases {
		results[filepath.Base(result.ID)] = result
	}
	return results
}

func assertAllPass(t *testing.T, results map[string]core.Result) {
	t.Helper()
	for name, result := range results {
		if result.Failure != nil {
			t.Error(reports.Failure(result))
		} else {
			assert.Equal(t, core.Pass, result.Outcome, "%s: %s", name, result.Reason)
		}
	}
}

func example(t *testing.T, name string) string { return testenv.Path(t, "interop", "clients", name) }

func TestOurSignersPass(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "goclient.exe")
	out, err := exec.Command("go", "build", "-o", program, testenv.Path(t, "internal", "tools", "goclient")).CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, protocol := range append([]string{"gtp", "gtp-mcp", "web-bot-auth"}, runner.WithProfiles().Profiles...) {
		patterns := sample // `make interop` runs every case
		if protocol == "gtp-mcp" {
			patterns = "no-arguments body-numbers retry-503-post"
		}
		t.Run(protocol, func(t *testing.T) { assertAllPass(t, run(t, protocol, patterns, program, protocol)) })
	}
}

// sample has a case of each kind.
const sample = "https-post url-non-ascii body-indented redirect-302-post retry-503-get"

func TestRightClientsRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	t.Run("node", func(t *testing.T) {
		assertAllPass(t, run(t, "gtp", sample, testenv.Need(t, "node"), example(t, "gtp.mjs")))
	})
	t.Run("mcp", func(t *testing.T) {
		assertAllPass(t, run(t, "gtp-mcp", "body-unsorted", testenv.NeedNPM(t, "@modelcontextprotocol/sdk"), example(t, "gtp-mcp.mjs")))
	})
	t.Run("python", func(t *testing.T) {
		const python = "/usr/bin/python3"
		if exec.Command(python, "-c", "import cryptography").Run() != nil {
			testenv.Missing(t, python+" has no package cryptography")
		}
		assertAllPass(t, run(t, "web-bot-auth", sample, python, example(t, "web-bot-auth.py")))
	})
	t.Run("curl", func(t *testing.T) {
		for _, program := range []string{"curl", "openssl", "jq"} {
			testenv.Need(t, program)
		}
		assertAllPass(t, run(t, "open-payments", sample, example(t, "open-payments.sh")))
	})
}

// assertCauses runs the cases that causes has, and checks that each fails for its cause.
func assertCauses(t *testing.T, protocol string, causes map[string]string, command ...string) map[string]core.Result {
	t.Helper()
	var names []string
	for name := range causes {
		names = append(names, name)
	}
	results := run(t, protocol, strings.Join(names, " "), command...)
	for name, cause := range causes {
		assert.Equal(t, core.Fail, results[name].Outcome, name)
		assert.Contains(t, results[name].Cause, cause, name)
	}
	return results
}

func TestTheMistakesOfInterledgersPackagesAreNamed(t *testing.T) {
	t.Parallel()
	node := testenv.NeedNPM(t, "@interledger/open-payments")
	results := assertCauses(t, "open-payments", map[string]string{
		"url-fragment":      "fragment",
		"redirect-307-post": "followed a redirect with the same signature",
		"redirect-302-post": "turned the request into a GET",
		"retry-503-get":     "retried with a broken signature",
	}, node, example(t, "open-payments.mjs"))
	shown := reports.Failure(results["redirect-307-post"])
	assert.Regexp(t, `sent: +"@target-uri": http://[\d.:]+/moved\?from=items\n +signed: "@target-uri": http://[\d.:]+/items\n`, shown)

	assertCauses(t, "open-payments", map[string]string{
		"url-dot-segments": "before the URL was normalised",
		"body-spaces":      "serialised",
	}, node, example(t, "http-signature-utils.mjs"))
}

// faulty returns the command of the right GTP client in Node, with one text replaced.
func faulty(t *testing.T, right, wrong string) []string {
	text, err := os.ReadFile(example(t, "gtp.mjs"))
	require.NoError(t, err)
	require.Contains(t, string(text), right)
	folder := "from 'file://" + filepath.ToSlash(example(t, "")) + "/."
	path := filepath.Join(t.TempDir(), "client.mjs")
	require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer(right, wrong, "from '.", folder).Replace(string(text))), 0o600))
	return []string{testenv.Need(t, "node"), path}
}

func TestFaultsThatSpanRequestsAreNamed(t *testing.T) {
	t.Parallel()
	for wrong, causes := range map[string]map[string]string{
		"headers: tries ? {} : fields": {
			"retry-429-post": "retried without a signature", "redirect-301-get": "followed a redirect without a signature",
		},
		"headers: (globalThis.first ??= fields)": {"retry-503-post": "retried with the same signature and nonce"},
	} {
		assertCauses(t, "gtp", causes, faulty(t, "headers: fields", wrong)...)
	}
	assertCauses(t, "gtp", map[string]string{"redirect-away-get": "to another origin"}, faulty(t, "'manual'", "'follow'")...)
	assertCauses(t, "gtp", map[string]string{"redirect-308-get": "used a nonce again", "nonce": "sent the same signature twice"},
		faulty(t, "method, path, body,", "method, path, body, nonce: 'n', created: "+strconv.FormatInt(time.Now().Unix(), 10)+",")...)
	assertCauses(t, "gtp", map[string]string{"redirect-303-post": "kept the digest"},
		faulty(t, "method, path, body,", "method, path, body: given.body,")...)
}

func TestAClientMayDeclineSomeRequestsButNotAll(t *testing.T) {
	t.Parallel()
	results := run(t, "gtp", "get post", faulty(t, "tries < 5", "method === 'POST' && tries < 5")...)
	assert.Equal(t, core.Pass, results["post"].Outcome)
	assert.Equal(t, core.Skipped, results["get"].Outcome)
	assert.False(t, results["get"].LeavesGap())

	spec, _ := specFor("gtp", faulty(t, "let url =", "throw new Error('no such module'); let url =")...)
	target, options, err := spec.Open()
	require.NoError(t, err)
	_, err = runner.Run(t.Context(), target, runner.Options{Options: options})
	require.ErrorContains(t, err, "the client sent nothing")
	assert.Contains(t, reports.Error(err), "no such module")
}

func TestTheFuzzersFindingRunsAgain(t *testing.T) {
	t.Parallel()
	spec, _ := specFor("gtp", faulty(t, "'manual'", "'follow'")...)
	target, options, err := spec.Open()
	require.NoError(t, err)
	found, err := fuzz.Run(t.Context(), target, fuzz.Options{Options: options, Seed: 1, Cases: 4})
	require.NoError(t, err)
	require.NotEmpty(t, found.Findings)
	path, err := found.Findings[0].Save(t.TempDir())
	require.NoError(t, err)

	target, options, err = spec.Open()
	require.NoError(t, err)
	report, err := runner.Run(t.Context(), target, runner.Options{Options: options, Filter: runner.Filter{Paths: []string{path}}})
	require.NoError(t, err)
	require.Len(t, report.Cases, 1)
	assert.Contains(t, report.Cases[0].Cause, "same signature")
}
