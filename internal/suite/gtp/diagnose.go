package gtp

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// CallTargets lists the signed methods and paths that an MCP binding might plausibly have chosen.
func CallTargets() (dialects []ref.Dialect) {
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

// diagnose returns the function that says why a target refuses plainest.
func diagnose(plainest Turn) func(*suite.Env, func(suite.Recipe) bool) string {
	return func(env *suite.Env, accepts func(suite.Recipe) bool) string {
		for _, mistake := range Mistakes {
			mistaken := plainest
			mistaken.Mistake = mistake.Name
			if accepts(mistaken) {
				return fmt.Sprintf("It does accept that turn signed with %s. Fix that: %s.", mistake.Name, mistake.Fix)
			}
		}
		if plainest.Call || env.Carrier == core.MCP {
			return diagnoseCall(plainest, accepts)
		}
		if text := diagnoseRewrite(env, plainest, accepts); text != "" {
			return text
		}
		withDigest := plainest
		withDigest.Body = &core.Bytes{}
		if accepts(withDigest) {
			return "It does accept that turn with the digest of an empty body. Demand a digest only of a request that has a body or names one."
		}
		return "It makes none of the usual signing mistakes. Check that it reads the substrate that it is given, " +
			"and compare its signature base with the one from `gtp-conform explain " + plainestID + "`."
	}
}

func diagnoseCall(plainest Turn, accepts func(suite.Recipe) bool) string {
	const settings = "The protocol's documents leave open the signed method and path of a call (--call-method, --call-path), " +
		"the place of the digest in the base (--digest-after) and what absent arguments hash as (--absent-arguments). "
	for _, dialect := range CallTargets() {
		for _, line := range []string{ref.FieldCommit, "@path", "@keyid"} {
			dialect.DigestAfter = line
			plainest.dialect = &dialect
			if accepts(plainest) {
				return settings + fmt.Sprintf("This target accepts the call with --call-method %s --call-path '%s' --digest-after %s.",
					dialect.CallMethod, dialect.CallPath, dialect.DigestAfter)
			}
		}
	}
	return settings + "To find this target's settings, give `gtp-conform explain` one call that its own signer made."
}
