package rfc9421_test

import (
	"cmp"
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
		"@authority is not normalized",
		"@query-param is not percent-encoded as the RFC says",
		"@request-target is rebuilt from a parsed URL",
		"a component that is covered twice is accepted",
		"a repeated query parameter can be covered",
		"a value is not checked to be printable ASCII",
		"an alg that contradicts the key is accepted",
		"an unknown, misplaced or contradictory component parameter is accepted",
		"repeated and unpaired labels are accepted",
		"the Host field cannot be covered",
		"the RSA-PSS salt is not held to 64 bytes",
		"the body is checked against a digest that is not the covered one",
		"the query is not parsed as form data",
		"the type of a Structured Field is guessed",
		"the types of signature parameters are not checked",
		"corners/negative-zero", "corners/no-host", "derived/path-empty",
		"examples/2.1.4-trailer", "signing/bad-label", "signing/escaped-string", "structured/sf-long-integer",
	)
}

func TestPeerHTTPMessageSignatures(t *testing.T) {
	checkPeer(t, node(t, "http-message-signatures"),
		"@method is uppercased",
		"@request-target is rebuilt from a parsed URL",
		"a Token or a String is taken for another type in a component identifier",
		"a URL parser rewrites the target",
		"a component that is covered twice is accepted",
		"a repeated query parameter can be covered",
		"a value is not checked to be printable ASCII",
		"a whole Decimal is written as an Integer",
		"an unknown, misplaced or contradictory component parameter is accepted",
		"an uppercase component name is accepted",
		"repeated and unpaired labels are accepted",
		"the RSA-PSS salt is not held to 64 bytes",
		"the type of a Structured Field is guessed",
		"the types of signature parameters are not checked",
		"tr is ignored",
		"base/parameters-listed", "labels/in-trailer", "policy/ageless", "policy/bad-then-good",
		"parity/response-covers-the-requests", "policy/member-covered", "query-param/punctuation", "signing/other-algorithm",
	)
}

func TestPeerHTTPMessageSig(t *testing.T) {
	checkPeer(t, node(t, "http-message-sig"),
		"a whole Decimal is written as an Integer",
		"corners/tab-in-target", "fields/uncovered-field", "labels/in-trailer", "structured/key-on-list",
	)
}

func TestPeerWebBotAuth(t *testing.T) {
	checkPeer(t, node(t, "web-bot-auth"),
		"@method is uppercased",
		"@query has no ? when there is no query",
		"@request-target is rebuilt from a parsed URL",
		"Signature-Input is copied into the base, not serialized",
		"a URL parser rewrites the target",
		"a component that is covered twice is accepted",
		"a value is not checked to be printable ASCII",
		"an alg that contradicts the key is accepted",
		"an absent field counts as empty",
		"an unknown, misplaced or contradictory component parameter is accepted",
		"bs is ignored",
		"key is ignored",
		"ports 80 and 443 are dropped under either scheme",
		"runs of whitespace inside a value are collapsed",
		"sf is ignored",
		"the types of signature parameters are not checked",
		"tr is ignored",
		"fields/uppercase-name-lowered", "labels/in-trailer", "labels/label-characters", "signing/bad-label", "signing/escaped-string",
	)
}

func node(t *testing.T, library string) []string {
	return []string{testenv.NeedNPM(t, library), testenv.Path(t, "interop", "adapters", library+".mjs")}
}

// checkPeer holds a library to exactly the deviations that have been confirmed against the
// RFC: each is a cause, or the id of a case that has none. docs/rfc9421.md lists the same.
func checkPeer(t *testing.T, command []string, confirmed ...string) {
	t.Parallel()
	target, opts, err := runner.Spec{Adapter: shellquote.Join(command...)}.Open()
	require.NoError(t, err)
	_, results := run(t, target, runner.Options{Options: opts})
	found := map[string]bool{}
	for id, result := range results {
		if result.Failure != nil {
			found[cmp.Or(result.Cause, id)] = true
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
