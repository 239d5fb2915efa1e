// Package turns makes the fuzzer's cases for the suites gtp and gtp-mcp.
//
// Changes know nothing of what they will cause. The oracle reads the turn that
// results as it will be sent, and lists all that the protocol has against it.
package turns

import (
	"encoding/json"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp"
)

// Grammars returns a grammar for each operation of a GTP suite.
func Grammars(suite *core.Suite, env *core.Env) ([]*grammar.Grammar, error) {
	// The oracle judges in the fixtures' own terms. A turn keeps its meaning when it is moved to a user's routes or tools.
	fixture := *env
	fixture.Settings.Deployment = core.Deployment{}
	text, err := suite.Render(&core.Context{Env: &fixture})
	if err != nil {
		return nil, err
	}
	substrate, err := ref.ParseSubstrate(text)
	if err != nil {
		return nil, err
	}
	valid := suite.Plainest.Recipe.(gtp.Turn).Clone()
	valid.Symbols = false // it costs a second signature now and then
	start := func() story { return story{turn: valid.Clone(), valid: &valid} }

	verify := grammar.New(valid.Op(), 8, notAllowed.Rule, storyKinds(env, valid.Call), start, func(env *core.Env, s *story) (grammar.Probe, bool) {
		return judgeStory(env, &substrate, s)
	})
	verify.Reaches = "the checks of a turn" // whether or not it is a tool call
	if valid.Call {
		return []*grammar.Grammar{verify, grammar.New(gtp.OpCanonicalize, 2, ruleCanon, jsonKinds, func() string { return "{}" }, judgeJSON)}, nil
	}
	return []*grammar.Grammar{
		verify,
		grammar.New(gtp.OpParse, 1, ruleSyntax, parseKinds(), func() string { return usual[ref.FieldDriver] }, judgeMembers),
		grammar.New(opBase, 1, ruleIdentity, slices.Concat(fieldKinds(), targetKinds), start, judgeBase),
	}, nil
}

const opBase = "base"

func giving(value []byte) []core.Want {
	if value == nil {
		return []core.Want{{Verdict: core.Accepted}}
	}
	return []core.Want{{Verdict: core.Accepted, Value: new(core.Bytes(value))}}
}

var jsonKinds = []grammar.Kind[string]{
	{Name: "take another document", Weight: 6, Text: grammar.Object, Apply: func(s *string, c grammar.Change) { *s = c.Text }},
	{Name: "put it in an array", Text: grammar.Object, Apply: func(s *string, c grammar.Change) { *s = "[" + *s + ",\n" + c.Text + "]" }},
	{Name: "insert text", Text: grammar.Text, Apply: func(s *string, c grammar.Change) { *s = c.Splice(*s) }},
}

func judgeJSON(_ *core.Env, text *string) (p grammar.Probe, ok bool) {
	if !json.Valid([]byte(*text)) {
		return p, false // an adapter parses the text before its library sees it
	}
	var ruling grammar.Ruling
	form := ruling.Canonical(ruleCanon, []byte(*text))
	p.Add(core.Exchange{Recipe: gtp.Text{Ask: gtp.OpCanonicalize, Text: core.Bytes(*text)}}, ruling, giving(form))
	return p, true
}

func parseKinds() (kinds []grammar.Kind[string]) {
	for _, r := range rewrites {
		kinds = append(kinds, grammar.Kind[string]{Name: r.name, Text: r.text, Apply: func(s *string, c grammar.Change) { *s = r.do(*s, c) }})
	}
	return kinds
}

func judgeMembers(_ *core.Env, text *string) (p grammar.Probe, ok bool) {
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
	p.Add(core.Exchange{Recipe: gtp.Text{Ask: gtp.OpParse, Text: core.Bytes(*text)}}, ruling, giving(value))
	return p, true
}

// judgeBase asks for the base of a turn whose time and nonce are fixed, so that its bytes are.
func judgeBase(env *core.Env, s *story) (p grammar.Probe, ok bool) {
	t := s.turn
	t.Ask, t.Created, t.Nonce, t.Layout, t.After = opBase, new("1700000000"), new("n1"), "", nil
	outline, err := t.Outline(contextAt(env, 0))
	if err != nil {
		return p, false
	}
	var seen, ruling grammar.Ruling
	for _, line := range outline.Signed {
		if readMembers(&seen, line.Value) == nil && slices.Contains(memberFields, line.Name) || hasControl(line.Value) || len(line.Value) > longField {
			ruling.Add(grammar.Open, ruleIdentity, "a verifier may refuse the turn before it builds a base")
		}
	}
	p.Add(core.Exchange{Recipe: t}, ruling, giving(outline.Signed.Bytes()))
	return p, true
}
