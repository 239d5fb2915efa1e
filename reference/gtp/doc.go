// Package gtp signs and checks turns of the Governed Turn Protocol, wire version 0.4.
//
// A turn is one thing an agent wants done. It travels in an [Envelope]: a
// method, a path, and text fields that say who drives the turn, in which
// session, and which capability it uses. The driver signs these lines, joined
// by LF, with Ed25519:
//
//	@method: POST
//	@path: /api/turn
//	gtp-driver: type=agent; id="clerk"; keyid="ed25519:clerk"
//	gtp-session: cred="open"
//	gtp-capability: slug="stock.read"; verb=can_read; bit=1
//	@created: 1798880400
//	@nonce: n1
//	@keyid: ed25519:clerk
//
// and adds two more fields, signature-input and signature. A [Signer] does that.
//
// A [Verifier] knows the keys, the sessions and the catalog of capabilities,
// together called the [Substrate]. It establishes who is speaking, then
// [Decide] says whether the turn passes, is held for approval, or is refused.
// One envelope gets one verdict, whatever carried it: HTTP headers
// ([Verifier.Require]), JSON ([ParseJSON]) or an MCP tool call ([Verifier.CheckCall]).
//
// Input that could be read in two ways is refused, never guessed. When a
// session or nonce store fails there is an error and no verdict.
package gtp
