package grammar_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestARulingAllowsEveryDefensibleAnswer(t *testing.T) {
	refused := func(status int) []suite.Want { return []suite.Want{{Verdict: suite.Refused, Status: status}} }
	var (
		soft      = grammar.Note{Force: grammar.Soft}
		open      = grammar.Note{Force: grammar.Open}
		hardening = grammar.Note{Force: grammar.Hardening}
		hold      = grammar.Note{Force: grammar.Hold, Want: []suite.Want{{Verdict: suite.Held}}}
		forged    = grammar.Note{Force: grammar.Fault, Want: refused(401)}
		spent     = grammar.Note{Force: grammar.Fault, Want: refused(402)}
		loose     = grammar.Note{Force: grammar.Fault, Want: refused(400), Loose: true}
	)
	for name, test := range map[string]struct {
		ruling       grammar.Ruling
		level        core.Level
		want, prefer string
	}{
		"nothing":             {nil, core.Must, "accepted", ""},
		"a soft note":         {grammar.Ruling{soft}, core.Should, "accepted", ""},
		"an open question":    {grammar.Ruling{open}, core.Should, "accepted, or held or refused, or no-verdict", ""},
		"hardening":           {grammar.Ruling{hardening}, core.Should, "held or refused", ""},
		"two faults":          {grammar.Ruling{forged, spent}, core.Must, "refused with 401, or refused with 402", ""},
		"a fault and a hold":  {grammar.Ruling{hold, forged}, core.Must, "held, or refused with 401", "refused with 401"},
		"a fault and a doubt": {grammar.Ruling{forged, open}, core.Must, "held or refused, or no-verdict", ""},
		"a loose fault":       {grammar.Ruling{loose}, core.Must, "held or refused", "refused with 400"},
	} {
		want, prefer := test.ruling.Answers([]suite.Want{{Verdict: suite.Accepted}})
		assert.Equal(t, test.want, suite.Describe(want), name)
		assert.Equal(t, test.prefer, suite.Describe(prefer), name)
		assert.Equal(t, test.level, test.ruling.Level(), name)
	}
}

func TestCanonicalNotesWhereParsersDiffer(t *testing.T) {
	for text, force := range map[string]grammar.Force{
		`{"b": 1, "a": [2.5]}`:   grammar.Context,
		`{"a":1.0}`:              grammar.Soft,
		`{"10":true}`:            grammar.Soft,
		`{"a":-0}`:               grammar.Open,
		`{"a":9007199254740993}`: grammar.Hardening,
		`{"a":1,"a":2}`:          grammar.Hardening,
	} {
		var ruling grammar.Ruling
		ruling.Canonical("R-1", []byte(text))
		assert.Equal(t, force, ruling.Strongest().Force, text)
	}
}
