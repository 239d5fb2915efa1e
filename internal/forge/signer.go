package forge

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rsa"
	_ "crypto/sha1"   // for a signer that hashes with it
	_ "crypto/sha256" // for the other algorithms
	_ "crypto/sha512" // for RSA-PSS and P-384
	"encoding/asn1"
	"errors"
	"math/big"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// signer is a key and how it is used. It needs no randomness, so that golden vectors stay as they are.
type signer struct {
	Key
	hash crypto.Hash
	salt int
	// prehash is set for Ed25519ph.
	prehash crypto.Hash
	// highS picks the higher of an ECDSA signature's s and its negation, which verify alike.
	highS bool
}

var hashes = map[httpsig.Algorithm]crypto.Hash{
	httpsig.RSAPSS: crypto.SHA512, httpsig.RSAPKCS1: crypto.SHA256,
	httpsig.ECDSAP256: crypto.SHA256, httpsig.ECDSAP384: crypto.SHA384,
}

func newSigner(key Key) *signer { return &signer{Key: key, hash: hashes[key.Alg], salt: saltBytes} }

const saltBytes = 64

// sign follows section 3.3.
func (s *signer) sign(message []byte) ([]byte, error) {
	if s.Secret != nil {
		return s.mac(message), nil
	}
	message = hashed(s.hash, message)
	switch private := s.Private.(type) {
	case nil:
		return nil, errors.New("there is no key for the algorithm " + string(s.Alg))
	case *rsa.PrivateKey:
		if s.Alg == httpsig.RSAPSS {
			return rsa.SignPSS(fixedSalt{}, private, s.hash, message, &rsa.PSSOptions{SaltLength: s.salt})
		}
		if len(private.Primes) > 2 && s.hash == crypto.SHA256 {
			return signByPrimes(private, message), nil
		}
		return rsa.SignPKCS1v15(nil, private, s.hash, message)
	case *ecdsa.PrivateKey:
		der, err := private.Sign(nil, message, s.hash) // RFC 6979
		if err != nil {
			return nil, err
		}
		var pair scalars
		if _, err := asn1.Unmarshal(der, &pair); err != nil {
			return nil, err
		}
		if negated := new(big.Int).Sub(private.Params().N, pair.S); !s.AnyS && s.highS == (negated.Cmp(pair.S) > 0) {
			pair.S = negated
		}
		return pair.concatenated(private.Params().BitSize / 8), nil
	}
	return s.Private.Sign(nil, message, s.prehash)
}

func (s *signer) mac(message []byte) []byte {
	hash := crypto.SHA256
	if s.Alg == httpsig.HMACSHA256 {
		hash = cmp.Or(s.hash, hash)
	}
	mac := hmac.New(hash.New, s.Secret)
	mac.Write(message)
	return mac.Sum(nil)
}

// hashed returns the hash of a message or, with no hash function, the message.
func hashed(with crypto.Hash, message []byte) []byte {
	if with == 0 {
		return message
	}
	hash := with.New()
	hash.Write(message)
	return hash.Sum(nil)
}

// made reports whether a signature is one that s, with the private half of a key, could have made.
// Any salt but the usual stands for all the others, and so does the usual under another hash.
func (s *signer) made(public crypto.PublicKey, message, signature []byte) bool {
	switch public := public.(type) {
	case ed25519.PublicKey:
		return ed25519.VerifyWithOptions(public, hashed(s.hash, message), signature, &ed25519.Options{Hash: s.prehash}) == nil
	case *ecdsa.PublicKey:
		pair := scalarsOf(signature)
		return len(signature) == public.Params().BitSize/4 && ecdsa.Verify(public, hashed(s.hash, message), pair.R, pair.S)
	case *rsa.PublicKey:
		if s.Alg != httpsig.RSAPSS {
			return rsa.VerifyPKCS1v15(public, s.hash, hashed(s.hash, message), signature) == nil
		}
		options := new(rsa.PSSOptions)
		if s.salt == saltBytes && s.hash == hashes[s.Alg] {
			options.SaltLength = saltBytes
		}
		return rsa.VerifyPSS(public, s.hash, hashed(s.hash, message), signature, options) == nil
	}
	return s.Secret != nil && hmac.Equal(s.mac(message), signature)
}

// String names the algorithm that s uses in fact.
func (s *signer) String() string {
	name := map[httpsig.Algorithm]string{
		httpsig.RSAPSS: "RSA-PSS", httpsig.RSAPKCS1: "RSA with PKCS #1 v1.5 padding", httpsig.HMACSHA256: "HMAC", httpsig.Ed25519: "Ed25519",
	}[s.Alg]
	if s.hash == 0 {
		return name
	}
	return cmp.Or(name, "ECDSA") + ", hashed with " + s.hash.String()
}

// signByPrimes is RSASSA-PKCS1-v1_5 of a SHA-256 digest, worked out for each prime of a derived key.
// Package rsa does that only for two primes, and otherwise takes thirty times as long.
func signByPrimes(key *rsa.PrivateKey, digest []byte) []byte {
	const digestInfo = "\x30\x31\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x01\x05\x00\x04\x20" // RFC 8017, section 9.2
	padding := bytes.Repeat([]byte{0xff}, key.Size()-len(digestInfo)-len(digest)-3)
	encoded := new(big.Int).SetBytes(slices.Concat([]byte{0, 1}, padding, []byte("\x00"+digestInfo), digest))
	sum := new(big.Int)
	for _, prime := range key.Primes {
		others := new(big.Int).Div(key.N, prime)
		part := new(big.Int).Exp(encoded, new(big.Int).Mod(key.D, new(big.Int).Sub(prime, big.NewInt(1))), prime)
		sum.Add(sum, part.Mul(part.Mul(part, new(big.Int).ModInverse(others, prime)), others))
	}
	return sum.Mod(sum, key.N).FillBytes(make([]byte, key.Size()))
}

// fixedSalt stands in for randomness in RSA-PSS.
type fixedSalt struct{}

func (fixedSalt) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = 's'
	}
	return len(p), nil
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
