package rfc9421

import (
	"slices"
	"strconv"
	"strings"
	"time"

	gofuzz "github.com/google/gofuzz"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// grammars returns the fuzzer's grammar under a profile.
// Its oracle reads the profile's data, and compares what was signed with what is sent.
func (p demands) grammars(*suite.Suite, *suite.Env) ([]*suite.Grammar, error) {
	return []*suite.Grammar{grammar.New(OpVerify, 1, "RFC9421-3.2", p.kinds(), p.valid, p.judge)}, nil
}

func (p demands) kinds() []grammar.Kind[profiled] {
	type apply = func(*profiled, suite.Change)
	by := func(change func(c suite.Change) func(*profiled)) apply {
		return func(r *profiled, c suite.Change) { *r = r.with(change(c)) }
	}
	word := func(c gofuzz.Continue, _ string) string {
		return grammar.From(c, grammar.Words, subDelimiters, escapes)
	}
	demanded := slices.Concat(p.Covers, p.CoversWithBody, p.CoversWithQuery, p.CoversIfSent)
	headers := append(slices.DeleteFunc(slices.Clone(demanded), isMade), "x-extra")
	params := []string{"created", "expires", "keyid", "alg", "nonce", "tag"}
	tooOld := p.MaxAge.Most + margin
	ages := []time.Duration{-year, -time.Hour, 0, time.Hour, year, tooOld, 2 * tooOld, max(0, p.MaxAge.Least-margin)}

	return []grammar.Kind[profiled]{
		{Name: "the request has %s", Parts: []string{withBody, withoutBody, withQuery, withoutQuery}, Opens: true, Weight: 2,
			Apply: by(func(c suite.Change) func(*profiled) { return having(c.Part) })},
		{Name: "the query has more", Text: queryText, Weight: 2,
			Apply: by(func(c suite.Change) func(*profiled) { return before(partQuery, "{old}&x="+c.Text) })},
		{Name: "the header %s is sent", Parts: headers, Text: word,
			Apply: by(func(c suite.Change) func(*profiled) { return before(c.Part, "{old}x"+c.Text) })},
		{Name: "%s is not covered", Parts: append(slices.Clone(demanded), "*"), Weight: 3,
			Apply: func(r *profiled, c suite.Change) {
				r.Drops = append(r.Drops, c.Part)
				if r.With == "" && slices.Contains(p.CoversWithQuery, c.Part) {
					r.With = withQuery
				}
			}},
		{Name: "%s is covered too", Parts: append(slices.Clone(derivedNames[:6]), "@method", "host", "date", contentDigest), Weight: 2,
			Apply: by(func(c suite.Change) func(*profiled) { return adding(c.Part) })},
		{Name: "the %s was another when it was signed", Parts: append([]string{partPath, partQuery, partBody}, headers...), Text: word, Weight: 4,
			Apply: by(func(c suite.Change) func(*profiled) { return seenAs(c.Part, "{old}x"+c.Text) })},
		{Name: "it was signed for another method", Parts: []string{"GET", "HEAD", "POST", "PUT", "DELETE"},
			Apply: by(func(c suite.Change) func(*profiled) { return seenAs(partMethod, c.Part) })},
		{Name: "it was signed for another host", Parts: []string{"other.invalid", "www.{old}", "{old}.invalid"},
			Apply: by(func(c suite.Change) func(*profiled) { return seenAs("Host", c.Part) })},
		{Name: "the digest is by %s", Parts: []string{"sha-256", "sha-512"},
			Apply: func(r *profiled, c suite.Change) { r.Digest = digestBy(c.Part) }},
		{Name: "the parameter %s is left out", Parts: params, Weight: 2,
			Apply: by(func(c suite.Change) func(*profiled) { return setting(c.Part + "=") })},
		{Name: "the parameter %s is sent", Parts: params, Weight: 2, Apply: by(func(c suite.Change) func(*profiled) { return sending(c.Part) })},
		{Name: "the parameter %s has more text", Parts: []string{"tag", "nonce", "alg"}, Text: word,
			Apply: by(func(c suite.Change) func(*profiled) {
				return setting(c.Part + `="{` + c.Part + "}x" + printable(c.Text) + `"`)
			})},
		{Name: "it was created at another time", Weight: 2, Apply: by(func(c suite.Change) func(*profiled) { return aged(ages[c.N%len(ages)]) })},
		{Name: "it has expired", Apply: by(func(c suite.Change) func(*profiled) { return setting("expires={now-" + strconv.Itoa(200+c.N) + "}") })},
		{Name: "the %s are in reverse order", Parts: []string{"components", "parameters", "headers"},
			Apply: func(r *profiled, c suite.Change) { r.Reversed = append(r.Reversed, c.Part) }},
		{Name: "the label is another", Parts: []string{"sig", "sig10", "a", "*"}, Apply: func(r *profiled, c suite.Change) { r.Label = c.Part }},
		{Name: "the key is another of the profile's", Apply: func(r *profiled, c suite.Change) { r.Key = p.Algorithms[c.N%len(p.Algorithms)] }},
		{Name: "the signer is a stranger", Apply: func(r *profiled, _ suite.Change) { r.Signer = stranger }},
		{Name: "the signer %s", Parts: forge.Forgeries.Names(), Apply: func(r *profiled, c suite.Change) { r.Mistake = c.Part }},
	}
}

// printable keeps what a String holds without an escape.
func printable(text string) string {
	return strings.Map(func(c rune) rune {
		if c < ' ' || c > '~' || strings.ContainsRune(`"\{}`, c) {
			return -1
		}
		return c
	}, text)
}

// judge makes the case of a fuzzed request.
func (p demands) judge(env *suite.Env, r *profiled) (draft grammar.Draft, ok bool) {
	now := time.Unix(0, 0)
	d, err := r.draft(&suite.Context{Env: env, Start: now, Now: now})
	if err != nil || printable(d.sent.Target+d.seen.Target) != d.sent.Target+d.seen.Target {
		return draft, false
	}
	for _, line := range slices.Concat(d.seen.Headers, d.sent.Headers) {
		if strings.ContainsFunc(line.Value, func(c rune) bool { return c < ' ' || c > '~' }) {
			return draft, false
		}
	}
	o := &profiledOracle{profiledDraft: d}
	o.ofSignature()
	o.ofCoverage()
	o.ofParameters()
	o.ofTimes()
	draft.Add(suite.Exchange{Recipe: *r}, o.Ruling, accepted)
	draft.Case.Control = r.control()
	return draft, true
}

// profiledOracle lists all that a profile and the RFC have against a request that was drafted at the time zero.
type profiledOracle struct {
	*profiledDraft
	grammar.Ruling
}

// broken notes a demand that the request breaks.
func (o *profiledOracle) broken(d profile.Demand, reason string) {
	switch o.of.level(d) {
	case core.Must:
		o.Refuse(ruleOf(d), reason)
	case core.Should:
		o.Add(grammar.Hardening, ruleOf(d), reason)
	default:
		o.open(reason)
	}
}

// open notes what a server may refuse, and need not.
func (o *profiledOracle) open(reason string) { o.Add(grammar.Open, "", reason) }

func (o *profiledOracle) ofSignature() {
	arrived, _ := o.sent.Lines(identifiersFor(o.covered)) // the same identifiers have been signed
	switch {
	case o.Mistake != "" || o.Signer == stranger:
		o.Refuse("RFC9421-3.2", "no trusted key made the signature")
	case !slices.Equal(arrived, o.signature.Lines):
		o.Refuse(ruleBase, "a covered component is not as it was signed")
	}
	if o.Before != nil || o.Optional {
		o.open("the application may not take this request")
	}
	if o.Label != "" && o.of.Label != "" && o.Label != o.of.Label {
		o.broken(profile.Label, "the label is another")
	} else if o.Label != "" {
		o.open("the label is another")
	}
}

func (o *profiledOracle) ofCoverage() {
	p, required := o.of, o.of.coverage(&o.sent)
	for _, r := range required {
		if !slices.Contains(o.covered, r.component) {
			o.broken(r.demand, r.component+" is not covered")
		}
	}
	for _, name := range o.covered {
		if !slices.ContainsFunc(required, func(r requirement) bool { return r.component == name }) {
			o.open("more is covered than the profile needs")
		}
	}

	digested := slices.Contains(o.covered, contentDigest)
	algorithm, _, _ := strings.Cut(o.Digest, "=")
	switch swapped := string(o.seen.Body) != string(o.sent.Body); {
	case swapped && digested && p.demandFor(canDigest) != "" && len(o.sent.Body) > 0:
		o.broken(p.demandFor(canDigest), "the body is not the signed one")
	case swapped, o.Digest != "" && (!digested || p.Digests == nil):
		o.open("the profile does not speak of this digest")
	case o.Digest != "" && !slices.Contains(p.Digests, algorithm):
		o.broken(profile.Digests, "the digest is by another algorithm")
	}
}

func (o *profiledOracle) ofParameters() {
	p := o.of
	for _, usual := range usualParams {
		name, value, _ := strings.Cut(usual, "=")
		switch sent := o.params.Get(name); {
		case name == "tag" && p.Tag != "" && sent != value:
			o.broken(profile.Tag, "the tag is not the profile's")
		case name == "alg" && sent != "" && sent != value:
			o.Refuse("RFC9421-3.2", "alg is not that of the key")
		case sent == "" && p.requires(name):
			o.broken(profile.Requires, "there is no "+name)
		case sent != "" && p.forbids(name):
			o.broken(profile.Forbids, "there is "+name)
		case (sent == "") != (p.params().Get(name) == ""), name == "nonce" && sent != "" && sent != value:
			o.open("the profile leaves " + name + " open")
		}
	}
}

func (o *profiledOracle) ofTimes() {
	p := o.of
	at := func(name string) (time.Duration, bool) {
		seconds, err := strconv.ParseInt(o.values.Fill(o.params.Get(name)), 10, 64)
		return time.Duration(seconds) * time.Second, err == nil
	}
	created, dated := at("created")
	expires, expiring := at("expires")
	switch age := -created; {
	case !dated || age == 0:
	case p.MaxAge.Most != 0 && age > p.MaxAge.Most:
		o.broken(profile.MaxAge, "it is too old")
	case age < 0 || age > p.MaxAge.Least-margin:
		o.open("the profile leaves this age open")
	}
	switch {
	case expiring && dated && p.MaxLifetime != 0 && expires-created > p.MaxLifetime:
		o.broken(profile.MaxLifetime, "it lasts too long")
	case expiring && expires <= -200*time.Second && p.Expires == profile.Enforced:
		o.broken(profile.Expires, "it has expired")
	case expiring && expires < margin:
		o.open("it has expired, or is about to")
	}
}
