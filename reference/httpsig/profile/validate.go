package profile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

var (
	derivedNames   = []string{"@method", "@target-uri", "@authority", "@scheme", "@request-target", "@path", "@query"}
	parameterNames = []string{"created", "expires", "keyid", "nonce", "alg", "tag"}

	namePattern   = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
	labelPattern  = regexp.MustCompile(`^[a-z*][a-z0-9_.*-]*$`)
	textPattern   = regexp.MustCompile(`^[ -~]*$`)
	methodPattern = regexp.MustCompile(`^[A-Z]+$`)
	pathPattern   = regexp.MustCompile(`^/[!"$-~]*$`)
	// madeBySigning are the headers that a sample leaves to the signer and to HTTP.
	madeBySigning = []string{"host", "content-length", "transfer-encoding", "connection", contentDigest, "signature", "signature-input"}
)

const (
	contentDigest = "content-digest"
	// longestLimit keeps times far from overflow, and nonces from being kept for ever.
	longestLimit = 366 * 24 * time.Hour
)

// Validate reports the first mistake in a profile, with its line if it was read from a file.
func (p *Profile) Validate() error {
	return cmp.Or(
		p.check(namePattern.MatchString(p.Name), "name", "a profile needs a name of lowercase letters, digits and . _ -"),
		p.checkComponents(Covers, p.Covers),
		p.checkComponents(CoversWithBody, p.CoversWithBody),
		p.checkComponents(CoversWithQuery, p.CoversWithQuery),
		p.checkComponents(CoversIfSent, p.CoversIfSent),
		eachOf(p, "requires", p.Requires, parameterNames),
		eachOf(p, "forbids", p.Forbids, parameterNames),
		p.check(len(p.Algorithms) > 0, "algorithms", "a profile needs at least one, such as [ed25519]"),
		eachOf(p, "algorithms", p.Algorithms, httpsig.Algorithms()),
		eachOf(p, "digests", p.Digests, []string{"sha-256", "sha-512"}),
		oneOf(p, "keyid", p.KeyID, KeyIDName, KeyIDURL, KeyIDThumbprint),
		oneOf(p, "keys", p.Keys, KeysActor, KeysWallet, KeysUCP),
		oneOf(p, "expires", p.Expires, Enforced),
		oneOf(p, "nonce", p.Nonce, Once),
		oneOf(p, "signatures", p.Signatures, Any),
		p.check(p.Label == "" || labelPattern.MatchString(p.Label), "label", "it has lowercase letters, digits and _ - . *, such as sig1"),
		p.check(textPattern.MatchString(p.Tag), "tag", "it must be printable ASCII"),
		p.checkLimit(MaxAge, p.MaxAge),
		p.checkLimit(MaxLifetime, Limit{p.MaxLifetime, p.MaxLifetime}),
		eachOf(p, "should", p.Should, Demands()),
		eachOf(p, "open", p.Open, Demands()),
		p.checkAgreement(),
		p.checkRequests(),
	)
}

func (p *Profile) check(holds bool, place, format string, args ...any) error {
	if holds {
		return nil
	}
	return p.mistake(place, format, args...)
}

// oneOf checks a word that may be left out.
func oneOf[T ~string](p *Profile, place string, word T, choices ...T) error {
	if word == "" || slices.Contains(choices, word) {
		return nil
	}
	return p.mistake(place, "%.80q is not known: %s", word, choose(word, choices))
}

func eachOf[T ~string](p *Profile, place string, words, choices []T) (err error) {
	for i, word := range words {
		err = cmp.Or(err,
			oneOf(p, at(place, i), cmp.Or(word, " "), choices...),
			p.check(slices.Index(words, word) == i, at(place, i), "%q is listed twice", word))
	}
	return err
}

