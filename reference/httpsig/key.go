package httpsig

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/internal/edkey"
)

const (
	// RSA keys below 2048 bits are breakable, and those above 8192 slow enough to be a weapon.
	minRSABits, maxRSABits = 2048, 8192
	// minSecretBytes is the size of the hash, the least that RFC 2104 advises.
	minSecretBytes = 32
)

// Key is key material bound to the one algorithm that it may be used with. The zero
// Key signs and verifies nothing.
type Key struct {
	algorithm Algorithm
	public    crypto.PublicKey
	private   crypto.Signer
	// secret is a function so that printing a Key cannot show it.
	secret func() []byte
}

// NewKey binds material to an algorithm. The material is an [ed25519.PublicKey],
// [*ecdsa.PublicKey] or [*rsa.PublicKey], any [crypto.Signer] with such a public key, or
// a []byte secret for HMAC. The algorithm may be "" for Ed25519 and ECDSA, where
// the material decides it.
func NewKey(algorithm Algorithm, material any) (Key, error) {
	key := Key{algorithm: algorithm, public: material}
	switch material := material.(type) {
	case []byte:
		if algorithm != HMACSHA256 || len(material) < minSecretBytes {
			return Key{}, fmt.Errorf("a shared secret needs the algorithm %s and at least %d bytes", HMACSHA256, minSecretBytes)
		}
		secret := bytes.Clone(material)
		return Key{algorithm: algorithm, secret: func() []byte { return secret }}, nil
	case ed25519.PrivateKey:
		if len(material) != ed25519.PrivateKeySize {
			return Key{}, fmt.Errorf("an Ed25519 private key has %d bytes, not %d", ed25519.PrivateKeySize, len(material))
		}
		key.private, key.public = &material, material.Public() // A pointer prints as an address.
	case crypto.Signer:
		key.private, key.public = material, material.Public()
	}

	suitable, err := algorithmsFor(key.public)
	if err != nil {
		return Key{}, err
	}
	if algorithm == "" && len(suitable) == 1 {
		key.algorithm = suitable[0]
	}
	if !slices.Contains(suitable, key.algorithm) {
		return Key{}, fmt.Errorf("the key needs an algorithm out of %q, not %q", suitable, algorithm)
	}
	return key, nil
}

func algorithmsFor(public crypto.PublicKey) ([]Algorithm, error) {
	switch public := public.(type) {
	case ed25519.PublicKey:
		return []Algorithm{Ed25519}, edkey.Check(public)
	case *ecdsa.PublicKey:
		switch public.Curve {
		case elliptic.P256():
			return []Algorithm{ECDSAP256}, nil
		case elliptic.P384():
			return []Algorithm{ECDSAP384}, nil
		}
		return nil, errors.New("an ECDSA key must be on P-256 or P-384")
	case *rsa.PublicKey:
		if bits := public.N.BitLen(); bits < minRSABits || bits > maxRSABits {
			return nil, fmt.Errorf("an RSA key must have %d to %d bits, not %d", minRSABits, maxRSABits, bits)
		}
		return []Algorithm{RSAPSS, RSAPKCS1}, nil
	}
	return nil, fmt.Errorf("no registered algorithm takes a %T", public)
}

// Algorithm returns the algorithm that the key is bound to.
func (k Key) Algorithm() Algorithm { return k.algorithm }

// Public returns the public key, or nil for a shared secret.
func (k Key) Public() crypto.PublicKey { return k.public }

// ParsePEM reads the first key in PEM text: public (SPKI or PKCS #1) or private
// (PKCS #8, PKCS #1 or SEC 1). The algorithm may be "" as for [NewKey], and for an
// RSA key that is marked as RSASSA-PSS.
func ParsePEM(algorithm Algorithm, text []byte) (Key, error) {
	block, rest := pem.Decode(bytes.TrimPrefix(text, []byte("\uFEFF")))
	if block != nil && block.Type == "EC PARAMETERS" { // openssl ecparam writes this first.
		block, _ = pem.Decode(rest)
	}
	if block == nil {
		return Key{}, errors.New("the key is not PEM text: it has no BEGIN and END lines around base64")
	}
	if block.Type == "ENCRYPTED PRIVATE KEY" || block.Headers["DEK-Info"] != "" {
		return Key{}, errors.New("the key is encrypted: decrypt it first, as with openssl pkey")
	}
	if inner, ok := unwrapPSS(block); ok {
		if algorithm != "" && algorithm != RSAPSS {
			return Key{}, fmt.Errorf("the key is marked for RSASSA-PSS, so it cannot be used with %s", algorithm)
		}
		block, algorithm = inner, RSAPSS
	}

	var (
		material any
		err      error
	)
	switch block.Type {
	case "PUBLIC KEY":
		material, err = x509.ParsePKIXPublicKey(block.Bytes)
	case "PRIVATE KEY":
		material, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	case "RSA PUBLIC KEY":
		material, err = x509.ParsePKCS1PublicKey(block.Bytes)
	case "RSA PRIVATE KEY":
		material, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		material, err = x509.ParseECPrivateKey(block.Bytes)
	default:
		err = errors.New("it is not a public or private key")
	}
	if err != nil {
		return Key{}, fmt.Errorf("PEM block %q: %w", block.Type, err)
	}
	return NewKey(algorithm, material)
}

var oidRSAPSS = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 10}

// unwrapPSS returns the PKCS #1 key inside one that is marked as RSASSA-PSS, such as
// the RFC's own test key. Package x509 does not read those.
func unwrapPSS(block *pem.Block) (*pem.Block, bool) {
	var private struct {
		Version   int
		Algorithm pkix.AlgorithmIdentifier
		Key       []byte
	}
	if _, err := asn1.Unmarshal(block.Bytes, &private); err == nil && private.Algorithm.Algorithm.Equal(oidRSAPSS) {
		return &pem.Block{Type: "RSA PRIVATE KEY", Bytes: private.Key}, true
	}
	var public struct {
		Algorithm pkix.AlgorithmIdentifier
		Key       asn1.BitString
	}
	if _, err := asn1.Unmarshal(block.Bytes, &public); err == nil && public.Algorithm.Algorithm.Equal(oidRSAPSS) {
		return &pem.Block{Type: "RSA PUBLIC KEY", Bytes: public.Key.Bytes}, true
	}
	return nil, false
}
