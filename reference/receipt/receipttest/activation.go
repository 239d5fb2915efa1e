package receipttest

import (
	"crypto/ed25519"
	"maps"
	"time"
)

// The names in the activation that [Activation] returns.
const (
	ActivationID = "activation:1"
	TenantID     = "tenant:shop"
	GatewayID    = "gateway:shop"
	OwnerID      = "owner:shop"
	OwnerKeyID   = "key:owner"
)

// Action returns a manifest entry that puts an MCP tool behind a receipt.
func Action(tool, family, tier string) Object {
	return Object{
		"id": tool, "action_type": family, "match": Object{"protocol": "mcp", "tool": tool},
		"receipt_required": true, "risk": "high", "assurance_class": tier, "max_age_sec": 900,
		"conformance": Object{"level": "EG-1"},
		"control": Object{
			"enforcement_point": "pre_execution", "status": 428,
			"authorization_receipt": Object{"required": true, "profile": "EP-RECEIPT-v1", "verifier": "offline"},
			"replay":                Object{"mode": "one_time_consumption", "receipt_id_required": true},
			"execution_binding":     Object{"required": true, "source": "system_of_record", "required_fields": []string{"amount"}},
			"evidence_output":       Object{"execution_attestation": true, "reliance_packet": true},
		},
	}
}

// Activation returns the unsigned body of an activation, at epoch 2, that protects
// actions from one time until another.
func Activation(from, until time.Time, actions ...Object) Object {
	manifest := Object{
		"@version": "EP-ACTION-CONTROL-MANIFEST-v0.2", "profile": "agent-action-control",
		"service": Object{"name": "shop"}, "defaults": Object{}, "actions": actions,
	}
	plan := Object{
		"@version": "EMILIA-PROTECTION-PLAN-v1", "plan_id": "plan:1", "owner": Object{"label": "Shop"},
		"created_at": Instant(from), "selections": []Object{{"label": "Payments"}},
		"authority":               Object{"status": "unsigned_owner_draft", "limitation": "A draft."},
		"activation":              Object{"status": "not_active", "limitation": "Not yet in force."},
		"action_control_manifest": manifest,
	}
	return Object{
		"@version": "EP-PROTECTION-ACTIVATION-v1", "activation_id": ActivationID,
		"tenant_id": TenantID, "gateway_id": GatewayID, "epoch": 2,
		"issued_at": Instant(from), "valid_from": Instant(from), "expires_at": Instant(until),
		"plan": plan, "plan_digest": Hash(plan), "manifest_digest": Hash(manifest),
		"claim_boundary": "customer_pinned_gateway_configuration_not_per_action_authority_" +
			"connector_coverage_deployment_or_effect_truth",
		"issuer": Object{"id": OwnerID, "key_id": OwnerKeyID},
	}
}

// SignActivation returns body with the owner's proof.
func SignActivation(key ed25519.PrivateKey, body Object) Object {
	signature := ed25519.Sign(key, append([]byte("EP-PROTECTION-ACTIVATION-v1\x00"), Canonical(body)...))
	signed := maps.Clone(body)
	signed["proof"] = Object{"algorithm": "Ed25519", "key_id": OwnerKeyID, "body_digest": Hash(body), "signature_b64u": Encode(signature)}
	return signed
}

// Instant writes a time as the formats do: in UTC, to the millisecond.
func Instant(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
