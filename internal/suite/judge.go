package suite

import (
	"context"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Judge says what is right and wrong with one signed message. It keeps nothing between calls, and fetches nothing.
type Judge func(ctx context.Context, c Capture, g Given) Judgement

// Capture is a message that somebody else signed. Call is set for an MCP call, and otherwise Request.
type Capture struct {
	// Request has its Host among its headers, and its body without the framing.
	Request *carrier.Request
	Call    *carrier.ToolCall
	// Scheme is that of the connection, which a request does not show.
	Scheme string
	// Asked, if known, is the request before the signer's HTTP client had it: its Target is the whole URL as it was
	// written, fragment and all. A signature or a digest that fits this, and not what was sent, proves a mistake.
	Asked *carrier.Request
}

// Given is what a capture is judged against.
type Given struct {
	Keys     []PublicKey
	At       time.Time
	Settings core.Settings
}

// PublicKey is a key to try, bound to one algorithm.
type PublicKey struct {
	// ID is the kid of its JWK, if it has one, and Thumbprint is that of RFC 7638.
	ID, Thumbprint string
	// Source names its file.
	Source string
	httpsig.Key
}

// Judgement is what a [Judge] found.
type Judgement struct {
	// Signature is the message's signature as it was sent, or empty if it carries none. Nonce is that signature's, if any.
	Signature, Nonce string
	// Base is the signature base of what was sent, if one can be built.
	Base core.Bytes
	// Checks are in the order in which a verifier makes them.
	Checks []Check
}

// Check is one demand on a signed message.
type Check struct {
	// Name states the demand, in the same words for every message: "the signature verifies".
	Name    string
	Outcome CheckOutcome
	// Detail says what was found, or what is missing in order to tell.
	Detail string
	// Mistake, if not nil, is the proved cause of a failure.
	Mistake *Mistake
}

// CheckOutcome says how a check went.
type CheckOutcome string

// The outcomes of a check. CheckWarns is for what the protocol advises, or a verifier may refuse.
const (
	CheckHolds      CheckOutcome = "ok"
	CheckFails      CheckOutcome = "FAIL"
	CheckWarns      CheckOutcome = "note"
	CheckCannotTell CheckOutcome = "?"
)

// Mistake is a cause that the message and the key prove.
type Mistake struct {
	// Name completes "the signer", in the same words for every message: "signed before the URL was normalised".
	Name string
	// Fix says what is right instead.
	Fix string
	// Signed is the base or the body that the signer took, and Sent is the one that it should have taken.
	Signed, Sent core.Bytes
}

// First returns the first check with an outcome, or nil.
func (j Judgement) First(outcome CheckOutcome) *Check {
	for i, check := range j.Checks {
		if check.Outcome == outcome {
			return &j.Checks[i]
		}
	}
	return nil
}
