package webbotauth_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestNPMWebBotAuthHasItsKnownFaults(t *testing.T) {
	testenv.NeedNPM(t, "web-bot-auth")
	target, _, err := runner.Spec{Adapter: "node adapters/web-bot-auth.mjs", Dir: testenv.Path(t, "interop")}.Open()
	require.NoError(t, err)

	var failed []string
	for id, outcome := range flagged(run(t, target, "")) {
		if outcome == core.Fail || outcome == core.Error {
			failed = append(failed, id)
		}
	}
	assert.ElementsMatch(t, []string{
		// It never looks at what a signature covers.
		"coverage/nothing", "coverage/agent-alone", "coverage/method-and-path", "coverage/scheme",
		"coverage/lookalike-field", "coverage/named-in-a-parameter", "coverage/host-field", "coverage/request-target",
		// It ignores the parameters of a component.
		"agent/dictionary", "signing/dictionary", "signature/unknown-component-parameter",
		// It gives an absent query no question mark, and ends the base with the text that arrived.
		"signature/no-query", "signature/spaced-input",
		// It signs a directory's host, but not its keys.
		"directory/digest",
		// It drops port 80 from any authority.
		"signature/authority-port-80", "signature/https-on-port-80", "signing/https-on-port-80",
		// It never compares alg with the key.
		"parameters/wrong-alg", "parameters/jose-alg", "parameters/token-alg",
		// Its parser and its base are lax, and its labels are narrower than Dictionary keys.
		"parameters/decimal-expires", "signature/absent-field", "signature/repeated-component", "signature/any-label",
		"names/field-inherited",
	}, failed)
}
