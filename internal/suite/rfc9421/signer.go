package rfc9421

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rsa"
	_ "crypto/sha1" // for a signer that hashes with it
	"crypto/sha256"
	"encoding/asn1"
	"encoding/base64"
	"math/big"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge/fixturekey"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// signer signs whatever base a scenario wrote. It shares no code with the
// reference, so that a fault there cannot hide by being made twice.
type signer struct {
	keyPair
	hash crypto.Hash
	pss  bool
	salt int

	// rewrite changes the base before signing, and distort the signature after.
	rewrite func(Signing) string
	distort func(signature []byte) []byte
	// suits, if set, rejects signatures that would not show the quirk. The signer then tries another nonce.
	suits    func(signature []byte) bool
	encoding *base64.Encoding
}

var hashes = map[httpsig.Algorithm]crypto.Hash{
	httpsig.RSAPSS: crypto.SHA512, httpsig.RSAPKCS1: crypto.SHA256,
	httpsig.ECDSAP256: crypto.SHA256, httpsig.ECDSAP384: crypto.SHA384,
}

func newSigner(key keyPair) *signer {
	return &signer{keyPair: key, hash: hashes[key.alg], pss: key.alg == httpsig.RSAPSS, salt: 64, encoding: base64.StdEncoding}
}

// sign is deterministic, so that golden vectors stay as they are.
func (s *signer) sign(right Signing) (signature []byte, err error) {
	base := right.Base
	if s.rewrite != nil {
		base = s.rewrite(right)
	}
	signature, err = s.primitive([]byte(base))
	if err == nil && s.distort != nil {
		signature = s.distort(signature)
	}
	return signature, err
}

func (s *signer) primitive(message []byte) ([]byte, error) {
	if s.secret != nil {
		mac := hmac.New(sha256.New, s.secret)
		mac.Write(message)
		return mac.Sum(nil), nil
	}
	if s.hash != 0 {
		hash := s.hash.New()
		hash.Write(message)
		message = hash.Sum(nil)
	}
	switch private := s.private.(type) {
	case *rsa.PrivateKey:
		if s.pss {
			return rsa.SignPSS(fixturekey.Salt{}, private, s.hash, message, &rsa.PSSOptions{SaltLength: s.salt})
		}
		return rsa.SignPKCS1v15(nil, private, s.hash, message)
	case *ecdsa.PrivateKey:
		der, err := private.Sign(nil, message, s.hash) // RFC 6979
		if err != nil {
			return nil, err
		}
		var pair scalars
		_, err = asn1.Unmarshal(der, &pair)
		return pair.withS(private, slices.MinFunc).concatenated(private.Params().BitSize / 8), err
	}
	return s.private.Sign(nil, message, crypto.Hash(0))
}

// scalars is an ECDSA signature.
type scalars struct{ R, S *big.Int }

func scalarsOf(signature []byte) scalars {
	half := len(signature) / 2
	return scalars{new(big.Int).SetBytes(signature[:half]), new(big.Int).SetBytes(signature[half:])}
}

func (p scalars) concatenated(size int) []byte {
	return append(p.R.FillBytes(make([]byte, size)), p.S.FillBytes(make([]byte, size))...)
}

// withS picks between s and its negation, which verify alike.
func (p scalars) withS(key *ecdsa.PrivateKey, pick func([]*big.Int, func(a, b *big.Int) int) *big.Int) scalars {
	return scalars{p.R, pick([]*big.Int{p.S, new(big.Int).Sub(key.Params().N, p.S)}, (*big.Int).Cmp)}
}

// quirk is one way in which a signer departs from the usual.
type quirk func(*signer)

func rewriting(rewrite func(Signing) string) quirk { return func(s *signer) { s.rewrite = rewrite } }
func distorting(distort func([]byte) []byte) quirk { return func(s *signer) { s.distort = distort } }
func hashing(hash crypto.Hash) quirk               { return func(s *signer) { s.hash = hash } }

const paramsLine = `"@signature-params": `

// quirks completes "the signer".
var quirks = withMistakes(map[string]quirk{
	"signs other bytes": rewriting(func(Signing) string { return "other bytes" }),

	"hashes with SHA-1":     hashing(crypto.SHA1),
	"hashes with SHA-256":   hashing(crypto.SHA256),
	"hashes with SHA-512":   hashing(crypto.SHA512),
	"uses a 32-byte salt":   func(s *signer) { s.salt = 32 },
	"uses the longest salt": func(s *signer) { s.salt = rsa.PSSSaltLengthAuto },
	"uses the other RSA algorithm": func(s *signer) {
		other := s.keyPair
		other.alg = httpsig.RSAPSS
		if s.pss {
			other.alg = httpsig.RSAPKCS1
		}
		*s = *newSigner(other)
	},

	"uses the public key's PEM as an HMAC secret": func(s *signer) { s.secret = []byte(s.forVerifier().PEM) },
	"uses the public key's bytes as an HMAC secret": func(s *signer) {
		if private, ok := s.private.(ed25519.PrivateKey); ok {
			s.secret = private.Public().(ed25519.PublicKey)
		}
	},

	"flips the last bit":   distorting(func(b []byte) []byte { b[len(b)-1] ^= 1; return b }),
	"sends the first half": distorting(func(b []byte) []byte { return b[:len(b)/2] }),
	"sends no bytes":       distorting(func([]byte) []byte { return nil }),
	"sends only zeros":     distorting(func(b []byte) []byte { return make([]byte, len(b)) }),
	"appends a zero byte":  distorting(func(b []byte) []byte { return append(b, 0) }),

	"adds the group order to S":       distorting(fixturekey.Unreduced),
	"pads r and s with one more zero": distorting(func(b []byte) []byte { return scalarsOf(b).concatenated(len(b)/2 + 1) }),
	"puts a zero between r and s":     distorting(func(b []byte) []byte { return slices.Insert(b, len(b)/2, 0) }),
	"encodes in DER": distorting(func(b []byte) []byte {
		der, _ := asn1.Marshal(scalarsOf(b)) // two integers always encode
		return der
	}),
	"picks the higher s": func(s *signer) {
		if private, ok := s.private.(*ecdsa.PrivateKey); ok {
			s.distort = func(b []byte) []byte { return scalarsOf(b).withS(private, slices.MaxFunc).concatenated(len(b) / 2) }
		}
	},
	"gets an r that starts with a zero byte": func(s *signer) { s.suits = func(b []byte) bool { return b[0] == 0 } },
	"encodes in base64url": func(s *signer) {
		s.encoding = base64.URLEncoding
		s.suits = func(b []byte) bool { return strings.ContainsAny(s.encoding.EncodeToString(b), "-_") }
	},
})

func withMistakes(quirks map[string]quirk) map[string]quirk {
	for _, mistake := range Mistakes {
		quirks[mistake.Does] = rewriting(mistake.Rewrite)
	}
	return quirks
}
