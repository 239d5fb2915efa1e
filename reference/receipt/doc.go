// Package receipt guards MCP tools that cannot be undone. Such a tool runs only
// against a receipt: an approval that is signed, for exactly this call, and good
// once. The formats are those of @emilia-protocol/mcp-guard.
//
// # A receipt
//
//	{"@version": "EP-RECEIPT-v1",
//	 "payload": {"receipt_id": "r-1", "subject": "agent-1", "created_at": "2026-09-15T12:00:00Z",
//	             "claim": {"action_type": "payment.release:sha256:39a5f71…", "outcome": "allow"}},
//	 "public_key": "MCowBQYDK2VwAyEA…",
//	 "signature": {"algorithm": "Ed25519", "value": "aPFJqP2…"}}
//
// The signature covers the payload in the canonical form of RFC 8785. The action
// is a family name and the SHA-256 of {"args":…,"tool":…} in that form; see [Bind].
// The optional public_key only says which of the pinned keys to try first.
// Above the [Software] tier the receipt also carries WebAuthn assertions by the
// people who approved.
//
// # A call
//
// [Guard.Do] takes each call through these steps:
//
//	classify → bind → find or obtain a receipt → verify → reserve → append to the ledger → run → commit
//
// A call that stops before "reserve" gets a [*Refusal], which is written for the
// agent and leaves the receipt usable. From "reserve" on the receipt is spent,
// whatever happens, and no tool runs before its ledger entry is stored.
//
// [Verifier] is the offline check alone. [NewGateway] builds a guard from a signed
// protection plan, [LiveGuard] asks a receipt service instead, and [LoopBreaker]
// stops an agent that repeats itself. Package pgstore keeps the state in Postgres,
// and package receiptmcp puts any of these in front of an MCP server.
package receipt
