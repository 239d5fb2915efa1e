package receipt

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cucumber/godog"

	"github.com/gtp-conform/gtp-conform/internal/guardscript"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// script is a scenario as far as it has been read.
type script struct {
	setup Setup
	// misconfigured is true of a guard that may refuse everything, so that there is no control.
	misconfigured bool
	// call and activation are what steps speak of.
	call       Call
	activation Activation
	control    *core.Exchange
	calls      int
	// at is the time on the case's clock, in milliseconds.
	at        int64
	exchanges []core.Exchange
}

func (s *script) begin(tool string) {
	s.calls++
	s.call = valid(tool, strconv.Itoa(s.calls))
	s.call.Receipt.Created += s.at
	if s.control == nil {
		s.keepAsControl()
	}
}

func (s *script) keepAsControl() { s.control = &core.Exchange{Recipe: s.call.clone(), Want: runs} }

func (s *script) option(path, value string) { s.setup.Edits = append(s.setup.Edits, Edit{path, value}) }

func (s *script) canAsk() {
	const yes = `{"return":{"approved":true}}`
	s.option("guard.adapters", `{"consent":`+yes+`,"signoff":`+yes+`,"issue":{"return":{}}}`)
}

func (s *script) approve(names, form string) {
	s.call.Receipt.Signoffs, s.call.Receipt.Evidence = nil, form
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || r == ' ' }) {
		s.call.Receipt.Signoffs = append(s.call.Receipt.Signoffs, Signoff{By: name})
	}
}

func (s *script) flaw(name, flaw string) error {
	signoffs := s.call.Receipt.Signoffs
	at := slices.IndexFunc(signoffs, func(s Signoff) bool { return s.By == name })
	if at < 0 {
		return errors.New(name + " is not among the approvers")
	}
	signoffs[at].Flaw = flaw
	return nil
}

func (s *script) fail(part string) {
	faults := &s.call.Faults
	*map[string]*string{"tool": &faults.Tool, "reservation": &faults.Reserve, "append": &faults.Append, "commit": &faults.Commit}[part] = "throw"
}

func (s *script) send(recipe core.Recipe, together bool) {
	s.exchanges = append(s.exchanges, core.Exchange{Recipe: recipe, At: s.at, Together: together})
}

// present sends the call. A fault lasts for one presentation, and so does a GTP envelope.
func (s *script) present(times int) {
	for i := range min(times, 1000) {
		if s.call.Envelope != "" {
			s.call.Envelope = strconv.Itoa(len(s.exchanges) + 1)
		}
		s.send(s.call.clone(), i > 0)
	}
	s.call.Faults = guardscript.Faults{}
}

func (s *script) presented(times, outcome string) error {
	count, _ := strconv.Atoi(times) // 0 if none is given
	for range min(max(count, 1), 1000) {
		s.present(1)
	}
	return s.expect(outcome)
}

func (s *script) others(count int) {
	other := valid("pay", "other")
	other.Receipt.Created += s.at
	s.exchanges = append(s.exchanges, core.Exchange{Recipe: other, At: s.at, Repeat: count, Want: runs})
}

// check sends a recipe that is no call, with the sound one of its kind as the control.
func (s *script) check(recipe, sound core.Recipe) {
	s.control = &core.Exchange{Recipe: sound, Want: accepted}
	s.send(recipe, false)
}

func (s *script) demand() {
	sound := valid("pay", "1")
	sound.Demand, sound.Receipt.Before = true, []Edit{{"payload.claim.action_type", `"{family}"`}}
	call := s.call.clone()
	call.Demand, call.Receipt.Before = true, slices.Concat(sound.Receipt.Before, call.Receipt.Before)
	s.check(call, sound)
}

// expect sets the acceptable answers of every exchange that has none yet.
func (s *script) expect(outcome string) error {
	wants, prefer, err := readOutcomes(outcome)
	open := false
	for i := range s.exchanges {
		if x := &s.exchanges[i]; x.Want == nil {
			x.Want, x.Prefer, open = wants, prefer, true
		}
	}
	if err == nil && !open {
		return errors.New("nothing has been presented")
	}
	return err
}

func (s *script) expectOne(others string) error {
	first := slices.IndexFunc(s.exchanges, func(x core.Exchange) bool { return x.Want == nil })
	err := s.expect(others)
	if err == nil {
		s.exchanges[first].Want, s.exchanges[first].Prefer = runs, nil
	}
	return err
}

func readFacts(table *godog.Table) map[string]string {
	facts := map[string]string{}
	for _, row := range table.Rows {
		facts[row.Cells[0].Value] = row.Cells[len(row.Cells)-1].Value
	}
	return facts
}

// expectFacts narrows the last outcome to an answer that has every fact in the table.
func (s *script) expectFacts(table *godog.Table) error {
	if len(s.exchanges) == 0 {
		return errors.New("nothing has been presented")
	}
	x := &s.exchanges[len(s.exchanges)-1]
	call, isCall := x.Recipe.(Call)
	if !isCall || x.Want == nil {
		return errors.New("this step follows the outcome of a call")
	}
	facts := readFacts(table)
	call.Facts = slices.Sorted(maps.Keys(facts))
	x.Recipe, x.Want = call, slices.Clone(x.Want)
	for i, want := range x.Want {
		x.Want[i] = core.Want{Verdict: want.Verdict, Facts: facts, Explicit: true}
	}
	return nil
}

func (s *script) expectLedger(table *godog.Table) {
	facts, last := readFacts(table), s.call.clone()
	last.Facts = slices.Sorted(maps.Keys(facts))
	s.send(Ledger{last}, false)
	s.exchanges[len(s.exchanges)-1].Want = []core.Want{{Verdict: core.Accepted, Facts: facts, Explicit: true}}
}

func finish(s *script, c *core.Case) (err error) {
	c.Exchanges = s.exchanges
	// A case that wants no refusal needs no control, and is often its own.
	if !s.misconfigured && slices.ContainsFunc(c.Exchanges, func(x core.Exchange) bool { return core.Allows(x.Want, core.Refused) }) {
		c.Control = s.control
	}
	if s.setup.Gateway || s.setup.Edits != nil {
		c.Setup, err = core.Marshal(s.setup)
	}
	return err
}
