// Package engine schedules, sends, matches and re-runs cases. Scenarios, vector
// files and the fuzzer only make cases; every one of them is run here.
//
// [Start] starts a target, and gives a [Session]. [Session.Prepare] learns what
// the target can do in one suite, and gives a [Run]. [Run.Cases] then works in
// three layers:
//
//   - A trial sends the messages of one case, and matches the answers (trial.go).
//   - A play is the trial of a case and of its control, judged as a result.
//     All cases are first played in parallel (schedule.go).
//   - An inquiry plays again, one at a time, the cases that may have suffered
//     for another's doing, or done harm that showed only later (blame.go, isolate.go).
//
// Harm is a crash of the target, or a run of its handler after a refusal, which
// the witness file shows (witness.go). A suspect is a case that may have done it.
package engine
