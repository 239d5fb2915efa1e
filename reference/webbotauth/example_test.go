package webbotauth_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

func ExampleVerifier() {
	_, private, _ := ed25519.GenerateKey(nil)
	key, _ := httpsig.NewKey(httpsig.Ed25519, private)

	// The site holds the agent's key.
	keys, _ := webbotauth.NewKeySet(key)
	agents, _ := webbotauth.NewAgents(map[string]*webbotauth.KeySet{"https://agent.example": keys})
	verifier, err := webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: agents})
	if err != nil {
		panic(err)
	}

	// The agent signs, and the site accepts the request once.
	signer, _ := webbotauth.NewSigner(webbotauth.SignerConfig{Key: key, Agent: "https://agent.example"})
	request := &httpsig.Message{Method: "GET", Target: "https://shop.example/items?sku=42"}
	if err := signer.Sign(request); err != nil {
		panic(err)
	}
	result := verifier.Verify(context.Background(), request)
	fmt.Println(result.Status, result.Verified()[0].Identity.Agent)
	result = verifier.Verify(context.Background(), request)
	fmt.Println(result.Status, result.Reason)
	// Output:
	// verified https://agent.example
	// invalid replay-detected
}

func ExampleSigner_Transport() {
	site := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Header.Get("Signature-Agent"))
	}))
	defer site.Close()

	_, private, _ := ed25519.GenerateKey(nil)
	key, _ := httpsig.NewKey(httpsig.Ed25519, private)
	signer, err := webbotauth.NewSigner(webbotauth.SignerConfig{Key: key, Agent: "https://agent.example"})
	if err != nil {
		panic(err)
	}
	client := http.Client{Transport: signer.Transport(nil)}
	if response, err := client.Get(site.URL); err == nil {
		_ = response.Body.Close()
	}
	// Output: sig1="https://agent.example"
}

func ExampleNewDirectory() {
	_, private, _ := ed25519.GenerateKey(nil)
	key, _ := httpsig.NewKey(httpsig.Ed25519, private)
	handler, err := webbotauth.NewDirectory(webbotauth.DirectoryConfig{Agent: "https://agent.example", Keys: []httpsig.Key{key}})
	if err != nil {
		panic(err)
	}

	url, response := "https://agent.example"+webbotauth.DirectoryPath, httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, url, nil))
	_, err = webbotauth.VerifyDirectory(url, response.Header(), response.Body.Bytes(), webbotauth.Directory00, time.Now())
	fmt.Println(response.Header().Get("Content-Type"), err)
	// Output: application/http-message-signatures-directory+json <nil>
}
