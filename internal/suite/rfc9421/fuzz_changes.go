package rfc9421

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// grammars returns a grammar for verifying and one for building bases.
//
// Every message is well-formed HTTP, and what varies is what the RFC gives rules
// for. The signature base is the reference's, except where the RFC leaves room.
func grammars(*suite.Suite, *suite.Env) ([]*suite.Grammar, error) {
	of := func(op string, kinds []kind) *suite.Grammar {
		return grammar.New(op, 1, ruleBase, kinds, plainSigning, func(_ *suite.Env, s *signing) (grammar.Draft, bool) { return s.judge(op) })
	}
	return []*suite.Grammar{
		of(OpVerify, slices.Concat(coveringKinds, inputKinds, signatureKinds, tamperingKinds)),
		of(OpBase, slices.Concat(coveringKinds, inputKinds)),
	}, nil
}

// message is a request or, with a status, a response to it.
type message struct {
	method, scheme, host, path string
	// query is nil when the target has no "?".
	query    []string
	absolute bool
	status   int

	header, trailer forge.Fields
}

// signing is a message, what its signer did, and what became of it afterwards.
type signing struct {
	message
	types  httpsig.FieldTypes
	covers []string
	params forge.Params
	key    httpsig.Algorithm
	label  string
	// spaced sends Signature-Input with optional spaces.
	spaced bool

	tamper []func(*message)
	// spoiled names what was done to the signature fields themselves, if anything.
	spoiled string
	// forgery says how a signature is forged, if it is.
	forgery string
}

func plainSigning() signing {
	return signing{
		message: message{method: "GET", scheme: "https", host: "shop.example", path: "/stock"},
		covers:  []string{`"@method"`}, params: forge.Params{"created={now}", `keyid="{keyid}"`}, key: httpsig.Ed25519, types: httpsig.FieldTypes{},
	}
}

func (s *signing) cover(identifier string) {
	if !slices.Contains(s.covers, identifier) {
		s.covers = append(s.covers, identifier)
	}
}

type (
	kind   = grammar.Kind[signing]
	change = suite.Change
)

