package receipt_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
)

type object = receipttest.Object

var (
	issuerKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	noon      = time.Date(2026, 9, 15, 12, 0, 0, 0, time.UTC)
	payment   = receipt.Call{Tool: "pay", Args: []byte(`{"payment_id":"pay_1001","amount":2500,"currency":"USD","destination":"acct_77"}`)}
	errDown   = errors.New("db.internal is down")
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func marshal(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

func refusalOf(t *testing.T, err error) (refusal *receipt.Refusal) {
	t.Helper()
	require.ErrorAs(t, err, &refusal)
	return refusal
}

func testConfig() receipt.Config {
	return receipt.Config{AllowEphemeral: true, Logger: slog.New(slog.DiscardHandler), Trust: receipt.Trust{
		Issuers: []string{must(receipt.EncodeKey(issuerKey.Public()))}, Tier: receipt.Software,
		Now: func() time.Time { return noon },
	}}
}

func payloadFor(id string, call receipt.Call) receipt.Payload {
	return receipt.Payload{ReceiptID: id, Subject: "agent", CreatedAt: noon,
		Claim: receipt.Claim{Action: must(receipt.Bind(call.Tool, call)).Action, Outcome: "allow"}}
}

// carrying returns call, whose arguments must not be empty, with a receipt among them.
func carrying(call receipt.Call, signed []byte) receipt.Call {
	call.Args = fmt.Appendf(nil, `{"__ep":{"receipt":%s},%s`, signed, call.Args[1:])
	return call
}

func approved(id string) receipt.Call {
	return carrying(payment, must(receipt.Sign(issuerKey, payloadFor(id, payment))))
}

func succeed(context.Context, json.RawMessage) error { return nil }

func TestNewRefusesAnUnsafeConfiguration(t *testing.T) {
	for want, change := range map[string]func(*receipt.Config){
		"durable store":    func(c *receipt.Config) { c.AllowEphemeral, c.Store = false, new(receipt.Memory) },
		`tier "class-a"`:   func(c *receipt.Config) { c.Trust.Tier = "class-a" },
		`tool "pay"`:       func(c *receipt.Config) { c.Tools = map[string]receipt.Tool{"pay": {Tier: "A"}} },
		"liability has no": func(c *receipt.Config) { c.Tools = map[string]receipt.Tool{"pay": {Liability: []byte("0.5")}} },
		"is negative":      func(c *receipt.Config) { c.Trust.MaxAge = -time.Minute },
		"32 bytes are not": func(c *receipt.Config) { c.Trust.Issuers = []string{receipttest.Encode(issuerKey[32:])} },
		"not an Ed25519":   func(c *receipt.Config) { c.Trust.Issuers = []string{enrolled("ana").PublicKey} },
		"small order": func(c *receipt.Config) {
			c.Trust.Issuers = []string{must(receipt.EncodeKey(make(ed25519.PublicKey, ed25519.PublicKeySize)))}
		},
		"ECDSA or RSA": func(c *receipt.Config) {
			c.Trust.Approvers = map[string]receipt.Approver{"k": {ID: "ana", Class: "A", PublicKey: c.Trust.Issuers[0]}}
		},
		"RPID and Origins": func(c *receipt.Config) { c.Trust.Approvers = map[string]receipt.Approver{"k": enrolled("ana")} },
		"invalid_threshold": func(c *receipt.Config) {
			c.Trust.Quorum = &receipt.QuorumPolicy{Mode: "threshold", Required: 1, Approvers: roster}
		},
	} {
		config := testConfig()
		change(&config)
		_, err := receipt.New(config)
		require.ErrorContains(t, err, want)
	}
}

func TestOneOfManyPresentationsRuns(t *testing.T) {
	store, config := new(receipt.Memory), testConfig()
	config.Store = store
	guard, call := must(receipt.New(config)), approved("r-1")
	var runs atomic.Int32
	var group sync.WaitGroup
	for range 32 {
		group.Go(func() {
			err := guard.Do(t.Context(), call, func(context.Context, json.RawMessage) error {
				runs.Add(1)
				assert.Len(t, store.Entries(), 1, "the entry comes first")
				return nil
			})
			assert.True(t, err == nil || errors.Is(err, receipt.ReasonReplayRefused), err)
		})
	}
	group.Wait()
	assert.EqualValues(t, 1, runs.Load())
	require.ErrorIs(t, guard.Do(t.Context(), approved("\u00a0r-1\n"), succeed), receipt.ReasonReplayRefused)
}

func TestAReversibleCallIsOnlyStripped(t *testing.T) {
	config := testConfig()
	config.Default = receipt.Reversible
	call := receipt.Call{Tool: "search", Args: []byte(`{"z":9007199254740993,"\u005f_ep":{},"a":{"__ep":1},"emilia_receipt":1}`)}
	require.NoError(t, must(receipt.New(config)).Do(t.Context(), call, func(_ context.Context, args json.RawMessage) error {
		assert.Equal(t, `{"z":9007199254740993,"a":{"__ep":1}}`, string(args)) //nolint:testifylint // the bytes must be the same
		return nil
	}))
}

func TestAPolicyCannotWaiveArgumentsThatReadTwoWays(t *testing.T) {
	config := testConfig()
	config.Policy = func(context.Context, receipt.Call) (receipt.Effect, error) { return receipt.Reversible, nil }
	guard := must(receipt.New(config))
	require.NoError(t, guard.Do(t.Context(), receipt.Call{Tool: "pay", Args: []byte(`{"id":9007199254740993}`)}, succeed))
	err := guard.Do(t.Context(), receipt.Call{Tool: "pay", Args: []byte(`{"amount":1,"amount":1000000}`)}, succeed)
	assert.Equal(t, "bind", refusalOf(t, err).Stage)
}

func TestAmbiguousArgumentsCannotBeBound(t *testing.T) {
	guard := must(receipt.New(testConfig()))
	for _, args := range []string{
		`{"a":1,"a":2}`, `{"a":"\ud800"}`, "{\"a\":\"\xff\"}", `{"a":9007199254740992}`, `{"a":1e999}`, `[]`, `"{}"`, `{"a":`,
		`{"a":` + strings.Repeat("[", 63) + strings.Repeat("]", 63) + `}`,
		`{"a":"` + strings.Repeat("x", 16<<20) + `"}`,
		`{"__ep":{"agent_claim":0.5}}`, `{"__ep":{"liability":"` + strings.Repeat("x", 64<<10) + `"}}`,
	} {
		err := guard.Do(t.Context(), receipt.Call{Tool: "pay", Args: []byte(args)}, succeed)
		assert.Equal(t, "bind", refusalOf(t, err).Stage, "%.40s", args)
	}
}

func TestMemberNamesAreExact(t *testing.T) {
	verifier := must(receipt.NewVerifier(testConfig().Trust))
	sign := func(payload object) []byte {
		signature := receipttest.Encode(ed25519.Sign(issuerKey, receipttest.Canonical(payload)))
		return receipttest.Canonical(object{"@version": "EP-RECEIPT-v1", "payload": payload,
			"signature": object{"algorithm": "Ed25519", "value": signature}})
	}
	claim := object{"action_type": "pay", "outcome": "allow"}
	good := sign(object{"created_at": noon, "claim": claim})
	_, err := verifier.Verify(good, "pay")
	require.NoError(t, err)

	for reason, text := range map[receipt.Reason][]byte{
		"action_mismatch":      sign(object{"created_at": noon, "Claim": claim}),
		"outcome_not_accepted": sign(object{"created_at": noon, "claim": object{"action_type": "pay", "outcome": "deny", "Outcome": "allow"}}),
		"receipt_expired":      sign(object{"created_at": "2026-09-15", "claim": claim}),
		"malformed_receipt":    append([]byte(`{"payload":{},`), good[1:]...),
	} {
		_, err := verifier.Verify(text, "pay")
		require.ErrorIs(t, err, reason)
	}
}

func TestDemandReadsOnlyCleanBase64AndSpendsNothing(t *testing.T) {
	verifier, payload := must(receipt.NewVerifier(testConfig().Trust)), payloadFor("r-1", payment)
	encoded := base64.StdEncoding.EncodeToString(must(receipt.Sign(issuerKey, payload)))
	for carrier, found := range map[string]bool{
		encoded: true, strings.TrimRight(encoded, "=") + "===": false, encoded[:8] + "\r\n\r\n" + encoded[8:]: false, "": false,
	} {
		for range 2 {
			_, err := verifier.Demand(receipt.Call{Meta: []byte(marshal(t, object{"x-emilia-receipt": carrier}))}, payload.Claim.Action)
			assert.Equal(t, found, err == nil, carrier)
		}
	}
}

// failingStore fails at one step.
type failingStore struct {
	receipt.Memory
	step string
}

func (s *failingStore) Reserve(ctx context.Context, id string) (bool, error) {
	if s.step == "reserve" {
		return true, errDown
	}
	return s.Memory.Reserve(ctx, id)
}

func (s *failingStore) Append(ctx context.Context, entry receipt.Entry) error {
	if s.step == "append" {
		return errDown
	}
	return s.Memory.Append(ctx, entry)
}

func (s *failingStore) Commit(ctx context.Context, id string) error {
	if s.step == "commit" {
		return errDown
	}
	return errors.Join(ctx.Err(), s.Memory.Commit(ctx, id))
}

func TestAFailingStoreNeverLetsAReceiptRunTwice(t *testing.T) {
	for step, wantRuns := range map[string][2]int{"reserve": {0, 1}, "append": {0, 0}, "commit": {1, 1}} {
		store, config := &failingStore{step: step}, testConfig()
		config.Store = store
		guard, runs := must(receipt.New(config)), 0
		count := func(context.Context, json.RawMessage) error { runs++; return nil }

		err := guard.Do(t.Context(), approved("r-1"), count)
		require.ErrorIs(t, err, errDown)
		assert.Equal(t, step == "commit", errors.Is(err, receipt.ErrUnrecorded))
		assert.NotContains(t, marshal(t, err), "db.internal")
		assert.Equal(t, wantRuns[0], runs, step)

		store.step = ""
		_ = guard.Do(t.Context(), approved("r-1"), count)
		assert.Equal(t, wantRuns[1], runs, step)
		assert.Len(t, store.Entries(), runs)
	}
}

func TestAFailureThatDoDoesNotReturnIsLoggedAndNotShown(t *testing.T) {
	for part, breakIt := range map[string]func(*receipt.Config){
		"LookUp": func(c *receipt.Config) {
			c.LookUp = func(context.Context, string) (receipt.Hints, error) { return receipt.Hints{}, errDown }
		},
		"Policy": func(c *receipt.Config) {
			c.Policy = func(context.Context, receipt.Call) (receipt.Effect, error) { return receipt.Reversible, errDown }
		},
		"Family": func(c *receipt.Config) { c.Family = func(receipt.Call) (string, error) { return "pay", errDown } },
		"consent": func(c *receipt.Config) {
			c.IgnorePresented = true
			c.Approvals.Consent = func(context.Context, receipt.Request) (receipt.Approval, error) { return receipt.Approval{}, errDown }
		},
		"Assess": func(c *receipt.Config) {
			c.Trust.Tier = receipt.ClassA
			c.Trust.Assess = func(json.RawMessage, receipt.Tier) (receipt.Tier, error) { return receipt.Quorum, errDown }
		},
		"Store.Reserve": func(c *receipt.Config) { c.Store = &failingStore{step: "reserve"} },
		"Store.Commit":  func(c *receipt.Config) { c.Store = &failingStore{step: "commit"} },
	} {
		var log strings.Builder
		config := testConfig()
		config.Logger = slog.New(slog.NewTextHandler(&log, nil))
		breakIt(&config)
		err := must(receipt.New(config)).Do(t.Context(), approved("r-1"), func(context.Context, json.RawMessage) error {
			return errors.New("the bank declined")
		})
		assert.Regexp(t, `^[^\n]* tool=pay part=.*`+part+`.* error="db.internal is down"\n$`, log.String())
		assert.NotContains(t, err.Error()+marshal(t, err), "db.internal", part)
	}
}

func TestACallerWhoHasGivenUpKeepsTheReceipt(t *testing.T) {
	guard := must(receipt.New(testConfig()))
	ctx, hangUp := context.WithCancel(t.Context())
	hangUp()
	require.ErrorIs(t, guard.Do(ctx, approved("r-1"), succeed), context.Canceled)
	require.NoError(t, guard.Do(t.Context(), approved("r-1"), succeed))
}

func TestTheKeyThatAReceiptNamesIsOnlyTriedFirst(t *testing.T) {
	trust, payload := testConfig().Trust, payloadFor("r-1", payment)
	signer := trust.Issuers[0]
	other := must(receipt.EncodeKey(ed25519.NewKeyFromSeed([]byte(strings.Repeat("x", ed25519.SeedSize))).Public()))
	signed := string(must(receipt.Sign(issuerKey, payload)))
	require.Contains(t, signed, signer)
	for _, trust.Issuers = range [][]string{{signer, other}, {other, signer}} {
		for _, named := range []string{signer, other, ""} {
			verified, err := must(receipt.NewVerifier(trust)).Verify([]byte(strings.Replace(signed, signer, named, 1)), payload.Claim.Action)
			require.NoError(t, err)
			assert.Equal(t, signer, verified.Signer)
		}
	}
}

func TestTheCommitOutlivesTheCaller(t *testing.T) {
	config := testConfig()
	config.Store = new(failingStore)
	ctx, hangUp := context.WithCancel(t.Context())
	require.NoError(t, must(receipt.New(config)).Do(ctx, approved("r-1"), func(context.Context, json.RawMessage) error {
		hangUp()
		return nil
	}))
}

func TestApprovalsCannotChangeTheCallOrLeakErrors(t *testing.T) {
	config, signoffErr := testConfig(), errDown
	config.Approvals = receipt.Approvals{
		Consent: func(_ context.Context, r receipt.Request) (receipt.Approval, error) {
			clear(r.Args)
			return receipt.Approval{Approved: true}, nil
		},
		Signoff: func(context.Context, receipt.Request) (receipt.Approval, error) {
			return receipt.Approval{Approved: true}, signoffErr
		},
		Issue: func(_ context.Context, r receipt.Request, _, _ receipt.Approval) (json.RawMessage, error) {
			return receipt.Sign(issuerKey, payloadFor("r-1", receipt.Call{Tool: r.Tool, Args: r.Args}))
		},
	}
	guard := must(receipt.New(config))

	refusal := refusalOf(t, guard.Do(t.Context(), payment, succeed))
	require.ErrorIs(t, refusal, errDown)
	assert.Equal(t, "signoff", refusal.Stage)
	assert.NotContains(t, marshal(t, refusal), "db.internal")

	signoffErr = nil
	require.NoError(t, guard.Do(t.Context(), payment, func(_ context.Context, args json.RawMessage) error {
		assert.JSONEq(t, string(payment.Args), string(args))
		return nil
	}))
	assert.Equal(t, "consume", refusalOf(t, guard.Do(t.Context(), payment, succeed)).Stage)
}

func TestLoopBreakerSlidesItsWindow(t *testing.T) {
	now := noon
	breaker := must(receipt.NewLoopBreaker(receipt.LoopLimits{MaxIdentical: 2, MaxEntries: 2, Now: func() time.Time { return now }}))
	for _, step := range []struct {
		second int
		tool   string
		want   receipt.Reason
	}{
		{0, "a", ""}, {1, "b", ""}, {2, "a", ""}, {3, "a", "identical_tool_loop"}, {3, "c", "circuit_capacity_exhausted"},
		{10, "a", ""}, {11, "c", ""}, {11, "a", "identical_tool_loop"}, {10, "c", "circuit_clock_rollback"},
	} {
		now = noon.Add(time.Duration(step.second) * time.Second)
		got, _ := errors.AsType[receipt.Reason](breaker.Do(t.Context(), receipt.Call{Tool: step.tool}, succeed))
		assert.Equal(t, step.want, got, step)
	}
}

// BenchmarkBind should hold its throughput as the arguments grow longer or deeper.
func BenchmarkBind(b *testing.B) {
	items := func(count int) string { return `[` + strings.Repeat(`{"sku":"A-1234567","qty":12},`, count) + `0]` }
	for _, input := range []struct{ name, args string }{
		{"3kB", items(100)},
		{"300kB", items(10_000)},
		{"15MB", items(500_000)},
		{"300kB,60-deep", strings.Repeat(`{"b":`, 60) + items(10_000) + strings.Repeat(`,"a":0}`, 60)},
	} {
		b.Run(input.name, func(b *testing.B) {
			call := receipt.Call{Tool: "pay", Args: []byte(`{"items":` + input.args + `}`)}
			b.SetBytes(int64(len(call.Args)))
			for b.Loop() {
				must(receipt.Bind("pay", call))
			}
		})
	}
}
