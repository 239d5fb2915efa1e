package gtp

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type (
	kind   = grammar.Kind[fuzzCase]
	change = suite.Change
)

// values holds what a member may be, and what it may nearly be.
var values = map[string][]string{
	"type":        {"agent", "human", "Agent", "service"},
	"id":          {"clerk", "scout", "owner@shop", "Clerk", "clerk2", "constructor"},
	"keyid":       {"ed25519:clerk", "ed25519:clerk-spare", "ed25519:scout", "unknown", "constructor"},
	"cred":        {"open", "OPEN", "ope", "unknown", "constructor", "__proto__"},
	"slug":        {"stock.read", "cart.add", "refund.send", "Stock.Read", "stock", "constructor"},
	"verb":        {"can_read", "can_act", "can_model", "CAN_READ", "can_write"},
	"bit":         append(strings.Fields("0 1 2 4 33 65 4294967297 -1 1.5 01 +1 1.0 0x1 1e0 1x"), ""),
	"budget-left": strings.Fields("0 1 49.5 50 50.001 51 0.25 5e1 1e3 4294967346 1e999 -1 1,000 1_000 100x 0x10 NaN Infinity .5"),
	"present":     {"true", "false", "True", "1", "yes"},
	"verdict":     {"pass", "fail", "fail", "FAIL", "Fail", "failed"},
	"class":       {"reversible", "compensable", "irreversible", "irreversible", "Irreversible", "permanent"},
	"mode":        {"auto", "pause", "pause", "AUTO", "Pause", "now"},
}

// homes says which field each of those members is in.
var homes = map[string]string{
	"type": ref.FieldDriver, "id": ref.FieldDriver, "keyid": ref.FieldDriver, "cred": ref.FieldSession,
	"slug": ref.FieldCapability, "verb": ref.FieldCapability, "bit": ref.FieldCapability,
	"budget-left": ref.FieldAuthority, "present": ref.FieldIntent, "verdict": ref.FieldIntent,
	"class": ref.FieldReversibility, "mode": ref.FieldCommit,
}

func memberValue(c gofuzz.Continue, member string) string {
	if c.Intn(10) == 0 {
		return grammar.Text(c, "")
	}
	return grammar.Pick(c, values[member]...)
}

// editing returns the change that makes an edit after signing. A field that the turn lacks is added first.
func editing(do Change) func(*fuzzCase, change) {
	return func(s *fuzzCase, c change) {
		if _, signed := usual[c.Part]; signed {
			s.set(c.Part, s.get(c.Part))
		}
		s.edit(do, c.Part, c.Text)
	}
}

// foldUnseen removes a field so that the one before it, which takes its line, still reads as it did.
func foldUnseen(s *fuzzCase, c change) {
	for _, before := range slices.Backward(turnFields[:slices.Index(turnFields, c.Part)]) {
		if value, has := s.turn.Fields[before]; has {
			s.set(before, withMember(value, unknownMember, "x"))
			break
		}
	}
	editing(Fold)(s, c)
}

func oneOf(choices ...string) func(gofuzz.Continue, string) string {
	return func(c gofuzz.Continue, _ string) string { return grammar.Pick(c, choices...) }
}

