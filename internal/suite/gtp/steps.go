package gtp

import (
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
)

const (
	text     = scenario.Quoted
	name     = scenario.Name
	number   = scenario.Number
	duration = number + ` (ms|seconds?)`
	// part is a field, or another part of a message.
	part = `(every field|[A-Za-z_.-]+)`
	it   = `(?:the turn|the call)`
)

// vocabulary lists the steps of both suites.
func vocabulary(s *script) []scenario.Step {
	t := &s.turn
	return append([]scenario.Step{
		// The substrate.
		{Phrase: `the level is (L[0-4])`, Do: func(level string) { s.setup.Level = level }},
		{Phrase: `the window is ` + duration, Do: func(n int64, unit string) { s.setup.WindowMs = new(milliseconds(n, unit)) }},
		{Phrase: `masks are wide, and written as (.+)`, Do: func(form string) { s.setup.Masks = form }},
		{Phrase: `the key of ` + name + ` has been replaced by that of ` + name, Do: func(old, replacement string) {
			s.setup.Replaced, s.setup.Replacement = old, replacement
		}},

		// The turn, before it is signed.
		{Phrase: `a valid (turn|call) from ` + name + ` that uses ` + name + `(, with the same nonce)?`, Do: s.begin},
		{Phrase: `that is the valid turn`, Do: func() { s.control = new(s.turn.Clone()) }},
		{Phrase: `it has all ten fields`, Do: s.fillIn},
		{Phrase: `it uses ` + name + ` instead`, Do: s.useInstead},
		{Phrase: `its session is ` + name, Do: func(cred string) error { return s.set(ref.FieldSession, `cred="`+cred+`"`) }},
		{Phrase: `its ` + part + ` (?:is|are) ` + text, Do: s.set},
		{Phrase: `its (?:arguments are|body is the JSON value) ` + text + `, canonically ` + text, Do: s.setCanonical},
		{Phrase: `its arguments are a list of ` + number + ` times ` + text, Do: s.setList},
		{Phrase: `its ` + part + ` starts with (\d{1,4}) other members`, Do: s.addMembers},
		{Phrase: `its body is every byte value`, Do: s.setBinary},
		{Phrase: `its digest is of ` + text, Do: func(hashed string) error { return setText(&t.Hashed, hashed) }},
		{Phrase: `its padding is ` + number + ` bytes`, Do: func(n int) { t.Padding = n }},
		{Phrase: `it has no ` + part, Do: s.omit},
		{Phrase: `it was created ` + number + ` seconds? from now`, Do: func(offset int64) { t.Offset = s.At/1000 + offset }},
		{Phrase: `it is signed by the key of ` + name, Do: func(key string) { t.Key = key }},
		{Phrase: `it is signed with (.+)`, Do: s.makeMistake},
		{Phrase: `the signer ` + scenario.OneOf(Mistakes.Names()...), Do: s.makeMistake},
		{Phrase: `its signature happens to hold both "\+" and "/"`, Do: func() { t.Symbols = true }},

		// Changes after signing.
		{Phrase: `after signing, (?:its |the )?` + part + ` becomes? ` + text, Do: s.edit(Set)},
		{Phrase: `after signing, ` + part + ` is given again as ` + text, Do: s.edit(Repeat)},
		{Phrase: `after signing, ` + part + ` becomes the JSON value ` + text, Do: s.edit(Raw)},
		{
			Phrase: `after signing, (?:its |the )?` + part + ` (?:is|are) ` + scenario.KeyOf(changes),
			Do:     func(part, phrase string) error { return s.edit(changes[phrase])(part, "") },
		},
		{Phrase: `after signing, the signature is ` + name, Do: t.mangle},

		// How it is carried.
		{Phrase: `its body is sent in chunks`, Do: func() { t.Carry.Chunked = true }},
		{Phrase: `its last header follows ` + number + ` others`, Do: func(n int) { t.Carry.Filler = n }},
		{Phrase: `its connection is kept open`, Do: func() { t.Carry.KeepAlive = true }},
		{Phrase: `(?:stdin|_meta) is ` + text, Do: func(wrapper string) error { return setText(&t.Carry.Wrapper, wrapper) }},
		{Phrase: `the substrate file holds ` + text, Do: func(content string) error { return setText(&t.Carry.Substrate, content) }},
		{Phrase: `the substrate file has ` + text + ` in place of ` + text, Do: func(bad, good string) { t.Carry.Spoil = []string{good, bad} }},
		{Phrase: `the nonce file holds ` + text, Do: func(content string) error { return setText(&t.Carry.Nonces, content) }},
		{Phrase: `(GTP_[A-Z]+) is ` + text, Do: func(variable, value string) { t.Carry.Env = map[string]string{variable: value} }},

		// Sending.
		{Phrase: it + ` is presented(?: again)?`, Do: func() { s.present(1) }},
		{Phrase: it + ` is presented ` + number + ` times at once`, Do: s.present},
		{Phrase: it + ` is presented ` + number + ` times in a row`, Do: s.presentInARow},
		{Phrase: it + ` has been presented, and (.+)`, Do: func(outcome string) error { s.present(1); return s.expect(outcome, "") }},
		{Phrase: number + ` other (?:turns pass|turn passes)`, Do: s.others},
		{Phrase: number + ` different turns pass at once, and each is presented again`, Do: s.crowd},
		{Phrase: duration + ` (?:have|has) gone by`, Do: func(n int64, unit string) { s.At += milliseconds(n, unit) }},
		{Phrase: `the clock steps back ` + duration, Do: func(n int64, unit string) { s.At -= milliseconds(n, unit) }},
		{Phrase: `the library is asked (?:to|for its) (sign|base)(?: it)?`, Do: func(ask string) { t.Ask = ask; s.present(1) }},
		{Phrase: `the library is asked to (parse|canonicalize) ` + text, Do: s.ask},

		// Outcomes.
		{Phrase: `(?:` + it + `|each|the text) ((?:passes|goes|does|gets|is refused|is held)[^;]*)(?:; ideally it (.+))?`, Do: s.expect},
		{Phrase: `one passes, and each of the others (.+)`, Do: s.expectOne},
		{Phrase: `the answer (has|should have|may have):`, Do: s.expectFacts},
		{Phrase: `its envelope verifies(, or it refuses)?`, Do: s.expectSignature},
		{Phrase: `it gives ` + text, Do: s.expectValue},
	}, ownSteps(s)...)
}

func milliseconds(n int64, unit string) int64 {
	if unit == "ms" {
		return n
	}
	return n * 1000
}

// changes holds the edits that take no value, by the phrase for each.
var changes = map[string]Change{
	"removed":                     Remove,
	"folded into the line before": Fold,
	"named in upper case":         Upper,
	"split into two headers":      Split,
	"sent in reverse order":       Reverse,
	"made to match":               Rehash,
}
