package fuzz_test

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/gowebpki/jcs"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// goldenEnvelopes returns the JSON of the envelopes in the vectors.
func goldenEnvelopes(f *testing.F) (texts []string) {
	for _, input := range goldenInputs[struct{ Envelope json.RawMessage }](f, "gtp", "verify") {
		if text := string(input.Envelope); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// plainestEnvelope returns the JSON of a turn that passes.
func plainestEnvelope(f *testing.F) string {
	message, err := gtpsuite.Plainest().Build(&suite.Context{Env: &suite.Env{Carrier: core.Hook, Keys: suite.GoldenKeys}, Start: suite.GoldenTime})
	require.NoError(f, err)
	return string(message.Hook.Stdin)
}

// goldenSubstrate returns the plain substrate, at the time of the vectors.
func goldenSubstrate(f *testing.F) gtp.Substrate {
	substrate, err := gtp.ParseSubstrate(goldenFile(f, "gtp").Setups["plain"])
	require.NoError(f, err)
	substrate.Clock = func() time.Time { return suite.GoldenTime }
	return substrate
}

// check judges an envelope on a verifier that has seen no nonce.
func check(t *testing.T, substrate gtp.Substrate, e gtp.Envelope) gtp.Verdict {
	result, err := (&gtp.Verifier{Substrate: substrate}).Check(t.Context(), e)
	require.NoError(t, err)
	return result.Verdict
}

// signAnew reads an envelope and signs whatever it says, so that a mutation gets past the signature and into the rules.
func signAnew(text string) gtp.Envelope {
	e, _ := gtp.ParseJSON([]byte(text))
	params, _ := e.Params() // without a keyid, no key signs
	for name, driver := range gtpsuite.Drivers {
		if driver.KeyID == params.KeyID {
			signature := ed25519.Sign(suite.GoldenKeys.Private(name), gtp.Dialect{}.Base(e, params).Bytes())
			e.Fields[gtp.FieldSignature] = base64.StdEncoding.EncodeToString(signature)
		}
	}
	return e
}

// FuzzGTPMembers: members survive being written again, in any order and quoted.
func FuzzGTPMembers(f *testing.F) {
	seed := seedOnce(f)
	for _, text := range goldenEnvelopes(f) {
		e, _ := gtp.ParseJSON([]byte(text))
		for _, name := range gtp.FieldNames()[:10] {
			seed(e.Fields[name])
		}
	}
	f.Fuzz(func(t *testing.T, field string) {
		members, err := gtp.ParseMembers(field)
		if err != nil {
			require.Nil(t, members)
			return
		}
		var pieces []string
		for _, name := range slices.Sorted(maps.Keys(members)) {
			pieces = append(pieces, name+`="`+members[name]+`"`)
		}
		again, err := gtp.ParseMembers(strings.Join(pieces, " ; "))
		require.NoError(t, err)
		require.Equal(t, members, again)
	})
}

// FuzzGTPCarriers: an envelope gets one verdict as a value, as a hook's JSON, in an MCP call's _meta and as headers.
func FuzzGTPCarriers(f *testing.F) {
	substrate, seed := goldenSubstrate(f), seedOnce(f)
	for _, text := range goldenEnvelopes(f) {
		seed(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e := signAnew(text)
		if e.Fields == nil {
			return
		}
		want := check(t, substrate, e)

		if utf8.ValidString(text) { // other bytes are kept as they came, but cannot be written as JSON
			encoded, err := json.Marshal(e)
			require.NoError(t, err)
			for _, stdin := range []string{string(encoded), `{"tool":"x","gtp":` + string(encoded) + `}`} {
				read, err := gtp.ParseJSON([]byte(stdin))
				require.NoError(t, err)
				require.Equal(t, e, read)
			}
			call, err := gtp.ParseCall(carrier.ToolCall{Name: "x", Meta: []byte(`{"` + gtp.MetaKey + `":` + string(encoded) + `}`)}.Params())
			require.NoError(t, err)
			require.Equal(t, want, check(t, substrate, call.Envelope))
		}
		if request := overHTTP(e); request != nil {
			require.Equal(t, want, check(t, substrate, gtp.FromRequest(request)))
			if _, hasDigest := gtp.FromRequest(request).Fields[gtp.FieldDigest]; !hasDigest {
				response := httptest.NewRecorder()
				(&gtp.Verifier{Substrate: substrate}).Middleware(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(response, request)
				require.Equal(t, want.HTTPCode, response.Code)
			}
		}
	})
}

// overHTTP returns an envelope as a server reads it from the wire, or nil if HTTP cannot carry it unchanged.
func overHTTP(e gtp.Envelope) *http.Request {
	sent, seen := &carrier.Request{Method: e.Method, Target: e.Path}, map[string]bool{}
	for name, value := range e.Fields {
		lower := strings.ToLower(name)
		if seen[lower] || strings.Trim(value, " \t") != value || lower == "content-length" || lower == "transfer-encoding" {
			return nil
		}
		seen[lower], sent.Headers = true, append(sent.Headers, carrier.Header{Name: name, Value: value})
	}
	if wire.Check(sent) != nil {
		return nil
	}
	request, _ := http.ReadRequest(bufio.NewReader(bytes.NewReader(append(sent.Head(), "\r\n"...))))
	return request
}

// signed returns all that a verifier takes a signature to vouch for.
func signed(e gtp.Envelope) map[string]string {
	params, _ := e.Params()
	parts := map[string]string{"@method": strings.Map(upperASCII, e.Method), "@path": e.Path, "@params": params.String()}
	for name, value := range e.Fields {
		if at := slices.IndexFunc(gtp.FieldNames(), func(known string) bool { return known == strings.ToLower(name) }); at >= 0 && at <= 10 {
			parts[gtp.FieldNames()[at]] = value
		}
	}
	return parts
}

func upperASCII(c rune) rune {
	if 'a' <= c && c <= 'z' {
		return c - 'a' + 'A'
	}
	return c
}

// FuzzGTPTampering: no other envelope gets past the signature of a signed one.
// So two that differ never share a base, and a change to any signed byte never passes.
func FuzzGTPTampering(f *testing.F) {
	substrate, seed := goldenSubstrate(f), seedOnce(f)
	envelopes := goldenEnvelopes(f)
	for i, text := range envelopes {
		seed(envelopes[i/2*2], text)
	}
	valid := plainestEnvelope(f)
	seed(valid, strings.Replace(valid, `"POST"`, `"POſT"`, 1)) // in Unicode's upper case these are one method
	f.Fuzz(func(t *testing.T, original, tampered string) {
		e := signAnew(original)
		if check(t, substrate, e).Step <= gtp.StepSyntax {
			return
		}
		var attempts []gtp.Envelope
		if other, _ := gtp.ParseJSON([]byte(tampered)); other.Fields != nil {
			other.Fields[gtp.FieldSignature] = e.Fields[gtp.FieldSignature]
			attempts = append(attempts, other)
		}
		// Chance would never move a line of the base into the one before it.
		names := slices.DeleteFunc(gtp.FieldNames()[:11], func(name string) bool { _, has := e.Fields[name]; return !has })
		for i := 1; i < len(names); i++ {
			folded := e
			folded.Fields = maps.Clone(e.Fields)
			folded.Fields[names[i-1]] += "\n" + names[i] + ": " + e.Fields[names[i]]
			delete(folded.Fields, names[i])
			attempts = append(attempts, folded)
		}
		for _, other := range attempts {
			if check(t, substrate, other).Step > gtp.StepSyntax {
				require.Equal(t, signed(e), signed(other))
			}
		}
	})
}

// FuzzGTPAuthority: taking authority away never lets a turn through, and an irreversible write never passes.
func FuzzGTPAuthority(f *testing.F) {
	substrate := goldenSubstrate(f)
	for i, text := range goldenEnvelopes(f) {
		f.Add(text, uint64(1)<<(i%8), uint8(i), 40.0)
	}
	f.Fuzz(func(t *testing.T, text string, lost uint64, where uint8, spent float64) {
		e := signAnew(text)
		before := check(t, substrate, e)
		turn, err := gtp.ParseTurn(e)
		if err != nil {
			require.Equal(t, gtp.Refused, before.Status)
			return
		}
		if entry := substrate.Catalog[turn.Slug]; entry.Verb == gtp.CanAct && (entry.Reversibility == gtp.Irreversible || turn.Capability.Reversibility == gtp.Irreversible) {
			require.NotEqual(t, gtp.Pass, before.Status)
		}
		session, exists := substrate.Sessions.(gtp.Sessions)[turn.Session]
		if !exists || before.Status != gtp.Refused {
			return
		}
		less := substrate
		less.Sessions = gtp.Sessions{turn.Session: shrunk(session, turn.Driver.ID, lost, where, spent)}
		// The one exception is the protocol's own: a driver that loses what its parent lacks is within its parent again.
		if after := check(t, less, e); before.Step != gtp.StepParent || where%3 != 1 {
			require.Equal(t, gtp.Refused, after.Status)
		}
	})
}

// shrunk returns a session that has lost bits from one of its three masks, and has spent some budget.
func shrunk(s gtp.Session, driver string, lost uint64, where uint8, spent float64) gtp.Session {
	without := func(mask gtp.Mask) gtp.Mask {
		var kept []int
		for bit := range 64 {
			if mask.Has(bit) && lost>>bit&1 == 0 {
				kept = append(kept, bit)
			}
		}
		return gtp.MaskOf(kept...)
	}
	switch where % 3 {
	case 0:
		s.Mask = without(s.Mask)
	case 1:
		s.Trust = map[string]gtp.Mask{driver: without(s.Trust[driver])}
	default:
		if s.Parent == nil {
			s.Parent = &s.Mask
		}
		s.Parent = new(without(*s.Parent))
	}
	if s.Budget == nil {
		s.Budget = &spent
	} else if spent > 0 {
		s.Budget = new(*s.Budget - spent)
	}
	return s
}

// FuzzGTPSubstrate: what loads is usable and within bounds, and means the same however its JSON is laid out.
func FuzzGTPSubstrate(f *testing.F) {
	var plain struct{ KeyRegistry, Sessions, Catalog map[string]json.RawMessage }
	require.NoError(f, json.Unmarshal(goldenFile(f, "gtp").Setups["plain"], &plain))
	for _, name := range slices.Sorted(maps.Keys(plain.Sessions)) {
		f.Add(`{"keyRegistry":{"ed25519:clerk":` + string(plain.KeyRegistry["ed25519:clerk"]) + `},"sessions":{"open":` + string(plain.Sessions[name]) +
			`},"catalog":{"stock.read":` + string(plain.Catalog["stock.read"]) + `},"level":"L1","windowMs":300000,"now":1798880400000}`)
	}
	plainest, err := gtp.ParseJSON([]byte(plainestEnvelope(f)))
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, text string) {
		substrate, err := gtp.ParseSubstrate([]byte(text))
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, substrate.Window, time.Duration(0))
		for _, key := range substrate.Keys {
			require.Len(t, key.Public, ed25519.PublicKeySize)
		}
		for _, entry := range substrate.Catalog {
			require.GreaterOrEqual(t, entry.Bit, 0)
		}
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, []byte(text), "", "\t"))
		again, err := gtp.ParseSubstrate(indented.Bytes())
		require.NoError(t, err)
		require.Equal(t, substrate.Sessions, again.Sessions)
		substrate.Clock, again.Clock = func() time.Time { return suite.GoldenTime }, func() time.Time { return suite.GoldenTime }
		require.Equal(t, check(t, substrate, plainest), check(t, again, plainest))
	})
}

