package receipt_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/receipttest"
)

func ExampleGuard() {
	public, private, _ := ed25519.GenerateKey(nil)
	issuer, _ := receipt.EncodeKey(public)
	guard, _ := receipt.New(receipt.Config{
		Trust:          receipt.Trust{Issuers: []string{issuer}, Tier: receipt.Software},
		AllowEphemeral: true, // a real server sets Store instead
	})
	refund := func(args string) error {
		call := receipt.Call{Tool: "refund", Args: json.RawMessage(args)}
		return guard.Do(context.Background(), call, func(_ context.Context, args json.RawMessage) error {
			fmt.Printf("refunding %s\n", args)
			return nil
		})
	}

	// The refusal names the action, and the issuer signs for exactly that.
	refusal, _ := errors.AsType[*receipt.Refusal](refund(`{"amount": 25}`))
	signed, _ := receipt.Sign(private, receipt.Payload{
		ReceiptID: "r-1", Subject: "agent-1", CreatedAt: time.Now(),
		Claim: receipt.Claim{Action: refusal.Required.Action, Outcome: "allow"},
	})

	for _, amount := range []int{2500, 25, 25} {
		fmt.Println(refund(fmt.Sprintf(`{"amount": %d, "__ep": {"receipt": %s}}`, amount, signed)))
	}
	// Output:
	// emilia_receipt_required: The receipt does not release this call (action_mismatch).
	// refunding {"amount":25}
	// <nil>
	// emilia_receipt_required: The receipt does not release this call (replay_refused).
}

func ExampleNewGateway() {
	// The owner signs a plan that protects "wire".
	public, private, _ := ed25519.GenerateKey(nil)
	ownerKey, _ := receipt.EncodeKey(public)
	plan := receipttest.Activation(time.Now(), time.Now().Add(time.Hour), receipttest.Action("wire", "payment.wire", "class_a"))
	artifact := receipttest.SignActivation(private, plan)

	// The gateway has been told which plan to expect, and from whom.
	pins := receipt.Pins{
		Digest: receipttest.Hash(artifact), OwnerID: "owner:shop", OwnerKeyID: "key:owner",
		TenantID: "tenant:shop", GatewayID: "gateway:shop",
	}
	activation, _ := receipt.VerifyActivation(receipttest.Canonical(artifact), receipt.ActivationTrust{
		Keys:     map[string]receipt.OwnerKey{pins.OwnerKeyID: {OwnerID: pins.OwnerID, PublicKey: ownerKey}},
		Expected: receipt.Expected{ActivationID: "activation:1", TenantID: pins.TenantID, GatewayID: pins.GatewayID, OwnerID: pins.OwnerID},
	})
	gateway, _ := receipt.NewGateway(activation, pins, []string{"search"}, receipt.Config{
		Store: new(durableMemory), // a real gateway has pgstore's, and sets Trust
	})

	for _, tool := range []string{"search", "wire", "purge"} {
		err := gateway.Do(context.Background(), receipt.Call{Tool: tool}, func(context.Context, json.RawMessage) error {
			fmt.Println(tool, "runs")
			return nil
		})
		if refusal, refused := errors.AsType[*receipt.Refusal](err); refused {
			family, _, _ := strings.Cut(refusal.Required.Action, ":")
			fmt.Println(tool, "needs a receipt for", family)
		}
	}
	// Output:
	// search runs
	// wire needs a receipt for payment.wire
	// purge needs a receipt for purge
}

func ExampleLiveGuard() {
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path)
		fmt.Fprint(w, `{"receipt_id": "tr_1", "decision": "allow", "status": "consumed"}`) // yes to everything
	}))
	defer service.Close()

	guard, _ := receipt.NewLiveGuard(receipt.LiveConfig{
		URL: service.URL, APIKey: "secret", System: "shop",
		Describe: func(call receipt.Call) (receipt.LiveAction, error) {
			var args struct{ Order string }
			err := json.Unmarshal(call.Args, &args)
			return receipt.LiveAction{Target: args.Order}, err
		},
		Observe: func(context.Context, receipt.LiveAction) (json.RawMessage, error) {
			return json.RawMessage(`{"refunded": true}`), nil // as read back from the books
		},
	})
	call := receipt.Call{Tool: "refund", Args: json.RawMessage(`{"order": "o-7"}`)}
	fmt.Println(guard.Do(context.Background(), call, func(_ context.Context, args json.RawMessage) error {
		fmt.Printf("refunding %s\n", args)
		return nil
	}))
	// Output:
	// POST /api/v1/trust-receipts
	// POST /api/v1/trust-receipts/tr_1/consume
	// refunding {"order":"o-7"}
	// POST /api/v1/trust-receipts/tr_1/execution
	// <nil>
}

func ExampleBind() {
	binding, _ := receipt.Bind("payment.release", receipt.Call{Tool: "release_payment"})
	fmt.Printf("%.30s…\n", binding.Action)
	// Output: payment.release:sha256:39a5f71…
}

func ExampleLoopBreaker() {
	breaker, _ := receipt.NewLoopBreaker(receipt.LoopLimits{MaxIdentical: 1, Window: time.Hour})
	search := func(context.Context, json.RawMessage) error { return nil }
	for range 2 {
		fmt.Println(breaker.Do(context.Background(), receipt.Call{Tool: "search"}, search))
	}
	// Output:
	// <nil>
	// emilia_identical_tool_loop: The same call was repeated too often.
}

func ExampleVerifyChain() {
	var store receipt.Memory
	for _, tool := range []string{"refund", "ship", "refund"} {
		_ = store.Append(context.Background(), receipt.Entry{Tool: tool})
	}
	entries := store.Entries()
	_, err := receipt.VerifyChain(append(entries[:1], entries[2]))
	fmt.Println(err)
	// Output: the ledger is broken at entry 1: sequence_gap
}