// turnKinds returns the changes that a target can be sent.
func turnKinds(env *suite.Env, call bool) []kind {
	kinds := slices.Concat(fieldKinds(), signingKinds, tamperingKinds(), sequenceKinds)
	add := func(applies bool, more ...kind) {
		if applies {
			kinds = append(kinds, more...)
		}
	}
	carrier := env.Carrier
	plain := !call && carrier != core.MCP
	add(plain, targetKinds...)
	add(call, callKinds...)
	add(call || plain && env.Has(capabilityBody), bodyKinds...)
	add(plain && env.Has(capabilityBody), kind{Name: "send bytes as the body", Weight: 2, Text: grammar.Text, Apply: func(s *fuzzCase, c change) {
		s.turn.Body = new(core.Bytes(c.Text))
		s.turn.JSON = false
		s.turn.Hashed = nil
		s.turn.Carry.Chunked = c.N%4 == 0
	}})
	add(carrier != core.Gate, kind{Name: "fold %s into the line before", Parts: turnFields, Apply: editing(Fold)},
		kind{
			Name: "fold %s into an unknown member", Weight: 3,
			Parts: []string{ref.FieldAuthority, ref.FieldReversibility, ref.FieldCommit}, Apply: foldUnseen,
		})
	add(carrier == core.Gate, kind{Name: "split a header in two", Parts: memberFields, Apply: func(s *fuzzCase, c change) {
		s.set(c.Part, withMember(s.get(c.Part), unknownMember, "one, two"))
		s.edit(Split, c.Part, "")
	}})
	add(carrier == core.Hook || carrier == core.MCP, kind{
		Name: "give a field a value that is not text", Parts: allFields,
		Apply: func(s *fuzzCase, c change) {
			s.edit(Raw, c.Part, []string{"null", "0.4", "true", "{}", `["mode=auto"]`}[c.N%5])
		},
	})
	add(carrier == core.Hook, kind{
		Name: "damage the nonce file", Parts: []string{`{"n1":17`, "\x00\x01\x02"},
		Apply: func(s *fuzzCase, c change) { s.turn.Carry.Nonces = &c.Part },
	})
	if !carrier.IsServer() {
		add(true, kind{Name: "use the nonce %s", Parts: grammar.Inherited, Apply: func(s *fuzzCase, c change) { s.turn.Nonce = &c.Part }})
		add(env.Has(suite.Clock), kind{
			Name: "send it again later", Weight: 2, Text: oneOf("1000", "299000", "300000", "300001", "600000"),
			Apply: func(s *fuzzCase, c change) {
				s.send()
				wait, _ := strconv.ParseInt(c.Text, 10, 64) // no wait, if shrinking has spoiled it
				s.at += wait
			},
		})
	}
	return kinds
}

// fieldKinds change what a turn says before it is signed, so that the rules decide.
func fieldKinds() []kind {
	use := func(s *fuzzCase, c change) { _ = s.turn.use(c.Part) } // it is in the catalog
	kinds := []kind{
		{Name: "use %s", Weight: 6, Parts: slugs, Apply: use},
		{
			Name: "use %s", Opens: true,
			Parts: slices.DeleteFunc(slices.Clone(slugs), func(slug string) bool { return Catalog[slug].Verb != ref.CanAct }),
			Apply: use,
		},
		{
			Name: "use the session %s", Weight: 16, Parts: sessionNames(),
			Apply: func(s *fuzzCase, c change) { s.set(ref.FieldSession, `cred="`+c.Part+`"`) },
		},
		{Name: "speak as %s", Weight: 10, Parts: keys, Apply: func(s *fuzzCase, c change) {
			other, _ := Valid(c.Part, "stock.read") // both are fixtures
			s.turn.Key, s.turn.Fields[ref.FieldDriver] = c.Part, other.Fields[ref.FieldDriver]
		}},
		{Name: "set %s", Weight: 24, Parts: grammar.Keys(homes), Text: memberValue, Apply: func(s *fuzzCase, c change) {
			s.set(homes[c.Part], withMember(s.turn.Fields[homes[c.Part]], c.Part, c.Text))
		}},
		{Name: "write every member %s", Weight: 12, Parts: grammar.Keys(styles), Apply: func(s *fuzzCase, c change) {
			for _, name := range memberFields {
				if _, has := s.turn.Fields[name]; has || name == ref.FieldSignatureInput && c.N%2 == 0 {
					s.set(name, restyle(s.get(name), c.Part))
				}
			}
		}},
		{Name: "add %s", Weight: 2, Parts: memberFields, Apply: func(s *fuzzCase, c change) { s.set(c.Part, s.get(c.Part)) }},
		{Name: "leave out %s", Weight: 2, Parts: turnFields, Apply: func(s *fuzzCase, c change) { delete(s.turn.Fields, c.Part) }},
		{Name: "empty a field", Parts: turnFields, Apply: func(s *fuzzCase, c change) { s.set(c.Part, "") }},
		{Name: "name another version", Text: grammar.Text, Apply: func(s *fuzzCase, c change) { s.set(ref.FieldVersion, c.Text) }},
	}
	for _, r := range rewrites {
		kinds = append(kinds, kind{
			Name: r.name, Parts: memberFields, Text: r.text,
			Apply: func(s *fuzzCase, c change) { s.set(c.Part, r.do(s.get(c.Part), c)) },
		})
	}
	return kinds
}

