package rfc9421

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	ruleFields = "RFC9421-2.1"
	ruleStrict = "RFC9421-2.1.1"
	ruleTarget = "RFC9421-2.2.2"
	rulePath   = "RFC9421-2.2.6"
	ruleQuery  = "RFC9421-2.2.8"
	ruleParams = "RFC9421-2.3"
	ruleBase   = "RFC9421-2.5"
	ruleVerify = "RFC9421-3.2"
)

const unknownParam = "x"

// judge makes the case that asks a library to verify the message, or for its base.
func (s *signing) judge(op string) (p grammar.Draft, ok bool) {
	sent := s.message
	for _, tamper := range s.tamper {
		tamper(&sent)
	}
	if !s.wellFormed() || !sent.wellFormed() {
		return p, false
	}
	recipe := Recipe{
		Operation: op, Message: *sent.built(), FieldTypes: s.types, Key: string(s.key), Label: s.label, Params: s.params.String(),
	}
	var r grammar.Ruling
	signed, received, covers := s.built().Parsed(), sent.built().Parsed(), s.identifiers()
	for i, identifier := range covers {
		component, err := httpsig.ParseComponent(identifier)
		if err != nil {
			return p, false
		}
		line := identifier + ": " + s.carelessValue(signed, component)
		recipe.Covers = append(recipe.Covers, line)
		value, err := s.value(received, component)
		refusal, refused := errors.AsType[*httpsig.Error](err)
		switch {
		case sent.leavesRoom(&r, component) || s.leavesRoom(&r, component):
		case refused:
			r.Refuse(ruleBase, describe(refusal, component))
		case line != identifier+": "+value:
			r.Refuse(ruleVerify, kindOf(component)+" is not as it was signed")
		case slices.ContainsFunc(covers[:i], func(earlier string) bool { return sameComponent(earlier, identifier) }):
			r.Refuse(ruleBase, "a component is covered twice")
		}
	}
	s.noteParams(&r)
	sent.noteUncovered(&r)
	if alg := s.params.Get("alg"); alg != "" && alg != quoted(string(s.key)) {
		r.Refuse(ruleVerify, "alg names another algorithm than the key's")
	}
	if s.spoiled != "" {
		r.Refuse(ruleVerify, "the message has "+s.spoiled)
	}
	s.respell(&recipe, covers)

	valid := accepted
	if op == OpBase && !r.Has(grammar.Open) {
		valid = signersBase
	}
	p.Add(suite.Exchange{Recipe: recipe}, r, valid)
	p.Case.Basis = core.Promised
	return p, true
}

// describe names a fault in words that are the same for every component which could have it.
func describe(refusal *httpsig.Error, c httpsig.Component) string {
	switch {
	case refusal.Reason == httpsig.ErrMissingComponent:
		return kindOf(c) + " is absent"
	case refusal.Reason == httpsig.ErrInvalidValue:
		return kindOf(c) + " is malformed, ambiguous or not ASCII"
	case c.Name != strings.ToLower(c.Name):
		return "a component's name is not lowercase"
	case c.Params.Get(unknownParam) != nil:
		return "a component's parameter is unknown"
	case refusal.Reason == httpsig.ErrUnknownComponent:
		return "a derived name is unknown"
	case slices.ContainsFunc(c.Params, func(p httpsig.Param) bool { return p.Name != "req" }):
		return "a component has a parameter that does not apply"
	case c.Params != nil:
		return "req is misused"
	}
	return c.Name + " cannot be covered here"
}

func kindOf(c httpsig.Component) string {
	if strings.HasPrefix(c.Name, "@") {
		return c.Name
	}
	for _, param := range []string{"key", "sf", "bs", "tr"} {
		if c.Params.Get(param) != nil {
			return "a field covered with " + param
		}
	}
	return "a field"
}

func sameComponent(a, b string) bool {
	return slices.Equal(slices.Sorted(strings.SplitSeq(a, ";")), slices.Sorted(strings.SplitSeq(b, ";")))
}

