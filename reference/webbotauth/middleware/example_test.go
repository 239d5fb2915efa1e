package middleware_test

import (
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/middleware"
)

func ExampleEnforce() {
	_, private, _ := ed25519.GenerateKey(nil)
	key, _ := httpsig.NewKey(httpsig.Ed25519, private)

	// The site knows one agent's key, and serves only what is verified.
	keys, _ := webbotauth.NewKeySet(key)
	agents, _ := webbotauth.NewAgents(map[string]*webbotauth.KeySet{"https://agent.example": keys})
	verifier, _ := webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: agents})
	shop := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		outcome, _ := middleware.FromContext(r.Context())
		fmt.Println("serving", outcome.Result.Verified()[0].Identity.Agent)
	})
	server := httptest.NewUnstartedServer(nil)
	site := middleware.Config{Verifier: verifier, Origins: []string{"https://" + server.Listener.Addr().String()}}
	server.Config.Handler, _ = middleware.Enforce(site, middleware.Enforcement{}, shop)
	server.StartTLS()
	defer server.Close()

	// The agent calls, and then someone who does not sign.
	signer, _ := webbotauth.NewSigner(webbotauth.SignerConfig{Key: key, Agent: "https://agent.example"})
	anonymous := server.Client()
	for _, client := range []*http.Client{{Transport: signer.Transport(anonymous.Transport)}, anonymous} {
		if response, err := client.Get(server.URL + "/items"); err == nil {
			fmt.Println(response.Status)
			_ = response.Body.Close()
		}
	}
	// Output:
	// serving https://agent.example
	// 200 OK
	// 403 Forbidden
}
