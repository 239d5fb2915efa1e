package gtp

import (
	"encoding/json"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// grammars returns a grammar for each operation of a GTP suite.
//
// Changes know nothing of what they will cause. The oracle reads the turn that
// results as it will be sent, and lists all that the protocol has against it.
func grammars(tested *suite.Suite, env *suite.Env) ([]*suite.Grammar, error) {
	// The oracle judges in the fixtures' own terms. A turn keeps its meaning when it is moved to a user's routes or tools.
	fixture := *env
	fixture.Settings.Deployment = core.Deployment{}
	text, err := tested.Render(&suite.Context{Env: &fixture})
	if err != nil {
		return nil, err
	}
	substrate, err := ref.ParseSubstrate(text)
	if err != nil {
		return nil, err
	}
	valid := tested.Plainest.Recipe.(Turn).Clone()
	valid.Symbols = false // it costs a second signature now and then
	start := func() fuzzCase { return fuzzCase{turn: valid.Clone(), valid: &valid} }

	verify := grammar.New(valid.Op(), 8, notAllowed.Rule, turnKinds(env, valid.Call), start, func(env *suite.Env, s *fuzzCase) (grammar.Draft, bool) {
		return judgeCase(env, &substrate, s)
	})
	verify.Reaches = "the checks of a turn" // whether or not it is a tool call
	verify.Sees = reasonsIn(&substrate)
	if valid.Call {
		return []*suite.Grammar{verify, grammar.New(opCanonicalize, 2, ruleCanon, jsonKinds, func() string { return "{}" }, judgeJSON)}, nil
	}
	return []*suite.Grammar{
		verify,
		grammar.New(opParse, 1, ruleSyntax, parseKinds(), func() string { return usual[ref.FieldDriver] }, judgeMembers),
		grammar.New(opBase, 1, ruleIdentity, slices.Concat(fieldKinds(), targetKinds), start, judgeBase),
	}, nil
}

func giving(value []byte) []suite.Want {
	if value == nil {
		return []suite.Want{{Verdict: suite.Accepted}}
	}
	return []suite.Want{{Verdict: suite.Accepted, Value: new(core.Bytes(value))}}
}

var jsonKinds = []grammar.Kind[string]{
	{Name: "take another document", Weight: 6, Text: grammar.Object, Apply: func(s *string, c suite.Change) { *s = c.Text }},
	{Name: "put it in an array", Text: grammar.Object, Apply: func(s *string, c suite.Change) { *s = "[" + *s + ",\n" + c.Text + "]" }},
	{Name: "insert text", Text: grammar.Text, Apply: func(s *string, c suite.Change) { *s = c.Splice(*s) }},
}

func judgeJSON(_ *suite.Env, text *string) (p grammar.Draft, ok bool) {
	if !json.Valid([]byte(*text)) {
		return p, false // an adapter parses the text before its library sees it
	}
	var ruling grammar.Ruling
	form := ruling.Canonical(ruleCanon, []byte(*text))
	p.Add(suite.Exchange{Recipe: textRecipe{Ask: opCanonicalize, Text: core.Bytes(*text)}}, ruling, giving(form))
	return p, true
}

func parseKinds() (kinds []grammar.Kind[string]) {
	for _, r := range rewrites {
		kinds = append(kinds, grammar.Kind[string]{Name: r.name, Text: r.text, Apply: func(s *string, c suite.Change) { *s = r.do(*s, c) }})
	}
	return kinds
}

func judgeMembers(_ *suite.Env, text *string) (p grammar.Draft, ok bool) {
	var (
		ruling grammar.Ruling
		value  []byte
	)
	if hasControl(*text) { // a verifier may refuse those before it parses
		ruling.Add(grammar.Open, ruleSyntax, "a field holds a control character")
	} else if members := readMembers(&ruling, *text); members != nil {
		encoded, _ := json.Marshal(members) // strings always encode
		value, _ = canon.JSON(encoded)
	}
	p.Add(suite.Exchange{Recipe: textRecipe{Ask: opParse, Text: core.Bytes(*text)}}, ruling, giving(value))
	return p, true
}

// judgeBase asks for the base of a turn whose time and nonce are fixed, so that its bytes are.
func judgeBase(env *suite.Env, s *fuzzCase) (p grammar.Draft, ok bool) {
	t := s.turn
	t.Ask, t.Created, t.Nonce, t.Layout, t.After = opBase, new("1700000000"), new("n1"), "", nil
	_, signed, err := t.preview(contextAt(env, 0))
	if err != nil {
		return p, false
	}
	var seen, ruling grammar.Ruling
	for _, line := range signed {
		if readMembers(&seen, line.Value) == nil && slices.Contains(memberFields, line.Name) || hasControl(line.Value) || len(line.Value) > longField {
			ruling.Add(grammar.Open, ruleIdentity, "a verifier may refuse the turn before it builds a base")
		}
	}
	p.Add(suite.Exchange{Recipe: t}, ruling, giving(signed.Bytes()))
	return p, true
}
