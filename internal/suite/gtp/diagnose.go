package gtp

import (
	"fmt"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// callTargets lists the signed methods and paths that an MCP binding might plausibly have chosen.
func callTargets() (dialects []ref.Dialect) {
	for _, method := range []string{"MCP", "tools/call", "POST", "CALL"} {
		for _, path := range []string{
			"tools/call/{tool}", "/tools/call/{tool}", "{tool}", "/{tool}", "tools/{tool}", "/tools/{tool}", "/mcp/{tool}",
			"/mcp/tools/{tool}", "mcp:{tool}", "tools/call:{tool}",
		} {
			dialects = append(dialects, ref.Dialect{CallMethod: method, CallPath: path})
		}
	}
	return dialects
}

// Mistakes implements [forge.Fallible].
func (Turn) Mistakes() forge.Mistakes { return Mistakes }

// SignedWith implements [forge.Fallible].
func (t Turn) SignedWith(mistake string) suite.Recipe {
	t.Mistake = mistake
	return t
}

// diagnose returns the function that says why a target refuses plainest.
func diagnose(plainest Turn) func(*suite.Env, func(suite.Recipe) bool) string {
	return func(env *suite.Env, accepts func(suite.Recipe) bool) string {
		guesses := forge.Guesses(env, plainest)
		if plainest.Call || env.Carrier == core.MCP {
			spaced := plainest
			spaced.Hashed = new(core.Bytes(strings.ReplaceAll(deploy.UsualBody, ":", ": ")))
			guesses = append(guesses, forge.Guess{Recipe: spaced, Advice: "It does accept that call if the arguments are hashed with " +
				"a space after each colon, as json.dumps writes them. The canonical form has no white space between tokens."})
			return forge.Diagnose(accepts, append(guesses, otherDialects(plainest)...),
				openSettings+"To find this target's settings, give `gtp-conform explain` one call that its own signer made.")
		}
		if text := diagnoseRewrite(env, plainest, accepts); text != "" {
			return text
		}
		withDigest := plainest
		withDigest.Body = &core.Bytes{}
		guesses = append(guesses, forge.Guess{
			Recipe: withDigest,
			Advice: "It does accept that turn with the digest of an empty body. Demand a digest only of a request that has a body or names one.",
		})
		return forge.Diagnose(accepts, guesses,
			"It makes none of the usual signing mistakes. Check that it reads the substrate that it is given, "+
				"and compare its signature base with the one from `gtp-conform explain "+plainestID+"`.")
	}
}

const openSettings = "The protocol's documents leave open the signed method and path of a call (--call-method, --call-path), " +
	"the place of the digest in the base (--digest-after) and what absent arguments hash as (--absent-arguments). "

func otherDialects(call Turn) (guesses []forge.Guess) {
	for _, dialect := range callTargets() {
		for _, line := range []string{ref.FieldCommit, "@path", "@keyid"} {
			dialect.DigestAfter = line
			call.dialect = new(dialect)
			guesses = append(guesses, forge.Guess{Recipe: call, Advice: openSettings + fmt.Sprintf(
				"This target accepts the call with --call-method %s --call-path '%s' --digest-after %s.", dialect.CallMethod, dialect.CallPath, line)})
		}
	}
	return guesses
}
