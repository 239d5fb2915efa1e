package gtp

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cucumber/godog"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// script is a scenario as far as it has been read.
type script struct {
	setup caseSetup
	// turn is the one that steps speak of, and control is the first valid one.
	turn    Turn
	control *Turn
	turns   int
	scenario.Timeline
}

// minControlWindow is the narrowest window, in milliseconds, that a control is sure to arrive within.
const minControlWindow = 10_000

var (
	passes, _ = parseOutcome("passes")
	errNoTurn = errors.New(`a scenario first needs a step such as: a valid turn from "clerk" that uses "stock.read"`)
)

// begin starts a new turn or call. The first is also the control.
func (s *script) begin(kind, key, slug, sameNonce string) error {
	t, err := validAmong(s.setup.Own, key, slug)
	if err != nil {
		return err
	}
	s.turns++
	t.Offset, t.NonceName = s.At/1000, strconv.Itoa(s.turns)
	if sameNonce != "" {
		t.NonceName, t.Nonce = s.turn.NonceName, s.turn.Nonce
	}
	if kind == "call" {
		t, _ = t.asCall() // a valid turn has nothing that a call cannot
	}
	s.turn = t
	if s.control != nil {
		return nil
	}
	s.control = new(t.Clone())
	if entry, _ := s.setup.Own.entry(slug); entry.Verb == ref.CanAct && entry.Reversibility == ref.Irreversible {
		return s.control.useAmong(s.setup.Own, "cart.add") // the nearest write that can pass
	}
	return nil
}

// useInstead also makes the control a write if the turn becomes one, so that a failure marks only what matters.
func (s *script) useInstead(slug string) error {
	if s.control == nil {
		return errNoTurn
	}
	if entry, _ := s.setup.Own.entry(slug); entry.Verb == ref.CanAct && s.control.Key == "clerk" {
		_ = s.control.useAmong(s.setup.Own, "cart.add") // it is a fixture
	}
	return s.turn.useAmong(s.setup.Own, slug)
}

// fillIn gives the turn, and so its control, every field that a valid write may have.
func (s *script) fillIn() error {
	if s.control == nil {
		return errNoTurn
	}
	maps.Copy(s.turn.Fields, map[string]string{
		ref.FieldTurn:          `id="t1"; chain="c1"; parent="t0"`,
		ref.FieldPrincipal:     `sub="owner@shop"; depth=1`,
		ref.FieldSession:       `cred="open"; seal="s1"`,
		ref.FieldAuthority:     `budget-left=10`,
		ref.FieldIntent:        `present=true; digest="d1"; verdict=pass`,
		ref.FieldReversibility: `class=reversible`,
		ref.FieldCommit:        `mode=auto`,
	})
	s.control = new(s.turn.Clone())
	return nil
}

// set gives a field, or another part of the turn, its value before signing.
func (s *script) set(part, quoted string) error {
	if s.control == nil {
		return errNoTurn
	}
	value, err := scenario.Text(quoted)
	switch t := &s.turn; part {
	case PartMethod:
		t.Method = value
	case PartPath:
		t.Path = value
	case PartTool:
		t.Tool = value
	case PartBody, "arguments":
		t.Body = new(core.Bytes(value))
	case "created":
		t.Created = &value
	case "nonce":
		t.Nonce = &value
	case "keyid":
		t.KeyID = &value
	case ref.FieldSignatureInput:
		t.Layout = value
	default:
		t.Fields[part] = value
	}
	return err
}

func (s *script) setCanonical(spelled, canonical string) error {
	s.turn.JSON = !s.turn.Call
	return errors.Join(setText(&s.turn.Body, spelled), setText(&s.turn.Hashed, canonical))
}

func (s *script) setList(length int, item string) error {
	if length < 1 || length > maxPadding/(len(item)+1) {
		return fmt.Errorf("a list has at least one item and at most %d bytes", maxPadding)
	}
	return setText(&s.turn.Body, `{"list":[`+strings.Repeat(item+",", length-1)+item+`]}`)
}

func (s *script) addMembers(field string, count int) error {
	value, ok := s.turn.Fields[field]
	if !ok {
		return fmt.Errorf("the turn has no field %s", field)
	}
	var members strings.Builder
	for i := range count {
		members.WriteString("m" + strconv.FormatInt(int64(i), 36) + "=;") // short, to fit in a server's limit
	}
	s.turn.Fields[field] = members.String() + value
	return nil
}

func (s *script) setBinary() {
	body := make(core.Bytes, 256)
	for i := range body {
		body[i] = byte(255 - i)
	}
	s.turn.Body = &body
}

func setText[T string | core.Bytes](to **T, quoted string) error {
	value, err := scenario.Text(quoted)
	*to = new(T(value))
	return err
}

