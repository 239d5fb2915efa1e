package core

import (
	"slices"
	"time"
)

// ReportFormat is the version of a report's JSON.
const ReportFormat = 1

// Report is the result of one run against one target.
type Report struct {
	Format int `json:"format"`
	// Tool is the version of gtp-conform.
	Tool    string  `json:"tool"`
	Target  string  `json:"target"`
	Carrier Carrier `json:"carrier,omitempty"`
	// Versions are those of the carrier's protocol in which the target was tested, if that has versions.
	Versions []string `json:"versions,omitempty"`
	// Command repeats the run.
	Command string    `json:"command,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Strict makes warnings fail the run, and skipped must cases.
	Strict bool `json:"strict,omitempty"`
	// OnlyFailed marks a run of only the cases that failed last time.
	OnlyFailed bool `json:"onlyFailed,omitempty"`
	// Quick marks a run that left out most cases.
	Quick bool `json:"quick,omitempty"`
	// Incomplete marks a run that was interrupted.
	Incomplete bool `json:"incomplete,omitempty"`
	// Error says why the target could not be tested at all.
	Error  string        `json:"error,omitempty"`
	Suites []SuiteReport `json:"suites"`
	Rules  []Rule        `json:"rules"`
	// Diagnoses each name one cause that makes the run fail, and what to do about it.
	Diagnoses []string `json:"diagnoses,omitempty"`
	// KnownFailures names the known-failures file, and Stale lists where it does not describe the run.
	KnownFailures string  `json:"knownFailures,omitempty"`
	Stale         []Stale `json:"stale,omitempty"`
	// Notes say what the run could not see.
	Notes []string `json:"notes,omitempty"`
	Cases []Result `json:"cases"`
}

// Stale is a case on which a run and its known-failures file disagree. It fails the run.
type Stale struct {
	ID string `json:"id"`
	// Line is that of the case's entry, if it has one.
	Line int `json:"line,omitempty"`
	// Problem completes a sentence that starts with the id.
	Problem string `json:"problem"`
}

// SuiteReport says how one suite was run.
type SuiteReport struct {
	Name string `json:"name"`
	// Version is a digest of the suite's cases.
	Version      string   `json:"version"`
	Capabilities []string `json:"capabilities"`
	// Profile names the application profile that the suite ran under. Found is its YAML, if it was found by trying.
	Profile string `json:"profile,omitempty"`
	Found   string `json:"found,omitempty"`
	// Unchecked names the optional checks that the target lacks altogether.
	Unchecked []string `json:"unchecked,omitempty"`
	// ExtraRuns counts the runs of the handler for messages that were stopped, beyond those of the cases that failed for it.
	ExtraRuns int `json:"extraRuns,omitempty"`
}

// Conclusion is a run in one word.
type Conclusion string

// The conclusions.
const (
	Conforms Conclusion = "conforms"
	// Partial passed all that was run, but must cases were skipped.
	Partial        Conclusion = "partial"
	DoesNotConform Conclusion = "does not conform"
	// NotRun was interrupted, or had no case that it could run.
	NotRun Conclusion = "could not run"
)

// Conclusion sums up the run.
func (r *Report) Conclusion() Conclusion {
	switch {
	case r.Incomplete || r.Error != "":
		return NotRun
	case len(r.Diagnoses) > 0 || len(r.Stale) > 0 || slices.ContainsFunc(r.Cases, func(c Result) bool { return c.FailsRun(r.Strict) }):
		return DoesNotConform
	case !slices.ContainsFunc(r.Cases, func(c Result) bool { return c.Outcome != Skipped && c.Outcome != Blocked }):
		return NotRun
	case r.FailsForGaps():
		return DoesNotConform
	case slices.ContainsFunc(r.Cases, Result.LeavesGap):
		return Partial
	default:
		return Conforms
	}
}

// FailsForGaps reports whether a strict run has skipped must cases. A known-failures file says for itself which may be skipped.
func (r *Report) FailsForGaps() bool {
	return r.Strict && r.KnownFailures == "" && slices.ContainsFunc(r.Cases, Result.LeavesGap)
}

// LeavesGap reports whether a must case that applies to the target was skipped.
func (r Result) LeavesGap() bool { return r.Outcome == Skipped && r.Level == Must && !r.Inapplicable }

// ExitCode is 0 for a target that conforms, 1 for one that does not, and 2 when that is not known.
func (c Conclusion) ExitCode() int {
	switch c {
	case Conforms, Partial:
		return 0
	case DoesNotConform:
		return 1
	default:
		return 2
	}
}

// Tally counts results by outcome.
type Tally map[Outcome]int

// Tally counts all of the run's results.
func (r *Report) Tally() Tally {
	tally := Tally{}
	for _, c := range r.Cases {
		tally[c.Outcome]++
	}
	return tally
}
