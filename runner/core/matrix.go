package core

import (
	"slices"
	"time"
)

// Results are those of one target or of several: a [*Report] or a [*Matrix].
type Results interface {
	Conclusion() Conclusion
	// Matrix returns the results as a matrix, which for a report has one target.
	Matrix() *Matrix
}

// Matrix is the result of running several targets side by side.
type Matrix struct {
	// Format is [ReportFormat].
	Format int `json:"format"`
	// Tool is the version of gtp-conform.
	Tool string `json:"tool"`
	// Command repeats the run.
	Command string    `json:"command,omitempty"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Incomplete marks a run that was interrupted.
	Incomplete bool `json:"incomplete,omitempty"`
	// Targets has a report for each target, whose Target is its name. That of a
	// target which could not be tested has an Error and no cases.
	Targets []*Report `json:"targets"`
	Grids   []Grid    `json:"grids,omitempty"`
}

// Grid shows, for one suite, what each target's verifier made of each target's signatures.
type Grid struct {
	Suite   string `json:"suite"`
	Profile string `json:"profile,omitempty"`
	Cells   []Cell `json:"cells"`
}

// Cell is one signer's signatures as one verifier took them. Both are named as in [Matrix.Targets].
type Cell struct {
	Signer   string `json:"signer"`
	Verifier string `json:"verifier"`
	Accepted int    `json:"accepted"`
	Sent     int    `json:"sent"`
	// Refusal says which signature was the first not accepted, and what the verifier answered.
	Refusal string `json:"refusal,omitempty"`
}

// Matrix implements [Results].
func (m *Matrix) Matrix() *Matrix { return m }

// Matrix implements [Results].
func (r *Report) Matrix() *Matrix {
	return &Matrix{
		Format: r.Format, Tool: r.Tool, Command: r.Command, Started: r.Started, Seconds: r.Seconds,
		Incomplete: r.Incomplete, Targets: []*Report{r},
	}
}

// Conclusion is the worst of the targets' own. The grids have no part in it,
// since a refusal there does not say which side is wrong.
func (m *Matrix) Conclusion() Conclusion {
	if m.Incomplete || len(m.Targets) == 0 {
		return NotRun
	}
	order, worst := []Conclusion{Conforms, Partial, DoesNotConform, NotRun}, 0
	for _, r := range m.Targets {
		worst = max(worst, slices.Index(order, r.Conclusion()))
	}
	return order[worst]
}

// MakeReproducible takes out all that differs between two runs in which the
// targets behave alike: times, the release, and text that may hold a key, a nonce or a path.
func (m *Matrix) MakeReproducible() {
	m.Tool, m.Started, m.Seconds = "", time.Time{}, 0
	for _, r := range m.Targets {
		r.Tool, r.Started, r.Seconds = "", time.Time{}, 0
		for i, result := range r.Cases {
			r.Cases[i].Flooded = 0
			if f := result.Failure; f != nil {
				r.Cases[i].Failure = &Failure{Scenario: f.Scenario, Wanted: f.Wanted, Got: f.Got, Again: f.Again}
			}
		}
	}
}
