package webbotauth

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// An agent has a few keys at a time; these leave room for 64 of the largest.
const (
	MaxKeySetBytes = 256 << 10
	MaxKeys        = 64
)

// testKeys holds the thumbprints of keys whose private halves are published.
var testKeys = []string{
	"BHj8s0GPnMEQtkaULIM-PLgEhLBbuGUQ1vMxmBWZzEo", // RFC 9421, B.1.1
	"oD0HwocPBSfpNy5W3bpJeyFGY_IQ_YpqxSjQ3Yd-CLA", // RFC 9421, B.1.2
	"ydQXMtvbsOsZyFir-Y7A8t7fKEM1gbKPvyFkdpu4fvI", // RFC 9421, B.1.3
	"poqkLGiymh_W0uP6PZFw-dvez3QJT5SolqXBCW38r0U", // RFC 9421, B.1.4
	"NzbLsXh8uDCcd-6MNwXF4W_7noWXFZAfHkxZsRGC9Xs", // RFC 7517 and 7638
	"kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k", // RFC 8037
	"DR68nui99ukl-GUgfzQGaU3VwqRtArw-_DCN4LFtY84", // @agentsig/core
}

// KeySource finds the key that a signature names.
type KeySource interface {
	// Key returns the key with a thumbprint. It sets the key's Trust only if the
	// agent is known to publish it. An error that is not an [*Error] reads as [UnknownKey].
	Key(ctx context.Context, agent Agent, thumbprint string) (Key, error)
}

// Key is a public key from a [KeySet].
type Key struct {
	// Trust says how the key is known to be the agent's, if it is.
	Trust Trust
	// uses holds the key once for each algorithm that it may be used with.
	uses []httpsig.Key
}

// use returns the key for the algorithm that a signature states, if it states one.
func (k Key) use(params httpsig.Params, allowed []httpsig.Algorithm) (httpsig.Key, error) {
	stated, isStated := params.Text("alg")
	err := refuse(UnsupportedAlgorithm, "the key is for no allowed algorithm")
	for _, key := range k.uses {
		if !slices.Contains(allowed, key.Algorithm()) {
			continue
		}
		if !isStated || stated == string(key.Algorithm()) {
			return key, nil
		}
		err = refuse(AlgorithmMismatch, "alg is %q, but the key is for %s", stated, key.Algorithm())
	}
	return httpsig.Key{}, err
}

// Thumbprint returns a key's RFC 7638 thumbprint, which is its keyid.
func Thumbprint(key httpsig.Key) (string, error) {
	jwk, err := key.JWK()
	if err != nil {
		return "", err
	}
	return jwk.Thumbprint()
}

// KeyFormat is a dialect of JWK Set. It is never guessed. A set whose keys have
// no alg, and no kid but the thumbprint, is valid in both.
type KeyFormat string

// The dialects.
const (
	// JWKS names algorithms as JOSE does ("EdDSA"), and kid is a free label.
	JWKS KeyFormat = "jwks"
	// Directory00 names them as RFC 9421 does ("ed25519"), and kid is the thumbprint.
	Directory00 KeyFormat = "wg-directory-00"
)

// KeySet is a set of public keys, by thumbprint. As a [KeySource] it ties no key
// to an agent: a request verified by it shows only which key signed.
type KeySet struct {
	keys map[string]Key
}

// NewKeySet returns a set of the given keys, none of which may be a shared secret.
func NewKeySet(keys ...httpsig.Key) (*KeySet, error) {
	set := &KeySet{map[string]Key{}}
	for _, key := range keys {
		thumbprint, err := Thumbprint(key)
		if err != nil {
			return nil, err
		}
		set.add(thumbprint, key)
	}
	return set, nil
}

func (s *KeySet) add(thumbprint string, uses ...httpsig.Key) {
	s.keys[thumbprint] = Key{uses: append(s.keys[thumbprint].uses, uses...)}
}

// Key implements [KeySource].
func (s *KeySet) Key(_ context.Context, _ Agent, thumbprint string) (Key, error) {
	key, ok := s.keys[thumbprint]
	if !ok {
		return Key{}, refuse(UnknownKey, "no key in the set has the thumbprint %s", thumbprint)
	}
	return key, nil
}

