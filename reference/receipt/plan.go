package receipt

import (
	"fmt"
	"net/url"
	"strings"
)

// maxActions bounds a manifest, in which every pair of actions is compared.
const maxActions = 2000

// checkActivationShape checks all of an activation but its issuer, times and proof.
func checkActivationShape(document value) error {
	return check(document,
		must("an object with no unknown member", func(v value) bool {
			return v.IsObject() && v.hasOnly("@version", "activation_id", "tenant_id", "gateway_id", "epoch",
				"issued_at", "valid_from", "expires_at", "plan", "plan_digest", "manifest_digest",
				"claim_boundary", "issuer", "proof")
		}),
		hasVersion(activationVersion),
		at("activation_id", isID), at("tenant_id", isID), at("gateway_id", isID),
		at("epoch", isPositive),
		at("claim_boundary", oneOf(activationClaim)),
		at("plan", planRules...),
		at("plan_digest", oneOf(digest(document.get("plan").Raw))),
		at("manifest_digest", oneOf(digest(document.get("plan.action_control_manifest").Raw))),
	)
}

func hasVersion(version string) rule { return at(`\@version`, oneOf(version)) }

var planRules = []rule{
	exactly("@version", "plan_id", "owner", "created_at", "selections", "authority", "activation", "action_control_manifest"),
	hasVersion("EMILIA-PROTECTION-PLAN-v1"),
	at("plan_id", isID),
	at("owner", exactly("label"), at("label", isString)),
	at("created_at", must("a time in UTC", func(v value) bool { _, ok := utcInstant(v); return ok })),
	at("selections", listOf()),
	at("authority", hasStatus("unsigned_owner_draft")...),
	at("activation", hasStatus("not_active")...),
	at("action_control_manifest",
		hasVersion("EP-ACTION-CONTROL-MANIFEST-v0.2"),
		at("profile", oneOf("agent-action-control", "emilia.action-control")),
		at("service", isObject), at("defaults", isObject),
		at("actions", listOf(actionRules...), checkActionsDiffer),
	),
}

func hasStatus(status string) []rule {
	return []rule{exactly("status", "limitation"), at("status", oneOf(status)), at("limitation", isString)}
}

var actionRules = []rule{
	at("id", isText), at("action_type", isText), at("match", isObject),
	at("receipt_required", must("true or false", value.IsBool)),
	at("risk", oneOf("low", "medium", "high", "critical")),
	at("assurance_class", oneOf(string(Software), string(ClassA), string(Quorum))),
	when(func(action value) bool { return action.get("receipt_required").isTrue() },
		must("above the software tier, as it is critical", func(action value) bool {
			return action.text("risk") != "critical" || action.text("assurance_class") != string(Software)
		}),
		at("max_age_sec", isPositive),
		at("conformance.level", oneOf("EG-1")),
		at("control", controlRules...),
		optional("business_authorization",
			at("policy.id", isText), at("policy.hash", isText), at("tenant_id", isText),
			at("allowed_approvers", listOf(at("subject", isText), at("role", isText)))),
	),
	when(func(action value) bool { return action.get("control.authorization").Exists() },
		at("action_type", oneOf("payment.release")),
		at("control.authorization", exactly("flow", "authorization_endpoint"),
			at("flow", oneOf("EP-APPROVAL-v1")),
			at("authorization_endpoint", must("a plain https URL", isPlainHTTPS))),
	),
}

var controlRules = []rule{
	at("enforcement_point", oneOf("pre_execution", "pre_effect_commit")),
	at("status", must("428", func(v value) bool { return v.Raw == "428" })),
	at("authorization_receipt", at("required", isTrue), at("profile", oneOf(receiptVersion)), at("verifier", oneOf("offline"))),
	at("replay", at("mode", oneOf("one_time_consumption")), at("receipt_id_required", isTrue)),
	at("execution_binding", at("required", isTrue), at("source", oneOf("system_of_record")),
		at("required_fields", listOf(isText)),
		optional("caid_selector", exactly("field"), at("field", matching("a field name", `^[A-Za-z][A-Za-z0-9_]{0,127}$`)))),
	at("evidence_output", at("execution_attestation", isTrue), at("reliance_packet", isTrue)),
}

func isPlainHTTPS(v value) bool {
	endpoint, err := url.Parse(v.Str)
	return err == nil && endpoint.Scheme == "https" && endpoint.Host != "" && endpoint.User == nil &&
		!strings.ContainsAny(v.Str, "?#")
}

// checkActionsDiffer makes sure that no call matches two actions.
func checkActionsDiffer(list value) error {
	actions := list.items()
	if len(actions) > maxActions {
		return fmt.Errorf("must be at most %d", maxActions)
	}
	ids := map[string]bool{}
	matches := make([]map[string]string, len(actions))
	for i, action := range actions {
		id := action.text("id")
		if ids[id] {
			return fmt.Errorf("two have the id %q", id)
		}
		ids[id] = true
		matches[i] = map[string]string{}
		for key, wanted := range action.get("match").ForEach {
			matches[i][key.Str] = wanted.Raw
		}
		for j := range i {
			if !conflict(matches[i], matches[j]) {
				return fmt.Errorf("one call could match both %q and %q", actions[j].text("id"), id)
			}
		}
	}
	return nil
}

// conflict reports whether two matches want different values for some key.
func conflict(a, b map[string]string) bool {
	if len(b) < len(a) { // so that one huge match is not walked for every pair
		a, b = b, a
	}
	for key, wanted := range a {
		if other, shared := b[key]; shared && other != wanted {
			return true
		}
	}
	return false
}
