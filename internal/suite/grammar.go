package suite

import gofuzz "github.com/google/gofuzz"

// Grammar makes the fuzzer's cases for one operation of a suite. Package grammar builds them.
type Grammar struct {
	// Op is the operation, and Weight is its share of the suite's cases.
	Op     string
	Weight int
	// Rule is that of a case in which the oracle sees no other.
	Rule string
	// Reaches names the code that the cases test. Grammars that reach the same code share their findings.
	Reaches string

	// Draw returns a new plan, and Vary one that differs from another in one change.
	Draw func(gofuzz.Continue) Plan
	Vary func(gofuzz.Continue, Plan) Plan
	// Labels names the changes of a plan.
	Labels func(Plan) []string
	// Build returns the case that a plan makes for a target, or false if that is not worth sending.
	Build func(*Env, Plan) (Fuzzed, bool)
	// Sees, if set, returns the reasons that the oracle sees in a scenario, as it does in a fuzzed case.
	Sees func(*Env, *Case) []string
}

// Plan is the changes that make one case, in order. Shrinking a finding is only taking changes out of its plan.
type Plan []Change

// Change is one step away from the valid message.
type Change struct {
	// Kind is the index of its kind in the grammar, and Part is one of that kind's parts.
	Kind int
	Part string
	// Text is free. Shrinking may cut anything out of it.
	Text string
	// N makes any other choice, such as a position.
	N int
}

// Splice inserts a change's text into another, between two characters.
func (c Change) Splice(text string) string {
	runes := []rune(text)
	at := c.N % (len(runes) + 1)
	return string(runes[:at]) + c.Text + string(runes[at:])
}

// Fuzzed is the case that a plan makes.
type Fuzzed struct {
	Plan Plan
	Case Case
	// Reasons name what the oracle saw in it. Refusals counts those for which it should be stopped, and Doubts
	// those for which it may be. A hold counts only beside a fault: a target that misreads anything else may miss the hold.
	Reasons          []string
	Refusals, Doubts int
	// Ways name the ways in that it takes. They are among its reasons.
	Ways []string
}
