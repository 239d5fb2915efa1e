package receipt

import "github.com/gtp-conform/gtp-conform/internal/suite"

var starter = suite.Starter{
	Docs:    "receipt-guard.md",
	Trusts:  "{guard, tools}",
	Input:   "call of a tool, with its receipt",
	Output:  `{"outcome": "ran", "tool_ran": true, "tool_args"}, or {"outcome": "refused", "tool_ran": false, "refusal"}`,
	More:    "Add what else the library has: gtp-conform list capabilities --suite " + Name,
	Refusal: "the guard's refusal object",
	Tools:   "tools",
}
