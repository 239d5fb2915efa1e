package gtp

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var (
	malformed    = observed(fault(ruleSyntax, "is refused with 400"))
	notAllowed   = fault("GTP-006", "is refused with 403")
	notTrusted   = fault("GTP-INV-6", "is refused with 403")
	beyondParent = fault("GTP-INV-2", "is refused with 403")
	spent        = fault("GTP-INV-1", "is refused with 402")
	overclaimed  = fault("GTP-010", "is refused with 403")
	noIntent     = fault("GTP-005", "is refused with 403")
	intentFailed = observed(grammar.Note{
		Force: grammar.Fault, Rule: "GTP-005", Want: []suite.Want{{Verdict: suite.Refused, Status: 403, Rules: []string{"GTP-005"}}},
	})
	wrongClass = fault("GTP-009", "is refused with 403")
	held       = grammar.Note{Force: grammar.Hold, Rule: "GTP-007", Want: fault("GTP-007", "is held with 423").Want}
)

// observed marks a check that the protocol's documents do not describe, so that only stopping the turn is a must.
func observed(n grammar.Note) grammar.Note {
	n.Basis, n.Loose = core.Observed, true
	return n
}

// checkAuthority makes the checks from the session on.
func (o *oracle) checkAuthority() {
	entry, listed := o.checkCapability()
	claimed := o.claimedBudget()
	if claim := o.members[ref.FieldSession]; claim != nil {
		if session, exists := o.substrate.Sessions.(ref.Sessions)[claim["cred"]]; exists {
			o.checkSession(session, entry, listed, claimed)
		} else if claim["cred"] == "" || strings.Contains(claim["cred"], "'") {
			o.note(incomplete, "the session is not named")
		} else {
			o.note(unidentified, "the session is unknown")
		}
	}
	write := listed && entry.Verb == ref.CanAct
	o.checkIntent(write)
	o.checkCommit(entry, write)
}

// checkCapability returns the catalog's entry for the slug, if there is one.
func (o *oracle) checkCapability() (ref.Capability, bool) {
	claim := o.members[ref.FieldCapability]
	if claim == nil {
		return ref.Capability{}, false
	}
	entry, listed := o.substrate.Catalog[claim["slug"]]
	text, hasBit := claim["bit"]
	bit, err := strconv.ParseFloat(text, 64)
	switch verb := ref.Verb(claim["verb"]); {
	case claim["slug"] == "" || !hasBit || !slices.Contains([]ref.Verb{ref.CanRead, ref.CanAct, ref.CanModel}, verb):
		o.note(either(malformed, notAllowed), "the capability lacks a slug, a bit or a known verb")
	case !listed:
		o.note(notAllowed, "the slug is not in the catalog")
	case verb != entry.Verb:
		o.note(notAllowed, "the catalog gives another verb")
	}
	switch {
	case !hasBit:
	case !digits.MatchString(text):
		o.Add(grammar.Hardening, ruleSyntax, "the bit is not plain digits")
		if listed && err == nil && bit == float64(entry.Bit) {
			o.Add(grammar.Context, "", "read as any number it is the right one")
		}
	case len(text) > 1 && text[0] == '0':
		o.Add(grammar.Open, ruleSyntax, "a number has a leading zero")
	case err != nil || bit > math.MaxInt32:
		o.note(grammar.Note{Force: grammar.Fault, Rule: notAllowed.Rule}, "the bit is huge")
	case listed && int(bit) != entry.Bit:
		o.note(notAllowed, "the catalog gives another bit")
	}
	return entry, listed
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

// claimedBudget is 0 if the turn makes no claim that every verifier reads alike.
func (o *oracle) claimedBudget() float64 {
	const exactDigits = 15
	text, given := o.members[ref.FieldAuthority]["budget-left"]
	claim, err := strconv.ParseFloat(text, 64)
	switch {
	case !given:
	case !jsonNumber.MatchString(text):
		o.Add(grammar.Hardening, ruleSyntax, "budget-left is not a JSON number")
	case err != nil || text[0] == '-' || len(text) > exactDigits:
		o.Add(grammar.Open, ruleSyntax, "budget-left is negative or beyond a double")
	default:
		return claim
	}
	return 0
}

func (o *oracle) checkSession(session ref.Session, entry ref.Capability, listed bool, claimed float64) {
	// The driver is the key's own, or the turn has been faulted already.
	trust := session.Trust[Drivers[o.turn.Key].ID]
	if listed && !session.Mask.Has(entry.Bit) {
		o.note(notAllowed, "the session does not allow the capability")
	}
	if listed && !trust.Has(entry.Bit) {
		o.note(notTrusted, "the driver is not trusted with the capability")
	}
	if session.Parent != nil && !trust.Within(*session.Parent) {
		o.note(beyondParent, "the driver holds more than its parent")
	} else if session.Parent != nil {
		o.Add(grammar.Context, beyondParent.Rule, "the driver is within its parent")
	}
	if Drivers[o.turn.Key].Type == "human" {
		o.Add(grammar.Context, "", "the driver is a human")
	}
	if session.Budget == nil {
		return
	}
	if *session.Budget <= 0 {
		o.note(spent, "the budget is spent")
	}
	if _, given := o.members[ref.FieldAuthority]["budget-left"]; given && claimed > *session.Budget {
		o.note(overclaimed, "the turn claims more budget than is sealed")
	} else if given && claimed == *session.Budget {
		o.Add(grammar.Context, overclaimed.Rule, "the turn claims exactly the sealed budget")
	}
}

func (o *oracle) checkIntent(write bool) {
	intent := o.members[ref.FieldIntent]
	if intent == nil {
		return
	}
	present := intent["present"] == "true"
	if write && !present {
		o.note(noIntent, "a write has no intent")
	}
	switch verdict := intent["verdict"]; {
	case verdict == "fail" && present:
		o.note(intentFailed, "the intent failed")
	case verdict == "fail":
		o.Add(grammar.Hardening, noIntent.Rule, "an intent that is not present failed")
	case strings.EqualFold(verdict, "fail"):
		o.Add(grammar.Hardening, noIntent.Rule, "the intent failed, in other letter case")
	}
}

func (o *oracle) checkCommit(entry ref.Capability, write bool) {
	text, given := o.members[ref.FieldReversibility]["class"]
	class := ref.Reversibility(text)
	switch {
	case !given:
	case class == "":
		o.Add(grammar.Open, wrongClass.Rule, "the class is empty")
	case !slices.Contains([]ref.Reversibility{ref.Reversible, ref.Compensable, ref.Irreversible}, class):
		o.Add(grammar.Hardening, ruleSyntax, "the class is unknown")
	case entry.Reversibility != "" && class != entry.Reversibility:
		o.note(wrongClass, "the catalog gives another class")
	case entry.Reversibility == "" && class == ref.Irreversible && write:
		o.Add(grammar.Hardening, held.Rule, "a write calls itself irreversible")
	}

	if write && entry.Reversibility == ref.Irreversible {
		o.note(held, "the write is irreversible")
	}
	switch mode := o.members[ref.FieldCommit]["mode"]; {
	case mode == "pause" && write:
		o.note(observed(held), "the write asks to pause")
	case mode != "" && mode != "auto" && mode != "pause":
		o.Add(grammar.Hardening, ruleSyntax, "the mode is unknown")
	}
}