var signingKinds = []kind{
	{Name: "sign with another key", Parts: append([]string{"stranger"}, keys...), Apply: func(s *fuzzCase, c change) {
		s.turn.Key = c.Part
		if c.N%2 == 0 {
			s.turn.KeyID = new(Drivers[s.valid.Key].KeyID)
		}
	}},
	{
		Name: "move the time of creation", Weight: 3,
		Text: oneOf(strings.Fields("-1 1 -200 200 -299 299 -300 300 -301 301 -400 400 -86400 4294967296")...),
		Apply: func(s *fuzzCase, c change) {
			s.turn.Offset, _ = strconv.ParseInt(c.Text, 10, 64) // now, if shrinking has spoiled it
		},
	},
	{
		Name:  "write created as %s",
		Parts: strings.Fields("{created}.0 {created}e0 {created-hex} +{created} 0{created} {created}000 {created}s 0 NaN Infinity 99999999999999999999"),
		Apply: func(s *fuzzCase, c change) {
			s.turn.Created = &c.Part
		},
	},
	{Name: "extend the nonce", Text: grammar.Text, Apply: func(s *fuzzCase, c change) { s.turn.Nonce = new("{nonce}" + c.Text) }},
	{Name: "sign an empty nonce", Apply: func(s *fuzzCase, _ change) { s.turn.Nonce = new("") }},
}

// tamperingKinds change a turn after it is signed.
func tamperingKinds() []kind {
	spoiling := slices.Concat(forge.Encodings, forge.Forgeries.Where(func(m forge.Mistake) bool { return m.Bytes != nil }))
	return []kind{
		{Name: "after signing, set %s", Weight: 2, Parts: grammar.Keys(homes), Text: memberValue, Apply: func(s *fuzzCase, c change) {
			s.edit(Set, homes[c.Part], withMember(s.turn.Fields[homes[c.Part]], c.Part, c.Text))
		}},
		{Name: "after signing, respell a field", Weight: 2, Parts: memberFields, Text: grammar.Text, Apply: func(s *fuzzCase, c change) {
			s.set(c.Part, s.get(c.Part))
			s.edit(Set, c.Part, rewrites[c.N/8%len(rewrites)].do(s.get(c.Part), c))
		}},
		{
			Name: "after signing, extend a field", Parts: allFields, Text: grammar.Text,
			Apply: func(s *fuzzCase, c change) { s.edit(Set, c.Part, "{value}"+c.Text) },
		},
		{Name: "after signing, remove a field", Weight: 2, Parts: append([]string{PartEvery}, allFields...), Apply: editing(Remove)},
		{Name: "after signing, repeat a field", Parts: allFields, Text: oneOf("{value}", "mode=auto"), Apply: editing(Repeat)},
		{
			Name: "after signing, repeat a field in capitals", Parts: allFields,
			Apply: func(s *fuzzCase, c change) { s.edit(Repeat, strings.ToUpper(c.Part), "{value}") },
		},
		{Name: "name a field in capitals", Parts: allFields, Apply: editing(Upper)},
		{Name: "reverse the fields", Apply: editing(Reverse)},
		{
			Name: "add the unsigned field %s", Parts: []string{"gtp-trust-mask", "gtp-approved", "x-gtp-level"},
			Text: oneOf("511", "true", "L0"), Apply: editing(Set),
		},
		{Name: "the signer %s", Weight: 2, Parts: spoiling.Names(), Apply: func(s *fuzzCase, c change) {
			_ = s.turn.mangle(c.Part) // it is in the table
		}},
	}
}

var sequenceKinds = []kind{
	{Name: "send it again", Weight: 2, Apply: func(s *fuzzCase, _ change) { s.send() }},
	{Name: "send it several times at once", Apply: func(s *fuzzCase, _ change) { s.race = true }},
	{Name: "then send another turn with the same nonce", Weight: 2, Apply: func(s *fuzzCase, _ change) {
		s.send()
		s.turn = s.valid.Clone()
		s.turn.Offset, s.turn.Fields[ref.FieldTurn] = s.at/1000, `id="t2"`
	}},
	{Name: "then send it with a new nonce", Apply: func(s *fuzzCase, _ change) {
		s.send()
		s.turn.NonceName += "b"
	}},
}

