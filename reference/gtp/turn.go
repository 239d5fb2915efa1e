package gtp

import (
	"cmp"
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
	ID     string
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

// turn reads the claims of the fields. With an error it gives only the turn's id, for the refusal to name.
func (f fields) turn() (Turn, error) {
	var ambiguity error
	read := func(name string) Members {
		members, err := f.members(name)
		ambiguity = cmp.Or(ambiguity, err)
		return members
	}
	id, driver := read(FieldTurn)["id"], read(FieldDriver)
	read(FieldPrincipal) // nothing in it counts, but it must be well formed
	session, capability := read(FieldSession), read(FieldCapability)
	budget, claimsBudget := read(FieldAuthority)["budget-left"]
	intent := read(FieldIntent)
	class := Reversibility(read(FieldReversibility)["class"])
	mode := read(FieldCommit)["mode"]

	switch {
	case ambiguity != nil:
		return Turn{ID: id}, ambiguity
	case claimsBudget && !isJSONNumber(budget):
		return Turn{ID: id}, &fieldError{FieldAuthority, fmt.Sprintf("needs a JSON number for budget-left, not %.40q", budget)}
	case !class.known():
		return Turn{ID: id}, &fieldError{FieldReversibility, fmt.Sprintf("has the unknown class %.40q", class)}
	case mode != "" && mode != "auto" && mode != "pause":
		return Turn{ID: id}, &fieldError{FieldCommit, fmt.Sprintf("has the unknown mode %.40q", mode)}
	}

	t := Turn{
		ID:            id,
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
	if claimsBudget {
		left, _ := strconv.ParseFloat(budget, 64) // too large is infinite, and exceeds any sealed budget
		t.BudgetLeft = &left
	}
	return t, nil
}

func isJSONNumber(s string) bool {
	return strings.Trim(s, "0123456789+-.eE") == "" && json.Valid([]byte(s))
}
