package suite

import (
	"context"
	"fmt"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Judge says what is right and wrong with one signed message. It keeps nothing between calls, and fetches nothing.
type Judge func(ctx context.Context, c Capture, g Given) Judgement

// Trace lists the reference's checks of each message of one case, in turn. It has none for a message that is not for a verifier.
type Trace func(ctx context.Context, m carrier.Message, c *Context) Judgement

// Fit says how surely a capture is of a protocol. The suite with the best fit judges it.
type Fit int

// The fits, from the worst.
const (
	FitsNot Fit = iota
	// FitsUnsigned is for a message that the protocol can carry, though it shows no sign of it.
	FitsUnsigned
	// FitsFormat is for a signature in a format that other protocols build on.
	FitsFormat
	FitsProtocol
	// FitsSettings is for a protocol that the user's settings ask for.
	FitsSettings
)

// Capture is a message that somebody else signed: a Response, or else a Call, a Request or a Document.
type Capture struct {
	// Request has its Host among its headers, and its body without the framing. Beside a
	// Response it is what that answers. Its Method and Target are empty where they are not known.
	Request  *carrier.Request
	Response *Response
	Call     *carrier.ToolCall
	// Trailers follow the body of the message that is judged.
	Trailers []carrier.Header
	// Document is JSON that is no HTTP message. Body, if not nil, was captured apart from it.
	Document, Body []byte
	// Scheme is that of the connection, which a request does not show. It is empty if it is not known.
	Scheme string
	// Partial says that the message may have had more headers, and BodyLeftOut that it may have had a body.
	Partial, BodyLeftOut bool
	// Asked, if known, is the request before the signer's HTTP client had it: its Target is the whole URL as it was
	// written, fragment and all. A signature or a digest that fits this, and not what was sent, proves a mistake.
	Asked *carrier.Request
}

// Response is an HTTP response.
type Response struct {
	Status  int
	Headers []carrier.Header
	Body    []byte
}

// Given is what a capture is judged against.
type Given struct {
	Keys []PublicKey
	// At, if zero, is the time in the set-up, or else the present.
	At       time.Time
	Settings core.Settings
	// Setup, if not nil, is what a verifier is told to trust, as [Suite.Render] writes it.
	Setup *File
	// Guessed says that the suite was chosen by its [Fit], and not by the user.
	Guessed bool
}

// PublicKey is a key to try, bound to one algorithm.
type PublicKey struct {
	// ID is the kid of its JWK, if it has one, and Thumbprint is that of RFC 7638.
	ID, Thumbprint string
	// Source names its file.
	Source string
	httpsig.Key
	// Secret is that of an HMAC key.
	Secret []byte
}

func (k PublicKey) String() string {
	if k.ID == "" {
		return "the key in " + k.Source
	}
	return fmt.Sprintf("the key %q in %s", k.ID, k.Source)
}

// Judgement is what a [Judge] found.
type Judgement struct {
	// Signature is the message's signature as it was sent, or empty if it carries none. Nonce is that signature's, if any.
	Signature, Nonce string
	// Verified says that a key which was given verifies the signature, under no mistake.
	Verified bool
	// Base is the signature base of what was sent, if one can be built.
	Base core.Bytes
	// Checks are in the order in which a verifier makes them.
	Checks []Check
	// Missing says what it would take to judge the message, if the checks that could be made say too little.
	Missing string
	// Err says why there are no checks, if what was given cannot be used.
	Err error

	// Kind completes "read as". Bases has the lines of the base of each signature.
	Kind  string
	Bases [][]string
	// Remarks follow the checks. Verdict, if set, is the protocol's own way to sum them up.
	Remarks []Remark
	Verdict string
}

// Remark is a heading and some lines of advice.
type Remark struct {
	Heading string
	Lines   []string
}

// Check is one demand on a signed message.
type Check struct {
	// Name states the demand, in the same words for every message: "the signature verifies".
	Name string
	// Of names the part of the message that it is about, if there may be several: `the signature "sig1"`.
	Of      string
	Outcome CheckOutcome
	// Detail says what was found, or what is missing in order to tell.
	Detail string
	// Mistake, if not nil, is the proved cause of a failure.
	Mistake *Mistake
}

// CheckOutcome says how a check went.
type CheckOutcome string

// The outcomes of a check. CheckWarns is for what the protocol advises, or a verifier may refuse.
// CheckHeld stops a message until somebody approves it.
const (
	CheckHolds      CheckOutcome = "ok"
	CheckFails      CheckOutcome = "FAIL"
	CheckWarns      CheckOutcome = "note"
	CheckCannotTell CheckOutcome = "?"
	CheckHeld       CheckOutcome = "HELD"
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

// Stopped reports whether the message is refused or held.
func (j Judgement) Stopped() bool { return j.First(CheckFails) != nil || j.First(CheckHeld) != nil }

// Require returns a check that fails if there is an error.
func Require(name string, err error) Check {
	if err != nil {
		return Check{Name: name, Outcome: CheckFails, Detail: err.Error()}
	}
	return Check{Name: name, Outcome: CheckHolds}
}

// Advise returns a check that warns if there is an error.
func Advise(name string, err error) Check {
	check := Require(name, err)
	if err != nil {
		check.Outcome = CheckWarns
	}
	return check
}
