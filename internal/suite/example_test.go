package suite_test

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// A target need not name a rule, but one that it names must be right.
func ExampleWant_Matches() {
	want := suite.Want{Verdict: suite.Refused, Status: 401, Rules: []string{"GTP-011"}}
	fmt.Println(want.Matches(suite.Answer{Verdict: suite.Refused, Status: 401}))
	fmt.Println(want.Matches(suite.Answer{Verdict: suite.Refused, Status: 401, Rule: "GTP-005"}))
	// Output:
	// true
	// false
}
