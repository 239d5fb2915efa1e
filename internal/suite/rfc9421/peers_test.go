package rfc9421_test

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestPeerYaronfHTTPSign(t *testing.T) {
	program := filepath.Join(t.TempDir(), "httpsign.exe")
	inInterop := func(args ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), testenv.Need(t, "go"), args...)
		command.Dir = testenv.Path(t, "interop")
		return command.CombinedOutput()
	}
	if log, err := inInterop("list", "-deps", "./adapters/httpsign"); err != nil {
		testenv.Missing(t, "the modules in interop/go.mod are not available: "+string(log))
	}
	log, err := inInterop("build", "-buildvcs=false", "-o", program, "./adapters/httpsign")
	require.NoError(t, err, "%s", log)

	checkPeer(t, []string{program},
		"algorithms/alg-other", "algorithms/rsa-pss-salt-32", "base/derived-twice", "corners/bare-mark-dropped",
		"corners/negative-zero", "corners/no-host", "derived/authority-case", "derived/path-empty", "derived/query-semicolon",
		"examples/2.1.4-trailer", "fields/non-ascii", "labels/repeated-value", "parameters/created-string",
		"policy/digest-member-uncovered", "query-param/repeated-two-lines", "query-param/semicolon", "signing/bad-label",
		"signing/escaped-string", "structured/key-on-list", "structured/sf-other-type",
	)
}

func TestPeerHTTPMessageSignatures(t *testing.T) {
	checkPeer(t, node(t, "http-message-signatures"),
		"algorithms/rsa-pss-salt-32", "base/parameters-listed", "corners/bare-mark-dropped", "derived/method-uppercased",
		"derived/path-dot-segments", "derived/query-apostrophe", "fields/tr-only-header", "fields/uppercase-name",
		"labels/in-trailer", "labels/repeated-value", "parameters/created-string", "parameters/unknown-decimal",
		"parity/response-covers-the-requests", "policy/ageless", "policy/bad-then-good", "query-param/punctuation",
		"query-param/token-name", "signing/rsa-pss", "signing/twice", "structured/key-token",
		"structured/sf-decimal-as-integer",
	)
}

func TestPeerHTTPMessageSig(t *testing.T) {
	checkPeer(t, node(t, "http-message-sig"),
		"corners/tab-in-target", "fields/uncovered-field", "labels/in-trailer", "parameters/unknown-decimal",
		"structured/key-whole-decimal",
	)
}

func TestPeerWebBotAuth(t *testing.T) {
	checkPeer(t, node(t, "web-bot-auth"),
		"algorithms/alg-other", "aliases/parameter", "base/derived-twice", "corners/bare-mark-dropped",
		"derived/authority-port-80-added", "derived/method-uppercased", "derived/path-dot-segments",
		"derived/query-absent-as-empty", "examples/2.1-field-example-dict", "fields/absent-as-empty", "fields/bs-ignored",
		"fields/spaces-collapsed", "fields/tr-ignored", "labels/label-characters", "parameters/created-string",
		"parameters/text-copied", "response/req-first", "signing/bad-label", "signing/escaped-string", "structured/key-ignored",
		"structured/sf-ignored",
	)
}

func node(t *testing.T, library string) []string {
	return []string{testenv.NeedNPM(t, library), testenv.Path(t, "interop", "adapters", library+".mjs")}
}

// checkPeer holds a library to exactly the deviations that have been confirmed against the
// RFC: each is the first case of a cause.
func checkPeer(t *testing.T, command []string, confirmed ...string) {
	t.Parallel()
	target, opts, err := runner.Spec{Adapter: shellquote.Join(command...)}.Open()
	require.NoError(t, err)
	_, results := run(t, target, runner.Options{Options: opts})
	found := map[string]bool{}
	for id, result := range results {
		if result.Failure != nil && result.Failure.Reproduction != nil {
			found[id] = true
		}
	}
	assert.ElementsMatch(t, confirmed, slices.Collect(maps.Keys(found)), "confirm a new failure against the RFC, or correct its case")
}

// Fedify's signer has only RSA, and adds Content-Digest and Date.
func TestPeerFedifySigner(t *testing.T) {
	t.Parallel()
	adapter := shellquote.Join(testenv.NeedNPM(t, "@fedify/fedify"), testenv.Path(t, "interop", "adapters", "fedify.mjs"))
	target, opts, err := runner.Spec{Adapter: adapter}.Open()
	require.NoError(t, err)
	ids := []string{"rfc9421/signing/rsa-v1-5", "rfc9421/signing/order", "rfc9421/signing/lines"}
	report, _ := run(t, target, runner.Options{Options: opts, Filter: runner.Filter{IDs: ids}})
	assert.Equal(t, len(ids), report.Tally()[core.Pass])
}
