package forge

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/hmac"
	"crypto/rsa"
	_ "crypto/sha1" // for a signer that hashes with it
	"crypto/sha256"
	_ "crypto/sha512" // for RSA-PSS and P-384
	"encoding/asn1"
	"errors"
	"math/big"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// signer is a key and how it is used. It needs no randomness, so that golden vectors stay as they are.
type signer struct {
	Key
	hash crypto.Hash
	salt int
	// highS picks the higher of an ECDSA signature's s and its negation, which verify alike.
	highS bool
}

var hashes = map[httpsig.Algorithm]crypto.Hash{
	httpsig.RSAPSS: crypto.SHA512, httpsig.RSAPKCS1: crypto.SHA256,
	httpsig.ECDSAP256: crypto.SHA256, httpsig.ECDSAP384: crypto.SHA384,
}

func newSigner(key Key) *signer { return &signer{Key: key, hash: hashes[key.Alg], salt: 64} }

// sign follows section 3.3.
func (s *signer) sign(message []byte) ([]byte, error) {
	if s.Secret != nil {
		mac := hmac.New(sha256.New, s.Secret)
		mac.Write(message)
		return mac.Sum(nil), nil
	}
	if s.hash != 0 {
		hash := s.hash.New()
		hash.Write(message)
		message = hash.Sum(nil)
	}
	switch private := s.Private.(type) {
	case nil:
		return nil, errors.New("there is no key for the algorithm " + string(s.Alg))
	case *rsa.PrivateKey:
		if s.Alg == httpsig.RSAPSS {
			return rsa.SignPSS(fixedSalt{}, private, s.hash, message, &rsa.PSSOptions{SaltLength: s.salt})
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
	return s.Private.Sign(nil, message, crypto.Hash(0))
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
