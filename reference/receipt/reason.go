package receipt

// A Reason is the protocol's code for a failed check. It is also an error, to be
// found with [errors.As] or compared with [errors.Is]:
//
//	errors.Is(err, receipt.ReasonReplayRefused)
type Reason string

func (r Reason) Error() string { return string(r) }

// A receipt is refused for one of these.
const (
	ReasonMalformedReceipt            Reason = "malformed_receipt"
	ReasonPayloadOutsideIJSONProfile  Reason = "payload_outside_ijson_profile"
	ReasonNoTrustedKeysConfigured     Reason = "no_trusted_keys_configured"
	ReasonBadSignatureEncoding        Reason = "bad_signature_encoding"
	ReasonUntrustedOrInvalidSignature Reason = "untrusted_or_invalid_signature"
	ReasonReceiptExpired              Reason = "receipt_expired"
	ReasonReceiptNotYetValid          Reason = "receipt_not_yet_valid"
	ReasonActionMismatch              Reason = "action_mismatch"
	ReasonOutcomeNotAccepted          Reason = "outcome_not_accepted"
	ReasonMissingReceiptID            Reason = "missing_receipt_id"
	ReasonActionBindingInvalid        Reason = "action_binding_invalid"
	ReasonReplayRefused               Reason = "replay_refused"
	ReasonConsumptionStoreUnavailable Reason = "consumption_store_unavailable"
)

// Its evidence of approval falls short for one of these.
const (
	ReasonAssuranceTooLow                  Reason = "assurance_too_low"
	ReasonAssuranceVerificationFailed      Reason = "assurance_verification_failed"
	ReasonAssuranceProofRequired           Reason = "assurance_proof_required"
	ReasonAssuranceProofBadVersion         Reason = "assurance_proof_bad_version"
	ReasonAssuranceProofMissingSignoffs    Reason = "assurance_proof_missing_signoffs"
	ReasonAssuranceProofInvalid            Reason = "assurance_proof_invalid"
	ReasonAssuranceContextMismatch         Reason = "assurance_context_mismatch"
	ReasonAssuranceClaimedApproverMismatch Reason = "assurance_claimed_approver_mismatch"
	ReasonAssuranceDecisionNotApproved     Reason = "assurance_decision_not_approved"
	ReasonAssuranceSignoffExpired          Reason = "assurance_signoff_expired"
)

// A [QuorumPolicy] is missing or invalid for one of these.
const (
	ReasonQuorumPolicyRequired               Reason = "quorum_policy_required"
	ReasonQuorumPolicyInvalidMode            Reason = "quorum_policy_invalid_mode"
	ReasonQuorumPolicyInvalidRoster          Reason = "quorum_policy_invalid_roster"
	ReasonQuorumPolicyDuplicateRosterEntry   Reason = "quorum_policy_duplicate_roster_entry"
	ReasonQuorumPolicyDistinctHumansRequired Reason = "quorum_policy_distinct_humans_required"
	ReasonQuorumPolicyInvalidThreshold       Reason = "quorum_policy_invalid_threshold"
	ReasonQuorumPolicyInvalidWindow          Reason = "quorum_policy_invalid_window"
)

// An [Activation] is refused for one of these.
const (
	ReasonActivationShapeInvalid            Reason = "protection_activation_shape_invalid"
	ReasonActivationIssuerInvalid           Reason = "protection_activation_issuer_invalid"
	ReasonActivationWindowInvalid           Reason = "protection_activation_window_invalid"
	ReasonArtifactShapeInvalid              Reason = "artifact_shape_invalid"
	ReasonArtifactSignatureEnvelopeInvalid  Reason = "artifact_signature_envelope_invalid"
	ReasonDigestMismatch                    Reason = "digest_mismatch"
	ReasonIssuerUntrusted                   Reason = "issuer_untrusted"
	ReasonPinnedKeyInvalid                  Reason = "pinned_key_invalid"
	ReasonSignatureInvalid                  Reason = "signature_invalid"
	ReasonActivationExpectedContextRequired Reason = "protection_activation_expected_context_required"
	ReasonActivationContextMismatch         Reason = "protection_activation_context_mismatch"
	ReasonActivationEpochStale              Reason = "protection_activation_epoch_stale"
	ReasonActivationPinMismatch             Reason = "protection_activation_pin_mismatch"
	ReasonActivationNotYetValid             Reason = "protection_activation_not_yet_valid"
	ReasonActivationExpired                 Reason = "protection_activation_expired"
)

// A [LiveGuard] stops for one of these, or for another code of its service.
const (
	ReasonReceiptDenied          Reason = "receipt_denied"
	ReasonMissingApproverID      Reason = "missing_approver_id"
	ReasonSignoffRequired        Reason = "signoff_required"
	ReasonSignoffRejected        Reason = "signoff_rejected"
	ReasonReceiptAlreadyConsumed Reason = "receipt_already_consumed"
)

// A [LoopBreaker] stops a call for one of these.
const (
	ReasonIdenticalToolLoop        Reason = "identical_tool_loop"
	ReasonCircuitCapacityExhausted Reason = "circuit_capacity_exhausted"
	ReasonCircuitClockRollback     Reason = "circuit_clock_rollback"
)

// A [ChainError] has one of these.
const (
	ReasonTamperedEntry Reason = "tampered_entry"
	ReasonSequenceGap   Reason = "sequence_gap"
	ReasonBrokenLink    Reason = "broken_link"
	ReasonHeadMismatch  Reason = "head_mismatch"
)