var (
	subDelimiters = strings.Split("! $ ' ( ) * + , ; = : @ ~ - . _", " ")
	escapes       = []string{"%20", "%2F", "%2f", "%41", "%7E", "%25", "%2B", "%26", "%3D", "%0A", "%00", "%C3%A9", "%c3%a9", "%F0%9F%98%80", "%FF"}
	fieldPieces   = []string{" ", "  ", "\t", ",", ", ", ";", "=", `"`, `\`, ": ", "$&", "\r\n ", "é"}
)

func pathText(c gofuzz.Continue, _ string) string {
	return grammar.From(c, grammar.Words, subDelimiters, escapes, []string{"/", "/", "//", "/./", "/../"})
}

func queryText(c gofuzz.Continue, _ string) string {
	return grammar.From(c, grammar.Words, grammar.Words, subDelimiters, escapes, []string{"+", "/", "?", "&", "[]"})
}

func fieldText(c gofuzz.Continue, _ string) string {
	return grammar.From(c, grammar.Words, grammar.Words, fieldPieces)
}

func quoted(name string) string { return `"` + name + `"` }

// encodedName returns the identifier of the query parameter that is written so.
func encodedName(written string) string {
	name, err := url.QueryUnescape(written)
	if err != nil {
		name = written
	}
	return fmt.Sprintf(`"@query-param";name="%s"`, forge.EscapeQueryParam(name))
}

var wholeTarget = []string{"@target-uri", "@request-target"}

var coveringKinds = []kind{
	{
		Name: "cover %s", Weight: 2, Parts: append([]string{"@authority", "@scheme", "@path", "@query", "host"}, wholeTarget...),
		Apply: func(s *signing, c change) { s.cover(quoted(c.Part)) },
	},
	{
		Name: "cover %s with another path", Weight: 3, Parts: append([]string{"@path", "@path"}, wholeTarget...), Text: pathText,
		Apply: func(s *signing, c change) {
			s.path = "/" + c.Text
			s.cover(quoted(c.Part))
		},
	},
	{
		Name: "cover %s with a query", Weight: 3, Parts: append([]string{"@query", "@query"}, wholeTarget...), Text: queryText,
		Apply: func(s *signing, c change) {
			s.query = append(s.query, c.Text)
			s.cover(quoted(c.Part))
		},
	},
	{Name: "cover a query parameter", Weight: 4, Text: queryText, Apply: func(s *signing, c change) {
		s.query = append(s.query, "p="+c.Text)
		s.cover(encodedName("p"))
	}},
	{Name: "cover a query parameter with an odd name", Weight: 2, Text: func(c gofuzz.Continue, _ string) string {
		return grammar.Pick(c, queryText(c, ""), queryText(c, ""), grammar.Pick(c, grammar.Inherited...))
	}, Apply: func(s *signing, c change) {
		s.query = append(s.query, c.Text+"=1")
		s.cover(encodedName(c.Text))
	}},
	{
		Name: "cover another authority", Weight: 2,
		Parts: []string{
			"Shop.Example", "shop.example:443", "shop.example:80", "shop.example:8443", "shop.example:4430", "shop.example.",
			"192.0.2.1", "[2001:db8::1]", "[2001:DB8::1]:443", "[2001:db8:0:0:0:0:0:1]",
		},
		Apply: func(s *signing, c change) {
			s.host = c.Part
			s.cover(`"@authority"`)
		},
	},
	{Name: "use plain HTTP", Apply: func(s *signing, _ change) { s.scheme = "http" }},
	{Name: "use the method %s", Parts: []string{"POST", "DELETE", "M-SEARCH", "get"}, Apply: func(s *signing, c change) { s.method = c.Part }},
	{Name: "write the target in absolute form", Apply: func(s *signing, _ change) { s.absolute = true }},
	{Name: "sign the response", Parts: []string{"200", "404", "503"}, Apply: func(s *signing, c change) { s.status, _ = strconv.Atoi(c.Part) }},

	{Name: "cover a field line", Weight: 5, Text: fieldText, Apply: func(s *signing, c change) {
		s.header.Add([]string{"Example", "example", "EXAMPLE"}[c.N%3], c.Text)
		s.cover(`"example"`)
	}},
	{Name: "cover a field line with bs", Weight: 2, Text: fieldText, Apply: func(s *signing, c change) {
		s.header.Add("Wrapped", c.Text)
		s.cover(`"wrapped";bs`)
	}},
	{Name: "cover a trailer line", Text: fieldText, Apply: func(s *signing, c change) {
		s.trailer.Add("Example", c.Text)
		s.cover(`"example";tr`)
	}},
	{Name: "cover the field %s", Parts: []string{"constructor", "__proto__", "x.y_z", "x-1!#$%&'*+^`|~", "0"}, Apply: func(s *signing, c change) {
		s.header.Add(c.Part, "tea")
		s.cover(quoted(c.Part))
	}},
	{
		Name: "cover a structured %s", Weight: 6,
		Parts: []string{string(httpsig.Item), string(httpsig.List), string(httpsig.Dictionary)}, Text: structured,
		Apply: func(s *signing, c change) {
			name := "example-" + c.Part
			s.header.Add(name, c.Text)
			s.types[name] = httpsig.FieldType(c.Part)
			s.cover(quoted(name) + ";sf")
		},
	},
	{Name: "cover a member", Weight: 4, Parts: []string{string(httpsig.Dictionary)}, Text: structured, Apply: func(s *signing, c change) {
		key, _, _ := strings.Cut(c.Text, "=")
		if !slices.Contains(memberKeys, key) {
			key = memberKeys[c.N%len(memberKeys)]
		}
		s.header.Add("Example-Dictionary", c.Text)
		s.types["example-dictionary"] = httpsig.Dictionary
		s.cover(`"example-dictionary";key=` + quoted(key))
	}},

	{Name: "cover a component twice", Apply: func(s *signing, c change) { s.covers = append(s.covers, s.covers[c.N%len(s.covers)]) }},
	{
		Name: "cover the absent field %s", Parts: []string{"absent", "constructor", "__proto__"},
		Apply: func(s *signing, c change) { s.cover(quoted(c.Part)) },
	},
	{
		Name:  "cover the unknown %s",
		Parts: []string{"@unknown", "@Method", "@signature-params", "@status", "@query-param", "@constructor", "Host"},
		Apply: func(s *signing, c change) { s.cover(quoted(c.Part)) },
	},
	{
		Name: "give a component the parameter %s", Weight: 2, Parts: []string{unknownParam, "req", "bs", "tr", `name="p"`},
		Apply: func(s *signing, c change) {
			at := c.N % len(s.covers)
			if name, _, _ := strings.Cut(c.Part, "="); !strings.Contains(s.covers[at], ";"+name) {
				s.covers[at] += ";" + c.Part
			}
		},
	},
	{Name: "reverse the components", Apply: func(s *signing, _ change) { slices.Reverse(s.covers) }},
}

