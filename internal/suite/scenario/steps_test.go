package scenario_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestTextReadsEscapes(t *testing.T) {
	for quoted, want := range map[string]string{
		"a{TAB}{SP}b{CR}{LF}": "a\t b\r\n",
		"{U+E9}{U+1F600}":     "é😀",
		"{0xE9}{0x00}":        "\xe9\x00",
		`{nonce} {"a":1}`:     `{nonce} {"a":1}`,
	} {
		text, err := scenario.Text(quoted)
		require.NoError(t, err, quoted)
		assert.Equal(t, want, text)
	}
	for _, escape := range []string{"{0x100}", "{U+}", "{U+XYZ}"} {
		_, err := scenario.Text("a" + escape)
		assert.EqualError(t, err, escape+" is no code point and no byte")
	}
}

func TestTheNearestTagWins(t *testing.T) {
	cases, err := read(`
@R-1 @should @on:hook,gate @needs:clock
Feature:
  Scenario: Inherits it all
    * it says so

  @R-2 @observed @on:mcp @needs:body @must-with:body @races @id:own
  Scenario: Has its own
    * it says so

  @hardening
  Scenario: Is only advice
    * it says so
`, func(*core.About) bool { return true })
	require.NoError(t, err)
	require.Len(t, cases, 3)
	inherits, own, advice := cases[0], cases[1], cases[2]

	assert.Equal(t, "toy/talk/inherits-it-all", inherits.ID)
	assert.Equal(t, core.Promised, inherits.Basis)
	assert.Equal(t, core.Should, inherits.Level)
	assert.Equal(t, []core.Carrier{core.Hook, core.Gate}, inherits.On)

	assert.Equal(t, "toy/talk/own", own.ID)
	assert.Equal(t, core.Must, own.Level, "a basis brings its own level")
	assert.Equal(t, []core.Carrier{core.MCP}, own.On)
	assert.Equal(t, []string{"R-1", "R-2"}, own.Rules)
	assert.Equal(t, []string{"clock", "body"}, own.Needs)
	assert.Equal(t, "body", own.MustWith)
	assert.True(t, own.Races)

	assert.Equal(t, core.Should, advice.Level)
}

func TestAnOutcomeIsForWhatWasSentSinceTheLast(t *testing.T) {
	accepted, refused := []suite.Want{{Verdict: suite.Accepted}}, []suite.Want{{Verdict: suite.Refused}}
	var line scenario.Timeline
	require.EqualError(t, line.Expect(accepted, nil), "nothing has been presented")

	line.Send(nil)
	_, err := line.Last()
	require.Error(t, err, "nothing is expected of it yet")
	require.NoError(t, line.Expect(refused, nil))

	line.At = 500
	line.SendAtOnce(3, func() suite.Recipe { return nil })
	require.NoError(t, line.ExpectOne(accepted, refused, nil))
	assert.Equal(t, []suite.Exchange{
		{Want: refused},
		{At: 500, Want: accepted},
		{At: 500, Want: refused, Together: true},
		{At: 500, Want: refused, Together: true},
	}, line.Exchanges)
}
