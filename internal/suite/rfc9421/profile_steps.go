package rfc9421

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// profiledScript is what the steps of one scenario under a profile have said. Each starts from the valid request.
type profiledScript struct {
	profiled
	// times is how often the request is sent, and atOnce says that it is all at the same moment.
	times   int
	atOnce  bool
	outcome string
}

// The outcomes that only a scenario under a profile can end in.
const (
	validIfKnown = "the signature is valid, or refused for what the profile does not need"
	validOnce    = "the signature is valid once"
)

func profiledVocabulary(s *profiledScript) []scenario.Step {
	const (
		quoted = scenario.Quoted
		part   = `the (method|scheme|path|query|body|header "[^"]+")`
	)
	change := func(edits *[]edit) func(part, value string) error {
		return func(part, value string) (err error) {
			value, err = scenario.Text(value)
			*edits = append(*edits, edit{Part: partNamed(part), Value: &value})
			return err
		}
	}
	remove := func(edits *[]edit) func(part string) {
		return func(part string) { *edits = append(*edits, edit{Part: partNamed(part)}) }
	}
	return []scenario.Step{
		// The message.
		{Phrase: "a valid request", Do: func() {}},
		{Phrase: "a valid request with " + scenario.OneOf(withBody, withoutBody, withQuery, withoutQuery), Do: func(with string) { s.With = with }},
		{Phrase: "the header " + backticked, Do: s.addHeaders},
		{Phrase: part + " is " + quoted, Do: change(&s.Before)},
		{Phrase: part + " is left out", Do: remove(&s.Before)},
		{Phrase: "the signer saw " + part + " as " + quoted, Do: change(&s.Seen)},
		{Phrase: "after signing, " + part + " is " + quoted, Do: change(&s.After)},
		{Phrase: "after signing, " + part + " is left out", Do: remove(&s.After)},
		{Phrase: "the digest is " + quoted, Do: setText(&s.Digest)},

		// What the signer does.
		{Phrase: `the signer holds the (\S+) key`, Do: func(key string) { s.Key = httpsig.Algorithm(key) }},
		{Phrase: "the signer also covers " + scenario.Name, Do: func(name string) { s.Adds = append(s.Adds, name) }},
		{Phrase: "the signer does not cover " + scenario.Name, Do: func(name string) { s.Drops = append(s.Drops, name) }},
		{Phrase: "the signer covers nothing", Do: func() { s.Drops = []string{"*"} }},
		{Phrase: "the signer covers " + backticked, Do: func(lines string) (err error) { s.Lines, err = texts(lines); return err }},
		{Phrase: "the parameter " + scenario.Name + " is " + quoted, Do: func(name, value string) { s.Sets = append(s.Sets, name+"="+value) }},
		{Phrase: "the parameter " + scenario.Name + " is left out", Do: func(name string) { s.Sets = append(s.Sets, name+"=") }},
		{Phrase: "the signer's parameters are " + quoted, Do: setText(&s.Params)},
		{Phrase: "the (components|parameters|headers) are in reverse order", Do: func(what string) { s.Reversed = append(s.Reversed, what) }},
		{Phrase: "the signer " + scenario.OneOf(forge.RFC9421.Names()...), Do: func(mistake string) { s.Mistake = mistake }},
		{Phrase: `the signature is labelled "([^"]+)"`, Do: func(label string) { s.Label = label }},
		{Phrase: "the signature is sent as " + backticked, Do: addFields(&s.Sent)},
		{Phrase: `it has (\d{1,2}) signatures in all`, Do: s.repeatSignature},

		{Phrase: "the message is verified", Do: func() { s.times = 1 }},
		{Phrase: `the message is verified (\d{1,2}) times`, Do: func(times int) { s.times = times }},
		{Phrase: `the message is verified (\d{1,2}) times at once`, Do: func(times int) { s.times, s.atOnce = times, true }},
		{Phrase: scenario.OneOf(valid, invalid, validIfKnown, validOnce), Do: func(outcome string) { s.outcome = outcome }},
	}
}

func partNamed(phrase string) string { return strings.Trim(strings.TrimPrefix(phrase, "header "), `"`) }

func (s *profiledScript) addHeaders(phrase string) error {
	var lines forge.Fields
	err := addFields(&lines)(phrase)
	for _, line := range lines {
		s.Before = append(s.Before, edit{Part: line.Name, Value: &line.Value, Again: true})
	}
	return err
}

// repeatSignature sends the signature under as many labels.
func (s *profiledScript) repeatSignature(count int) {
	inputs, values := "{label}={input}", "{label}=:{value}:"
	for i := 1; i < count; i++ {
		inputs, values = fmt.Sprintf("%s, s%d={input}", inputs, i), fmt.Sprintf("%s, s%d=:{value}:", values, i)
	}
	s.Sent = signatureFields(inputs, values)
}

func (p demands) finish(s *profiledScript, c *suite.Case) error {
	if s.outcome == "" || s.times == 0 {
		return errors.New("the scenario needs a When and a Then")
	}
	s.of, s.Profile, s.Optional = p, p.Name, s.outcome == validIfKnown
	if err := s.check(); err != nil {
		return err
	}
	for i := range s.times {
		x := suite.Exchange{Recipe: s.profiled, Together: s.atOnce && i > 0, Want: accepted}
		if s.outcome == invalid || s.outcome == validOnce && i > 0 {
			x.Want = refused
		}
		c.Exchanges = append(c.Exchanges, x)
	}
	if s.outcome == invalid {
		c.Control = s.control()
	}

	// A scenario about a check is a rule where the profile demands that, and else advice to a target that is seen to make it.
	for _, check := range slices.Clone(c.Needs) {
		if d := p.demandFor(check); d != "" {
			c.Needs = slices.DeleteFunc(c.Needs, func(need string) bool { return need == check })
			if check != canDigest {
				c.Rules, c.Claim = []string{ruleOf(d)}, p.claim(d)
			}
			if p.level(d) == core.Should {
				c.Level = core.Should
			}
		} else if slices.Contains([]string{canAge, canExpiry, canReplay, canDigest}, check) {
			c.Level = core.Should
		}
	}
	return nil
}

// check reports a recipe that cannot be signed.
func (r profiled) check() error {
	_, err := forge.RFC9421.Find(r.Mistake)
	if r.Key != "" && !slices.Contains(httpsig.Algorithms(), r.Key) {
		err = fmt.Errorf("there is no key %q: use an algorithm out of %q", r.Key, httpsig.Algorithms())
	}
	_, notComponents := new(forge.Message).Lines(identifiersFor(r.Adds))
	return cmp.Or(err, notComponents)
}
