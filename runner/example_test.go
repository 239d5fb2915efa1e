package runner_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"testing"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// newVerifier stands for your own verifier, which needs only a Check method.
func newVerifier(text []byte, clock func() time.Time) (*gtp.Verifier, error) {
	substrate, err := gtp.ParseSubstrate(text)
	substrate.Clock = clock
	return &gtp.Verifier{Substrate: substrate}, err
}

func ExampleRun() {
	report, err := runner.Run(context.Background(), runner.Reference(), runner.Options{
		Filter: runner.Filter{IDs: []string{"gtp/envelope/plainest"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Cases[0].Outcome, report.Conclusion().ExitCode())
	// Output: pass 0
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
func ExampleMiddleware() {
	target := runner.Middleware(func(text []byte, app http.Handler) (http.Handler, error) {
		substrate, err := gtp.ParseSubstrate(text)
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

func ExampleTestWith() {
	_ = func(t *testing.T) {
		runner.TestWith(t, runner.GTP(newVerifier), runner.Options{
			Filter:        runner.Filter{Suites: []string{"gtp"}},
			Options:       core.Options{Without: []string{"body"}},
			KnownFailures: "testdata/known-failures.txt",
		})
	}
}

func ExampleSpec() {
	target, options, err := runner.Spec{Gate: "./no-such-gate --verbose", With: []string{"body"}}.Open()
	if err != nil {
		log.Fatal(err)
	}
	_, err = runner.Run(context.Background(), target, runner.Options{Options: options, Filter: runner.Filter{Rules: []string{"GTP-009"}}})
	if unreachable, ok := errors.AsType[*core.Unreachable](err); ok {
		fmt.Println(unreachable.Hint)
	}
	// Output: The first word must be a program on PATH, or the path of an executable file such as ./check.
}

// A library answers the operations of docs/adapters.md. This one only canonicalizes, and thinks that there is nothing to it.
func ExampleLibrary() {
	canonicalize := func(_ context.Context, op core.Operation) (any, error) {
		return core.DecodeAnd(op, func(in struct{ Text core.Bytes }) (any, error) {
			return map[string]core.Bytes{"value": in.Text}, nil
		})
	}
	target := runner.Library("mine", core.Library{"gtp-mcp": {
		Capabilities: []string{"canonicalize"},
		Open: func(json.RawMessage) (func() core.Handler, error) {
			return func() core.Handler { return canonicalize }, nil
		},
	}})
	report, err := runner.Run(context.Background(), target, runner.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Conclusion())
	// Output: does not conform
}

func ExampleRunMatrix() {
	entries := []runner.Entry{
		{Name: "full", Reference: true},
		{Name: "no-clock", Reference: true, Spec: runner.Spec{Without: []string{"clock"}}},
	}
	matrix, err := runner.RunMatrix(context.Background(), entries, runner.MatrixOptions{Filter: runner.Filter{IDs: []string{"gtp/freshness"}}})
	if err != nil {
		log.Fatal(err)
	}
	for _, report := range matrix.Targets {
		fmt.Println(report.Target, report.Conclusion())
	}
	// Output:
	// full conforms
	// no-clock partial
}

func ExampleList() {
	selections, err := runner.List(runner.Filter{IDs: []string{"gtp/envelope/plainest"}})
	if err != nil {
		log.Fatal(err)
	}
	c := selections[0].Cases[0]
	fmt.Println(c.ID, c.Level, c.Rules)
	// Output: gtp/envelope/plainest must [GTP-INV-3]
}
