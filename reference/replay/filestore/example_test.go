package filestore_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/replay/filestore"
)

func Example() {
	dir, err := os.MkdirTemp("", "nonces")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	now := time.Now()
	for range 2 { // as two processes would
		store := filestore.New(filepath.Join(dir, "nonces.json"))
		fmt.Println(store.Use(context.Background(), "n1", now, now.Add(5*time.Minute)))
	}
	// Output:
	// true <nil>
	// false <nil>
}
