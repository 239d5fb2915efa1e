package discovery_test

import (
	"context"
	"crypto/ed25519"
	"fmt"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/discovery"
)

func ExampleClient() {
	keys, err := discovery.New(discovery.Config{Allow: []string{"https://agent.example" + webbotauth.DirectoryPath}})
	if err != nil {
		panic(err)
	}
	verifier, _ := webbotauth.NewVerifier(webbotauth.Config{Policy: webbotauth.DraftPolicy(), Keys: keys})

	// An agent that is not on the list causes no traffic.
	_, private, _ := ed25519.GenerateKey(nil)
	key, _ := httpsig.NewKey(httpsig.Ed25519, private)
	stranger, _ := webbotauth.NewSigner(webbotauth.SignerConfig{Key: key, Agent: "https://stranger.example"})
	request := &httpsig.Message{Method: "GET", Target: "https://shop.example/"}
	_ = stranger.Sign(request)
	result := verifier.Verify(context.Background(), request)
	fmt.Println(result.Status, result.Reason)
	// Output: unverified unknown-key
}
