package webbotauth

import (
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// directoryCheck is one demand on a directory. Scenarios, a run on a directory and explain all make it.
type directoryCheck struct {
	// id ends that of its case. claim completes "the directory" or, for a check of signatures, "each signature on the directory".
	id, claim string
	// cause says what is so instead.
	cause string
	level core.Level
	needs evidence
	fix   string
	// One of fault and holdsOfEach is set.
	fault       func(published) error
	holdsOfEach func(signed) bool
}

// evidence is what a check needs to see, beyond the key set.
type evidence int

const (
	needsSet evidence = iota
	needsResponse
	// needsRequest is for the URL, and needsRequestIfSigned for the host that a signature covers.
	needsRequest
	needsRequestIfSigned
)

var directoryChecks = []directoryCheck{
	{
		id: "status", claim: "has the status 200", cause: "the URL does not answer 200",
		level: core.Must, needs: needsResponse, fault: published.status,
		fix: "Answer 200 at that very URL: a verifier follows no redirect. An origin's directory is at " + ref.DirectoryPath + ".",
	},
	{
		id: "https", claim: "is served over TLS", cause: "the directory is served in cleartext",
		level: core.Must, needs: needsRequest, fault: published.overTLS, fix: "Serve it at an https URL.",
	},
	{
		id: "media-type", claim: "has its own media type", cause: "the directory has another media type",
		level: core.Must, needs: needsResponse, fault: published.mediaType,
		fix: "Send Content-Type: " + ref.DirectoryMediaType + ".",
	},
	{
		id: "public", claim: "gives away no secret", cause: "the directory gives a private key away",
		level: core.Must, fault: published.givesSecretAway,
		fix: "Publish only the public members. Replace a key whose private half has been served: anyone can sign with it.",
	},
	{
		id: "key-set", claim: "is a JWK Set with a key that can verify", cause: "verifiers find no key in the directory",
		level: core.Must, fault: published.unusable,
		fix: `Serve {"keys": [...]} in UTF-8, with each key's members in unpadded base64url.`,
	},
	{
		id: "test-key", claim: "lists no key whose private half is published", cause: "the directory lists a test key",
		level: core.Must, fault: published.listsTestKey,
		fix: "Make a key of your own: verifiers refuse those from RFCs and examples.",
	},
	{
		id: "kid", claim: "has no kid but the thumbprint", cause: "a kid is not the key's thumbprint",
		level: core.Must, fault: published.otherKid,
		fix: "Set kid to the key's SHA-256 thumbprint (RFC 7638), or leave it out.",
	},
	{
		id: "alg", claim: "names algorithms as its revision does, if at all", cause: "an alg is named as the other revision does",
		level: core.Must, fault: published.otherAlg,
		fix: "Leave alg out, which suits both revisions.",
	},
	{
		id: "key-dates", claim: "lists a key that is in force, with any dates in seconds", cause: "the keys' dates are wrong",
		level: core.Should, fault: published.keyDates,
		fix: "nbf and exp are Unix times in seconds. List the next key before the last one ends.",
	},
	{
		id: "signed", claim: "is signed by every key", cause: "a key has not signed the directory",
		level: core.Should, needs: needsResponse, fault: published.unsignedKey,
		fix: "Sign the response once with each key that it lists.",
	},
	{
		id: "signature-fields", claim: "has signature fields that can be read, if any", cause: "the signature fields cannot be read",
		level: core.Must, needs: needsResponse,
		fault: published.unreadableSignatures, fix: "Write Signature-Input and Signature as RFC 9421 has them.",
	},
	{
		id: "verifies", claim: "verifies", cause: "a signature does not verify",
		level: core.Must, needs: needsRequestIfSigned, holdsOfEach: signed.verifies,
		fix: "Sign for the host that verifiers ask. To try a server by another name, add --header 'Host: NAME'.",
	},
	{
		id: "keyid", claim: "names its key by thumbprint", cause: "a keyid is not the thumbprint of a listed key",
		level: core.Must, needs: needsResponse, holdsOfEach: signed.namesItsKey,
		fix: "keyid is the thumbprint of the listed key that signs.",
	},
	{
		id: "tag", claim: "has the directory's tag", cause: "a signature lacks the directory's tag",
		level: core.Must, needs: needsResponse, fix: `Add tag="` + ref.DirectoryTag + `".`,
		holdsOfEach: func(s signed) bool { return s.Params.Get("tag") == ref.DirectoryTag },
	},
	{
		id: "authority", claim: "covers the host that was asked", cause: "a signature does not cover the host",
		level: core.Must, needs: needsResponse, holdsOfEach: signed.coversAskedHost,
		fix: `Cover "@authority";req. Without req it names no host, since a response has none.`,
	},
	{
		id: "digest", claim: "covers the digest of the body", cause: "a signature does not vouch for the body",
		level: core.Must, needs: needsResponse, holdsOfEach: signed.coversRightDigest,
		fix: "Send the Content-Digest of the bytes that are served, and cover it. Cloudflare does not ask for that, but appendix B.1 does.",
	},
	{
		id: "in-force", claim: "is in force", cause: "a signature is not in force",
		level: core.Must, needs: needsResponse, holdsOfEach: signed.inForce,
		fix: "Give created and expires in seconds, and sign again as time passes, not once at start-up.",
	},
	{
		id: "cacheable", claim: "says how long it may be cached", cause: "the directory cannot be cached",
		level: core.Should, needs: needsResponse, fault: published.uncacheable,
		fix: "Send Cache-Control: max-age=300, or more. Some verifiers never use a set that is stale when it arrives.",
	},
	{
		id: "cached-signature", claim: "is cached no longer than its signatures last", cause: "the directory is cached for longer than it is signed",
		level: core.Should, needs: needsResponse,
		fault: published.outlivesSignatures, fix: "Make expires later than the end of max-age, or a cache will serve signatures that have expired.",
	},
	{
		id: "cloudflare-path", claim: "is at the well-known path, as Cloudflare demands", cause: "Cloudflare will not find the directory",
		level: core.Should, needs: needsRequest,
		fault: published.elsewhere, fix: "Serve it at " + ref.DirectoryPath + " too: Cloudflare looks nowhere else.",
	},
	{
		id: "cloudflare-key", claim: "is signed by an Ed25519 key, as Cloudflare demands", cause: "Cloudflare will use none of the keys",
		level: core.Should, needs: needsResponse,
		fault: published.noKeyForCloudflare, fix: `List an Ed25519 key, and sign with it over "@authority";req: Cloudflare uses no other.`,
	},
}

// directoryClaims are what a scenario can say of a directory, and proofClaims of each signature on it.
var directoryClaims, proofClaims = func() (map[string]func(published) bool, map[string]func(signed) bool) {
	ofSet, ofEach := map[string]func(published) bool{
		"lists every key": func(p published) bool {
			return all(p.keys, func(k httpsig.Key) bool {
				return slices.ContainsFunc(p.listed, func(jwk httpsig.JWK) bool { return thumbprint(jwk) == thumbprintOf(k) })
			})
		},
		"neither lists that key nor is signed by it": func(p published) bool {
			return p.givesSecretAway() == nil && !slices.ContainsFunc(p.signatures, signed.verifies)
		},
	}, map[string]func(signed) bool{}
	for _, check := range directoryChecks {
		if check.fault != nil {
			ofSet[check.claim] = func(p published) bool { return check.fault(p) == nil }
		} else {
			ofEach[check.claim] = check.holdsOfEach
		}
	}
	return ofSet, ofEach
}()