// ParseKeySet reads a JWK Set. It skips keys of other types, curves and uses, as
// RFC 7517 asks. It refuses the whole set if that is malformed or too large, or
// holds a malformed key, a private key or a shared secret.
func ParseKeySet(text []byte, format KeyFormat) (*KeySet, error) {
	var document struct {
		Keys []json.RawMessage `json:"keys"`
	}
	switch {
	case format != JWKS && format != Directory00:
		return nil, fmt.Errorf("key format %q is not %q or %q", format, JWKS, Directory00)
	case len(text) > MaxKeySetBytes:
		return nil, fmt.Errorf("the key set is longer than %d bytes", MaxKeySetBytes)
	case bytes.HasPrefix(text, []byte("\uFEFF")) || !utf8.Valid(text):
		return nil, errors.New("the key set is not UTF-8 without a byte-order mark")
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, fmt.Errorf("the key set is not a JWK Set: %w", err)
	}
	if document.Keys == nil || len(document.Keys) > MaxKeys {
		return nil, fmt.Errorf(`the key set needs an array "keys" of at most %d keys`, MaxKeys)
	}
	set := &KeySet{map[string]Key{}}
	for i, entry := range document.Keys {
		if err := set.addJWK(entry, format); err != nil {
			return nil, fmt.Errorf("key %d of the set: %w", i+1, err)
		}
	}
	return set, nil
}

func (s *KeySet) addJWK(text []byte, format KeyFormat) error {
	var jwk struct {
		httpsig.JWK
		OtherPrimes json.RawMessage `json:"oth"`
		Priv        json.RawMessage `json:"priv"`
	}
	if err := json.Unmarshal(text, &jwk); err != nil {
		return err
	}
	switch {
	case jwk.Kty == "":
		return errors.New("it has no kty")
	case jwk.Kty == "oct" || jwk.D+jwk.P+jwk.Q+jwk.DP+jwk.DQ+jwk.QI+jwk.K != "" || jwk.OtherPrimes != nil || jwk.Priv != nil:
		return errors.New("it is private or a shared secret, and must not be published")
	case !slices.Contains([]string{"OKP", "EC", "RSA"}, jwk.Kty):
		return nil
	}
	thumbprint, err := jwk.Thumbprint()
	if err != nil {
		return err
	}
	if format == Directory00 && jwk.Kid != "" && jwk.Kid != thumbprint {
		return fmt.Errorf("its kid is %q, not its thumbprint %s", jwk.Kid, thumbprint)
	}
	uses, err := usesOf(jwk.JWK, format)
	s.add(thumbprint, uses...)
	return err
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
	case jwk.Alg != "" && len(uses) > 0 && httpName != (format == Directory00):
		return nil, fmt.Errorf("alg %q is not a name of the format %s", jwk.Alg, format)
	}
	return uses, nil
}

// Agents is a [KeySource] for agents whose keys you hold already.
type Agents struct {
	sets map[string]*KeySet
}

// NewAgents ties each set of keys to an agent's URL, such as "https://agent.example".
func NewAgents(sets map[string]*KeySet) (*Agents, error) {
	agents := &Agents{make(map[string]*KeySet, len(sets))}
	for url, set := range sets {
		at, target, err := splitAgentURL(url)
		if err != nil {
			return nil, fmt.Errorf("agent: %w", err)
		}
		canonical := canonicalURL(at, target)
		if set == nil || agents.sets[canonical] != nil {
			return nil, fmt.Errorf("agent %s needs exactly one key set", canonical)
		}
		agents.sets[canonical] = set
	}
	return agents, nil
}

// Key implements [KeySource]. A key that only other agents publish gives [AgentBindingMismatch].
func (a *Agents) Key(_ context.Context, agent Agent, thumbprint string) (Key, error) {
	if set := a.sets[agent.URL]; set != nil {
		if key, ok := set.keys[thumbprint]; ok {
			key.Trust = TrustConfigured
			return key, nil
		}
	}
	for _, set := range a.sets {
		if _, ok := set.keys[thumbprint]; ok {
			return Key{}, refuse(AgentBindingMismatch, "the key %s belongs to another agent than %s", thumbprint, agent.URL)
		}
	}
	return Key{}, refuse(UnknownKey, "%s has no key with the thumbprint %s", agent.URL, thumbprint)
}
