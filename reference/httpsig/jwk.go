package httpsig

import (
	"bytes"
	"cmp"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// JWK is a JSON Web Key (RFC 7517). Key material is in unpadded base64url.
type JWK struct {
	Kty    string   `json:"kty"`
	Crv    string   `json:"crv,omitempty"`
	Kid    string   `json:"kid,omitempty"`
	Alg    string   `json:"alg,omitempty"`
	Use    string   `json:"use,omitempty"`
	KeyOps []string `json:"key_ops,omitempty"`

	X string `json:"x,omitempty"`
	Y string `json:"y,omitempty"`
	N string `json:"n,omitempty"`
	E string `json:"e,omitempty"`

	// The private members.
	D  string `json:"d,omitempty"`
	P  string `json:"p,omitempty"`
	Q  string `json:"q,omitempty"`
	DP string `json:"dp,omitempty"`
	DQ string `json:"dq,omitempty"`
	QI string `json:"qi,omitempty"`
	K  string `json:"k,omitempty"`
}

var (
	base64url = base64.RawURLEncoding.Strict()
	curves    = map[string]elliptic.Curve{"P-256": elliptic.P256(), "P-384": elliptic.P384()}
	// joseNames holds the JWS algorithms that make the same signatures as a registered one.
	joseNames = map[string]Algorithm{
		"PS512": RSAPSS, "RS256": RSAPKCS1, "HS256": HMACSHA256,
		"ES256": ECDSAP256, "ES384": ECDSAP384, "EdDSA": Ed25519, "Ed25519": Ed25519,
	}
)

// ParseJWK reads a key from JSON text, as [JWK.Key] does.
func ParseJWK(algorithm Algorithm, text []byte) (Key, error) {
	var jwk JWK
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &jwk); err != nil {
		return Key{}, fmt.Errorf("the key is not a JWK: %w", err)
	}
	return jwk.Key(algorithm)
}

// Key returns the key, private if the JWK is. The algorithm may be "" as for [NewKey],
// and where the alg member gives it by its JOSE or its HTTP name. The two must agree.
func (j JWK) Key(algorithm Algorithm) (Key, error) {
	named := cmp.Or(joseNames[j.Alg], Algorithm(j.Alg))
	if algorithm != "" && named != "" && named != algorithm {
		return Key{}, fmt.Errorf("the JWK is for %q, not %s", j.Alg, algorithm)
	}
	signs := j.KeyOps == nil || slices.Contains(j.KeyOps, "sign") || slices.Contains(j.KeyOps, "verify")
	if !signs || cmp.Or(j.Use, "sig") != "sig" {
		return Key{}, errors.New("the JWK's use or key_ops rules out signatures")
	}

	var (
		members  memberDecoder
		material any
		err      error
	)
	switch {
	case j.Kty == "OKP" && j.Crv == "Ed25519":
		material, err = j.ed25519(&members)
	case j.Kty == "EC" && curves[j.Crv] != nil:
		material, err = j.ecdsa(&members)
	case j.Kty == "RSA":
		material, err = j.rsa(&members)
	case j.Kty == "oct":
		material, named = members.bytes("k", j.K), cmp.Or(named, HMACSHA256)
	default:
		err = fmt.Errorf("no registered algorithm takes kty %q with crv %q", j.Kty, j.Crv)
	}
	if err := cmp.Or(members.err, err); err != nil {
		return Key{}, fmt.Errorf("JWK: %w", err)
	}
	return NewKey(cmp.Or(algorithm, named), material)
}

var errKeyHalves = errors.New("d is not the private key of the public members")

func (j JWK) ed25519(members *memberDecoder) (any, error) {
	public := ed25519.PublicKey(members.bytes("x", j.X))
	if j.D == "" {
		return public, nil
	}
	if seed := members.bytes("d", j.D); len(seed) == ed25519.SeedSize {
		if private := ed25519.NewKeyFromSeed(seed); public.Equal(private.Public()) {
			return private, nil
		}
	}
	return nil, errKeyHalves
}

