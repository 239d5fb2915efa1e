// Package httpsig signs and verifies HTTP messages as RFC 9421 defines.
//
// A signature covers a list of components of a message: fields such as
// "content-type", and derived values such as "@method". That list and the
// signature's parameters are its [Input], sent in the Signature-Input field:
//
//	Signature-Input: sig1=("@method" "@authority");created=1618884473;keyid="k1"
//	Signature: sig1=:…base64…:
//
// What is signed is the signature base: a line for each component, then the input.
//
//	"@method": GET
//	"@authority": example.com
//	"@signature-params": ("@method" "@authority");created=1618884473;keyid="k1"
//
// Most programs need only [Signer] and [Verifier]. By default they cover, and
// insist on, the method, the whole target and the body, and a signature lasts five
// minutes. A protocol with rules of its own builds on the steps beneath them:
// [Signatures], [Base], [Signature.Verify] and [Sign], which apply no policy.
//
// Every refusal is an [*Error] whose [Reason] can be tested with [errors.Is].
package httpsig

// Limits on what the other side controls. Past one, the answer is [ErrTooLarge].
const (
	// MaxHeadBytes bounds a message's target and fields, with 32 bytes added for
	// each line. Common servers stop between 8 and 64 KiB.
	MaxHeadBytes = 256 << 10
	// MaxSignatures bounds the public-key operations that one message can demand.
	MaxSignatures = 64
	// MaxComponents is the longest Inner List that RFC 9651 obliges a parser to read.
	MaxComponents = 256
	// MaxBodyBytes bounds the body that [FromRequest] and [FromResponse] hold in memory.
	MaxBodyBytes = 16 << 20
)
