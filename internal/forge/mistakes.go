package forge

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/big"
	"net/url"
	"path"
	"slices"
	"strings"
)

// OfAnySignature holds the mistakes that apply whatever is signed, and however the signature is written.
var OfAnySignature = slices.Concat(Forgeries, Mistakes{
	{
		Name: "hashes the base first", Also: []string{"the base hashed first"}, Fix: "the algorithm is given the bytes themselves",
		Base: func(b Base) string {
			sum := sha256.Sum256([]byte(b.String()))
			return string(sum[:])
		},
	},
	{
		Name: "ends the base with a newline", Also: []string{"a newline at the end"}, Fix: "the base has no final LF",
		Base: func(b Base) string { return b.String() + "\n" },
	},
	{
		Name: "signs the hash of the base in hexadecimal", Fix: "the algorithm is given the bytes themselves",
		Base: func(b Base) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(b.String()))) },
	},
	{
		Name: "encodes the base as JWS does a payload", Fix: "the base is signed as it is",
		Base: func(b Base) string { return base64.RawURLEncoding.EncodeToString([]byte(b.String())) },
	},
	// It is not among the forgeries because some Ed25519 libraries accept it. One scenario says so once.
	{Name: "adds the group order to S", Also: []string{"raised by the group order"}, Bytes: unreduced},
})

// OfAnyRequest adds those of a signature in standard base64 over the lines of a request. A protocol adds its own.
var OfAnyRequest = slices.Concat(OfAnySignature, Encodings, Mistakes{
	{Name: "writes times in milliseconds", Also: []string{"created in milliseconds"}, Fix: "times are in seconds", Milliseconds: true},
	{
		Name: "ends lines with CRLF", Also: []string{"CRLF between lines"}, Fix: "lines are joined by a single LF",
		Base: func(b Base) string { return strings.Join(b.Lines, "\r\n") },
	},
	{
		Name: "writes the method in lower case", Also: []string{"the method in lower case"}, Fix: "@method is never put in lower case",
		Base: OnValue("@method", strings.ToLower),
	},
	{
		Name: "decodes @path", Also: []string{"the path percent-decoded"},
		Fix:  "@path keeps its percent-escapes, and is not normalised",
		Base: OnValue("@path", unescaped),
	},
	{
		Name: "cleans @path", Also: []string{"the path cleaned"},
		Fix:  "@path keeps its dot segments and slashes, and is not normalised",
		Base: OnValue("@path", path.Clean),
	},
	{
		Name: "joins the lines with a backslash and an n", Fix: "lines are joined by a single LF",
		Base: func(b Base) string { return strings.Join(b.Lines, `\n`) },
	},
})

const useBase64 = "the signature is in standard base64, with its padding"

