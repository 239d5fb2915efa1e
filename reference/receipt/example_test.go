package receipt_test

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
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
