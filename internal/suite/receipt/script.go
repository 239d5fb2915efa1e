package receipt

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cucumber/godog"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt/guardscript"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// script is a scenario as far as it has been read.
type script struct {
	setup caseSetup
	// misconfigured is true of a guard that may refuse everything, so that there is no control.
	misconfigured bool
	// call and activation are what steps speak of.
	call       callRecipe
	activation activationRecipe
	control    *suite.Exchange
	calls      int
	scenario.Timeline
}

func (s *script) begin(tool string) {
	s.calls++
	s.call = valid(tool, strconv.Itoa(s.calls))
	s.call.Receipt.Created += s.At
	if s.setup.Live {
		s.call.Live, s.call.Control = true, ""
	}
	if s.control == nil {
		s.keepAsControl()
	}
}

func (s *script) keepAsControl() { s.control = &suite.Exchange{Recipe: s.call.clone(), Want: runs} }

// setArgs also takes the canonical form that a scenario gives, in which {U+XXXX} stands for a character.
func (s *script) setArgs(args, canonical string) (err error) {
	s.call.Args = args
	s.call.Receipt.Args, err = scenario.Text(canonical)
	return err
}

func (s *script) setEnvelope(article string) {
	s.call.Envelope = ""
	if article == "a" {
		s.call.Envelope = s.call.Receipt.ID
	}
}

func (s *script) option(path, value string) {
	s.setup.Edits = append(s.setup.Edits, memberEdit{path, value})
}

func (s *script) canAsk() {
	const yes = `{"return":{"approved":true}}`
	s.option("guard.adapters", `{"consent":`+yes+`,"signoff":`+yes+`,"issue":{"return":{}}}`)
}

func (s *script) approve(names, form string) {
	s.call.Receipt.Signoffs, s.call.Receipt.Evidence = nil, form
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || r == ' ' }) {
		s.call.Receipt.Signoffs = append(s.call.Receipt.Signoffs, signoffRecipe{By: name})
	}
}

// signoff changes the signoff of an approver.
func (s *script) signoff(name string, change func(*signoffRecipe)) error {
	signoffs := s.call.Receipt.Signoffs
	at := slices.IndexFunc(signoffs, func(s signoffRecipe) bool { return s.By == name })
	if at < 0 {
		return errors.New(name + " is not among the approvers")
	}
	change(&signoffs[at])
	return nil
}

func (s *script) flaw(name, flaw string) error {
	return s.signoff(name, func(s *signoffRecipe) { s.Flaw = flaw })
}

func (s *script) role(name, role string) error {
	return s.signoff(name, func(s *signoffRecipe) { s.Role = role })
}

func (s *script) signedEarlier(name string, seconds int) error {
	return s.signoff(name, func(s *signoffRecipe) { s.Earlier = seconds })
}

func (s *script) editPlan(part, path, value string) {
	s.activation.Plan = append(s.activation.Plan, memberEdit{planParts[part] + path, value})
}

func (s *script) fail(part string) {
	faults := &s.call.Faults
	byPart := map[string]*string{"tool": &faults.Tool, "reservation": &faults.Reserve, "append": &faults.Append, "commit": &faults.Commit}
	*byPart[part] = "throw"
}

// present sends the call. A fault lasts for one presentation, and so does a GTP envelope.
func (s *script) present(times int) {
	s.SendAtOnce(times, func() suite.Recipe {
		if s.call.Envelope != "" {
			s.call.Envelope = strconv.Itoa(len(s.Exchanges) + 1)
		}
		return s.call.clone()
	})
	s.call.Faults = guardscript.Faults{}
}

func (s *script) presented(times, outcome string) error {
	count, _ := strconv.Atoi(times) // 0 if none is given
	for range min(max(count, 1), scenario.MaxCopies) {
		s.present(1)
	}
	return s.expect(outcome)
}

// presentMany sends calls of the current tool at once, each with a receipt of its own.
func (s *script) presentMany(count int) {
	s.SendAtOnce(count, func() suite.Recipe {
		s.begin(s.call.Tool)
		return s.call.clone()
	})
}

func (s *script) others(count int) {
	other := valid("pay", "other")
	other.Receipt.Created += s.At
	s.SendTraffic(count, other, runs)
}

// check sends a recipe that is no call, with the sound one of its kind as the control.
func (s *script) check(recipe, sound suite.Recipe) {
	s.control = &suite.Exchange{Recipe: sound, Want: accepted}
	s.Send(recipe)
}

func (s *script) demand() {
	sound := valid("pay", "1")
	sound.Demand, sound.Receipt.Before = true, []memberEdit{{"payload.claim.action_type", `"{family}"`}}
	sound.Receipt.Signoffs = []signoffRecipe{{By: "ana"}} // in case the guard wants class A
	call := s.call.clone()
	call.Demand, call.Receipt.Before = true, slices.Concat(sound.Receipt.Before, call.Receipt.Before)
	s.check(call, sound)
}

func (s *script) expect(outcome string) error {
	wants, prefer, err := readOutcomes(outcome)
	return errors.Join(err, s.Expect(wants, prefer))
}

func (s *script) expectOne(others string) error {
	wants, prefer, err := readOutcomes(others)
	return errors.Join(err, s.ExpectOne(runs, wants, prefer))
}

// expectFacts narrows the last outcome to an answer that has every fact in the table.
func (s *script) expectFacts(table *godog.Table) error {
	x, err := s.Last()
	if err != nil {
		return err
	}
	call, isCall := x.Recipe.(callRecipe)
	if !isCall {
		return errors.New("this step follows the outcome of a call")
	}
	facts := scenario.Facts(table)
	call.Facts = slices.Sorted(maps.Keys(facts))
	x.Recipe = call
	for i, want := range x.Want {
		x.Want[i] = suite.Want{Verdict: want.Verdict, Facts: facts, Explicit: true}
	}
	return nil
}

func (s *script) expectLedger(table *godog.Table) error {
	facts, last := scenario.Facts(table), s.call.clone()
	last.Facts = slices.Sorted(maps.Keys(facts))
	s.Send(ledgerRecipe{last})
	return s.Expect([]suite.Want{{Verdict: suite.Accepted, Facts: facts, Explicit: true}}, nil)
}

func finish(s *script, c *suite.Case) (err error) {
	c.Exchanges = s.Exchanges
	// A case that wants no refusal needs no control, and is often its own.
	if !s.misconfigured && slices.ContainsFunc(c.Exchanges, func(x suite.Exchange) bool { return suite.Allows(x.Want, suite.Refused) }) {
		c.Control = s.control
	}
	if s.setup.Gateway {
		s.setup.Activation = s.activation
	}
	if s.setup.Gateway || s.setup.Live || s.setup.Edits != nil {
		c.Setup, err = plainjson.Marshal(s.setup)
	}
	return err
}
