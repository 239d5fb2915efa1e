package runner_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"testing"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
)

// newVerifier stands for your own verifier, which needs only a Check method.
func newVerifier(text []byte, clock func() time.Time) (*gtp.Verifier, error) {
	substrate, err := gtp.ParseSubstrate(text)
	substrate.Clock = clock
	return &gtp.Verifier{Substrate: substrate}, err
}

func ExampleGTP() {
	report, err := runner.Run(context.Background(), runner.GTP(newVerifier), runner.Options{
		Filter: runner.Filter{Suites: []string{"gtp"}, Rules: []string{"GTP-009"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Conclusion())
	// Output: conforms
}

// This gate forgets to check GET requests.
func ExampleHandler() {
	target := runner.Handler(func(text []byte) (http.Handler, error) {
		substrate, err := gtp.ParseSubstrate(text)
		app := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
		mux := http.NewServeMux()
		mux.Handle("/", (&gtp.Verifier{Substrate: substrate}).Middleware(app))
		mux.Handle("GET /", app)
		return mux, err
	})
	report, err := runner.Run(context.Background(), target, runner.Options{
		Filter: runner.Filter{Suites: []string{"gtp"}, IDs: []string{"gtp/envelope/none-get", "gtp/envelope/none-put"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, result := range report.Cases {
		fmt.Println(result.ID, result.Outcome)
	}
	// Output:
	// gtp/envelope/none-get fail
	// gtp/envelope/none-put pass
}

func ExampleTest() {
	// In a _test.go file, this is func TestConformance(t *testing.T).
	_ = func(t *testing.T) {
		runner.Test(t, runner.GTP(newVerifier))
	}
}
