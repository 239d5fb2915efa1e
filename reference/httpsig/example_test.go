package httpsig_test

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// A client signs a request, and a server verifies it.
func Example() {
	public, private, _ := ed25519.GenerateKey(nil)
	signingKey, _ := httpsig.NewKey(httpsig.Ed25519, private)
	trustedKey, _ := httpsig.NewKey(httpsig.Ed25519, public)

	verifier := httpsig.Verifier{Keys: httpsig.Keys{"client-1": trustedKey}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		message, err := httpsig.FromRequest(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		signatures, err := verifier.Verify(message)
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnauthorized)
			return
		}
		fmt.Println(signatures[0].Params.Get("keyid"), "signed", signatures[0].Components)
	}))
	defer server.Close()

	request, _ := http.NewRequest(http.MethodPost, server.URL+"/orders", strings.NewReader(`{"sku":7}`))
	signer := httpsig.Signer{Key: signingKey, KeyID: "client-1"}
	if err := signer.SignRequest(request); err != nil {
		log.Print(err)
		return
	}
	if response, err := server.Client().Do(request); err == nil {
		fmt.Println(response.Status)
		_ = response.Body.Close()
	}
	// Output:
	// client-1 signed ["@method" "@authority" "@path" "@query" "content-digest"]
	// 200 OK
}

func ExampleBase() {
	message := &httpsig.Message{Method: "GET", Scheme: "https", Target: "/stock?name=green+tea"}
	message.Header.Add("Host", "Shop.example:443")
	message.Header.Add("Priority", "u=1,   i")

	input, _ := httpsig.ParseInput(`("@authority" "@query-param";name="name" "priority";sf);created=1618884473`)
	base, _ := httpsig.Base(message, input, nil)
	fmt.Println(string(base))
	// Output:
	// "@authority": shop.example
	// "@query-param";name="name": green%20tea
	// "priority";sf: u=1, i
	// "@signature-params": ("@authority" "@query-param";name="name" "priority";sf);created=1618884473
}

func ExampleVerifier_Verify() {
	key, _ := httpsig.NewKey(httpsig.HMACSHA256, []byte("an example secret, 32 bytes long"))
	message := &httpsig.Message{Method: "DELETE", Target: "https://shop.example/orders/7"}
	signer := httpsig.Signer{Key: key, KeyID: "shared"}
	if _, err := signer.Sign(message); err != nil {
		log.Fatal(err)
	}

	verifier := httpsig.Verifier{
		Keys:       httpsig.Keys{"shared": key},
		Components: httpsig.Components("authorization"),
	}
	_, err := verifier.Verify(message)
	fmt.Println(errors.Is(err, httpsig.ErrCoverage))
	fmt.Println(err)
	// Output:
	// true
	// insufficient-coverage: "authorization": it must be covered
}