// identifiers lists what is covered. A response covers its status, and the rest from its request.
func (s *signing) identifiers() []string {
	if s.status == 0 {
		return s.covers
	}
	covers := []string{`"@status"`}
	for _, identifier := range s.covers {
		if !strings.Contains(identifier, ";req") {
			identifier += ";req"
		}
		covers = append(covers, identifier)
	}
	return covers
}

// respell sends another Signature-Input or Signature than the signer made.
func (s *signing) respell(recipe *Recipe, covers []string) {
	params := s.params
	switch s.spoiled {
	case forged:
		recipe.Mistake = s.forgery
	case otherParams:
		params = append(slices.Clone(params), "x-added")
	case fewerComponents:
		covers = covers[1:]
	}
	if s.spaced {
		recipe.SentInput = "( " + strings.Join(covers, "  ") + " ); " + strings.Join(params, "; ")
	} else if s.spoiled != "" {
		recipe.SentInput = "(" + strings.Join(covers, " ") + ")" + params.String()
	}
}

func (s *signing) value(m *httpsig.Message, c httpsig.Component) (string, error) {
	base, err := httpsig.Base(m, httpsig.Input{Components: []httpsig.Component{c}}, s.types)
	line, _, _ := strings.Cut(string(base), "\n")
	_, value, _ := strings.Cut(line, ": ")
	return value, err
}

// carelessValue is a component's value or, if it has none, the one that a careless
// verifier would use. Then nothing but the rule that is broken can refuse the signature.
func (s *signing) carelessValue(m *httpsig.Message, c httpsig.Component) string {
	if value, err := s.value(m, c); err == nil {
		return value
	}
	m = cmp.Or(m.Request, m)
	known := slices.DeleteFunc(slices.Clone(c.Params), func(p httpsig.Param) bool {
		return p.Name == unknownParam || p.Name == "req" || p.Name == "name" && c.Name != "@query-param"
	})
	for _, params := range []httpsig.Params{known, nil} {
		if value, err := s.value(m, httpsig.Component{Name: strings.ToLower(c.Name), Params: params}); err == nil {
			return value
		}
	}
	if _, value, found := strings.Cut("&"+strings.Join(s.query, "&"), "&p="); found && c.Name == "@query-param" {
		first, _, _ := strings.Cut(value, "&")
		return first
	}
	return strings.Join(m.Header.Values(c.Name), ", ")
}

var (
	dotSegment = regexp.MustCompile(`(?i)/(\.|%2e){1,2}(/|$)`)
	// disputed characters are escaped by form encoding and not by encodeURIComponent, or the other way round.
	disputed     = regexp.MustCompile(`(?i)[~!'()*]|%(7e|2[1789a])`)
	wholeDecimal = regexp.MustCompile(`\d\.0+\b`)
	// newOrLax finds the types that RFC 8941 lacks, and base64 that a parser may or may not take.
	newOrLax = regexp.MustCompile(`[@%]|(^|[=,( \t]):[^:]+:`)
)

