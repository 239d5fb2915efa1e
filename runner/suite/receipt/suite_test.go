package receipt_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/testenv"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/runner/suite/receipt"
)

// misread returns the reference, as it would be if it read one text in its set-up as another.
func misread(from, to string) core.Target {
	support := receipt.Suite().Reference
	open := support.Open
	support.Open = func(setup json.RawMessage) (func() core.Handler, error) {
		return open(bytes.ReplaceAll(setup, []byte(from), []byte(to)))
	}
	return runner.Library("a misreader", core.Library{receipt.Name: support})
}

func TestAGuardThatRefusesEverythingIsToldWhy(t *testing.T) {
	for advice, target := range map[string]core.Target{
		"It wants a signoff":       misread(`"assuranceClass":"software",`, ""),
		"It takes the tool's name": misread(`,"action":"payment.release"`, ""),
		"Check that it trusts":     misread(`"maxAgeSec":900`, `"maxAgeSec":1`),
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

func TestOneFaultFailsOneRule(t *testing.T) {
	for rule, target := range map[string]core.Target{
		"EP-23": misread(`"verifyOpts":{`, `"verifyOpts":{"allowInlineKey":true,`),
		"EP-40": misread(`"allow_with_signoff"]`, `"allow_with_signoff","deny"]`),
		"EP-50": misread(`"allowedOrigins":[`, `"allowedOrigins":["http://tools.example.com",`),
	} {
		report, err := runner.Run(t.Context(), target, runner.Options{})
		require.NoError(t, err)
		assert.Equal(t, map[string]bool{rule: true}, firstRules(report)[core.Fail])
	}
}

func TestTheOriginalFailsOnlyWhereItDepartsFromItsREADME(t *testing.T) {
	folder := os.Getenv("GTP_CONFORM_EMILIA")
	if folder == "" {
		t.Skip("GTP_CONFORM_EMILIA does not name a folder in which @emilia-protocol/mcp-guard 0.5.0 and its gate are installed")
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
