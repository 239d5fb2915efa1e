package core

import "time"

// DefaultTimeout is far above the second or so that `npx` takes to start on a busy machine.
const DefaultTimeout = 10 * time.Second

// StartLimit is how long a target may take to start, given the time-out for
// one exchange. `go run` and a cold JVM need more than any one answer does.
func StartLimit(timeout time.Duration) time.Duration { return 3 * timeout }

// DefaultLinger is well above the 1 ms after its answer in which a Node handler
// follows a forgotten return, and the 15 ms in which a Node process is seen to end.
const DefaultLinger = 100 * time.Millisecond

// Options say how to test a target. The zero value is usable.
type Options struct {
	// Keys are fresh if nil.
	Keys     *Keys
	Settings Settings
	// With and Without add to and take from the target's capabilities.
	With, Without []string
	// Timeout bounds each exchange. It is DefaultTimeout if zero.
	Timeout time.Duration
	// Linger is how long after its answer a message is still held to account for
	// a crash, or for a run of the handler. It is DefaultLinger if zero.
	Linger time.Duration
	// Jobs is how many cases run at once. It is twice the number of processors if zero.
	Jobs int
	// Quick sends a small set of cases, for use between edits. It does not go with Thorough.
	Quick bool
	// Thorough adds what takes minutes: a flood of 100,000 nonces, and a replay just before a real window closes.
	Thorough bool
	// Wait is how long from the start the target may take to give its first verdict.
	Wait time.Duration
	// Secrets are header values that no result or error may show, even if the target echoes them.
	Secrets []string
}
