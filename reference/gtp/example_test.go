package gtp_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
)

func Example() {
	public, private, _ := ed25519.GenerateKey(nil)
	verifier := &gtp.Verifier{Substrate: gtp.Substrate{
		Keys:     map[string]gtp.Key{"k1": {Public: public, DriverID: "clerk", DriverType: "agent"}},
		Sessions: gtp.Sessions{"open": {Mask: gtp.MaskOf(4), Trust: map[string]gtp.Mask{"clerk": gtp.MaskOf(4)}}},
		Catalog:  gtp.Catalog{"refund.send": {Bit: 4, Verb: gtp.CanAct, Reversibility: gtp.Irreversible}},
	}}

	envelope, err := gtp.Signer{Key: private, KeyID: "k1"}.Sign(gtp.Envelope{Method: "POST", Path: "/refunds", Fields: map[string]string{
		gtp.FieldDriver:     `type=agent; id="clerk"; keyid="k1"`,
		gtp.FieldSession:    `cred="open"`,
		gtp.FieldCapability: `slug="refund.send"; verb=can_act; bit=4`,
		gtp.FieldIntent:     `present=true`,
	}})
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		result, err := verifier.Check(context.Background(), envelope)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result.GoesAhead(), result.Verdict.HTTPCode, result.Verdict.Detail)
	}
	// Output:
	// false 423 the write is held for approval
	// false 401 the nonce has been used
}

func ExampleVerifier_Require() {
	verifier, mux := newVerifier(), http.NewServeMux()
	serve := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		result, _ := gtp.FromContext(r.Context())
		fmt.Println(result.Driver.ID, "uses", result.Slug)
	})
	mux.Handle("POST /stock", verifier.Require("stock.read", serve))
	mux.Handle("POST /refunds", verifier.Require("refund.send", serve))

	for _, path := range []string{"/stock", "/refunds"} {
		request, response := httptest.NewRequest(http.MethodPost, path, strings.NewReader(`{"sku":"A-1"}`)), httptest.NewRecorder()
		if err := signer.SignRequest(request, fieldsWith(nil)); err != nil { // a turn that uses stock.read
			log.Fatal(err)
		}
		mux.ServeHTTP(response, request)
		fmt.Println(path, response.Code)
	}
	// Output:
	// clerk uses stock.read
	// /stock 200
	// /refunds 403
}

// A caller that has established the driver and the session by other means needs only the decision.
func ExampleDecide() {
	turn, err := gtp.ParseTurn(gtp.Envelope{Fields: map[string]string{
		gtp.FieldDriver:     `type=agent; id="clerk"`,
		gtp.FieldCapability: `slug="refund.send"; verb=can_act; bit=4`,
		gtp.FieldIntent:     `present=true`,
	}})
	if err != nil {
		log.Fatal(err)
	}
	session := gtp.Session{Mask: gtp.MaskOf(4), Trust: map[string]gtp.Mask{"clerk": gtp.MaskOf(4)}}
	catalog := gtp.Catalog{"refund.send": {Bit: 4, Verb: gtp.CanAct, Reversibility: gtp.Irreversible}}
	verdict := gtp.Decide(turn, session, catalog, "L1")
	fmt.Println(verdict.Status, verdict.HTTPCode, verdict.Rule)
	// Output: PAUSED 423 GTP-007
}
