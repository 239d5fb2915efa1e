package receipt_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

// departures lists the recorded cases in which we answer otherwise on purpose,
// with our answer to each step: "ran", or a refusal's reason or stage.
var departures = map[string][]string{
	"classify/resolver-read-only-hint-dropped":      {"ran", "consent"},
	"classify/reversible-call-keeps-control-fields": {"ran"},
	"classify/per-call-flag":                        {"consent", "ran", "consent"}, // we strip __ep from the call that runs
	"consume/commit-fails":                          {"threw", "replay_refused"},   // we do not try the commit twice
	"verify/algorithm-label-unread":                 {untrusted, untrusted, untrusted},
	"class-a/unknown-tier-name":                     nil, // cannot be built
	"class-a/embedded-context-unread":               {"assurance_decision_not_approved", "assurance_signoff_expired", "ran", "ran"},
	"quorum/initiator-role-window-unread":           {"assurance_too_low"},
	"consume/entry-not-hashable":                    {"ran", "replay_refused", "action_binding_invalid", "ran"},
	"loop/outside-guard-drops-receipt":              {"ran", "replay_refused", "consent"},
	"verify/required-fields-option":                 {"ran"}, // we have no such option
	"activation/gateway-manifest-limits-unused":     {"receipt_expired", "protection_activation_expired"},
}

const untrusted = "untrusted_or_invalid_signature"

type recordedCase struct {
	ID, Kind  string
	Deviation bool
	Config    json.RawMessage
	Steps     []recordedStep
	Items     json.RawMessage
	Artifact  json.RawMessage
	Options   receipt.ActivationTrust
	NowMS     int64 `json:"now_ms"`
	Server    map[string]cannedAnswer
	Observed  struct {
		Constructed bool
		Ledger      []json.RawMessage
		Protection  receipt.Pins
	}
}

type recordedStep struct {
	guardscript.Step
	WhileRunning *recordedStep `json:"while_running"`
	Action       string
	Observed     struct {
		guardscript.Observed
		OK        bool
		ErrorCode string `json:"error_code"`
		Verified  struct {
			receipt.Verified
			ID string `json:"receipt_id"`
		}
	}
}

func decoded[T any](t *testing.T, text []byte) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal(text, &v))
	return v
}

func corpus[T any](t *testing.T, path ...string) T {
	t.Helper()
	text, err := os.ReadFile(testenv.Corpus(t, append([]string{"receipt-guard"}, path...)...))
	require.NoError(t, err)
	return decoded[T](t, text)
}

func TestCorpusRecorded(t *testing.T) {
	replay := map[string]func(*testing.T, recordedCase){
		"guard": replayGuard, "gateway": replayGateway, "loop": replayLoop, "live": replayLive, "demand": replayDemand,
		"canonical": replayCanonical, "binding": replayBinding, "ledger": replayLedger, "activation": replayActivation,
	}
	cases := corpus[struct{ Cases []recordedCase }](t, "recorded.json").Cases
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.ID, func(t *testing.T) {
			require.Contains(t, replay, c.Kind)
			replay[c.Kind](t, c)
		})
	}
}

func guardConfig(t *testing.T, c recordedCase) guardscript.Config {
	config := decoded[guardscript.Config](t, bytes.ReplaceAll(c.Config, []byte(`"assurance_class"`), []byte(`"assuranceClass"`)))
	// The original skips an issuer key that it cannot use. We refuse to start.
	config.Verify.TrustedKeys = slices.DeleteFunc(config.Verify.TrustedKeys, func(key string) bool {
		_, err := receipt.NewVerifier(receipt.Trust{Issuers: []string{key}})
		return err != nil
	})
	return config
}

func replayGuard(t *testing.T, c recordedCase) {
	var scripted guardscript.Runner
	gate, err := scripted.Gate(guardConfig(t, c))
	if answers, departs := departures[c.ID]; departs && answers == nil {
		require.Error(t, err)
		return
	}
	if err != nil { // We report at the start what the original reports on every call.
		for _, step := range c.Steps {
			require.ErrorIs(t, err, receipt.Reason(answerOf(step.Observed.Observed)))
		}
		return
	}
	replaySteps(t, c, &scripted, gate)
}

