package rfc9421

import (
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// demands reads a profile for the cases. It takes the profile's data and none of the
// reference's logic, so that a fault there cannot hide by being made twice.
type demands struct{ *profile.Profile }

const contentDigest = "content-digest"

// requirement is a component that must be covered, and the demand that says so.
type requirement struct {
	demand    profile.Demand
	component string
}

// coverage returns what the signature of a request must cover.
func (p demands) coverage(m *forge.Message) (all []requirement) {
	add := func(d profile.Demand, components []string, applies func(string) bool) {
		for _, name := range components {
			if applies(name) && !slices.ContainsFunc(all, func(r requirement) bool { return r.component == name }) {
				all = append(all, requirement{d, name})
			}
		}
	}
	add(profile.Covers, p.Covers, func(string) bool { return true })
	add(profile.CoversWithQuery, p.CoversWithQuery, func(string) bool { return strings.Contains(m.Target, "?") })
	add(profile.CoversIfSent, p.CoversIfSent, func(name string) bool { return m.Headers.Values(name) != nil })
	add(profile.CoversWithBody, p.CoversWithBody, func(string) bool { return len(m.Body) > 0 })
	return all
}

// covering returns the demand by which one of some components is covered in every request that has it, or "".
func (p demands) covering(components ...string) profile.Demand {
	all := p.coverage(&forge.Message{Target: "?", Body: core.Bytes("body")})
	if at := slices.IndexFunc(all, func(r requirement) bool { return slices.Contains(components, r.component) }); at >= 0 {
		return all[at].demand
	}
	return ""
}

// requires reports whether a valid signature must have a parameter.
func (p demands) requires(name string) bool {
	return slices.Contains(p.Requires, name) || name == "tag" && p.Tag != "" || (name == "created" || name == "expires") && p.MaxLifetime != 0
}

func (p demands) forbids(name string) bool { return slices.Contains(p.Forbids, name) }

// usualParams has the value of each parameter in a valid signature.
var usualParams = forge.Params{
	"created={now}", "expires={expires}", `keyid="{keyid}"`, `alg="{alg}"`, `nonce="{nonce}"`, `tag="{tag}"`,
}

// params returns the parameters of a valid signature.
func (p demands) params() forge.Params {
	return slices.DeleteFunc(slices.Clone(usualParams), func(param string) bool {
		name, _, _ := strings.Cut(param, "=")
		usual := name == "created" || name == "keyid" || name == "nonce" && p.Nonce == profile.Once
		return !p.requires(name) && (!usual || p.forbids(name))
	})
}

// level says what it costs a server to accept what breaks a demand. It is "" if the server may.
func (p demands) level(d profile.Demand) core.Level {
	switch {
	case slices.Contains(p.Open, d):
		return ""
	case slices.Contains(p.Should, d):
		return core.Should
	}
	return core.Must
}

// binds reports whether a demand is made, and a server must enforce it.
func (p demands) binds(d profile.Demand) bool { return d != "" && p.level(d) == core.Must }

// The checks that a profile may leave to each server.
const canAge, canExpiry, canReplay, canDigest, canCoverage = "max-age", "expiry", "replay", "digest", "coverage"

// demandFor returns the demand by which a server must make one of those checks, or "".
func (p demands) demandFor(check string) (d profile.Demand) {
	switch {
	case check == canAge && p.MaxAge.Most != 0:
		d = profile.MaxAge
	case check == canExpiry && p.Expires == profile.Enforced:
		d = profile.Expires
	case check == canReplay && p.Nonce == profile.Once:
		d = profile.Nonce
	case check == canDigest:
		d = p.covering(contentDigest)
	}
	if p.level(d) == "" {
		return ""
	}
	return d
}

// demandTexts has what the rule of each demand says, and the fault of a server that accepts what breaks it.
var demandTexts = map[profile.Demand]struct{ says, fault string }{
	profile.Covers:          {"A signature covers what the profile lists", "a signature need not cover what the profile requires"},
	profile.CoversWithBody:  {"A body is signed", "a body need not be signed"},
	profile.CoversWithQuery: {"A query is signed", "a query need not be signed"},
	profile.CoversIfSent:    {"A listed header is signed if it is sent", "a header that must be covered need not be"},
	profile.Requires:        {"A signature has the required parameters", "a required parameter may be left out"},
	profile.Forbids:         {"A signature has no forbidden parameter", "a forbidden parameter is accepted"},
	profile.Algorithms:      {"The algorithm is one of the profile's", "an algorithm outside the profile is accepted"},
	profile.Digests:         {"The digest is one of the profile's", "a digest outside the profile is accepted"},
	profile.KeyID:           {"keyid names exactly one trusted key", "keyid is matched loosely"},
	profile.Label:           {"A signature has the profile's label", "the label is not checked"},
	profile.Tag:             {"A signature has the profile's tag", "the tag is not checked"},
	profile.MaxAge:          {"An old signature is refused", "a signature may be too old, or dated far ahead"},
	profile.MaxLifetime:     {"A signature does not last too long", "the lifetime of a signature is not limited"},
	profile.Expires:         {"An expired signature is refused", "expires is not enforced"},
	profile.Nonce:           {"A nonce is good once", "a nonce can be used again"},
	profile.Signatures:      {"One good signature is enough", ""},
}

func ruleOf(d profile.Demand) string { return "PROFILE-" + strings.ToUpper(string(d)) }