// Encodings write the right signature in another text.
var Encodings = Mistakes{
	{
		Name: "encodes in base64url", Also: []string{"padded URL-safe base64", "written in the URL alphabet"}, Fix: useBase64,
		Text: urlAlphabet, Shows: hasSymbol,
	},
	{Name: "leaves out the padding", Also: []string{"written without padding"}, Fix: useBase64, Text: unpadded},
	{
		Name: "encodes in base64url without padding", Also: []string{"URL-safe base64"}, Fix: useBase64,
		Text: func(s string) string { return unpadded(urlAlphabet(s)) }, Shows: hasSymbol,
	},
	{Name: "encodes in hexadecimal", Also: []string{"hexadecimal"}, Fix: useBase64, Text: func(s string) string {
		signature, _ := base64.StdEncoding.DecodeString(s) // as much as is base64
		return hex.EncodeToString(signature)
	}},
	{Name: "encodes in base64 twice", Fix: useBase64, Text: func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
	{Name: "puts junk in the base64", Also: []string{"interrupted by junk"}, Text: interrupted("!*")},
	{Name: "puts a space in the base64", Also: []string{"interrupted by a space"}, Text: interrupted(" ")},
	{Name: "breaks the base64 into lines", Also: []string{"interrupted by a line break"}, Text: interrupted("\n")},
	{Name: "puts junk after the base64", Also: []string{"followed by junk"}, Text: func(s string) string { return s + "AAAA" }},
	{Name: "writes the base64 in capitals", Also: []string{"written in capitals"}, Text: strings.ToUpper},
}

// OtherBytes is the name of the plainest forgery.
const OtherBytes = "signs other bytes"

// Forgeries make a signature that is wrong whatever the key and the message.
var Forgeries = Mistakes{
	{Name: OtherBytes, Base: func(Base) string { return "other bytes" }},
	{
		Name: "flips the first bit", Also: []string{"flipped in its first bit", "changed in its first bit"},
		Bytes: func(b []byte) []byte { b[0] ^= 1; return b },
	},
	{Name: "flips the last bit", Also: []string{"changed in its last byte"}, Bytes: func(b []byte) []byte { b[len(b)-1] ^= 1; return b }},
	{
		Name: "drops the last byte", Also: []string{"one byte short", "cut short by a byte"},
		Bytes: func(b []byte) []byte { return b[:len(b)-1] },
	},
	{Name: "sends the first half", Also: []string{"cut to its first half"}, Bytes: func(b []byte) []byte { return b[:len(b)/2] }},
	{Name: "sends no bytes", Also: []string{"empty"}, Bytes: func([]byte) []byte { return nil }},
	{Name: "sends only zeros", Also: []string{"all zeros"}, Bytes: func(b []byte) []byte { return make([]byte, len(b)) }},
	{
		Name: "appends a zero byte", Also: []string{"one byte long", "followed by one more byte"},
		Bytes: func(b []byte) []byte { return append(b, 0) },
	},
	{Name: "appends two zero bytes", Also: []string{"followed by two more bytes"}, Bytes: func(b []byte) []byte { return append(b, 0, 0) }},
	{Name: "uses the public key's bytes as an HMAC secret", Also: []string{"an HMAC under the public key"}, signer: func(s *signer) {
		s.Secret = []byte("a key that has no such bytes")
		if private, ok := s.Private.(ed25519.PrivateKey); ok {
			s.Secret = private.Public().(ed25519.PublicKey)
		}
	}},
	{Name: "uses the public key's PEM as an HMAC secret", signer: func(s *signer) {
		s.Secret = []byte("a key that has no PEM")
		if s.Private != nil {
			s.Secret = []byte(PublicPEM(s.Private.Public()))
		}
	}},
}

var urlAlphabet = strings.NewReplacer("+", "-", "/", "_").Replace

func hasSymbol(signature []byte) bool {
	return strings.ContainsAny(base64.StdEncoding.EncodeToString(signature), "+/")
}

func unpadded(text string) string { return strings.TrimRight(text, "=") }

func interrupted(by string) func(string) string {
	return func(text string) string { return text[:len(text)/2] + by + text[len(text)/2:] }
}

func unescaped(value string) string {
	if decoded, err := url.PathUnescape(value); err == nil {
		return decoded
	}
	return value
}

// WithoutQuery returns a target or a URI up to its "?".
func WithoutQuery(target string) string {
	target, _, _ = strings.Cut(target, "?")
	return target
}

// groupOrder is L, of RFC 8032.
var groupOrder, _ = new(big.Int).SetString("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed", 16)

// unreduced adds the order of the group to the S of an Ed25519 signature.
// The equation still holds, but RFC 8032 requires the smaller number.
func unreduced(signature []byte) []byte {
	s := signature[len(signature)/2:]
	slices.Reverse(s) // it is little-endian
	s[0] &= 0x7f      // so that the sum fits, even if S was spoiled before
	copy(s, new(big.Int).Add(groupOrder, new(big.Int).SetBytes(s)).Bytes())
	slices.Reverse(s)
	return signature
}
