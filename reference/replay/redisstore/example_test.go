package redisstore_test

import (
	"context"
	"log"
	"net/http"
	"os"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay/redisstore"
)

// Every gate that opens the same Redis accepts a turn once between them.
func Example() {
	substrate, err := gtp.LoadSubstrate("substrate.json")
	if err != nil {
		log.Fatal(err)
	}
	nonces, err := redisstore.Open(context.Background(), os.Getenv("REDIS_URL"), redisstore.Options{Horizon: 2 * substrate.Window})
	if err != nil {
		log.Fatal(err)
	}
	verifier := &gtp.Verifier{Substrate: substrate, Nonces: nonces}
	http.Handle("GET /stock/", verifier.Require("stock.read", http.FileServer(http.Dir("public"))))
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}