func (p *Profile) checkComponents(d Demand, names []string) (err error) {
	if len(names) > httpsig.MaxComponents/4 { // there are four lists
		return p.mistake(string(d), "it lists more than %d components", httpsig.MaxComponents/4)
	}
	for i, name := range names {
		place := at(string(d), i)
		switch {
		case strings.HasPrefix(name, "@") && d != CoversIfSent:
			err = cmp.Or(err, oneOf(p, place, name, derivedNames...))
		case !namePattern.MatchString(name) || name == "signature" || name == "signature-input":
			err = cmp.Or(err, p.mistake(place, "%.80q is not the lowercase name of a header that can be covered", name))
		}
		err = cmp.Or(err, p.check(slices.Index(names, name) == i, place, "%q is listed twice", name))
	}
	return err
}

func (p *Profile) checkLimit(d Demand, l Limit) error {
	inOrder := time.Second <= l.Least && l.Least <= l.Most && l.Most <= longestLimit
	return p.check(inOrder || l == Limit{} && p.Line(d) == 0, string(d),
		"a time is from 1s to %s, and the shorter comes first", short(longestLimit))
}

// checkAgreement finds demands that no signature can meet together.
func (p *Profile) checkAgreement() (err error) {
	for i, name := range p.Forbids {
		needed := name == "keyid" || slices.Contains(p.required(), name) || name == "nonce" && p.Nonce == Once
		err = cmp.Or(err, p.check(!needed, at("forbids", i), "the profile also needs %s", name))
	}
	for i, d := range p.Open {
		err = cmp.Or(err, p.check(!slices.Contains(p.Should, d), at("open", i), "%s is under should too", d))
	}
	for _, d := range slices.Sorted(maps.Keys(p.Sources)) {
		err = cmp.Or(err, oneOf(p, at("sources", d), d, Demands()...))
	}
	published := p.Keys != "" || p.KeyID == KeyIDURL
	return cmp.Or(err,
		p.check(!published || !slices.Contains(p.Algorithms, httpsig.HMACSHA256), "algorithms", "a shared secret cannot be published"),
		p.check(p.Keys != KeysActor || p.KeyID == KeyIDURL, "keys", `an actor's key is found by its URL: add "keyid: url"`),
		p.check(p.Tag != "" || !slices.Contains(p.Requires, "tag"), "requires", `say which tag, as in "tag: shop"`),
	)
}

func (p *Profile) checkRequests() (err error) {
	for i, r := range p.Requests {
		place := at("requests", i)
		err = cmp.Or(err,
			p.check(methodPattern.MatchString(r.Method), at(place, "method"), "a request needs one in capitals, such as POST"),
			p.check(pathPattern.MatchString(r.Path), at(place, "path"), "a request needs one such as /orders?full=1, percent-encoded"))

		m := &httpsig.Message{Target: r.Path, Body: []byte(r.Body)}
		for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
			header, lower := at(at(place, "headers"), name), strings.ToLower(name)
			err = cmp.Or(err,
				p.check(namePattern.MatchString(lower) && m.Header.Values(name) == nil, header, "it is not a header's name, or is given twice"),
				p.check(!slices.Contains(madeBySigning, lower), header, "it is added when the request is signed and sent"),
				p.check(textPattern.MatchString(r.Headers[name]), header, "its value must be printable ASCII"))
			m.Header.Add(name, r.Headers[name])
		}
		for _, c := range p.coverage(m) {
			made := c.name[0] == '@' || c.name == "date" || slices.Contains(madeBySigning, c.name)
			err = cmp.Or(err, p.check(made || m.Header.Values(c.name) != nil, place, "it lacks the header %s, which %s lists", c.name, c.demand))
		}
	}
	return err
}

// required returns the parameters that Requires lists or that another demand cannot do without.
func (p *Profile) required() []string {
	return slices.DeleteFunc(slices.Clone(parameterNames), func(name string) bool {
		implied := name == "tag" && p.Tag != "" || (name == "created" || name == "expires") && p.MaxLifetime != 0
		return !implied && !slices.Contains(p.Requires, name)
	})
}
