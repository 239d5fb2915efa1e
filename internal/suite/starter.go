package suite

// Starter is what differs by protocol in the programs that `init` writes. Each text is one line of a comment.
type Starter struct {
	// Docs is the suite's page, in the docs folder.
	Docs string
	// Trusts is what an adapter's set-up holds, and ServerTrusts what the file of any other verifier does, if that differs.
	Trusts, ServerTrusts string
	// Input and Output are those of the plainest operation. More says what else an adapter may declare.
	Input, Output, More string
	// Refusal is how a gate or an MCP server refuses.
	Refusal string
	// Tools is the member of the set-up that lists an MCP server's tools, or has their names as its keys.
	Tools string
	// Signature is what a client adds to its request, or to the _meta of its call.
	Signature string
}