// FuzzGTPCall: a call goes ahead only for the tool that was signed, on the very bytes whose digest was signed.
func FuzzGTPCall(f *testing.F) {
	substrate, seed := goldenSubstrate(f), seedOnce(f)
	for _, input := range goldenInputs[struct{ Params core.Bytes }](f, "gtp-mcp", "verify-call") {
		seed(string(input.Params))
	}
	signer := gtp.Signer{Key: suite.GoldenKeys.Private("clerk"), KeyID: gtpsuite.Drivers["clerk"].KeyID, Clock: substrate.Clock}
	f.Fuzz(func(t *testing.T, params string) {
		call, err := gtp.ParseCall([]byte(params))
		if err != nil {
			return
		}
		calls := []gtp.Call{call}
		if anew, err := signer.SignCall(call, call.Envelope.Fields); err == nil {
			calls = append(calls, anew)
		}
		for i, call := range calls {
			result, arguments, err := (&gtp.Verifier{Substrate: substrate}).CheckCall(t.Context(), call)
			require.NoError(t, err)
			if i > 0 {
				require.NotEqual(t, gtp.StepSignature, result.Verdict.Step, "what the signer signs, the verifier reads")
			}
			if !result.GoesAhead() {
				continue
			}
			require.Equal(t, call.Tool, result.Slug)
			require.Equal(t, "tools/call/"+call.Tool, call.Envelope.Path)
			if len(arguments) == 0 || string(arguments) == "null" {
				arguments = []byte("{}")
			}
			require.Equal(t, gtp.Digest(arguments), signed(call.Envelope)[gtp.FieldDigest])
		}
	})
}

