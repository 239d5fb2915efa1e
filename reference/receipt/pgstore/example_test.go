package pgstore_test

import (
	"context"
	"log"
	"os"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/gtp-conform/gtp-conform/reference/receipt"
	"github.com/gtp-conform/gtp-conform/reference/receipt/pgstore"
)

func Example() {
	ctx := context.Background()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	if err := pgstore.Install(ctx, pool, "shop"); err != nil {
		log.Fatal(err)
	}
	store, err := pgstore.Open(ctx, pool, "shop")
	if err != nil {
		log.Fatal(err)
	}
	if _, err := receipt.New(receipt.Config{Store: store, Trust: receipt.Trust{Issuers: []string{os.Getenv("ISSUER_KEY")}}}); err != nil {
		log.Fatal(err)
	}
}
