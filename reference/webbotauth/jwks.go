package webbotauth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// An agent has a few keys at a time.
const (
	maxKeys = 64
	// MaxKeySetBytes leaves room for 64 of the largest keys.
	MaxKeySetBytes = 256 << 10
)

// privateMembers are those of a JWK that give a secret away.
var privateMembers = []string{"d", "p", "q", "dp", "dq", "qi", "oth", "k", "priv"}

// KeyFormat is a dialect of JWK Set. A set whose keys have no alg, and no kid but
// the thumbprint, is valid in all.
type KeyFormat string

// The dialects.
const (
	// JWKS names an algorithm as either JOSE or RFC 9421 does, and kid is a free label.
	JWKS KeyFormat = "jwks"
	// JOSE has only JOSE's names ("EdDSA").
	JOSE KeyFormat = "jose"
	// Directory00 has only RFC 9421's names ("ed25519"), and kid is the thumbprint.
	Directory00 KeyFormat = "wg-directory-00"
)

// object is a JSON object whose names match exactly. Decoding into a struct would
// read "X" as "x", and so find a key where other verifiers see another or none.
type object map[string]json.RawMessage

// ParseKeySet reads a JWK Set. It skips keys of other types, curves and uses, as
// RFC 7517 asks. It refuses the whole set if that is malformed or too large, or
// holds a malformed key, a private key or a shared secret.
func ParseKeySet(text []byte, format KeyFormat) (*KeySet, error) {
	switch {
	case format != JWKS && format != JOSE && format != Directory00:
		return nil, fmt.Errorf("key format %q is not %q, %q or %q", format, JWKS, JOSE, Directory00)
	case len(text) > MaxKeySetBytes:
		return nil, fmt.Errorf("the key set is longer than %d bytes", MaxKeySetBytes)
	case bytes.HasPrefix(text, []byte("\uFEFF")) || !utf8.Valid(text):
		return nil, errors.New("the key set is not UTF-8 without a byte-order mark")
	}
	var document object
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("the key set is not a JSON object: %w", err)
	}
	var entries []object
	if json.Unmarshal(document["keys"], &entries) != nil || entries == nil || len(entries) > maxKeys {
		return nil, fmt.Errorf(`the key set needs an array "keys" of at most %d objects`, maxKeys)
	}
	set := &KeySet{keys: map[string]Key{}}
	for i, entry := range entries {
		if err := set.addJWK(entry, format); err != nil {
			return nil, fmt.Errorf("key %d of the set: %w", i+1, err)
		}
	}
	return set, nil
}

func (s *KeySet) addJWK(entry object, format KeyFormat) error {
	jwk, err := entry.publicJWK()
	if err != nil || !slices.Contains([]string{"OKP", "EC", "RSA"}, jwk.Kty) {
		return err
	}
	thumbprint, err := jwk.Thumbprint()
	if err != nil {
		return err
	}
	if format == Directory00 && jwk.Kid != "" && jwk.Kid != thumbprint {
		return fmt.Errorf("its kid is %q, not its thumbprint %s", jwk.Kid, thumbprint)
	}
	uses, err := usesOf(jwk, format)
	s.add(thumbprint, uses...)
	return err
}

func (o object) publicJWK() (jwk httpsig.JWK, err error) {
	for _, member := range []struct {
		name string
		into any
	}{
		{"kty", &jwk.Kty}, {"crv", &jwk.Crv}, {"kid", &jwk.Kid}, {"alg", &jwk.Alg}, {"use", &jwk.Use}, {"key_ops", &jwk.KeyOps},
		{"x", &jwk.X}, {"y", &jwk.Y}, {"n", &jwk.N}, {"e", &jwk.E},
	} {
		if text := o[member.name]; text != nil && json.Unmarshal(text, member.into) != nil {
			return jwk, fmt.Errorf("its %s has the wrong type", member.name)
		}
	}
	if jwk.Kty == "" {
		return jwk, errors.New("it has no kty")
	}
	if jwk.Kty == "oct" || slices.ContainsFunc(privateMembers, func(name string) bool { return o[name] != nil }) {
		return jwk, errors.New("it is private or a shared secret, and must not be published")
	}
	return jwk, nil
}

// usesOf returns the key once for each algorithm that its JWK leaves open.
func usesOf(jwk httpsig.JWK, format KeyFormat) ([]httpsig.Key, error) {
	if jwk.Kty != "RSA" && !slices.Contains([]string{"Ed25519", "P-256", "P-384"}, jwk.Crv) {
		return nil, nil
	}
	var uses []httpsig.Key
	var wellFormed bool
	for _, algorithm := range asymmetric {
		material := httpsig.JWK{Kty: jwk.Kty, Crv: jwk.Crv, X: jwk.X, Y: jwk.Y, N: jwk.N, E: jwk.E}
		if _, err := material.Key(algorithm); err != nil {
			continue
		}
		wellFormed = true
		if key, err := jwk.Key(algorithm); err == nil && (jwk.KeyOps == nil || slices.Contains(jwk.KeyOps, "verify")) {
			uses = append(uses, key)
		}
	}
	httpName := slices.Contains(asymmetric, httpsig.Algorithm(jwk.Alg))
	switch {
	case !wellFormed && jwk.Kty != "RSA": // An RSA key may be sound, and only too short or too long.
		return nil, fmt.Errorf("it is not a sound %s public key in unpadded base64url", jwk.Kty)
	case format != JWKS && jwk.Alg != "" && len(uses) > 0 && httpName != (format == Directory00):
		return nil, fmt.Errorf("alg %q is not a name of the format %s", jwk.Alg, format)
	}
	return uses, nil
}
