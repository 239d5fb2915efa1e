package reports_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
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
	// | Suite | Verdict | Pass | Fail | Warn | Skip |
	// |---|---|--:|--:|--:|--:|
	// | `gtp` | ✅ conforms | 1 |  |  |  |
}
