package sign_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/sign"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// write returns a turn that leaves to the substrate all that it can.
func write(t *testing.T) sign.Turn {
	t.Helper()
	keys := core.FreshKeys()
	text, err := gtpsuite.Suite().Render(&suite.Context{Env: &suite.Env{Keys: keys}})
	require.NoError(t, err)
	substrate, err := gtp.ParseSubstrate(text)
	require.NoError(t, err)
	return sign.Turn{
		Key: keys.Private("owner"), Substrate: substrate, Driver: gtp.Driver{ID: "owner@shop"}, Session: "open", Slug: "cart.add", Bit: -1,
	}
}

func TestTheSubstrateCompletesATurnThatItThenPasses(t *testing.T) {
	turn := write(t)
	turn.Body, turn.JSON = []byte(`{ "b": 1, "a": 2 }`), true
	signed, err := turn.Sign()
	require.NoError(t, err)
	assert.Equal(t, `type=human; id="owner@shop"; keyid="ed25519:owner"`, signed.Envelope.Fields[gtp.FieldDriver])

	verifier := &gtp.Verifier{Substrate: turn.Substrate}
	result, err := verifier.CheckBody(t.Context(), signed.Envelope, []byte(`{"a":2,"b":1}`))
	require.NoError(t, err)
	assert.Equal(t, gtp.Pass, result.Verdict.Status, result.Verdict.Detail)
}

func TestWhatCannotBeSignedIsNamed(t *testing.T) {
	for problem, spoil := range map[string]func(*sign.Turn){
		"did you mean cart.add?":         func(turn *sign.Turn) { turn.Slug = "cart.ad" },
		`the verb "can_fly"`:             func(turn *sign.Turn) { turn.Verb = "can_fly" },
		"--session":                      func(turn *sign.Turn) { turn.Session = "" },
		"holds a quote or a semicolon":   func(turn *sign.Turn) { turn.Session = `open"; seal="x` },
		"--field takes a header line":    func(turn *sign.Turn) { turn.Fields = []string{"mode=pause"} },
		"is not UTF-8":                   func(turn *sign.Turn) { turn.Path = "/\xff" },
		"the JSON body cannot be signed": func(turn *sign.Turn) { turn.Body, turn.JSON = []byte(`{"a":1,"a":2}`), true },
	} {
		turn := write(t)
		spoil(&turn)
		_, err := turn.Sign()
		assert.ErrorContains(t, err, problem)
	}
}

func TestCurlSendsEachKindOfBodyUnchanged(t *testing.T) {
	for body, want := range map[string]string{
		`{"a":1}`:   `--data-raw '{"a":1}'`,
		"it's":      `--data-raw 'it'\''s'`,
		"\x00%\n-z": `printf '\000\045\012\055z' |`,
	} {
		turn := write(t)
		turn.Body = []byte(body)
		command, err := turn.Curl("http://127.0.0.1:8080/cart?x=1")
		require.NoError(t, err)
		assert.Contains(t, command, want)
	}
}