func (s *signing) setParam(name, value string) {
	s.params.Set(name, "")
	s.params = append(s.params, strings.TrimSuffix(name+"="+value, "=?1")) // true is written as the bare name
}

var inputKinds = []kind{
	{Name: "add the parameter %s", Weight: 3, Parts: []string{"nonce", "tag"}, Text: func(c gofuzz.Continue, _ string) string {
		return grammar.From(c, grammar.Words, subDelimiters, []string{" ", `"`, `\`, "sig1=(", ";created=1", "%20", "$&"})
	}, Apply: func(s *signing, c change) { s.setParam(c.Part, strconv.Quote(c.Text)) }},
	{
		Name: "add an unknown parameter", Parts: []string{"?1", "?0", "-7", "1.5", "2.0", "token", `"text"`, someBytes},
		Apply: func(s *signing, c change) { s.setParam("x-extra", c.Part) },
	},
	{Name: "add an expiry", Apply: func(s *signing, _ change) { s.setParam("expires", "{now+3600}") }},
	{Name: "reverse the parameters", Apply: func(s *signing, _ change) { slices.Reverse(s.params) }},
	{Name: "use the label %s", Parts: []string{"a", "*", "sig-b.2_", "constructor"}, Apply: func(s *signing, c change) { s.label = c.Part }},
	{Name: "send optional spaces", Apply: func(s *signing, _ change) { s.spaced = true }},
}

var algorithms = func() (names []string) {
	for _, algorithm := range httpsig.Algorithms() {
		names = append(names, string(algorithm))
	}
	return names
}()

var signatureKinds = []kind{
	{Name: "sign with %s", Parts: algorithms, Apply: func(s *signing, c change) { s.key = httpsig.Algorithm(c.Part) }},
	{
		Name: "name an algorithm", Parts: slices.Concat(algorithms, slices.Repeat([]string{string(httpsig.Ed25519)}, 4)),
		Apply: func(s *signing, c change) { s.setParam("alg", quoted(c.Part)) },
	},
	{Name: "send %s", Parts: []string{forged, otherParams, fewerComponents}, Apply: func(s *signing, c change) {
		s.spoiled, s.forgery = c.Part, forge.Forgeries[c.N%len(forge.Forgeries)].Name
	}},
}

// The ways to spoil the signature fields.
const (
	forged          = "a forged signature"
	otherParams     = "other parameters than were signed"
	fewerComponents = "fewer components than were signed"
)

func afterwards(do func(*message, change)) func(*signing, change) {
	return func(s *signing, c change) { s.tamper = append(s.tamper, func(m *message) { do(m, c) }) }
}

// onLine changes the header line that a change's number picks, if there is any.
func onLine(do func(lines forge.Fields, at int, c change) forge.Fields) func(*signing, change) {
	return afterwards(func(m *message, c change) {
		if len(m.header) > 0 {
			m.header = do(slices.Clone(m.header), c.N%len(m.header), c)
		}
	})
}

var tamperingKinds = []kind{
	{Name: "after signing, change the method", Parts: []string{"POST", "get"}, Apply: afterwards(func(m *message, c change) { m.method = c.Part })},
	{
		Name:  "after signing, change the authority",
		Parts: []string{"SHOP.example", "shop.example:443", "shop.example:80", "other.example"},
		Apply: afterwards(func(m *message, c change) { m.host = c.Part }),
	},
	{Name: "after signing, extend the path", Weight: 2, Text: pathText, Apply: afterwards(func(m *message, c change) { m.path += c.Text })},
	{
		Name: "after signing, add to the query", Weight: 2,
		Text: func(c gofuzz.Continue, _ string) string { return grammar.Pick(c, "", "p=", "%70=") + queryText(c, "") },
		Apply: afterwards(func(m *message, c change) {
			m.query = append(slices.Clone(m.query), c.Text)
		}),
	},
	{
		Name: "after signing, insert text in a field", Weight: 3, Text: fieldText,
		Apply: onLine(func(lines forge.Fields, at int, c change) forge.Fields {
			lines[at].Value = c.Splice(lines[at].Value)
			return lines
		}),
	},
	{Name: "after signing, add a field line", Weight: 2, Text: fieldText, Apply: onLine(func(lines forge.Fields, at int, c change) forge.Fields {
		return append(lines, forge.Field{Name: lines[at].Name, Value: c.Text})
	})},
	{
		Name:  "after signing, remove a field line",
		Apply: onLine(func(lines forge.Fields, at int, _ change) forge.Fields { return slices.Delete(lines, at, at+1) }),
	},
}
