// Package engine schedules, sends, matches and re-runs cases. Scenarios, vector
// files and the fuzzer only make cases; every one of them is run here.
//
// [Start] starts a target, and gives a [Session]. [Session.Prepare] learns what
// the target can do in one suite, and gives a [Run]. [Run.Cases] runs all cases in
// parallel (schedule.go). An attempt sends the messages of one case, and matches the answers (attempt.go).
//
// Some faults show in no answer: a crash that follows one, or a run of the handler
// that no acceptance accounts for, which the witness file shows (witness.go). Such
// evidence always fails the run. Cases are sent again, in halves, only to name the cause (rerun.go, blame.go).
package engine
