package reports_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func ExampleMarkdown() {
	options := runner.Options{Filter: runner.Filter{IDs: []string{"gtp/envelope/plainest"}}}
	report, err := runner.Run(context.Background(), runner.Reference(), options)
	if err != nil {
		log.Fatal(err)
	}
	var text strings.Builder
	if err := reports.Markdown(&text, report); err != nil {
		log.Fatal(err)
	}
	summary, _, _ := strings.Cut(text.String(), "<details>")
	fmt.Print(summary)
	// Output:
	// ## ✅ Conforms
	//
	// `the built-in reference`: 1 passed, 0 failed.
	//
	// | Suite | Conclusion | Pass | Fail | Warn | Skip |
	// |---|---|--:|--:|--:|--:|
	// | `gtp` | ✅ conforms | 1 |  |  |  |
}

func ExampleCauses() {
	failed := func(id, claim string) core.Result {
		return core.Result{About: core.About{ID: id, Claim: claim}, Outcome: core.Fail, Failure: &core.Failure{Got: "accepted"}}
	}
	report := &core.Report{Cases: []core.Result{
		failed("gtp/freshness/too-old", "A turn is fresh"),
		failed("gtp/replay/replayed", "A nonce is good once"),
		failed("gtp/freshness/too-new", "A turn is fresh"),
	}}
	for _, cause := range reports.Causes(report) {
		fmt.Println(len(cause), cause.Summary())
	}
	// Output:
	// 2 Breaks: A turn is fresh
	// 1 Breaks: A nonce is good once
}