// Paths stay under the one that scenarios use, since a gate may stand in front of something real.
const usualPath = deploy.UsualPath

var (
	methods    = []string{"GET", "PUT", "PATCH", "DELETE", "post"}
	pathPieces = []string{"/", "/a", "/A", "?", "?x=1", "&y=2", "%2F", "%20", "%7e", "+", ";p", "/.", "//", "é", " "}
)

func pathSuffix(c gofuzz.Continue, _ string) string { return grammar.From(c, pathPieces) }

// twins are paths that some servers take for one another, after the usual one.
var twins = map[string][2]string{
	"an escaped letter":     {"/a", "/%61"},
	"an escaped query":      {"?x=a", "?x=%61"},
	"an escape in capitals": {"/%2f", "/%2F"},
	"a doubled slash":       {"/a", "//a"},
	"a dot segment":         {"/a", "/./a"},
	"a path parameter":      {"/a", "/a;p=1"},
	"a reordered query":     {"?x=1&y=2", "?y=2&x=1"},
}

var targetKinds = []kind{
	{Name: "after signing, respell the path with %s", Weight: 3, Parts: grammar.Keys(twins), Apply: func(s *fuzzCase, c change) {
		s.turn.Path = usualPath + twins[c.Part][c.N%2]
		s.edit(Set, PartPath, usualPath+twins[c.Part][1-c.N%2])
	}},
	{Name: "after signing, turn GET into HEAD", Apply: func(s *fuzzCase, _ change) {
		s.turn.Method = http.MethodGet
		s.edit(Set, PartMethod, http.MethodHead)
	}},
	{Name: "use the method %s", Parts: methods, Apply: func(s *fuzzCase, c change) { s.turn.Method = c.Part }},
	{Name: "extend the path", Weight: 2, Text: pathSuffix, Apply: func(s *fuzzCase, c change) { s.turn.Path = usualPath + c.Text }},
	{Name: "after signing, change the method", Parts: methods, Apply: func(s *fuzzCase, c change) { s.edit(Set, PartMethod, c.Part) }},
	{Name: "after signing, extend the path", Text: pathSuffix, Apply: func(s *fuzzCase, c change) { s.edit(Set, PartPath, "{value}"+c.Text) }},
}

var bodyKinds = []kind{
	{Name: "send other JSON", Weight: 10, Text: grammar.Object, Apply: func(s *fuzzCase, c change) {
		s.turn.Body = new(core.Bytes(c.Text))
		s.turn.JSON = !s.turn.Call
		s.turn.Hashed = new(core.Bytes(grammar.Lenient([]byte(c.Text))))
	}},
	{Name: "after signing, replace the body", Weight: 2, Text: grammar.Object, Apply: func(s *fuzzCase, c change) {
		s.edit(Set, PartBody, c.Text)
		if c.N%4 == 0 {
			s.edit(Rehash, "", "")
		}
	}},
	{Name: "after signing, insert text in the body", Weight: 2, Text: grammar.Text, Apply: func(s *fuzzCase, c change) {
		if s.turn.Body != nil {
			s.edit(Set, PartBody, c.Splice(string(*s.turn.Body)))
		}
	}},
	{Name: "sign no digest", Apply: func(s *fuzzCase, _ change) { s.turn.NoDigest = true }},
}

var callKinds = []kind{
	{Name: "call another tool than the capability", Weight: 6, Parts: slugs, Apply: func(s *fuzzCase, c change) { s.turn.Tool = c.Part }},
	{Name: "after signing, call another tool", Parts: slugs, Apply: func(s *fuzzCase, c change) { s.edit(Set, PartTool, c.Part) }},
	{Name: "sign for another target", Text: pathSuffix, Apply: func(s *fuzzCase, c change) { s.turn.Path = "{value}" + c.Text }},
	{Name: "send no arguments", Apply: func(s *fuzzCase, _ change) { s.turn.Body, s.turn.Hashed = nil, nil }},
	{Name: "after signing, remove the arguments", Apply: func(s *fuzzCase, _ change) { s.edit(Remove, PartBody, "") }},
}
