package explain_test

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func golden(carrier core.Carrier, dialect gtp.Dialect) *suite.Context {
	env := &suite.Env{Carrier: carrier, Keys: suite.GoldenKeys, Settings: core.Settings{GTP: dialect}}
	return &suite.Context{Env: env, Start: suite.GoldenTime, Now: suite.GoldenTime, Salt: suite.GoldenSalt}
}

// plain judges against the plain substrate, at the time that golden signs at.
func plain(t testing.TB) explain.Options {
	text, err := gtpsuite.Suite().Render(golden(core.Adapter, gtp.Dialect{}))
	require.NoError(t, err)
	return explain.Options{Given: suite.Given{Setup: &suite.File{Text: text}, At: suite.GoldenTime}}
}

func wire(t testing.TB, turn gtpsuite.Turn, carrier core.Carrier, dialect gtp.Dialect) string {
	message, err := turn.Build(golden(carrier, dialect))
	require.NoError(t, err)
	return string(message.Wire())
}

func capture(t *testing.T, text string, o explain.Options) (*explain.Explanation, error) {
	o.Suites = runner.Suites()
	return explain.Capture(t.Context(), []byte(text), o)
}

func explained(t *testing.T, text string, o explain.Options, want explain.Outcome) string {
	t.Helper()
	e, err := capture(t, text, o)
	require.NoError(t, err)
	assert.Equal(t, want, e.Outcome, e)
	return e.String()
}

func pemKey(t testing.TB, public ed25519.PublicKey) []suite.PublicKey {
	keys, err := forge.ParseKeys("key.pem", []byte(forge.PublicPEM(public)))
	require.NoError(t, err)
	return keys
}

