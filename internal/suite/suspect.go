package suite

import "github.com/gtp-conform/gtp-conform/runner/core"

// Suspect is a known fault that would explain some results. The engine tests it if there are any.
type Suspect struct {
	// Title says what a target with the fault does.
	Title string
	// Explains picks results. One that passed then shows nothing, and is blocked.
	Explains func(*core.Result) bool
	// Test returns a diagnosis if the target has the fault. Without a test, the results are proof enough.
	Test func(Try) string
}

// Try sends exchanges as one case, whatever they want, and returns their answers, or nil unless each got a verdict.
type Try func(exchanges ...Exchange) []Answer

// Answer returns the answer to one message, which is empty if there is none.
func (try Try) Answer(recipe Recipe) Answer {
	return append(try(Exchange{Recipe: recipe}), Answer{})[0]
}

// Accepts reports whether a message goes ahead.
func (try Try) Accepts(recipe Recipe) bool { return try.Answer(recipe).Verdict == Accepted }
