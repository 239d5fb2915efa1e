// Package webbotauth signs and verifies requests by Web Bot Auth
// (draft-ietf-webbotauth-httpsig-protocol), the profile of RFC 9421 by which an
// automated client tells a site who operates it.
//
// A signed request has three more fields:
//
//	Signature-Agent: sig1="https://agent.example"
//	Signature-Input: sig1=("@method" "@target-uri" "signature-agent";key="sig1");
//	    created=1800000000;expires=1800000060;keyid="DR68nu…";alg="ed25519";
//	    nonce="…";tag="web-bot-auth"
//	Signature: sig1=:MAWhQ6…:
//
// The agent is a URL under which its operator publishes a JWK Set, and keyid is
// the thumbprint of one key there. The signature covers the site it was made
// for and the agent, so it can be moved to neither another site nor another name.
//
// That is how draft -00 names an agent. Draft -01 gives the whole URL of the set,
// and Cloudflare verifies an older form. [DraftPolicy] reads all three.
//
// An agent uses a [Signer] and serves its keys with [NewDirectory]. A site uses
// a [Verifier], which judges by a [Policy] and finds keys in a [KeySource]: a
// [KeySet], a table of [Agents], or the agent's own server through package
// discovery. Package middleware puts a verifier in front of an HTTP handler.
//
// Section numbers in this package are the draft's.
package webbotauth

// Tag is the tag parameter that marks a signature as Web Bot Auth.
const Tag = "web-bot-auth"
