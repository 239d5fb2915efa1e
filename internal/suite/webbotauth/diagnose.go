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

// diagnose says why a target refuses the valid request.
func diagnose(env *suite.Env, accepts func(suite.Recipe) bool) string {
	changed := func(change func(*script)) suite.Recipe {
		s := script{request: valid("", 1)}
		change(&s)
		return s.request
	}
	guesses := forge.RFC9421.Guesses(env, func(name string) suite.Recipe { return changed(func(s *script) { s.makeMistake(name) }) })
	for _, suspect := range suspects {
		guesses = append(guesses, forge.Guess{Recipe: changed(suspect.change), Advice: suspect.advice})
	}
	return forge.Diagnose(accepts, guesses, `Check that it reads the keys under "agents" in its set-up, and takes the target URI to be `+
		shopURL+`. If it answers with the signature base that it built, as "base", the failure shows where that differs.`)
}
