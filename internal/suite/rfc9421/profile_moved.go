package rfc9421

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/httpfield"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// moved returns those of the RFC's own cases that apply to a profile's valid request, under the same ids.
// What is invalid stays invalid. What is valid stays so only if the profile needs it, and may otherwise be refused.
func (p demands) moved(cases []suite.Case) (kept []suite.Case) {
	for _, c := range cases {
		at := slices.IndexFunc(c.Exchanges, func(x suite.Exchange) bool { return x.Recipe.Op() == OpVerify })
		if at < 0 || c.Needs != nil {
			continue
		}
		from, valid := c.Exchanges[at].Recipe.(Recipe), suite.Allows(c.Exchanges[at].Want, suite.Accepted)
		r := p.valid()
		if !r.takeMessage(from) || !r.takeSignature(from, c.ID, valid) {
			continue
		}
		c.Exchanges, c.Control = []suite.Exchange{{Recipe: r, Want: refused}}, r.control()
		if valid {
			asSent := r.Before == nil && from.Covers == nil && from.Params == "" && from.Label == ""
			if from.TrustSecond && asSent && p.Signatures == profile.Any && p.level(profile.Signatures) != "" {
				c.Rules, c.Claim, c.Level = []string{ruleOf(profile.Signatures)}, p.claim(profile.Signatures), p.level(profile.Signatures)
				c.Hint = "Parse both fields as Dictionaries, and try each signature until one is good."
			} else if from.TrustSecond || !asSent {
				r.Optional, c.Level = true, core.Should
			}
			c.Exchanges, c.Control = []suite.Exchange{{Recipe: r, Want: accepted}}, nil
		}
		c.Scenario = append([]string{"# moved onto the valid request of " + p.Name}, c.Scenario...)
		kept = append(kept, c)
	}
	return kept
}

var (
	// usualPath matches the paths on which the RFC's cases test something else than the path.
	usualPath = regexp.MustCompile(`^(/stock|/a)\b`)
	// ownValue matches the values, in a line of their base, that are the valid request's under a profile.
	ownValue = regexp.MustCompile(`^("@[^ ]*: )(GET$|` + usualAuthority + `$|(https://` + usualAuthority + `)?(/stock|/a)\b)`)
	// profileOwn matches the components that a valid request has a use for, or that a server has but a library need not.
	profileOwn = regexp.MustCompile(`"(content-[a-z]+|host|signature-input)"`)

	fixedNonce = regexp.MustCompile(`;nonce="(?:[^"\\]|\\.)*`)
	paramName  = regexp.MustCompile(`; *([a-z]+)=`)
)

// takeMessage puts the headers and the query of one of the RFC's cases on the valid request, if that is all that it needs.
func (r *profiled) takeMessage(from Recipe) bool {
	m := from.Message
	isPlain := m.Method == http.MethodGet && m.Scheme == "https" && m.Headers.Get("Host") == usualAuthority && usualPath.MatchString(m.Target)
	if !isPlain || from.Signed || from.InTrailer || m.Trailers != nil || m.Body != nil || profileOwn.MatchString(strings.Join(from.Covers, " ")) {
		return false
	}
	if slices.ContainsFunc(m.Headers, func(line forge.Field) bool { return !httpfield.IsToken(line.Name) }) {
		return false
	}
	for _, fieldType := range from.FieldTypes {
		if fieldType != httpsig.Dictionary { // a server cannot be told
			return false
		}
	}

	path, query, hasQuery := strings.Cut(usualPath.ReplaceAllLiteralString(m.Target, "{path}"), "?")
	if path != "{path}" {
		before(partPath, path)(r)
	}
	if hasQuery {
		before(partQuery, query)(r)
	} else if lines := strings.Join(from.Covers, " "); strings.Contains(lines, "@query") || strings.Contains(lines, "target") {
		r.Before = append(r.Before, edit{Part: partQuery})
	}
	for _, line := range m.Headers[1:] {
		r.Before = append(r.Before, edit{Part: line.Name, Value: &line.Value, Again: true})
	}
	return true
}

// takeSignature has the valid request signed as in one of the RFC's cases, if the profile has the key for that.
func (r *profiled) takeSignature(from Recipe, id string, valid bool) bool {
	p := r.of
	if strings.Contains(id, "/ed25519-") || strings.HasSuffix(id, "-raw") {
		from.Key = string(httpsig.Ed25519)
	}
	r.Key = httpsig.Algorithm(from.Key)
	namesOwnAlg := !valid && from.Mistake == "" && strings.Contains(from.Params, `alg="`+string(p.Algorithms[0])+`"`)
	needsType := valid && strings.Contains(strings.Join(from.Covers, " "), ";sf")
	choosesLabel := from.Sent != nil && from.Label != "" // a library is told which to verify, and a server takes any that is good
	if r.Key != "" && !slices.Contains(p.Algorithms, r.Key) || namesOwnAlg || needsType || choosesLabel || id == plainestID {
		return false
	}

	r.Lists, r.Mistake, r.Label = from.Lists, from.Mistake, from.Label
	if from.Covers == nil && from.SentInput != "" {
		from.Covers = []string{`"@method": GET`}
	}
	for _, line := range from.Covers {
		r.Lines = append(r.Lines, ownValue.ReplaceAllStringFunc(line, func(match string) string {
			identifier, value, _ := strings.Cut(match, ": ")
			return identifier + ": " + strings.NewReplacer(
				"GET", "{method}", "https:", "{scheme}:", usualAuthority, "{authority}", "/stock", "{path}", "/a", "{path}").Replace(value)
		}))
	}
	r.Params = p.completed(from.Params)
	if list, params, found := strings.Cut(from.SentInput, ")"); found {
		r.SentInput = "({others}" + list[1:] + ")" + p.completed(params)
		r.Params = cmp.Or(r.Params, p.completed(defaultParams))
	}
	for _, line := range from.Sent {
		r.Sent = append(r.Sent, forge.Field{Name: line.Name, Value: strings.NewReplacer("sig1", "{label}", "sig2", "proxy").Replace(line.Value)})
	}
	return true
}

// completed returns the parameters of one of the RFC's cases with a nonce that is new, and whatever else a valid signature has.
func (p demands) completed(params string) string {
	if params == "" {
		return ""
	}
	params = fixedNonce.ReplaceAllString(params, "${0}{nonce}")
	params = strings.NewReplacer(`alg="ed25519"`, `alg="{alg}"`, "alg=ed25519", "alg={alg}", `tag="t"`, `tag="{tag}"`).Replace(params)
	rest := p.params()
	for _, match := range paramName.FindAllStringSubmatch(params, -1) {
		rest.Set(match[1], "")
	}
	if !p.requires("created") {
		rest.Set("created", "")
	}
	return params + rest.String()
}
