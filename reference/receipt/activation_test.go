package receipt_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
)

func activate(actions ...object) (*receipt.Activation, error) {
	trust := testConfig().Trust
	artifact := receipttest.SignActivation(issuerKey, receipttest.Activation(noon, noon.Add(time.Hour), actions...))
	return receipt.VerifyActivation(receipttest.Canonical(artifact), receipt.ActivationTrust{
		Keys: map[string]receipt.OwnerKey{receipttest.OwnerKeyID: {OwnerID: receipttest.OwnerID, PublicKey: trust.Issuers[0]}},
		Expected: receipt.Expected{ActivationID: receipttest.ActivationID, TenantID: receipttest.TenantID,
			GatewayID: receipttest.GatewayID, OwnerID: receipttest.OwnerID},
		Now: trust.Now,
	})
}

func TestAWeakManifestIsRefusedWithItsPath(t *testing.T) {
	for path, bad := range map[string]any{
		"id":                                     "",
		"risk":                                   "grave",
		"assurance_class":                        "class-a",
		"receipt_required":                       "yes",
		"max_age_sec":                            0,
		"business_authorization":                 object{"tenant_id": "t"},
		"control.status":                         402,
		"control.enforcement_point":              "post_execution",
		"control.authorization_receipt.required": false,
		"control.replay.mode":                    "none",
		"control.execution_binding.required_fields":     []string{},
		"control.execution_binding.caid_selector":       object{"field": "1st"},
		"control.evidence_output.execution_attestation": 1,
		"control.authorization":                         object{"flow": "EP-APPROVAL-v1", "authorization_endpoint": "https://a.example/?q"},
	} {
		action, names := receipttest.Action("pay", "payment.release", "class_a"), strings.Split(path, ".")
		parent, last := action, names[len(names)-1]
		for _, name := range names[:len(names)-1] {
			parent = parent[name].(object)
		}
		parent[last] = bad
		_, err := activate(action)
		require.ErrorIs(t, err, receipt.ReasonActivationShapeInvalid, path)
		require.ErrorContains(t, err, last+":")
	}

	wide := receipttest.Action("any", "any", "class_a")
	wide["match"] = object{"protocol": "mcp"}
	_, err := activate(receipttest.Action("pay", "payment.release", "class_a"), wide)
	require.ErrorContains(t, err, `could match both "pay" and "any"`)
}

func TestAGatewayStartsOnlyOnWhatIsPinned(t *testing.T) {
	activation := must(activate(receipttest.Action("pay", "payment.release", "class_a")))
	weak := must(activate(receipttest.Action("pay", "payment.release", "software")))
	durable := testConfig()
	durable.Store = new(durableMemory)
	for want, c := range map[string]struct {
		activation *receipt.Activation
		pins       receipt.Pins
		readOnly   []string
		config     receipt.Config
	}{
		"verified activation": {new(receipt.Activation), receipt.Pins{}, nil, durable},
		"is pinned":           {activation, weak.Pins(), nil, durable},
		"and read-only":       {activation, activation.Pins(), []string{"pay"}, durable},
		"without a person":    {weak, weak.Pins(), nil, durable},
		"durable store":       {activation, activation.Pins(), nil, testConfig()},
	} {
		_, err := receipt.NewGateway(c.activation, c.pins, c.readOnly, c.config)
		require.ErrorContains(t, err, want)
	}
}

// durableMemory stands in for a database.
type durableMemory struct{ receipt.Memory }

func (*durableMemory) Durable() bool { return true }

func TestAnApprovalThatOutlastsTheActivationRunsNothing(t *testing.T) {
	activation := must(activate(receipttest.Action("refund", "refund", "class_a")))
	now, config := noon, testConfig()
	config.Store, config.Trust.Now = new(durableMemory), func() time.Time { return now }
	approve := func(context.Context, receipt.Request) (receipt.Approval, error) {
		return receipt.Approval{Approved: true}, nil
	}
	config.Approvals = receipt.Approvals{Consent: approve, Signoff: approve,
		Issue: func(context.Context, receipt.Request, receipt.Approval, receipt.Approval) (json.RawMessage, error) {
			now = noon.Add(time.Hour)
			payload := payloadFor("r-1", payment)
			payload.CreatedAt = now
			return receipt.Sign(issuerKey, payload)
		}}
	err := must(receipt.NewGateway(activation, activation.Pins(), nil, config)).Do(t.Context(), payment, succeed)
	require.ErrorIs(t, err, receipt.ReasonActivationExpired)
}

func TestAGatewayEnforcesItsManifestUntilItExpires(t *testing.T) {
	action := receipttest.Action("pay", "pay", "class_a")
	action["max_age_sec"] = 10
	activation := must(activate(action))
	var scripted guardscript.Runner
	config := testConfig()
	config.Store, config.Trust.Now, config.Default = &scripted, scripted.Now, receipt.Reversible
	gateway := must(receipt.NewGateway(activation, activation.Pins(), []string{"search"}, config))
	for _, step := range []struct {
		after      time.Duration
		tool, want string
	}{
		{0, "other", "action_mismatch"},
		{10 * time.Second, "pay", "assurance_proof_required"},
		{11 * time.Second, "pay", "receipt_expired"},
		{time.Hour, "pay", "protection_activation_expired"},
		{time.Hour, "search", "ran"},
	} {
		seen := scripted.Run(t.Context(), gateway, guardscript.Step{NowMS: noon.Add(step.after).UnixMilli(), Tool: step.tool, Args: approved("r-1").Args})
		assert.Equal(t, step.want, answerOf(seen))
	}
}
