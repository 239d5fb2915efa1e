//go:build unix

package main

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/yaronf/httpsign"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// newKeys returns keys that have never been used, so that no row inherits another's tables.
func newKeys(n int) []ed25519.PrivateKey {
	keys := make([]ed25519.PrivateKey, n)
	for i := range keys {
		_, keys[i], _ = ed25519.GenerateKey(nil)
	}
	return keys
}

func public(key ed25519.PrivateKey) ed25519.PublicKey { return key.Public().(ed25519.PublicKey) }

func rfc9421() {
	for _, c := range []struct{ keys, extraFields int }{{1, 0}, {100, 0}, {100, 24}, {1000, 0}} {
		verifier := httpsig.Verifier{Keys: httpsig.Keys{}, MaxAge: time.Hour}
		var (
			requests []*http.Request
			peers    []*httpsign.Verifier
			inNode   []npmRequest
		)
		for i, key := range newKeys(c.keys) {
			id := "key-" + strconv.Itoa(i)
			r := must(http.NewRequest(http.MethodGet, "https://shop.example/orders/"+id+"?page=2&sort=date", nil))
			r.Header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
			r.Header.Set("Content-Type", "application/json")
			covered := []string{"date"}
			for n := range c.extraFields {
				covered = append(covered, fmt.Sprintf("x-context-%d", n))
				r.Header.Set(covered[n+1], strings.Repeat("value ", 25)+id)
			}
			signer := httpsig.Signer{Key: must(httpsig.NewKey(httpsig.Ed25519, key)), KeyID: id, Components: httpsig.Components(covered...)}
			check(signer.SignRequest(r))
			verifier.Keys.(httpsig.Keys)[id] = must(httpsig.NewKey(httpsig.Ed25519, public(key)))
			config := httpsign.NewVerifyConfig().SetKeyID(id).SetNotOlderThan(time.Hour)
			peers = append(peers,
				must(httpsign.NewEd25519Verifier(public(key), config, httpsign.Headers("@method", "@authority", "@path", "@query"))))
			requests = append(requests, r)
			inNode = append(inNode, forNPM(r, id, public(key)))
		}
		n := max(batch, 20*c.keys)
		times := medians(
			timing(n, func() func(int) error {
				return func(i int) error {
					_, err := verifier.Verify(must(httpsig.FromRequest(requests[i%c.keys])))
					return err
				}
			}),
			timing(batch, func() func(int) error {
				return func(i int) error { return httpsign.VerifyRequest("sig1", *peers[i%c.keys], requests[i%c.keys]) }
			}),
			npm("http-message-signatures", inNode),
		)
		what := fmt.Sprintf("RFC 9421 Ed25519 request, %s, %d components", count(c.keys, "key"), 6+c.extraFields)
		faster(what, times[0], "yaronf/httpsign", times[1], 2)
		faster(what, times[0], "npm http-message-signatures", times[2], 4)
	}
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
