package rfc9421

import (
	"errors"
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// script is what the steps of one scenario have said.
type script struct {
	Recipe
	repeat  int
	outcome string
}

// The outcomes that a scenario can end in.
const (
	valid    = "the signature is valid"
	invalid  = "the signature is invalid"
	noBase   = "there is no signature base"
	signs    = "it signs that base"
	declines = "it refuses, or repairs the request"
)

// backticked is the phrase for one or more texts between backticks.
const backticked = "((?:`[^`]*` ?)+)"

func vocabulary(s *script) []scenario.Step {
	const quoted = scenario.Quoted
	return []scenario.Step{
		// The message.
		{Phrase: "the request " + quoted + " to " + quoted, Do: s.request},
		{Phrase: `a response with status (\d{3})`, Do: func(status int) { s.Message = forge.Message{Status: status, Request: new(s.Message)} }},
		{Phrase: "its request is not known", Do: func() { s.Message.Request = nil }},
		{Phrase: "the header " + backticked, Do: addFields(&s.Message.Headers)},
		{Phrase: "the trailer " + backticked, Do: addFields(&s.Message.Trailers)},
		{Phrase: "the body is " + quoted, Do: setText(&s.Message.Body)},
		{Phrase: `"([^"]+)" is known to be a Structured Field (Item|List|Dictionary)`, Do: s.fieldType},

		// What the signer does.
		{Phrase: `the signer holds the (\S+) key`, Do: func(key string) { s.Key = key }},
		{Phrase: "the signer covers (nothing|(?:`[^`]*` ?)+)", Do: func(lines string) (err error) { s.Covers, err = texts(lines); return err }},
		{Phrase: `the signer covers (\d{1,4}) other fields first`, Do: s.coverFields},
		{Phrase: "the signer lists " + quoted, Do: setText(&s.Lists)},
		{Phrase: "the signer's parameters are " + quoted, Do: setText(&s.Params)},
		{Phrase: "the signer " + scenario.OneOf(forge.RFC9421.Names()...), Do: func(mistake string) { s.Mistake = mistake }},
		{Phrase: `the signature is labelled "([^"]+)"`, Do: func(label string) { s.Label = label }},
		{Phrase: "the input is sent as " + quoted, Do: setText(&s.SentInput)},
		{Phrase: "the signature is sent as " + backticked, Do: addFields(&s.Sent)},
		{Phrase: "the signature is sent in the trailer", Do: func() { s.InTrailer = true }},

		// What the verifier is told.
		{Phrase: "the verifier also trusts a second signer", Do: func() { s.TrustSecond = true }},
		{Phrase: "the verifier has since been given another key with its id", Do: func() { s.KeyReplaced = true }},
		{Phrase: `the verifier allows an age of (\d+) seconds`, Do: func(age int64) { s.Policy.MaxAge = age }},
		{Phrase: "the verifier refuses expired signatures", Do: func() { s.Policy.Expiry = true }},
		{Phrase: "the verifier requires the components " + quoted, Do: s.require},
		{Phrase: `the verifier requires the tag "([^"]+)"`, Do: func(tag string) { s.Policy.Tag = tag }},
		{Phrase: `the verifier allows only (\S+)`, Do: func(alg string) { s.Policy.Algorithms = []httpsig.Algorithm{httpsig.Algorithm(alg)} }},
		{Phrase: "the verifier requires every signature to be valid", Do: func() { s.Policy.All = true }},
		{Phrase: "the verifier checks the body against Content-Digest", Do: func() { s.Policy.Digest = true }},

		{Phrase: "the message is verified", Do: func() { s.Operation = OpVerify }},
		{Phrase: "the target is asked to sign", Do: func() { s.Operation = OpSign }},
		{Phrase: `the target is asked to sign (\d+) times`, Do: func(times int) { s.Operation, s.repeat = OpSign, times }},
		{Phrase: scenario.OneOf(valid, invalid, noBase, signs, declines), Do: func(outcome string) { s.outcome = outcome }},
	}
}

// texts returns each text that is between backticks.
func texts(phrase string) ([]string, error) {
	found := []string{}
	for i, part := range strings.Split(phrase, "`") {
		if i%2 == 1 {
			text, err := scenario.Text(part)
			if err != nil {
				return nil, err
			}
			found = append(found, text)
		}
	}
	return found, nil
}

func setText[T string | core.Bytes](target *T) func(string) error {
	return func(quoted string) error {
		text, err := scenario.Text(quoted)
		*target = T(text)
		return err
	}
}

func addFields(section *forge.Fields) func(string) error {
	return func(phrase string) error {
		lines, err := texts(phrase)
		for _, line := range lines {
			name, value, ok := strings.Cut(line, ": ")
			if !ok {
				return fmt.Errorf("the field line %q has no colon and space", line)
			}
			section.Add(name, value)
		}
		return err
	}
}

func (s *script) request(line, origin string) error {
	line, err := scenario.Text(line)
	method, target, hasTarget := strings.Cut(line, " ")
	scheme, host, hasHost := strings.Cut(origin, "://")
	if !hasTarget || !hasHost {
		return errors.New("write it like: the request `GET /path` to `https://host`")
	}
	s.Message = forge.Message{Method: method, Scheme: scheme, Target: target, Headers: forge.Fields{{Name: "Host", Value: host}}}
	return err
}

func (s *script) fieldType(name, fieldType string) {
	if s.FieldTypes == nil {
		s.FieldTypes = httpsig.FieldTypes{}
	}
	s.FieldTypes[name] = httpsig.FieldType(strings.ToLower(fieldType))
}

func (s *script) coverFields(count int) {
	lines := make([]string, count)
	for i := range lines {
		name := fmt.Sprint("f", i)
		s.Message.Headers.Add(name, "1")
		lines[i] = `"` + name + `": 1`
	}
	s.Covers = append(lines, s.Covers...)
}

func (s *script) require(list string) error {
	input, err := httpsig.ParseInput("(" + list + ")")
	s.Policy.Coverage = componentsOf(input.Components)
	return err
}

var (
	accepted = []suite.Want{{Verdict: suite.Accepted}}
	refused  = []suite.Want{{Verdict: suite.Refused}}
)

func acceptedWith(facts map[string]string) []suite.Want {
	return []suite.Want{{Verdict: suite.Accepted, Facts: facts}}
}

func finish(s *script, c *suite.Case) error {
	if s.Message.Target == "" && s.Message.Status == 0 {
		return errors.New("the scenario gives no request")
	}
	if s.outcome == "" || s.Operation == "" || (s.Operation == OpSign) != (s.outcome == signs || s.outcome == declines) {
		return errors.New("the scenario needs a When, and a Then that suits it")
	}
	c.Needs = append(c.Needs, s.Policy.needs()...)
	c.Exchanges = s.exchanges(s.Key == "" && s.Mistake == "" && c.Needs == nil)
	if s.outcome != valid && s.outcome != signs {
		c.Control = new(s.control())
	}
	return nil
}

// exchanges puts what a scenario says about a base both to a verifier and to a base
// builder, whichever of the two the target is.
func (s *script) exchanges(aboutBase bool) []suite.Exchange {
	builder := s.Recipe
	builder.Operation = OpBase
	switch {
	case s.outcome == valid && aboutBase:
		return []suite.Exchange{{Recipe: builder, Optional: true, Want: signersBase}, {Recipe: s.Recipe, Optional: true, Want: accepted}}
	case s.outcome == valid:
		return []suite.Exchange{{Recipe: s.Recipe, Want: accepted}}
	case s.outcome == invalid && s.KeyReplaced:
		return []suite.Exchange{s.control(), {Recipe: s.Recipe, Want: refused}}
	case s.outcome == invalid:
		return []suite.Exchange{{Recipe: s.Recipe, Want: refused}}
	case s.outcome == noBase:
		return []suite.Exchange{{Recipe: s.Recipe, Optional: true, Want: refused}, {Recipe: builder, Optional: true, Want: refused}}
	case s.outcome == signs:
		preferred := map[string]string{factCreated: sent}
		if s.Label != "" {
			preferred[factLabel] = asAsked
		}
		return []suite.Exchange{{
			Recipe: s.Recipe,
			Repeat: s.repeat,
			Want:   acceptedWith(map[string]string{factSignature: sound, factInput: asAsked}),
			Prefer: acceptedWith(preferred),
		}}
	}
	return []suite.Exchange{{Recipe: s.Recipe, Want: append(acceptedWith(map[string]string{factSignature: sound}), refused...)}}
}

// control is a plain message of the script's kind, under its key.
func (s *script) control() suite.Exchange {
	plain := Recipe{Operation: s.Operation, Message: plainRequest, Key: s.Key}
	if s.Message.Status != 0 {
		plain.Message = forge.Message{Status: s.Message.Status, Request: s.Message.Request}
	}
	return suite.Exchange{Recipe: plain, Want: accepted}
}
