package httpsig

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	_ "crypto/sha512" // Registers SHA-384 and SHA-512.
	"encoding/asn1"
	"errors"
	"fmt"
	"math/big"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

// Algorithm is a name from the HTTP Signature Algorithms registry.
type Algorithm string

// The registered algorithms (section 3.3).
const (
	RSAPSS     Algorithm = "rsa-pss-sha512"
	RSAPKCS1   Algorithm = "rsa-v1_5-sha256"
	HMACSHA256 Algorithm = "hmac-sha256"
	ECDSAP256  Algorithm = "ecdsa-p256-sha256"
	ECDSAP384  Algorithm = "ecdsa-p384-sha384"
	Ed25519    Algorithm = "ed25519"
)

// Algorithms returns every registered algorithm.
func Algorithms() []Algorithm {
	return []Algorithm{RSAPSS, RSAPKCS1, HMACSHA256, ECDSAP256, ECDSAP384, Ed25519}
}

// pss fixes the salt length for verifying as well as signing (section 3.3.1).
var pss = &rsa.PSSOptions{SaltLength: 64, Hash: crypto.SHA512}

// prehash returns what the algorithm's primitive signs, and how that was made from the base.
func (a Algorithm) prehash(base []byte) ([]byte, crypto.SignerOpts) {
	var options crypto.SignerOpts
	switch a {
	case RSAPSS:
		options = pss
	case RSAPKCS1, ECDSAP256:
		options = crypto.SHA256
	case ECDSAP384:
		options = crypto.SHA384
	default:
		return base, crypto.Hash(0)
	}
	hash := options.HashFunc().New()
	hash.Write(base)
	return hash.Sum(nil), options
}

// Sign is HTTP_SIGN of section 3.3: it signs the given bytes, whatever they are.
func (k Key) Sign(base []byte) ([]byte, error) {
	if k.algorithm == HMACSHA256 {
		return k.mac(base), nil
	}
	if k.private == nil {
		return nil, errors.New("signing needs a private key")
	}
	digest, options := k.algorithm.prehash(base)
	signature, err := k.private.Sign(rand.Reader, digest, options)
	if err != nil {
		return nil, fmt.Errorf("signing with %s: %w", k.algorithm, err)
	}
	if public, ok := k.public.(*ecdsa.PublicKey); ok {
		return fixedWidth(signature, scalarSize(public))
	}
	return signature, nil
}

// Verify is HTTP_VERIFY of section 3.3: it reports whether signature is the key's signature of base.
func (k Key) Verify(base, signature []byte) bool {
	digest, _ := k.algorithm.prehash(base)
	switch public := k.public.(type) {
	case ed25519.PublicKey:
		return edkey.Verify(public, base, signature)
	case *ecdsa.PublicKey:
		size := scalarSize(public)
		return len(signature) == 2*size &&
			ecdsa.Verify(public, digest, new(big.Int).SetBytes(signature[:size]), new(big.Int).SetBytes(signature[size:]))
	case *rsa.PublicKey:
		if k.algorithm == RSAPSS {
			return rsa.VerifyPSS(public, pss.Hash, digest, signature, pss) == nil
		}
		return rsa.VerifyPKCS1v15(public, crypto.SHA256, digest, signature) == nil
	}
	return k.algorithm == HMACSHA256 && hmac.Equal(k.mac(base), signature)
}

func (k Key) mac(base []byte) []byte {
	mac := hmac.New(sha256.New, k.secret())
	mac.Write(base)
	return mac.Sum(nil)
}

func scalarSize(key *ecdsa.PublicKey) int { return key.Params().BitSize / 8 }

// fixedWidth turns the DER that a [crypto.Signer] returns into r and s, each padded to size.
func fixedWidth(der []byte, size int) ([]byte, error) {
	var pair struct{ R, S *big.Int }
	if _, err := asn1.Unmarshal(der, &pair); err != nil || max(pair.R.BitLen(), pair.S.BitLen()) > 8*size {
		return nil, errors.New("the private key did not return an ECDSA signature")
	}
	signature := make([]byte, 2*size)
	pair.R.FillBytes(signature[:size])
	pair.S.FillBytes(signature[size:])
	return signature, nil
}

// checkAlg holds the alg parameter to the key's algorithm: a message never chooses it (section 3.2).
func (k Key) checkAlg(params Params) error {
	if alg, ok := params.Text("alg"); ok && Algorithm(alg) != k.algorithm {
		return refuse(ErrAlgorithm, "alg is %q, but the key is for %s", alg, k.algorithm)
	}
	return nil
}
