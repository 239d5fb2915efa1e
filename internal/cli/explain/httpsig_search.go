package explain

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/sha512"
	"encoding/asn1"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// signatureFinding is the way in which an RFC 9421 signature verifies, if there is one.
type signatureFinding struct {
	verifies bool
	key      Key
	// mistakes are whole sentences.
	mistakes []string
}

func (f signatureFinding) right() bool { return f.verifies && f.mistakes == nil }

func (f signatureFinding) cause() []string {
	if f.verifies {
		return f.mistakes
	}
	return []string{
		"It verifies under none of the usual mistakes.",
		"So a covered part was changed after signing, perhaps by a proxy, or it was signed with another key.",
		compareBases,
	}
}

func (f *signatureFinding) blame(does, fix string) {
	f.mistakes = append(f.mistakes, fmt.Sprintf("The signer %s. Fix that: %s.", does, fix))
}

// maxSuspects bounds the keys tried under every mistake, since a signature with no keyid names them all.
const maxSuspects = 10

// searchSignature tries the named keys under every mistake, and then the other keys under none.
func searchSignature(m *httpsig.Message, s httpsig.Signature, base []byte, keys []Key) signatureFinding {
	named := namedKeys(s, keys)
	if found := tryKeys(named, s, base); found.verifies {
		return found
	}
	right := forge.Base{Lines: strings.Split(string(base), "\n"), Label: s.Label, Message: &forge.Message{Method: m.Method, Target: m.Target}}
	for _, field := range m.Header {
		right.Message.Headers = append(right.Message.Headers, forge.Field(field))
	}
	for _, mistake := range forge.RFC9421.Usual() {
		signed := mistake.Signed(right)
		if bytes.Equal(signed, base) {
			continue
		}
		if found := tryKeys(named[:min(len(named), maxSuspects)], s, signed); found.verifies {
			found.blame(mistake.Name, mistake.Fix)
			return found
		}
	}
	found := tryKeys(keys, s, base)
	if found.verifies {
		found.blame("used "+found.key.String(), "sign with the key that keyid names")
	}
	return found
}

// tryKeys looks for a key that signed these bytes, rightly or with a mistake in the algorithm.
func tryKeys(keys []Key, s httpsig.Signature, signed []byte) signatureFinding {
	for _, key := range keys {
		found := signatureFinding{verifies: true, key: key}
		switch {
		case key.Verify(signed, s.Value):
		case key.Verify(signed, fromDER(key, s.Value)):
			found.blame("encodes the signature in DER", "it is r and s, each padded to the size of the curve")
		case verifiesWithAnySalt(key, signed, s.Value):
			found.blame("uses another salt length", "the salt of rsa-pss-sha512 is 64 bytes")
		default:
			continue
		}
		if alg, named := s.Params.Text("alg"); named && alg != string(key.Algorithm()) {
			found.blame(fmt.Sprintf("uses %s but says %q", key.Algorithm(), alg), "alg names the algorithm in use")
		}
		return found
	}
	return signatureFinding{}
}

// fromDER returns an ECDSA signature in the RFC's form, or nil if it is not one in DER.
func fromDER(key Key, der []byte) []byte {
	public, isECDSA := key.Public().(*ecdsa.PublicKey)
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &pair); !isECDSA || err != nil || max(pair.R.BitLen(), pair.S.BitLen()) > public.Params().BitSize {
		return nil
	}
	size := public.Params().BitSize / 8
	return slices.Concat(pair.R.FillBytes(make([]byte, size)), pair.S.FillBytes(make([]byte, size)))
}

func verifiesWithAnySalt(key Key, signed, signature []byte) bool {
	public, isRSA := key.Public().(*rsa.PublicKey)
	if !isRSA || key.Algorithm() != httpsig.RSAPSS {
		return false
	}
	digest := sha512.Sum512(signed)
	return rsa.VerifyPSS(public, crypto.SHA512, digest[:], signature, nil) == nil
}

var looseBytes = regexp.MustCompile(`=[:"]?([\w+/-]{40,})=*[:"]?`)

// respell rewrites the Signature field in standard base64 between colons, and reports whether it can then be read.
func respell(m *httpsig.Message) ([]httpsig.Signature, bool) {
	for i, field := range m.Header {
		if strings.EqualFold(field.Name, httpsig.FieldSignature) {
			m.Header[i].Value = looseBytes.ReplaceAllStringFunc(field.Value, func(member string) string {
				bare := strings.NewReplacer("-", "+", "_", "/").Replace(looseBytes.FindStringSubmatch(member)[1])
				padding := strings.Repeat("=", (4-len(bare)%4)%4)
				return "=:" + bare + padding + ":"
			})
		}
	}
	signatures, err := httpsig.Signatures(m)
	return signatures, err == nil
}