func (s *script) omit(part string) error {
	_, has := s.turn.Fields[part]
	switch {
	case part == "arguments":
		s.turn.Body = nil
	case part == "digest":
		s.turn.NoDigest = true
	case part == "envelope":
		s.turn = s.turn.unsigned()
	case !has:
		return fmt.Errorf("the turn has no %s anyway", part)
	}
	delete(s.turn.Fields, part)
	return nil
}

func (s *script) edit(do Change) func(part, quoted string) error {
	return func(part, quoted string) error {
		if part == "arguments" {
			part = PartBody
		}
		value, err := scenario.Text(quoted)
		s.turn.After = append(s.turn.After, Edit{Do: do, Part: part, Value: value})
		return err
	}
}

func (s *script) makeMistake(name string) { s.turn.Mistake, s.turn.Symbols = name, true }

func (s *script) presentInARow(times int) {
	for range min(times, scenario.MaxCopies) {
		s.present(1)
	}
}

func (s *script) present(times int) {
	s.SendAtOnce(times, func() suite.Recipe { return s.turn.Clone() })
}

func (s *script) ask(op, quoted string) error {
	value, err := scenario.Text(quoted)
	s.Send(textRecipe{Ask: op, Text: core.Bytes(value)})
	return err
}

// other returns a valid turn like the control, with a nonce of its own.
func (s *script) other() Turn {
	s.turns++
	t := s.control.Clone()
	t.Offset, t.NonceName = s.At/1000, strconv.Itoa(s.turns)
	return t
}

func (s *script) others(count int) error {
	if s.control == nil {
		return errNoTurn
	}
	s.SendTraffic(count, s.other(), passes)
	return nil
}

func (s *script) crowd(count int) error {
	if s.control == nil {
		return errNoTurn
	}
	s.SendAtOnce(count, func() suite.Recipe { return s.other() })
	crowd := s.Open()
	err := s.Expect(passes, nil)
	for _, x := range crowd {
		s.Send(x.Recipe)
	}
	return err
}

func (s *script) expect(outcome, ideally string) error {
	wants, err := parseOutcome(outcome)
	var prefer []suite.Want
	if err == nil && ideally != "" {
		prefer, err = parseOutcome(ideally)
	}
	return errors.Join(err, s.Expect(wants, prefer))
}

func (s *script) expectSignature(orRefuses string) error {
	wants := []suite.Want{{Verdict: suite.Accepted, Facts: map[string]string{signatureFact: signatureRight}}}
	if orRefuses != "" {
		wants = append(wants, suite.Want{Verdict: suite.Refused})
	}
	return s.Expect(wants, nil)
}

func (s *script) expectOne(others string) error {
	wants, err := parseOutcome(others)
	return errors.Join(err, s.ExpectOne(passes, wants, nil))
}

func (s *script) expectValue(quoted string) error {
	want := suite.Want{Verdict: suite.Accepted}
	return errors.Join(setText(&want.Value, quoted), s.Expect([]suite.Want{want}, nil))
}

// expectFacts narrows the last outcome. A fact that the answer "has" must be
// there. One that it "should have" or "may have" must be right if it is there.
func (s *script) expectFacts(strength string, table *godog.Table) error {
	x, err := s.Last()
	if err != nil || len(x.Want) != 1 {
		return errors.New("this step follows one plain outcome")
	}
	t, isTurn := x.Recipe.(Turn)
	if isTurn && t.Inspect {
		return errors.New("an outcome takes one table: put all its members in the first")
	}
	facts := scenario.Facts(table)
	want := x.Want[0]
	if strength == "has" {
		want = suite.Want{Verdict: want.Verdict, Explicit: true}
	}
	want.Facts = facts
	x.Want = []suite.Want{want}
	if strength == "should have" {
		x.Prefer = []suite.Want{{Verdict: want.Verdict, Facts: facts, Explicit: true}}
	}
	if isTurn {
		t.Inspect = true
		x.Recipe = t
	}
	return nil
}

func finishCase(s *script, c *suite.Case) (err error) {
	sendsTurn := slices.ContainsFunc(s.Exchanges, func(x suite.Exchange) bool { _, isTurn := x.Recipe.(Turn); return isTurn })
	if sendsTurn && s.control == nil {
		return errNoTurn
	}
	c.Exchanges = s.Exchanges
	arrivesInTime := s.setup.WindowMs == nil || *s.setup.WindowMs >= minControlWindow
	if s.control != nil && s.turn.Ask == "" && arrivesInTime {
		c.Control = &suite.Exchange{Recipe: *s.control, Want: passes}
	}
	if s.setup != (caseSetup{}) {
		c.Setup, err = plainjson.Marshal(s.setup)
	}
	return err
}
