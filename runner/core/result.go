package core

import (
	"cmp"
	"slices"
)

// Outcome is how a case ended.
type Outcome string

// The outcomes.
const (
	// Pass is an acceptable answer, for an acceptable reason.
	Pass Outcome = "pass"
	// Fail is another answer to a must case.
	Fail Outcome = "fail"
	// Warn is another answer to a should case, or a target that one broke.
	Warn Outcome = "warn"
	// Error is a target that crashed, hung or gave no verdict on a must case. It is never a refusal.
	Error Outcome = "error"
	// Blocked shows nothing, because the target does not accept the valid message either.
	Blocked Outcome = "blocked"
	// Skipped could not be run. It never counts as a pass.
	Skipped Outcome = "skip"
	// Known failed exactly as the known-failures file records.
	Known Outcome = "known"
)

// Result is what became of one case.
type Result struct {
	About
	Outcome Outcome `json:"outcome"`
	// Reason says why the case was skipped or blocked.
	Reason string `json:"reason,omitempty"`
	// Inapplicable marks a skipped case that has no meaning for this kind of target.
	Inapplicable bool `json:"inapplicable,omitempty"`
	// LetThrough marks the worst result: something went ahead that should not have.
	LetThrough bool `json:"letThrough,omitempty"`
	// NewCase marks a failure that is no regression: its case is newer than the known-failures file.
	NewCase bool `json:"newCase,omitempty"`
	// Finding marks a case that the fuzzer has saved. Even a warning from it fails the run.
	Finding bool `json:"finding,omitempty"`
	// Flooded is how many valid messages went ahead in the case's flood, if it has one.
	Flooded int `json:"flooded,omitempty"`
	// Cause says what the target does. Failures with the same one probably have one fault behind them. A diagnosis may say more.
	Cause string `json:"cause,omitempty"`
	// Rank counts a run's failures from 1, cause by cause, with the one to start with first.
	Rank    int      `json:"rank,omitempty"`
	Failure *Failure `json:"failure,omitempty"`
}

// Failure shows the exchange that went wrong.
type Failure struct {
	Scenario []string `json:"scenario,omitempty"`
	// Message counts from 1, of Messages in the case.
	Message  int    `json:"message"`
	Messages int    `json:"messages"`
	Sent     []Line `json:"sent,omitempty"`
	// Wire is the bytes sent and Base is their signature base, both cut to a bound.
	Wire   Bytes       `json:"wire,omitempty"`
	Base   Bytes       `json:"base,omitempty"`
	Wanted string      `json:"wanted"`
	Kind   FailureKind `json:"kind,omitempty"`
	// WantedVerdicts lists the verdicts that would have done, and Verdict is the one that came, if any.
	WantedVerdicts []string `json:"wantedVerdicts,omitempty"`
	Verdict        string   `json:"verdict,omitempty"`
	// Answer is Got without what depends on the case: the verdict with its status, rule and code, or how the target broke.
	Answer string `json:"answer,omitempty"`
	// Got is the same in every run that fails in the same way. Detail is the rest.
	Got    string `json:"got"`
	Detail string `json:"detail,omitempty"`
	Diff   *Diff  `json:"diff,omitempty"`
	// Versions are those of the carrier's protocol in which the case failed, if that has versions.
	Versions []string `json:"versions,omitempty"`
	// Log is the end of the target's stderr.
	Log string `json:"log,omitempty"`
	// NeedsOthers marks a failure that the case does not show when it runs alone.
	NeedsOthers bool `json:"needsOthers,omitempty"`
	// Again is the command that repeats this failure.
	Again string `json:"again,omitempty"`
	// Reproduction is set for the first failure of a cause.
	Reproduction *Reproduction `json:"reproduction,omitempty"`
}

// Reproduction shows a failure to somebody who lacks the runner. Its messages are made again, with published test keys.
type Reproduction struct {
	// Spec links to the source of the rule.
	Spec string `json:"spec,omitempty"`
	// Setup is what the target is started on, and Time is the Unix time that its clock must show.
	Setup string `json:"setup,omitempty"`
	Time  int64  `json:"time,omitempty"`
	// Messages ends with the one that went wrong, whose signature base is Base. They are cut to a bound.
	Messages []string `json:"messages,omitempty"`
	Base     string   `json:"base,omitempty"`
	// Script sends them whole, from a POSIX shell.
	Script string `json:"script,omitempty"`
}

// WorseFirst orders failures. Those that fail a run come first, then warnings, then known failures. Then they
// go by rank, or else by what went wrong: something let through, a crash, a wrongful refusal, the form of an answer.
func WorseFirst(a, b Result) int {
	tier := func(r Result) int { return slices.Index([]Outcome{Warn, Known}, r.Outcome) }
	harm := func(r Result) int {
		refuses := slices.Contains(r.Failure.WantedVerdicts, "accepted") && r.Failure.Verdict != "accepted"
		return slices.Index([]bool{r.LetThrough, r.Failure.Kind != "" && r.Failure.Kind.Broke(), refuses && r.Outcome != Blocked, refuses, true}, true)
	}
	return cmp.Or(cmp.Compare(tier(a), tier(b)), cmp.Compare(a.Rank, b.Rank), cmp.Compare(harm(a), harm(b)))
}

// FailureKind says in what way an exchange went wrong.
type FailureKind string

// The kinds of failure.
const (
	// WrongAnswer is a verdict, but not a wanted one.
	WrongAnswer FailureKind = "wrong-answer"
	// HandlerRan is a refusal or a hold after which the handler ran.
	HandlerRan FailureKind = "handler-ran"
	// NoVerdict is a reply that holds none, such as a status of 500.
	NoVerdict FailureKind = "no-verdict"
	// NoReply is a target that hung up, or sent something that is no reply.
	NoReply  FailureKind = "no-reply"
	TimedOut FailureKind = "timed-out"
	Crashed  FailureKind = "crashed"
	// NotStarted is a target that would not start on the case's set-up.
	NotStarted FailureKind = "not-started"
)

// Broke reports whether the target gave no verdict.
func (k FailureKind) Broke() bool { return k != WrongAnswer && k != HandlerRan }

// FailsRun reports whether the result makes the run fail.
func (r Result) FailsRun(strict bool) bool {
	switch r.Outcome {
	case Fail, Error:
		return true
	case Blocked:
		return r.Level == Must
	default:
		return (strict || r.Finding) && r.Outcome == Warn
	}
}
