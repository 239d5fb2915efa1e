package gtp

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// Verb says what a capability does.
type Verb string

// The verbs. Only CanAct changes anything.
const (
	CanRead  Verb = "can_read"
	CanAct   Verb = "can_act"
	CanModel Verb = "can_model"
)

func (v Verb) known() bool { return v == CanRead || v == CanAct || v == CanModel }

// Reversibility says whether a write can be undone. It is empty where nobody says.
type Reversibility string

// The classes of reversibility.
const (
	Reversible   Reversibility = "reversible"
	Compensable  Reversibility = "compensable"
	Irreversible Reversibility = "irreversible"
)

func (r Reversibility) known() bool {
	return r == "" || r == Reversible || r == Compensable || r == Irreversible
}

// Driver is who speaks in a turn.
type Driver struct {
	Type  string `json:"type"`
	ID    string `json:"id"`
	KeyID string `json:"keyid"`
}

// Turn is what an envelope claims. Nothing in it is verified.
type Turn struct {
	Driver Driver
	// Session is the session's credential.
	Session string
	Slug    string
	// Capability is the bit, verb and reversibility that the turn claims for Slug.
	Capability Capability
	// BudgetLeft is nil when the turn claims no budget.
	BudgetLeft    *float64
	IntentPresent bool
	IntentFailed  bool
	Pause         bool
}

// ParseTurn reads what an envelope claims, for callers of [Decide]. It refuses
// ambiguous input. A capability that is missing or incomplete is for Decide to refuse.
func ParseTurn(e Envelope) (Turn, error) {
	known, err := e.knownFields()
	if err != nil {
		return Turn{}, err
	}
	return known.turn()
}

func (f fields) turn() (Turn, error) {
	var err error
	read := func(name string) Members {
		members, problem := f.members(name)
		if err == nil {
			err = problem
		}
		return members
	}
	read(FieldTurn)
	driver := read(FieldDriver)
	read(FieldPrincipal)
	session, capability, authority := read(FieldSession), read(FieldCapability), read(FieldAuthority)
	intent, class, mode := read(FieldIntent), Reversibility(read(FieldReversibility)["class"]), read(FieldCommit)["mode"]
	if err != nil {
		return Turn{}, err
	}

	t := Turn{
		Driver:        Driver{Type: driver["type"], ID: driver["id"], KeyID: driver["keyid"]},
		Session:       session["cred"],
		Slug:          capability["slug"],
		Capability:    Capability{Bit: -1, Verb: Verb(capability["verb"]), Reversibility: class},
		IntentPresent: intent["present"] == "true",
		IntentFailed:  strings.EqualFold(intent["verdict"], "fail"),
		Pause:         mode == "pause",
	}
	if isDigits(capability["bit"]) {
		t.Capability.Bit, _ = strconv.Atoi(capability["bit"]) // too large saturates, and is in no catalog
	}
	if claim, given := authority["budget-left"]; given {
		if !isJSONNumber(claim) {
			return Turn{}, &fieldError{FieldAuthority, fmt.Sprintf("needs a JSON number for budget-left, not %.40q", claim)}
		}
		left, _ := strconv.ParseFloat(claim, 64) // too large is infinite, and exceeds any sealed budget
		t.BudgetLeft = &left
	}
	if !class.known() {
		return Turn{}, &fieldError{FieldReversibility, fmt.Sprintf("has the unknown class %.40q", class)}
	}
	if mode != "" && mode != "auto" && mode != "pause" {
		return Turn{}, &fieldError{FieldCommit, fmt.Sprintf("has the unknown mode %.40q", mode)}
	}
	return t, nil
}

func isJSONNumber(s string) bool {
	return strings.Trim(s, "0123456789+-.eE") == "" && json.Valid([]byte(s))
}
