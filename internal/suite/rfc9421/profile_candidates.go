package rfc9421

import (
	"cmp"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
)

// findValid looks for a profile whose valid request is accepted, and not without its signature if there is any such.
func (f *finder) findValid() bool {
	var unguarded demands
	declared := f.env.Capabilities
	for _, variants := range [][]string{nil, {isCleartext}, {hasOwnOrigin}, {takesSHA512}} {
		if slices.Contains(variants, hasOwnOrigin) && f.env.Settings.Address == nil {
			continue
		}
		f.env.Capabilities = slices.Concat(declared, variants)
		for candidate := range f.candidates(variants == nil) {
			candidate.Name, candidate.Source = foundName, "what the server was seen to demand"
			if f.demands = (demands{&candidate}); candidate.Validate() != nil || !f.accepts() {
				continue
			}
			if !f.accepts(unsigned) {
				return true
			}
			unguarded = cmp.Or(unguarded, f.demands)
		}
		if unguarded.Profile != nil {
			f.demands = unguarded
			return true
		}
	}
	return false
}

// candidates yields what the server asks for in Accept-Signature, the shipped profiles, and then common demands in each combination.
// Rare forms of key are tried only if all is set.
func (f *finder) candidates(all bool) iter.Seq[profile.Profile] {
	everything := profile.Profile{
		Covers:         []string{"@method", "@target-uri", "@authority", "@scheme", "@path", "@query", "date", "host"},
		CoversWithBody: []string{contentDigest, "content-type", "content-length"}, CoversIfSent: []string{"authorization"},
	}
	byURI, byParts := everything, everything
	byURI.Covers, byParts.Covers, byParts.CoversWithQuery = everything.Covers[:2], []string{"@method", "@authority", "@path"}, []string{"@query"}
	few, many := []string{"created", "keyid"}, []string{"created", "expires", "keyid", "alg", "nonce"}
	var bases []profile.Profile
	for _, request := range []profile.Request{usualRequest, {Method: http.MethodGet, Path: "/"}} {
		if asked, ok := f.asked(request); ok {
			bases = append(bases, asked)
		}
		for _, p := range []profile.Profile{byURI, byParts, everything} {
			for _, p.Requires = range [][]string{few, many, append(few, "nonce")} {
				p.Requests = []profile.Request{request}
				bases = append(bases, p)
			}
		}
		for _, byParts.Tag = range []string{"gnap", "web-bot-auth", "agent-browser-auth"} {
			byParts.Requires, byParts.Requests = many, []profile.Request{request}
			bases = append(bases, byParts)
		}
		if byParts.Tag = ""; len(f.env.Settings.Routes) > 0 {
			break
		}
	}

	return func(yield func(profile.Profile) bool) {
		likeliest := []string{"open-payments", "gnap", "ucp"}
		others := slices.DeleteFunc(profile.Names(), func(name string) bool { return slices.Contains(likeliest, name) })
		for _, name := range append(likeliest, others...) {
			p, _ := profile.Load(name) // a test reads each
			if p.Nonce != "" {
				p.Requires = append(p.Requires, "nonce")
			}
			if !yield(profile.Profile{
				Covers: p.Covers, CoversWithBody: p.CoversWithBody, CoversWithQuery: p.CoversWithQuery, CoversIfSent: p.CoversIfSent,
				Requires: p.Requires, Algorithms: p.Algorithms, KeyID: p.KeyID, Keys: p.Keys, Tag: p.Tag, Requests: p.Requests,
			}) {
				return
			}
		}
		forms, algorithms := keyForms()[:3], publicAlgorithms
		if !all {
			forms, algorithms = forms[:2], algorithms[:3]
		}
		for _, form := range forms {
			for _, alg := range algorithms {
				for _, p := range bases {
					if p.Algorithms, p.KeyID, p.Keys = []httpsig.Algorithm{alg}, form.KeyID, form.Keys; !yield(p) {
						return
					}
				}
			}
		}
	}
}

// asked returns the profile that the server describes in Accept-Signature (section 5.1) when it refuses a request.
func (f *finder) asked(request profile.Request) (p profile.Profile, ok bool) {
	p = profile.Profile{Algorithms: publicAlgorithms, Requests: []profile.Request{request}, Requires: []string{"created", "keyid"}}
	answers := f.try(suite.Exchange{Recipe: demands{&p}.valid().with(unsigned)})
	if answers == nil {
		return p, false
	}
	members, err := httpsfv.UnmarshalDictionary([]string{answers[0].Facts[factAsks]})
	if err != nil || len(members.Names()) == 0 {
		return p, false
	}
	p.Label = members.Names()[0]
	member, _ := members.Get(p.Label)
	list, ok := member.(httpsfv.InnerList)
	if !ok {
		return p, false
	}
	request.Headers = maps.Clone(usualRequest.Headers)
	for _, item := range list.Items {
		name, _ := item.Value.(string)
		if strings.HasPrefix(name, "content-") {
			p.CoversWithBody = append(p.CoversWithBody, name)
		} else if p.Covers = append(p.Covers, name); name != "" && !isMade(name) {
			request.Headers[name] = "test"
		}
	}
	for _, name := range list.Params.Names() {
		if value, _ := list.Params.Get(name); name == "tag" {
			p.Tag, _ = value.(string)
		} else if usualParams.Get(name) != "" && !slices.Contains(p.Requires, name) {
			p.Requires = append(p.Requires, name)
		}
	}
	p.Requests = []profile.Request{request}
	return p, true
}