func replayGateway(t *testing.T, c recordedCase) {
	var scripted guardscript.Runner
	scripted.SetNow(c.NowMS)
	c.Options.Now = scripted.Now
	activation, err := receipt.VerifyActivation(c.Artifact, c.Options)
	require.NoError(t, err)
	pinned := decoded[struct {
		ExpectedActivationDigest, ExpectedOwnerID, ExpectedOwnerKeyID, TenantID, GatewayID string
		ReadOnlyTools                                                                      []string
	}](t, c.Config)
	gate, err := receipt.NewGateway(activation, receipt.Pins{
		Digest: pinned.ExpectedActivationDigest, OwnerID: pinned.ExpectedOwnerID, OwnerKeyID: pinned.ExpectedOwnerKeyID,
		TenantID: pinned.TenantID, GatewayID: pinned.GatewayID,
	}, pinned.ReadOnlyTools, scripted.Options(guardConfig(t, c)))
	require.Equal(t, c.Observed.Constructed, err == nil, err)
	if err == nil {
		assert.Equal(t, c.Observed.Protection, activation.Pins())
		replaySteps(t, c, &scripted, gate)
	}
}

func replayLoop(t *testing.T, c recordedCase) {
	var scripted guardscript.Runner
	gate, err := scripted.Breaker(decoded[guardscript.LoopLimits](t, c.Config))
	require.Equal(t, c.Observed.Constructed, err == nil, err)
	for i, step := range c.Steps {
		if step.Observed.ToolRan {
			c.Steps[i].Observed.ToolArgs = step.Args // our breaker strips nothing
		}
	}
	replaySteps(t, c, &scripted, gate)
}

func answerOf(seen guardscript.Observed) string {
	switch refusal := seen.Refusal; {
	case refusal == nil:
		return seen.Outcome
	case refusal.Rejected != nil:
		return string(refusal.Rejected.Reason)
	default:
		return cmp.Or(string(refusal.Reason), refusal.Stage)
	}
}

func replaySteps(t *testing.T, c recordedCase, scripted *guardscript.Runner, gate receipt.Gate) {
	ours, departs := departures[c.ID]
	var answers []string
	for _, step := range c.Steps {
		want := step.Observed.Observed
		if inner := step.WhileRunning; inner != nil {
			step.Step.WhileRunning, want.WhileRunning = &inner.Step, &inner.Observed.Observed
		}
		got := scripted.Run(t.Context(), gate, step.Step)
		answers = append(answers, answerOf(got))
		if !departs {
			assert.JSONEq(t, withoutWording(t, want), withoutWording(t, got))
		}
	}
	if departs {
		assert.Equal(t, ours, answers)
		return
	}
	require.False(t, c.Deviation, "we copy a recorded deviation")

	for _, ledger := range [][]json.RawMessage{c.Observed.Ledger, scripted.Entries()} {
		head, err := receipt.VerifyChain(ledger)
		require.NoError(t, err)
		require.Len(t, c.Observed.Ledger, int(head.Length))
	}
	for i, stored := range scripted.Entries() {
		want, got := decoded[receipt.Entry](t, c.Observed.Ledger[i]), decoded[receipt.Entry](t, stored)
		assert.Equal(t, memberNames(t, c.Observed.Ledger[i]), memberNames(t, stored))
		// We record the signer's whole key, and always the id that was signed.
		assert.True(t, strings.HasPrefix(got.Verified.Signer, strings.TrimSuffix(want.Verified.Signer, "…")))
		want.Verified.Signer = got.Verified.Signer
		if c.ID == "path-b/invalid-receipt-no-fallback" {
			want.Receipt.ID = got.Receipt.ID
		}
		assert.JSONEq(t, marshal(t, want), marshal(t, got))
	}
}

func memberNames(t *testing.T, object []byte) []string {
	return slices.Sorted(maps.Keys(decoded[map[string]json.RawMessage](t, object)))
}

// withoutWording returns all that was observed but the sentences, which are our own.
func withoutWording(t *testing.T, seen guardscript.Observed) string {
	for s := &seen; s != nil; s = s.WhileRunning {
		s.Error = ""
		if r := s.Refusal; r != nil {
			r.Detail = ""
			if r.Required != nil {
				r.Required.How = ""
			}
			if r.Rejected != nil && r.Stage == "" { // we also name the tiers for a presented receipt
				r.Rejected.HaveTier, r.Rejected.NeedTier = "", ""
			}
		}
	}
	return marshal(t, seen)
}

func replayDemand(t *testing.T, c recordedCase) {
	var scripted guardscript.Runner
	trust := scripted.Options(guardConfig(t, c)).Trust
	trust.Tier = cmp.Or(trust.Tier, receipt.Software) // the default of the original's hook
	verifier, err := receipt.NewVerifier(trust)
	require.NoError(t, err)
	for _, step := range c.Steps {
		scripted.SetNow(step.NowMS)
		got, err := verifier.Demand(receipt.Call{Args: step.Args, Meta: step.Meta}, step.Action)
		require.Equal(t, step.Observed.OK, err == nil, err)
		refusal, _ := errors.AsType[*receipt.Refusal](err)
		assert.JSONEq(t, withoutWording(t, step.Observed.Observed), withoutWording(t, guardscript.Observed{Refusal: refusal}))
		want := step.Observed.Verified
		assert.Equal(t, []string{want.ID, want.Outcome, want.Subject}, []string{got.ReceiptID, got.Outcome, got.Subject})
	}
}