func (j JWK) ecdsa(members *memberDecoder) (any, error) {
	x, y := members.bytes("x", j.X), members.bytes("y", j.Y)
	if len(x) != len(y) {
		return nil, errors.New("x and y differ in length")
	}
	const uncompressed = 4
	public, err := ecdsa.ParseUncompressedPublicKey(curves[j.Crv], slices.Concat([]byte{uncompressed}, x, y))
	if err != nil || j.D == "" {
		return public, err
	}
	private, err := ecdsa.ParseRawPrivateKey(curves[j.Crv], members.bytes("d", j.D))
	if err != nil || !public.Equal(private.Public()) {
		return nil, errKeyHalves
	}
	return private, nil
}

func (j JWK) rsa(members *memberDecoder) (any, error) {
	exponent := members.integer("e", j.E)
	if exponent.BitLen() < 2 || exponent.BitLen() > 31 || exponent.Bit(0) == 0 {
		return nil, errors.New("e is not an odd number from 3 to 2^31")
	}
	public := rsa.PublicKey{N: members.integer("n", j.N), E: int(exponent.Int64())}
	if _, err := algorithmsFor(&public); err != nil || j.D == "" {
		return &public, err
	}
	private := &rsa.PrivateKey{
		PublicKey: public,
		D:         members.integer("d", j.D),
		Primes:    []*big.Int{members.integer("p", j.P), members.integer("q", j.Q)},
	}
	private.Precompute()
	return private, private.Validate()
}

// memberDecoder decodes the members of a JWK and keeps the first error.
type memberDecoder struct{ err error }

func (d *memberDecoder) bytes(name, text string) []byte {
	value, err := base64url.DecodeString(text)
	// The decoder skips line breaks, which would give one key two thumbprints.
	if d.err == nil && (err != nil || text == "" || base64url.EncodedLen(len(value)) != len(text)) {
		d.err = fmt.Errorf("%s is absent or is not unpadded base64url", name)
	}
	return value
}

func (d *memberDecoder) integer(name, text string) *big.Int {
	return new(big.Int).SetBytes(d.bytes(name, text))
}

// JWK returns the public members of the key. A shared secret has none.
func (k Key) JWK() (JWK, error) {
	encode := base64url.EncodeToString
	switch public := k.public.(type) {
	case ed25519.PublicKey:
		return JWK{Kty: "OKP", Crv: "Ed25519", X: encode(public)}, nil
	case *ecdsa.PublicKey:
		point, err := public.Bytes()
		if err != nil {
			return JWK{}, err
		}
		x, y := point[1:1+scalarSize(public)], point[1+scalarSize(public):]
		return JWK{Kty: "EC", Crv: public.Params().Name, X: encode(x), Y: encode(y)}, nil
	case *rsa.PublicKey:
		return JWK{Kty: "RSA", N: encode(public.N.Bytes()), E: encode(big.NewInt(int64(public.E)).Bytes())}, nil
	}
	return JWK{}, errors.New("the key has no public part")
}

// Thumbprint returns the key's SHA-256 thumbprint (RFC 7638) in unpadded base64url.
func (j JWK) Thumbprint() (string, error) {
	var required map[string]string
	switch j.Kty {
	case "OKP":
		required = map[string]string{"crv": j.Crv, "x": j.X}
	case "EC":
		required = map[string]string{"crv": j.Crv, "x": j.X, "y": j.Y}
	case "RSA":
		required = map[string]string{"e": j.E, "n": j.N}
	case "oct":
		required = map[string]string{"k": j.K}
	default:
		return "", fmt.Errorf("a JWK with kty %q has no thumbprint", j.Kty)
	}
	for _, value := range required {
		if value == "" {
			return "", fmt.Errorf("the %s JWK lacks a member that its thumbprint needs", j.Kty)
		}
	}
	required["kty"] = j.Kty
	text, err := json.Marshal(required) // Sorted and without whitespace, as the RFC asks.
	sum := sha256.Sum256(text)
	return base64url.EncodeToString(sum[:]), err
}