func TestEveryFormOfATurn(t *testing.T) {
	withBody := gtpsuite.Plainest()
	withBody.Body = new(core.Bytes("a=1"))
	hook, request := wire(t, gtpsuite.Plainest(), core.Hook, gtp.Dialect{}), wire(t, gtpsuite.Plainest(), core.Gate, gtp.Dialect{})
	posted, params := wire(t, withBody, core.Gate, gtp.Dialect{}), wire(t, gtpsuite.Plainest(), core.MCP, gtp.Dialect{})
	rpc := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`
	head, _, _ := strings.Cut(posted, "\r\n\r\n")
	head += "\r\nContent-Length: 3"
	quoted, err := json.Marshal(params)
	require.NoError(t, err)

	for name, text := range map[string]string{
		"hook":                hook,
		"fenced JSON":         "```json\r\n" + hook + "\r\n```\r\n",
		"bare":                strings.TrimSuffix(strings.TrimPrefix(hook, `{"gtp":`), "}"),
		"adapter":             `{"id":3,"op":"verify","input":` + wire(t, withBody, core.Adapter, gtp.Dialect{}) + `}`,
		"params":              params,
		"params as text":      `{"params":` + string(quoted) + `}`,
		"JSON-RPC":            rpc,
		"JSON-RPC over HTTP":  "POST /mcp HTTP/1.1\n\n" + rpc,
		"CRLF":                request,
		"LF":                  strings.ReplaceAll(request, "\r\n", "\n"),
		"no last line":        "\n\n" + strings.TrimSpace(request),
		"trailing blanks":     strings.ReplaceAll(request, "\r\n", " \n"),
		"HTTP/2":              strings.Replace(request, "HTTP/1.1", "HTTP/2", 1),
		"no version":          strings.Replace(request, " HTTP/1.1", "", 1),
		"whole URL":           strings.Replace(request, " /", " https://shop.example/", 1),
		"indented":            "    " + strings.ReplaceAll(posted, "\n", "\n    "),
		"in a fence":          "It sends:\n```http\n" + posted + "\n```\nand is refused.",
		"folded as in an RFC": "NOTE: '\\' line wrapping per RFC 8792\n\n" + strings.Replace(request, "; nonce", "; \\\n  nonce", 1),
		"curl -v":             "$ curl -v http://a\n* Connected\n> " + strings.ReplaceAll(head, "\n", "\n> ") + "\n>\n} [3 bytes data]\n< HTTP/1.1 200 OK\n",
		"body left out":       head,
		"body without length": posted,
		"newline after body":  strings.Replace(posted, "\r\n", "\r\nContent-Length: 3\r\n", 1) + "\n",
		"chunked": strings.NewReplacer("HTTP/1.1", "HTTP/1.1\r\nTransfer-Encoding: chunked", "\na=1",
			"\n3\r\na=1\r\n0\r\n\r\n").Replace(posted),
	} {
		t.Run(name, func(t *testing.T) {
			assert.Contains(t, explained(t, text, plain(t), explain.Sound), "\nPASS 200")
		})
	}
}

func TestWhatIsNoMessage(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                         "empty",
		"{\n\"method\": 1,\n}":        "at line 3",
		`{"method":"GET"}`:            "neither an envelope",
		"GET / HTTP/1.1\rHost: a\r\r": "CR alone",
		`[1]`:                         "neither an envelope",
		"Host: a.example":             "starts with a line such as",
		"curl a.example":              "no http or https URL",
		"curl 'http://a":              "cannot be read",
		"POST / HTTP/1.1\nContent-Length: 9\n\nabc":                                "shorter than its Content-Length",
		"POST / HTTP/1.1\nContent-Length: 1\n\nabc":                                "2 bytes follow",
		`{"method":"GET","fields":{},"path":"` + strings.Repeat("a", 1<<20) + `"}`: "longer than",
	} {
		_, err := capture(t, text, explain.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestEveryGTPMistakeIsNamed(t *testing.T) {
	sent := func(mistake string) string {
		turn := gtpsuite.Plainest()
		turn.Path, turn.Body, turn.Mistake = "/a/../b%20c?d", new(core.Bytes("x")), mistake
		turn.Fields[gtp.FieldPrincipal] = ""
		return wire(t, turn, core.Adapter, gtp.Dialect{})
	}
	// Of two mistakes that give the same message, the first is named. A verifier may accept a signature without its padding.
	o, seen := plain(t), map[string]bool{sent(""): true, sent("leaves out the padding"): true}
	for _, mistake := range gtpsuite.Mistakes.Usual() {
		if text := sent(mistake.Name); !seen[text] {
			seen[text] = true
			shown := explained(t, text, o, explain.Stopped)
			assert.Contains(t, shown, "The signer "+mistake.Name+". Fix that: "+mistake.Fix)
			assert.Equal(t, 1, strings.Count(shown, "Fix that"), shown)
		}
	}
}

func TestCauses(t *testing.T) {
	body := func(text string) *core.Bytes { return new(core.Bytes(text)) }
	for want, change := range map[string]func(*gtpsuite.Turn){
		`another registered key, "ed25519:scout"`: func(t *gtpsuite.Turn) { t.Key, t.KeyID = "scout", new("ed25519:clerk") },
		`another registered key, "ed25519:clerk"`: func(t *gtpsuite.Turn) { t.KeyID = new("clerk") },
		`No key is registered as "ed25519:thief"`: func(t *gtpsuite.Turn) { t.Key = "thief" },
		"none of the usual mistakes": func(t *gtpsuite.Turn) {
			t.After = []gtpsuite.Edit{{Do: gtpsuite.Set, Part: gtp.FieldTurn, Value: "id=2"}}
		},
		"-> not reached": func(t *gtpsuite.Turn) {
			t.After = []gtpsuite.Edit{{Do: gtpsuite.Set, Part: gtp.FieldTurn, Value: "a\nb"}}
		},
		"the JSON as it is written": func(t *gtpsuite.Turn) { t.Call, t.Body, t.Hashed = true, body(`{"b":1,"a":2}`), body(`{"b":1,"a":2}`) },
		"with its keys sorted":      func(t *gtpsuite.Turn) { t.Body, t.Hashed = body(`{"b":1,"a":2}`), body(`{"a":2,"b":1}`) },
		"changed after signing":     func(t *gtpsuite.Turn) { t.Body, t.Hashed = body("a"), body("b") },
		"the right hash, misspelt": func(t *gtpsuite.Turn) {
			t.Body, t.Fields[gtp.FieldDigest] = body("a"), "sha-256=ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb"
		},
	} {
		turn := gtpsuite.Plainest()
		change(&turn)
		assert.Contains(t, explained(t, wire(t, turn, core.Adapter, gtp.Dialect{}), plain(t), explain.Stopped), want)
	}
}

func TestAnOldCaptureShowsTheRest(t *testing.T) {
	turn, o := gtpsuite.Plainest(), plain(t)
	turn.Fields[gtp.FieldSession], o.At = `cred="budget-0"`, o.At.Add(72*time.Hour)
	text := explained(t, wire(t, turn, core.Hook, gtp.Dialect{}), o, explain.Stopped)
	assert.Contains(t, text, "it is stale, created 3 days ago")
	assert.Contains(t, text, "ok    "+gtp.StepParent.String()+"\n  FAIL  "+gtp.StepBudget.String())
	assert.NotContains(t, text, gtp.StepBudgetClaim.String())
	assert.Contains(t, text, "REFUSED 401 GTP-YK-003 GTP_UNIDENTIFIED. At its own time: REFUSED 402")
}

func TestKeysFromFiles(t *testing.T) {
	text, o := wire(t, gtpsuite.Plainest(), core.Hook, gtp.Dialect{}), explain.Options{Given: suite.Given{At: suite.GoldenTime}}
	assert.Contains(t, explained(t, text, o, explain.Unjudged), "@nonce: golden-1")
	o.Keys = pemKey(t, suite.GoldenKeys.Public("scout"))
	explained(t, text, o, explain.Stopped)
	o.Keys = append(o.Keys, pemKey(t, suite.GoldenKeys.Public("clerk"))...)
	assert.Contains(t, explained(t, text, o, explain.Sound), "its authority was not checked")
}

func TestSettingsAreDerived(t *testing.T) {
	turn := gtpsuite.Plainest()
	turn.Call = true
	maps.Copy(turn.Fields, map[string]string{
		gtp.FieldPrincipal: "", gtp.FieldAuthority: "", gtp.FieldIntent: "", gtp.FieldReversibility: "", gtp.FieldCommit: "",
	})
	forms := gtp.AbsentArgumentForms()[:3] // with "none" there is no digest to place
	for i, place := range gtp.DigestPlaces() {
		d := gtp.Dialect{DigestAfter: place, CallMethod: "rpc.invoke", CallPath: "urn:stock.read:{tool}#go", AbsentArguments: forms[i%len(forms)]}
		text := explained(t, wire(t, turn, core.MCP, d), plain(t), explain.Sound)
		for flag, value := range map[string]string{
			"--digest-after": place, "--call-method": d.CallMethod, "--call-path": d.CallPath, "--absent-arguments": d.AbsentArguments,
		} {
			assert.Contains(t, text, fmt.Sprintf("  %-18s  %s", flag, value))
		}
		assert.NotContains(t, text, "could as well")
	}

	text := explained(t, wire(t, turn, core.MCP, gtp.Dialect{AbsentArguments: "none"}), plain(t), explain.Sound)
	assert.Contains(t, text, "run --absent-arguments none ...")
}

func TestSettingsAreNotGuessed(t *testing.T) {
	text := explained(t, wire(t, gtpsuite.Plainest(), core.MCP, gtp.Dialect{}), plain(t), explain.Sound)
	assert.Contains(t, text, "not shown: it takes a call signed with no arguments")
	assert.Contains(t, text, "could as well follow gtp-capability")
	assert.NotContains(t, text, "To test it")

	// An envelope moved to another tool is no dialect, even if that tool's name is in its path.
	moved := strings.Replace(wire(t, gtpsuite.Plainest(), core.MCP, gtp.Dialect{}), `"name":"stock.read"`, `"name":"stock"`, 1)
	assert.NotContains(t, explained(t, moved, plain(t), explain.Stopped), "To test it")

	// Nor is a method that was changed after signing.
	changed := strings.Replace(wire(t, gtpsuite.Plainest(), core.MCP, gtp.Dialect{}), `"MCP"`, `"RPC"`, 1)
	assert.NotContains(t, explained(t, changed, plain(t), explain.Stopped), "--call-method")

	// What the user says holds.
	o := plain(t)
	o.Settings.GTP.DigestAfter = "@keyid"
	text = explained(t, wire(t, gtpsuite.Plainest(), core.MCP, gtp.Dialect{DigestAfter: "@path"}), o, explain.Stopped)
	assert.Contains(t, text, "content-digest after @path, which is not what --digest-after says")
}
