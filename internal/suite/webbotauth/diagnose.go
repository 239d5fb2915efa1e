package webbotauth

import (
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// suspects are the usual reasons, other than a signer's mistakes, for refusing the valid request, each with the
// change that would get a request past it.
var suspects = []struct {
	change func(*script)
	advice string
}{
	{
		func(s *script) { s.last().Key = agentKeys[0] },
		"It accepts the first key of the agent's set. Use the key whose thumbprint is the keyid.",
	},
	{
		func(s *script) { s.request.URL = "https://shop.example/items" },
		`It accepts a URL without a query. The query is part of "@target-uri", and not of "@path".`,
	},
	{
		func(s *script) { s.hold(-1, 9) },
		"It accepts a signature that is a second old and lasts ten. While it is tested, let it accept one that lasts a minute.",
	},
	{
		func(s *script) { s.setParam("nonce", "") },
		"It accepts a signature without a nonce. A nonce may be any String, and is signed like the other parameters.",
	},
	{
		func(s *script) { s.setParam("alg", "") },
		`It accepts a signature without alg. RFC 9421 calls the algorithm "ed25519", and alg is signed like the other parameters.`,
	},
	{
		func(s *script) { s.last().Covers = `"@authority" {agent}` },
		`It accepts a signature of "@authority" and the agent alone. Give the base a line for each component, in the order of Signature-Input.`,
	},
}

// Mistakes implements [forge.Fallible].
func (verifyRecipe) Mistakes() forge.Mistakes { return forge.RFC9421 }

// SignedWith implements [forge.Fallible].
func (r verifyRecipe) SignedWith(mistake string) suite.Recipe {
	r = r.clone()
	for i := range r.Signatures {
		r.Signatures[i].Mistake = mistake
	}
	return r
}

// linkTo returns a link to the draft, at the section of a rule if it has one.
func linkTo(rule string) string {
	return "https://datatracker.ietf.org/doc/html/draft-ietf-webbotauth-httpsig-protocol" + map[string]string{
		"WBA-PARAMS": "#section-5.2", "WBA-KEY": "#section-5.2", "WBA-COVERAGE": "#section-5.2", "WBA-SIGN": "#section-5.2",
		"WBA-BODY": "#section-5.2", "WBA-AGENT": "#section-5.2.1", "WBA-IDENTITY": "#section-5.2.2", "WBA-SIGNATURE": "#section-5.4",
		"WBA-DISCOVERY": "#section-5.5", "WBA-DIRECTORY": "#section-5.5.1", "WBA-TLS": "#section-6.1", "WBA-TIME": "#section-6.9",
	}[rule]
}

// diagnose says why a target refuses the valid request.
func diagnose(env *suite.Env, accepts func(suite.Recipe) bool) string {
	changed := func(change func(*script)) suite.Recipe {
		s := script{request: valid("", 1)}
		change(&s)
		return s.request
	}
	guesses := forge.Guesses(env, valid("", 1))
	for _, suspect := range suspects {
		guesses = append(guesses, forge.Guess{Recipe: changed(suspect.change), Advice: suspect.advice})
	}
	return forge.Diagnose(accepts, guesses, `Check that it reads the keys under "agents" in its set-up, and takes the target URI to be `+
		shopURL+`. If it answers with the signature base that it built, as "base", the failure shows where that differs.`)
}
