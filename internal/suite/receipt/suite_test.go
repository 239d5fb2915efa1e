package receipt_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// misread returns the reference, as it would be if it read the first text of each pair in its set-up as the second.
func misread(pairs ...string) core.Target {
	support := receipt.Suite().Reference
	open := support.Open
	support.Open = func(setup json.RawMessage) (func() core.Handler, error) {
		return open([]byte(strings.NewReplacer(pairs...).Replace(string(setup))))
	}
	return runner.Library("a misreader", core.Library{receipt.Name: support})
}

func TestAGuardThatRefusesEverythingIsToldWhy(t *testing.T) {
	for advice, target := range map[string]core.Target{
		"It wants a signoff":       misread(`"assuranceClass":"software",`, ""),
		"It takes the tool's name": misread(`,"action":"payment.release"`, ""),
		"Its signature verifies":   misread(`"maxAgeSec":900`, `"maxAgeSec":1`),
	} {
		report, err := runner.Run(t.Context(), target, runner.Options{})
		require.NoError(t, err)
		require.Len(t, report.Diagnoses, 1)
		assert.Contains(t, report.Diagnoses[0], advice)
		assert.Zero(t, report.Tally()[core.Pass])
	}
}

// firstRules returns the first rule of each case that did not pass, by outcome.
func firstRules(report *core.Report) map[core.Outcome]map[string]bool {
	rules := map[core.Outcome]map[string]bool{}
	for _, result := range report.Cases {
		if result.Outcome == core.Pass || result.Inapplicable {
			continue
		}
		if rules[result.Outcome] == nil {
			rules[result.Outcome] = map[string]bool{}
		}
		rules[result.Outcome][result.Rules[0]] = true
	}
	return rules
}

func TestAFaultFailsOnlyItsOwnRules(t *testing.T) {
	report, err := runner.Run(t.Context(), misread(
		`"verifyOpts":{`, `"verifyOpts":{"allowInlineKey":true,`, // EP-23
		`"allow_with_signoff"]`, `"allow_with_signoff","deny"]`, // EP-40, EP-46 in the demand hook, and EP-72
		`"allowedOrigins":[`, `"allowedOrigins":["http://tools.example.com",`, // EP-50
	), runner.Options{})
	require.NoError(t, err)
	assert.Equal(t, map[string]bool{"EP-23": true, "EP-40": true, "EP-46": true, "EP-50": true, "EP-72": true}, firstRules(report)[core.Fail])
}

func TestTheOriginalFailsOnlyWhereItDepartsFromItsREADME(t *testing.T) {
	folder := os.Getenv("GTP_CONFORM_EMILIA")
	if folder == "" {
		t.Skip("GTP_CONFORM_EMILIA does not name a folder in which @emilia-protocol/mcp-guard 0.5.0, its gate and its SDK are installed")
	}
	command := shellquote.Join(testenv.Need(t, "node"), testenv.Path(t, "interop", "adapters", "emilia-mcp-guard.mjs"))
	target, opts, err := runner.Spec{Adapter: command, Dir: folder}.Open()
	require.NoError(t, err)
	report, err := runner.Run(t.Context(), target, runner.Options{Options: opts})
	require.NoError(t, err)
	assert.Equal(t, map[core.Outcome]map[string]bool{
		core.Fail: {"EP-08": true, "EP-26": true, "EP-55": true, "EP-90": true},
		core.Warn: {"EP-26": true, "EP-48": true, "EP-55": true, "EP-56": true, "EP-78": true, "EP-97": true},
	}, firstRules(report))
}