// leavesRoom notes where the RFC is unclear on a component's value. It reports whether libraries may differ on it.
func (m *message) leavesRoom(r *grammar.Ruling, c httpsig.Component) bool {
	before := len(*r)
	query := strings.Join(m.query, "&")
	lines := m.header.Parsed().Values(c.Name)
	if c.Params.Get("tr") != nil {
		lines = m.trailer.Parsed().Values(c.Name)
	}
	switch c.Name {
	case "@target-uri":
		if m.host != "shop.example" && m.host != "shop.example:8443" {
			r.Add(grammar.Open, ruleTarget, "the target URI may be normalized")
		}
		fallthrough
	case "@path", "@request-target":
		if dotSegment.MatchString(m.path) {
			r.Add(grammar.Soft, rulePath, "the path has dot segments")
		}
	case "@authority":
		if strings.Contains(m.host, ":0:") || strings.HasSuffix(m.host, ".") {
			r.Add(grammar.Open, "RFC9421-2.2.3", "the host has another spelling")
		}
	case "@query-param":
		name, _ := c.Params.Text("name")
		if decoded, _ := url.QueryUnescape(query); !utf8.ValidString(decoded) || name == "" && c.Params.Get("name") != nil {
			r.Add(grammar.Open, ruleQuery, "a query parameter is not UTF-8, or has no name")
		} else if disputed.MatchString(query) {
			r.Add(grammar.Soft, ruleQuery, "a query parameter has punctuation that encoders differ on")
		}
	}
	if slices.Contains(wholeTarget, c.Name) && m.query != nil && query == "" {
		r.Add(grammar.Context, "RFC9421-2.2.5", "the target ends in a bare question mark")
	}
	if c.Name == "@request-target" && strings.Contains(m.path, "%") {
		r.Add(grammar.Context, "RFC9421-2.2.5", "the request target has a percent-escape")
	}
	structured := c.Params.Get("sf") != nil || c.Params.Get("key") != nil
	switch {
	case slices.Contains(lines, "") && (structured || len(lines) > 1):
		r.Add(grammar.Open, ruleFields, "a line of a list is empty")
	case structured && newOrLax.MatchString(strings.ReplaceAll(strings.Join(lines, ","), someBytes, "")):
		r.Add(grammar.Open, ruleStrict, "parsers of Structured Fields may differ on the value")
	case structured && wholeDecimal.MatchString(strings.Join(lines, ",")):
		r.Add(grammar.Context, ruleStrict, "a Decimal is whole")
	}
	return (*r)[before:].Has(grammar.Open)
}

// noteUncovered notes what may get a message refused before its signature is looked at.
func (m *message) noteUncovered(r *grammar.Ruling) {
	for _, line := range slices.Concat(m.header, m.trailer) {
		if strings.Contains(line.Value, "\r\n") {
			r.Add(grammar.Soft, ruleFields, "a field line is folded")
		}
		if utf8.RuneCountInString(line.Value) != len(line.Value) && line.Name != "Wrapped" && !r.Has(grammar.Fault) {
			r.Add(grammar.Soft, ruleFields, "a field that is not covered is not ASCII")
		}
	}
	if query := strings.Join(m.query, "&"); strings.ContainsAny(query, "[]") {
		r.Add(grammar.Soft, "RFC9421-2.2.7", "the query has brackets, which a URI should escape")
	} else if strings.Contains(query, ";") {
		r.Add(grammar.Context, "RFC9421-2.2.7", "the query has a semicolon")
	}
}

func (s *signing) noteParams(r *grammar.Ruling) {
	if slices.ContainsFunc(s.params, func(p string) bool { return strings.HasPrefix(p, "x-") }) {
		r.Add(grammar.Soft, ruleParams, "a signature parameter is unknown")
	}
	if s.spaced {
		r.Add(grammar.Soft, ruleParams, "Signature-Input is not the very text that was signed")
	}
}

// wellFormed is false where splicing or shrinking has spoiled an escape or a fold.
func (m *message) wellFormed() bool {
	_, err := url.QueryUnescape(m.target())
	return err == nil && !slices.ContainsFunc(slices.Concat(m.header, m.trailer), func(f forge.Field) bool {
		unfolded := strings.ReplaceAll(f.Value, "\r\n ", "")
		return strings.ContainsAny(unfolded, "\r\n") || strings.Count(f.Value, "\n") > 1
	})
}

func (m *message) target() string {
	target := m.path
	if m.query != nil {
		target += "?" + strings.Join(m.query, "&")
	}
	if m.absolute {
		return m.scheme + "://" + m.host + target
	}
	return target
}

func (m *message) built() *forge.Message {
	request := &forge.Message{
		Method: m.method, Scheme: m.scheme, Target: m.target(),
		Headers: append(forge.Fields{{Name: "Host", Value: m.host}}, m.header...), Trailers: m.trailer,
	}
	if m.status != 0 {
		return &forge.Message{Status: m.status, Request: request}
	}
	return request
}
