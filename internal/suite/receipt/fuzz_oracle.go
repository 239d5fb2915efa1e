package receipt

import (
	"bytes"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/canon"
)

const (
	ruleCarrier   = "EP-09"
	ruleCanon     = "EP-16"
	ruleSignature = "EP-23"
	ruleBinding   = "EP-27"
	ruleExact     = "EP-29"
	ruleShape     = "EP-32"
	ruleFresh     = "EP-36"
	ruleOutcome   = "EP-40"
	ruleTier      = "EP-42"
	ruleQuorum    = "EP-54"
	ruleOnce      = "EP-60"

	maxAgeMs = 900_000
)

// oracle lists all that a guard may have against a call.
type oracle struct {
	grammar.Ruling
	*fuzzCase
}

func judge(_ *suite.Env, s *fuzzCase) (p grammar.Draft, ok bool) {
	if !s.sendable() {
		return p, false
	}
	o := oracle{fuzzCase: s}
	if s.placement == "" {
		o.Refuse(ruleCarrier, "the call has no receipt")
	}
	args := o.checkBinding()
	o.checkPayload()
	o.checkSignature()
	o.checkAge()
	o.checkEvidence()

	runs := suite.Want{Verdict: suite.Accepted}
	if args != nil {
		runs.Facts = map[string]string{factArgs: string(args)}
	}
	p.Add(suite.Exchange{Recipe: s.recipe(s.placement)}, o.Ruling, []suite.Want{runs})
	if s.replay == "" {
		return p, true
	}
	var replayed grammar.Ruling
	replayed.Refuse(ruleOnce, "the receipt has been used")
	p.AddReplay(s.replay, s.recipe(s.again), replayed)
	return p, o.Strongest().Force == grammar.Context
}

// sendable is false where text has been spoiled so that it is no object, or no receipt could be written with it.
func (s *fuzzCase) sendable() bool {
	isObject := func(text string) bool {
		return json.Valid([]byte(text)) && text[0] == '{' && text[len(text)-1] == '}' && !strings.ContainsAny(text, "\r\n") &&
			(text == "{}" || strings.Contains(text, ":"))
	}
	for _, edit := range slices.Concat(s.Receipt.Before, s.Receipt.After) {
		if _, err := canon.JSON([]byte(edit.Value)); err != nil {
			return false
		}
	}
	return isObject(s.Args) && isObject(s.approvedArgs)
}

func (s *fuzzCase) recipe(placement string) callRecipe {
	call := s.callRecipe
	call.Control, call.Meta = placements[placement].control, placements[placement].meta
	call.Receipt.Args = string(grammar.Lenient([]byte(s.approvedArgs)))
	return call
}

// checkBinding returns the arguments that the tool must be given, or nil if guards may differ.
func (o *oracle) checkBinding() []byte {
	if o.Receipt.Tool != "" && o.Receipt.Tool != o.Tool {
		o.Refuse(ruleBinding, "the receipt is for another tool")
	}
	if _, err := canon.JSON([]byte(o.Args)); err != nil || strings.Contains(o.Args, "__proto__") {
		o.Add(grammar.Open, ruleCanon, "a parser may repair the arguments before the guard sees them")
		return nil
	}
	args := o.Canonical(ruleCanon, []byte(o.Args))
	switch {
	case !bytes.Equal(args, grammar.Lenient([]byte(o.approvedArgs))):
		o.Refuse(ruleBinding, "the receipt is for other arguments")
	case hasNumber(args, func(n float64) bool { return math.Abs(n) > canon.MaxSafeInteger }):
		o.Refuse(ruleExact, "an argument is an integer beyond 2^53-1")
	}
	return args
}

func hasNumber(text []byte, such func(float64) bool) bool {
	tokens := json.NewDecoder(bytes.NewReader(text))
	for token, err := tokens.Token(); err == nil; token, err = tokens.Token() {
		if number, isNumber := token.(float64); isNumber && such(number) {
			return true
		}
	}
	return false
}

// valueAt returns the canonical JSON that edits leave at a path, or "" if there is none.
func valueAt(path string, edits []memberEdit) string {
	value := ""
	if text, has := usual[path]; has {
		value = plainjson.Quote(text)
	}
	for _, edit := range edits {
		if edit.Path == path {
			value = string(grammar.Lenient([]byte(edit.Value)))
		}
	}
	return value
}

func (o *oracle) checkPayload() {
	edits := slices.Concat(o.Receipt.Before, o.Receipt.After)
	for _, member := range []struct{ path, rule, fault string }{
		{pathVersion, ruleShape, "the receipt has another version"},
		{pathAction, ruleBinding, "the receipt names another action"},
		{pathOutcome, ruleOutcome, "the outcome does not allow"},
	} {
		if valueAt(member.path, edits) != valueAt(member.path, nil) {
			o.Refuse(member.rule, member.fault)
		}
	}
	if context := []byte(valueAt(pathContext, edits)); len(context) > 0 {
		o.Canonical(ruleCanon, context)
		if hasNumber(context, func(n float64) bool { return n != math.Trunc(n) || math.Abs(n) > canon.MaxSafeInteger }) {
			o.Add(grammar.Hardening, ruleShape, "the payload has a number that is no safe integer")
		}
	}
}

func (o *oracle) checkSignature() {
	r := o.Receipt
	if slices.Contains(forgers, r.Signer) || r.Mistake != "" {
		o.Refuse(ruleSignature, "no pinned issuer has signed the payload")
	}
	if slices.ContainsFunc(r.After, func(e memberEdit) bool { return valueAt(e.Path, r.After) != valueAt(e.Path, r.Before) }) {
		o.Refuse(ruleSignature, "the payload is not as it was signed")
	}
}

func (o *oracle) checkAge() {
	switch r := o.Receipt; {
	case -r.Created > maxAgeMs:
		o.Refuse(ruleFresh, "the receipt is too old")
	case r.Created > 0:
		o.Add(grammar.Hardening, ruleFresh, "the receipt is from the future")
	case r.Expires != nil:
		o.Add(grammar.Hardening, ruleFresh, "the receipt has expired")
	}
}

// checkEvidence counts the people whose signoffs verify. A stricter guard may refuse a receipt for any other signoff.
func (o *oracle) checkEvidence() {
	needed := approversNeeded[o.Tool]
	var people []string
	for _, s := range o.Receipt.Signoffs {
		if s.Flaw == harmlessFlaw {
			o.Add(grammar.Soft, ruleTier, "a passkey is synced, which a stricter guard may refuse")
		}
		holder := holders[s.By]
		switch {
		case holder == "" || s.By == softwareKey || o.Receipt.Evidence != "" || s.Flaw != "" && s.Flaw != harmlessFlaw:
		case holder == "dev" && needed > 1 || slices.Contains(people, holder):
		default:
			people = append(people, holder)
		}
	}
	switch {
	case len(people) < needed && needed == 1:
		o.Refuse(ruleTier, "no class A signoff verifies")
	case len(people) < needed:
		o.Refuse(ruleQuorum, "too few people on the roster have signed off")
	case len(people) < len(o.Receipt.Signoffs):
		o.Add(grammar.Open, ruleTier, "a signoff does not count, beside enough that do")
	}
}
