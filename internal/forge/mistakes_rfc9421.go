package forge

import (
	"crypto"
	"crypto/rsa"
	"encoding/asn1"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// RFC9421 holds every mistake that a [Signature] can make.
var RFC9421 = slices.Concat(OfAnyRequest, inLayout, inComponents, InURL, InEd25519, inAlgorithm)

var (
	quotedName  = regexp.MustCompile(`(?m)^"([^"]*)"`)
	quotedValue = regexp.MustCompile(`^"(.*)"$`)
	memberLine  = regexp.MustCompile(`(?m)^"[^"]*";key="([^"]*)": `)
	charset     = regexp.MustCompile(`(?i)\s*;\s*charset=[^;]*`)
	laterKeyID  = regexp.MustCompile(`\)(;.*)(;keyid="[^"]*")`)
)

var inLayout = Mistakes{
	{Name: "puts the label in the parameters line", Fix: "the label is not signed", Base: func(b Base) string {
		return b.With("@signature-params", func(v string) string { return b.Label + "=" + v }).String()
	}},
	{
		Name: "leaves out the parameters line", Fix: `the base ends with "@signature-params"`,
		Base: OnLines(func(lines []string) []string { return lines[:len(lines)-1] }),
	},
	{Name: "sorts the lines", Fix: "lines are in the order of Signature-Input", Base: OnLines(func(lines []string) []string {
		slices.Sort(lines[:len(lines)-1])
		return lines
	})},
	{
		Name: "leaves the quotes off the names", Fix: "each line starts with its identifier in quotes",
		Base: func(b Base) string { return quotedName.ReplaceAllString(b.String(), "$1") },
	},
	{
		Name: "puts a space after each semicolon", Fix: "the parameters are strictly serialized",
		Base: OnValue("@signature-params", strings.NewReplacer(";", "; ").Replace),
	},
	{
		Name: "moves keyid to the front of the parameters", Fix: "the parameters keep the order of Signature-Input",
		Base: OnValue("@signature-params", func(v string) string { return laterKeyID.ReplaceAllString(v, ")$2$1") }),
	},
}

var inComponents = Mistakes{
	{Name: "puts the query in @path", Fix: "@path stops before the ?", Base: taking("@path", requestTarget)},
	{Name: "decodes @query", Fix: "@query keeps its percent-escapes", Base: OnValue("@query", unescaped)},
	{
		Name: "leaves the ? out of @query", Fix: "@query starts with ?, even when there is no query",
		Base: OnValue("@query", func(v string) string { return strings.TrimPrefix(v, "?") }),
	},
	{Name: "leaves the query out of @target-uri", Fix: "@target-uri is the whole URI", Base: OnValue("@target-uri", WithoutQuery)},
	{Name: "takes @target-uri from the request line", Fix: "@target-uri is absolute", Base: taking("@target-uri", requestTarget)},
	{
		Name: "puts the method in @request-target", Fix: "@request-target is the target alone",
		Base: taking("@request-target", func(m *Message) string { return strings.ToLower(m.Method) + " " + m.Target }),
	},
	{
		Name: "takes @authority from Host as it is", Fix: "@authority is in lower case, without a default port",
		Base: taking("@authority", func(m *Message) string { return m.Headers.Get("Host") }),
	},
	{
		Name: "leaves the port out of @authority", Fix: "@authority keeps any port but the default",
		Base: OnValue("@authority", func(v string) string { return strings.TrimSuffix(v, ":"+(&url.URL{Host: v}).Port()) }),
	},
	{
		Name: "takes http for https or the reverse", Fix: "both sides use the scheme that the client did, even behind a proxy",
		Base: func(b Base) string { return b.With("@scheme", otherScheme).With("@target-uri", otherScheme).String() },
	},
	{Name: "joins repeated fields without a space", Fix: `repeated fields are joined by ", "`, Base: func(b Base) string {
		for _, line := range b.Lines {
			name, _, _ := strings.Cut(strings.TrimPrefix(line, `"`), `"`)
			if values := b.Message.Headers.Values(name); len(values) > 1 {
				b = b.With(name, func(string) string { return strings.Join(values, ",") })
			}
		}
		return b.String()
	}},
	{
		Name: "signs Content-Type without the charset that is sent", Fix: signAsSent,
		Base: OnValue("content-type", func(v string) string { return charset.ReplaceAllString(v, "") }),
	},
	{
		Name: "signs Content-Type with a charset that is not sent", Fix: signAsSent,
		Base: OnValue("content-type", func(v string) string { return charset.ReplaceAllString(v, "") + "; charset=utf-8" }),
	},
	{Name: "puts field values in lower case", Fix: "only a field's name is put in lower case", Base: onFields(strings.ToLower)},
	{
		Name: "takes the quotes off field values", Fix: "a field's value is signed as it is sent, quotes and all",
		Base: onFields(func(v string) string { return quotedValue.ReplaceAllString(v, "$1") }),
	},
	{
		Name: "signs a whole field for one of its members", Fix: "with the parameter key, the line has only that member's value",
		Base: func(b Base) string { return memberLine.ReplaceAllString(b.String(), "$0$1=") },
	},
}

const signAsSent = "set every covered field yourself before signing, so that nothing changes it afterwards"

// onFields changes the value of every field but the digest.
func onFields(change func(string) string) func(Base) string {
	return OnLines(func(lines []string) []string {
		for i, line := range lines {
			if name, value, _ := strings.Cut(line, ": "); !strings.HasPrefix(name, `"@`) && name != `"content-digest"` {
				lines[i] = name + ": " + change(value)
			}
		}
		return lines
	})
}

const (
	otherPadding = "uses the other RSA algorithm"
	inDER        = "encodes in DER"

	useOwnHash = "the key's algorithm decides the hash, and Ed25519 is given the base itself"
	useSalt    = "the salt of rsa-pss-sha512 is 64 bytes"
	useScalars = "an ECDSA signature is r and s, each padded to the size of the curve"
)

// InEd25519 holds the mistakes that can be made with such a key, beside hashing with SHA-256 first.
var InEd25519 = Mistakes{
	{Name: "hashes with SHA-512", Fix: useOwnHash, signer: func(s *signer) { s.hash = crypto.SHA512 }},
	{Name: "uses Ed25519ph", Fix: useOwnHash, signer: func(s *signer) {
		if s.Alg == httpsig.Ed25519 {
			s.hash, s.prehash = crypto.SHA512, crypto.SHA512
		}
	}},
}

var inAlgorithm = Mistakes{
	{Name: "hashes with SHA-1", Fix: useOwnHash, signer: func(s *signer) { s.hash = crypto.SHA1 }},
	{Name: "hashes with SHA-224", Fix: useOwnHash, signer: func(s *signer) { s.hash = crypto.SHA224 }},
	{Name: "hashes with SHA-256", Fix: useOwnHash, signer: func(s *signer) { s.hash = crypto.SHA256 }},
	{Name: "hashes with SHA-384", Fix: useOwnHash, signer: func(s *signer) { s.hash = crypto.SHA384 }},
	{Name: "uses another salt length", Fix: useSalt, signer: func(s *signer) { s.salt = 20 }},
	{Name: "uses a 32-byte salt", Fix: useSalt, signer: func(s *signer) { s.salt = 32 }},
	{Name: "uses the longest salt", Fix: useSalt, signer: func(s *signer) { s.salt = rsa.PSSSaltLengthAuto }},
	{Name: otherPadding, Fix: "a key is used with the one algorithm that it is for", signer: func(s *signer) {
		if other, isRSA := otherRSA[s.Alg]; isRSA {
			s.Alg, s.hash = other, hashes[other]
		}
	}},
	{Name: inDER, Fix: useScalars, Bytes: func(b []byte) []byte {
		der, _ := asn1.Marshal(scalarsOf(b)) // two integers always encode
		return der
	}},
	{Name: "pads r and s with one more zero", Bytes: func(b []byte) []byte { return scalarsOf(b).concatenated(len(b)/2 + 1) }},
	{Name: "puts a zero between r and s", Bytes: func(b []byte) []byte { return slices.Insert(b, len(b)/2, 0) }},

	// These two are right, though some verifiers refuse them.
	{Name: "picks the higher s", signer: func(s *signer) { s.highS, s.AnyS = true, false }},
	{Name: "gets an r that starts with a zero byte", Shows: func(b []byte) bool { return b[0] == 0 }},
}

var otherRSA = map[httpsig.Algorithm]httpsig.Algorithm{httpsig.RSAPSS: httpsig.RSAPKCS1, httpsig.RSAPKCS1: httpsig.RSAPSS}

// taking gives a component a value from elsewhere in the message.
func taking(name string, value func(*Message) string) func(Base) string {
	return func(b Base) string { return b.With(name, func(string) string { return value(b.Message) }).String() }
}

func requestTarget(m *Message) string { return m.Target }

func otherScheme(value string) string {
	if rest, secure := strings.CutPrefix(value, "https"); secure {
		return "http" + rest
	}
	return "https" + strings.TrimPrefix(value, "http")
}
