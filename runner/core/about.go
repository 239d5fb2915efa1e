package core

// Level says what a failure costs.
type Level string

// A must case fails the run. A should case only warns.
const (
	Must   Level = "must"
	Should Level = "should"
)

// Basis says where a requirement comes from.
type Basis string

// The bases of a requirement.
const (
	// Promised is in the protocol's own documents.
	Promised Basis = "promised"
	// Observed is the wire behaviour of the protocol's original implementation.
	Observed Basis = "observed"
	// Hardening is this project's advice.
	Hardening Basis = "hardening"
	// Unconfirmed is a reading that could not be checked.
	Unconfirmed Basis = "unconfirmed"
)

// Rule is a requirement that results are counted by.
type Rule struct {
	ID    string `json:"id"`
	Suite string `json:"suite"`
	Says  string `json:"says"`
}

// About describes a case to people. It is the same in a case file and in a report.
type About struct {
	// ID is suite/topic/name, and never changes.
	ID    string   `json:"id"`
	Suite string   `json:"suite"`
	Rules []string `json:"rules"`
	Level Level    `json:"level"`
	Basis Basis    `json:"basis"`
	Title string   `json:"title"`
	// Claim is the sentence of the protocol that the case is an example of.
	Claim string `json:"claim,omitempty"`
	// Hint says how implementations usually get it wrong.
	Hint string `json:"hint,omitempty"`
	// Source is file:line.
	Source string `json:"source,omitempty"`
	// Races marks a case that a faulty target may pass by luck.
	Races bool `json:"races,omitempty"`
	// Provisional marks a case whose bytes depend on an unconfirmed reading.
	Provisional bool `json:"provisional,omitempty"`
}
