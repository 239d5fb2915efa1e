package gate_test

import (
	"net/http"
	"testing"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
)

var gate = runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
	substrate, err := gtp.ParseSubstrate(text)
	return (&gtp.Verifier{Substrate: substrate}).Middleware(app), err
})

func TestGate(t *testing.T) {
	runner.TestWith(t, gate, runner.Options{Filter: runner.Filter{IDs: []string{"gtp/commit"}}})
}

func FuzzGate(f *testing.F) { fuzz.Test(f, gate) }