// FuzzCanonicalJSON: the canonical form is idempotent, keeps the value, is blind to key order and spelling,
// and is what another implementation of RFC 8785 writes.
func FuzzCanonicalJSON(f *testing.F) {
	seed := seedOnce(f)
	for _, input := range goldenInputs[struct{ Params core.Bytes }](f, "gtp-mcp", "verify-call") {
		call, _ := gtp.ParseCall(input.Params)
		seed(string(call.Arguments))
	}
	for _, input := range goldenInputs[struct{ Text core.Bytes }](f, "gtp-mcp", "canonicalize") {
		seed(string(input.Text))
	}
	seed(`{"b":[1.50,1e21,-0,null],"\ufb33":"\u20ac\n","😀":{"10":true,"2":"<"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		form, err := canon.JSON([]byte(text))
		if lossless, problem := canon.Lossless([]byte(text)); problem == nil {
			require.Equal(t, form, lossless)
		}
		if err != nil {
			return
		}
		require.True(t, json.Valid([]byte(text)) && utf8.ValidString(text), "only JSON has a canonical form")
		var value, kept any
		require.NoError(t, json.Unmarshal([]byte(text), &value))
		require.NoError(t, json.Unmarshal(form, &kept))
		require.Equal(t, value, kept)

		other, err := jcs.Transform([]byte("[" + text + "]")) // it takes no lone scalar with space around it
		require.NoError(t, err)
		require.Equal(t, string(other), "["+string(form)+"]")

		// Go sorts keys by their UTF-8 and has its own escapes, so this is another order and another spelling.
		respelled, err := json.MarshalIndent(value, "", " ")
		require.NoError(t, err)
		for _, same := range [][]byte{form, respelled} {
			again, err := canon.JSON(same)
			require.NoError(t, err)
			require.Equal(t, string(form), string(again))
		}
	})
}
