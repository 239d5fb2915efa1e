package receipt_test

import (
	"crypto/ed25519"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
)

func TestAQuorumWindowOfZeroIsNotAnAbsentOne(t *testing.T) {
	const roster = `"mode":"ordered","approvers":[{"role":"a","approver":"ana"},{"role":"b","approver":"ben"}]`
	for window, want := range map[string]error{
		``: nil, `,"window_sec":1`: nil,
		`,"window_sec":0`: receipt.ReasonQuorumPolicyInvalidWindow, `,"window_sec":null`: receipt.ReasonQuorumPolicyInvalidWindow,
	} {
		var policy receipt.QuorumPolicy
		require.NoError(t, json.Unmarshal([]byte("{"+roster+window+"}"), &policy))
		_, err := receipt.NewVerifier(receipt.Trust{Quorum: &policy})
		require.ErrorIs(t, err, want, window)
	}
}

func TestSettingsRefuseWhatWouldLiftARestriction(t *testing.T) {
	for _, c := range []struct {
		into       any
		text, want string
	}{
		{new(receipt.QuorumPolicy), `{"windowSec":60}`, `"windowSec" is not known: did you mean "window_sec"?`},
		{new(receipt.QuorumPolicy), `{"required":3,"Required":2}`, `"Required" is not known`},
		{new(receipt.QuorumPolicy), `{"approvers":[{"role":"a","role":"b"}]}`, `approvers[0]: "role" is given twice`},
		{new(receipt.Approver), `{"key_class":"B","key_class":"A"}`, `approver: "key_class" is given twice`},
		{new(receipt.ActivationTrust), `{"trusted_keys":{"k":{},"k":{}}}`, `trusted_keys: "k" is given twice`},
		{new(receipt.ActivationTrust), `{"expected":{"min_epoch":3}}`, `expected: "min_epoch" is not known`},
		{new(receipt.ActivationTrust), `{"expected":{"plan_digest":""}}`, `pins nothing`},
	} {
		require.ErrorContains(t, json.Unmarshal([]byte(c.text), c.into), c.want)
	}
}

func TestAGatewayRefusesAMisspeltMatch(t *testing.T) {
	for want, match := range map[string]object{
		`did you mean "protocol"?`: {"protokol": "mcp", "tool": "pay"},
		`did you mean "mcp"?`:      {"protocol": "MCP", "tool": "pay"},
	} {
		action := receipttest.Action("pay", "pay", "quorum")
		action["match"] = match
		activation, config := must(activate(action)), testConfig()
		config.Store = new(guardscript.Runner)
		_, err := receipt.NewGateway(activation, activation.Pins(), nil, config)
		require.ErrorContains(t, err, want)
	}
}

func TestNoKeyOfSmallOrderIsTrusted(t *testing.T) {
	zero := must(receipt.EncodeKey(ed25519.PublicKey(make([]byte, 32))))
	for _, trust := range []receipt.Trust{
		{Issuers: []string{zero}},
		{Approvers: map[string]receipt.Approver{"k": {ID: "ana", Class: "B", PublicKey: zero}}},
	} {
		_, err := receipt.NewVerifier(trust)
		require.ErrorContains(t, err, "small order")
	}
}
