package webbotauth

import (
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// survey finds which revisions and forms a verifier reads, by sending what only one of them can.
// The valid request cannot tell: it is the same in both revisions.
func survey(env *suite.Env, passes func(*suite.Case) bool) (variants []string, note string) {
	accepts := func(r verifyRecipe) bool {
		c := forge.Probe(suite.Accepted, r)
		if r.Web != nil {
			c.Setup, _ = plainjson.Marshal(caseSetup{Discovery: true}) // Booleans always encode
		}
		return passes(c)
	}
	if env.Carrier == core.Adapter && !env.Has(opVerify) {
		return nil, ""
	}
	if env.Has(isLegacyOnly) {
		return nil, "the target reads Cloudflare's legacy form, and is taken to read neither draft -00 nor draft -01."
	}

	fetches := env.Carrier == core.Adapter && env.Has(canDiscovery)
	speaks00 := accepts(withMember(`"` + agentURL + `";type=directory`))
	speaks01 := accepts(withMember(`"`+agentURL+ref.DirectoryPath+`"`)) || fetches && accepts(fetchedAsSent())
	// Draft -01 ignores a member with a parameter. A target that looks agents up by their text can show no more than that.
	only01 := !speaks00 && (speaks01 || !fetches) && !env.Has(isDraft00) && !env.Has(isAgentsig)

	switch {
	case env.Has(isDraft01):
		note = "the target was tested as draft -01."
	case only01:
		variants = []string{isDraft01}
		note = `the target ignores an agent with a parameter, so it speaks draft -01 and not -00. To hold it to -00, use --with draft-00.`
	case speaks00 && speaks01:
		note = "the target speaks drafts -00 and -01."
	case speaks01:
		note = "the target was tested as draft -00, and also takes an agent as draft -01 names it."
	default:
		note = "the target speaks draft -00, and refuses an agent that is named by the URL of its keys, as in draft -01."
	}
	if accepts(valid(formLegacy, 1)) {
		return variants, note + " It also reads Cloudflare's legacy form."
	}
	return variants, note + " It does not read Cloudflare's legacy form."
}

// withMember returns the valid request with another member of Signature-Agent.
func withMember(member string) verifyRecipe {
	s := script{request: valid(formDictionary, 1)}
	s.addHeader(ref.FieldAgent + ": sig1=" + member)
	return s.request
}

// fetchedAsSent returns a request whose agent is the URL of a key set, with no type.
func fetchedAsSent() verifyRecipe {
	const url = "https://crawler.example/keys.json"
	s := script{request: withMember(`"` + url + `"`)}
	s.last().Key = "crawler"
	s.publish(url, "crawler")
	s.request.Web = s.web
	return s.request
}

// readAsDraft01 reports whether to accept a request that is meant for draft -00 shows only that the
// target speaks -01 too: its agent has a path and no type.
func (r verifyRecipe) readAsDraft01(env *suite.Env) bool {
	if r.Unless != isDraft01 || env.Has(isDraft00) || env.Has(isAgentsig) || r.Signatures[0].KeySet {
		return false
	}
	return strings.Contains(strings.TrimPrefix(r.Signatures[0].Agent, "https://"), "/")
}

// directoryURLs puts the URL of its directory in place of each origin that ends a String.
var directoryURLs = strings.NewReplacer(`.example"`, `.example`+ref.DirectoryPath+`"`)

// byDirectoryURL returns the request for a target that knows an agent only by the whole URL of its directory.
func (r verifyRecipe) byDirectoryURL(env *suite.Env) verifyRecipe {
	if !env.Has(isDirectoryURL) {
		return r
	}
	lines := []string{}
	for _, line := range r.agentLines(env) {
		lines = append(lines, directoryURLs.Replace(line))
	}
	r = r.clone()
	r.AgentField = &lines
	for i, edit := range r.After {
		if edit.Part == ref.FieldAgent && edit.Value != nil {
			r.After[i].Old, r.After[i].Value = directoryURLs.Replace(edit.Old), new(directoryURLs.Replace(*edit.Value))
		}
	}
	return r
}
