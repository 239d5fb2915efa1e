package core_test

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// A must case that was skipped is never counted as a pass.
func ExampleReport_Conclusion() {
	must := core.About{Level: core.Must}
	report := core.Report{Cases: []core.Result{{About: must, Outcome: core.Pass}, {About: must, Outcome: core.Skipped}}}
	fmt.Println(report.Conclusion(), report.Conclusion().ExitCode())
	// Output: partial 0
}
