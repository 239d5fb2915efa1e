//go:build unix

package main

import (
	"math/rand"
	"net/http"
	"testing"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
)

// FuzzMiddleware is what the group "fuzz" times.
func FuzzMiddleware(f *testing.F) {
	random := rand.New(rand.NewSource(2))
	for i := range fuzzSeeds {
		seed := make([]byte, 256)
		random.Read(seed)
		f.Add(uint8(i), seed)
	}
	fuzz.Test(f, runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		substrate, err := gtp.ParseSubstrate(text)
		return (&gtp.Verifier{Substrate: substrate}).Middleware(app), err
	}))
}
