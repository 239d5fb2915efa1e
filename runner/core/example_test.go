package core_test

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// A target need not name a rule, but one that it names must be right.
func ExampleWant_Matches() {
	want := core.Want{Verdict: core.Refused, Status: 401, Rules: []string{"GTP-011"}}
	fmt.Println(want.Matches(core.Answer{Verdict: core.Refused, Status: 401}))
	fmt.Println(want.Matches(core.Answer{Verdict: core.Refused, Status: 401, Rule: "GTP-005"}))
	// Output:
	// true
	// false
}

// A must case that was skipped is never counted as a pass.
func ExampleReport_Conclusion() {
	must := core.About{Level: core.Must}
	report := core.Report{Cases: []core.Result{{About: must, Outcome: core.Pass}, {About: must, Outcome: core.Skipped}}}
	fmt.Println(report.Conclusion(), report.Conclusion().ExitCode())
	// Output: partial 0
}

// Against a real application, nothing is sent that could execute a write.
func ExampleDeployment_Permit() {
	shop := core.Deployment{Routes: []core.Route{
		{Role: core.Read, Method: "GET", Path: "/stock"},
		{Role: core.Write, Method: "POST", Path: "/cart"},
	}}
	fmt.Println(shop.Permit(core.Message{Request: &core.Request{Method: "GET", Target: "/stock?sku=1"}}))
	fmt.Println(shop.Permit(core.Message{Request: &core.Request{Method: "POST", Target: "/cart"}}))
	fmt.Println(shop.Permit(core.Message{Request: &core.Request{Method: "GET", Target: "/admin"}}))
	// Output:
	// <nil>
	// POST /cart could execute a write, signed or not, so nothing is sent to it without --allow-writes
	// it is for a route that is not listed
}