func replayLive(t *testing.T, c recordedCase) {
	type annotation struct {
		ActionType, TargetResourceID, ApproverID string
		OnSignoffRequired                        *guardscript.Callback
	}
	annotations := decoded[struct{ Annotations map[string]annotation }](t, c.Config).Annotations
	for _, step := range c.Steps {
		service, a := newService(t, c.Server), annotations[step.Tool]
		config := service.config(receipt.LiveAction{Type: a.ActionType, Target: a.TargetResourceID, ApproverID: a.ApproverID})
		if a.OnSignoffRequired != nil {
			config.AwaitSignoff = func(context.Context, string) (bool, error) {
				service.log("onSignoffRequired")
				return string(a.OnSignoffRequired.Return) == "true", nil
			}
		}
		err := service.call(config, receipt.Call{Tool: step.Tool, Args: step.Args})

		want := step.Observed
		switch want.Outcome {
		case guardscript.Ran:
			require.NoError(t, err)
			assert.JSONEq(t, string(want.ToolArgs), string(service.toolArgs))
			if c.Deviation { // we always attest
				want.Events = append(want.Events, "POST /api/v1/trust-receipts/tr_1/execution")
			}
		case guardscript.Refused:
			assert.Equal(t, want.Refusal.Stage, refusalOf(t, err).Stage)
		default:
			require.ErrorIs(t, err, receipt.Reason(want.ErrorCode))
		}
		assert.Equal(t, strings.Join(want.Events, ", "), strings.Join(service.events, ", "))
	}
}

func replayCanonical(t *testing.T, c recordedCase) {
	for _, item := range decoded[[]struct {
		Input    string `json:"input_json"`
		Observed struct {
			GateOK         bool `json:"text_gate_ok"`
			Strict, Finite string
		}
	}](t, c.Items) {
		text, want := []byte(item.Input), item.Observed
		_, err := receipt.WellFormedJSON(text)
		strict, _ := receipt.StrictJSON(text)
		if !want.GateOK { // we have no way round the gate
			require.Error(t, err, item.Input)
			assert.Empty(t, strict, item.Input)
			continue
		}
		assert.Equal(t, want.Strict, string(strict), item.Input)
		if !strings.HasPrefix(item.Input, "[[[[") { // the depth of arguments is tested with their binding
			finite, _ := receipt.FiniteJSON(text)
			assert.Equal(t, want.Finite, string(finite), item.Input)
		}
	}
}

func replayBinding(t *testing.T, c recordedCase) {
	for _, item := range decoded[[]struct {
		Tool, Family string
		Args         string `json:"args_json"`
		Observed     guardscript.Context
	}](t, c.Items) {
		got, _ := receipt.Bind(item.Family, receipt.Call{Tool: item.Tool, Args: []byte(item.Args)})
		assert.Equal(t, item.Observed.Action, got.Action, item.Args)
		assert.Equal(t, item.Observed.ActionDigest, got.ActionDigest, item.Args)
	}
}

func replayLedger(t *testing.T, c recordedCase) {
	for _, item := range decoded[[]struct {
		Entries  []json.RawMessage
		Observed struct {
			receipt.ChainError
			Opened bool
			Length int64
			Hash   string `json:"head_hash"`
		}
	}](t, c.Items) {
		head, err := receipt.VerifyChain(item.Entries)
		if want := item.Observed; want.Opened {
			require.NoError(t, err)
			assert.Equal(t, receipt.Head{Length: want.Length, Hash: want.Hash}, head)
		} else {
			assert.Equal(t, &want.ChainError, err)
		}
	}
}

func replayActivation(t *testing.T, c recordedCase) {
	for _, item := range decoded[[]struct {
		NowMS    int64 `json:"now_ms"`
		Options  receipt.ActivationTrust
		Artifact json.RawMessage
		Observed struct {
			receipt.Pins
			Reason         receipt.Reason
			ManifestDigest string `json:"manifest_digest"`
		}
	}](t, c.Items) {
		if item.Artifact == nil {
			item.Artifact = c.Artifact
		}
		item.Options.Now = func() time.Time { return time.UnixMilli(item.NowMS) }
		got, err := receipt.VerifyActivation(item.Artifact, item.Options)
		want := item.Observed
		if want.Reason != "" {
			require.ErrorIs(t, err, want.Reason)
			continue
		}
		require.NoError(t, err)
		want.TenantID, want.GatewayID = item.Options.Expected.TenantID, item.Options.Expected.GatewayID
		assert.Equal(t, want.Pins, got.Pins())
		assert.Equal(t, want.ManifestDigest, receipt.Digest(string(got.Manifest())))
	}
}
