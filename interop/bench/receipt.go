//go:build unix

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
)

func receipts() {
	for _, c := range []struct {
		issuers, items, earlier int
		what                    string
	}{{1, 1, 0, ""}, {1, 1, 100_000, ", after 100,000 calls"}, {1, 100, 0, ", 3 kB of arguments"}, {4, 1, 0, ", 4 issuers in turn"}} {
		keys := newKeys(c.issuers)
		config := receipt.Config{AllowEphemeral: true, Trust: receipt.Trust{Tier: receipt.Software}}
		for _, key := range keys {
			config.Trust.Issuers = append(config.Trust.Issuers, must(receipt.EncodeKey(public(key))))
		}
		guard, issued := must(receipt.New(config)), 0
		arguments := `{"amount":25,"items":[` + strings.TrimSuffix(strings.Repeat(`{"sku":"A-1234567","qty":12},`, c.items), ",") + `]`
		action := must(receipt.Bind("refund", receipt.Call{Tool: "refund", Args: []byte(arguments + "}")})).Action
		calls := func(n int) side {
			return checking(n, func(i int) receipt.Call {
				issued++
				signed := must(receipt.Sign(keys[i%c.issuers], receipt.Payload{
					ReceiptID: "r-" + strconv.Itoa(issued), Subject: "agent-1", CreatedAt: time.Now(),
					Claim: receipt.Claim{Action: action, Outcome: "allow"},
				}))
				return receipt.Call{Tool: "refund", Args: fmt.Appendf(nil, `%s,"__ep":{"receipt":%s}}`, arguments, signed)}
			}, func(call receipt.Call) error {
				return guard.Do(context.Background(), call, func(context.Context, json.RawMessage) error { return nil })
			})
		}
		calls(c.earlier + 1)()
		times := medians(calls(batch), standardVerify(250))
		costs("Guarded receipt call, software tier"+c.what, times[0], standard, times[1], 2)
	}
}
