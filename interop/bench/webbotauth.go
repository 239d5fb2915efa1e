//go:build unix

package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// agents signs in the legacy form, which is the only one that npm's library reads.
// Ours also checks the agent and records the nonce, and that library does neither.
func agents() {
	for _, n := range []int{1, 100} {
		var (
			signers []*webbotauth.Signer
			peers   []npmRequest
		)
		request := func(i int) *http.Request {
			r := must(http.NewRequest(http.MethodGet, "https://shop.example/items?sku=42", nil))
			check(signers[i%n].SignRequest(r))
			return r
		}
		published := map[string]*webbotauth.KeySet{}
		for i, private := range newKeys(n) {
			key := must(httpsig.NewKey(httpsig.Ed25519, private))
			agent := fmt.Sprintf("https://agent-%d.example", i)
			published[agent] = must(webbotauth.NewKeySet(key))
			signers = append(signers, must(webbotauth.NewSigner(webbotauth.SignerConfig{
				Key: key, Agent: agent, Form: webbotauth.Legacy, Lifetime: time.Hour,
			})))
			peers = append(peers, forNPM(request(i), must(webbotauth.Thumbprint(key)), public(private)))
		}
		verifier := must(webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: must(webbotauth.NewAgents(published))}))
		times := medians(checking(batch, request, func(r *http.Request) error {
			if result := verifier.Verify(context.Background(), httpsig.RequestHead(r)); result.Status != webbotauth.Verified {
				return fmt.Errorf("the request is %s: %w", result.Status, result.Reason)
			}
			return nil
		}), npm("web-bot-auth", peers))
		faster("Web Bot Auth request, "+count(n, "agent"), times[0], "npm web-bot-auth", times[1], 2)
	}
}
