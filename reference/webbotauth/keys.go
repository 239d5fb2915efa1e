package webbotauth

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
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

// IsTestKey reports whether a thumbprint is that of a key whose private half is published.
func IsTestKey(thumbprint string) bool { return slices.Contains(testKeys, thumbprint) }

// checkUnpublished refuses a test key (section 6.8).
func checkUnpublished(thumbprint string, allowTestKeys bool) error {
	if !allowTestKeys && IsTestKey(thumbprint) {
		return refuse(TestKeyDisallowed, "the private half of the key %s is published", thumbprint)
	}
	return nil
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
	var other httpsig.Algorithm
	for _, key := range k.uses {
		if !slices.Contains(allowed, key.Algorithm()) {
			continue
		}
		if !isStated || stated == string(key.Algorithm()) {
			return key, nil
		}
		other = key.Algorithm()
	}
	if other == "" {
		return httpsig.Key{}, refuse(UnsupportedAlgorithm, "the key's type, alg, use or key_ops rules out every allowed algorithm")
	}
	return httpsig.Key{}, refuse(AlgorithmMismatch, "alg is %q, but the key is for %s", stated, other)
}

// Thumbprint returns a key's RFC 7638 thumbprint, which is its keyid.
func Thumbprint(key httpsig.Key) (string, error) {
	jwk, err := key.JWK()
	if err != nil {
		return "", err
	}
	return jwk.Thumbprint()
}

// KeySet is a set of public keys, by thumbprint. As a [KeySource] it ties no key
// to an agent: a request verified by it shows only which key signed.
type KeySet struct {
	keys map[string]Key
	// unproven says why a key that a directory lists was left out.
	unproven map[string]error
}

// NewKeySet returns a set of the given keys, none of which may be a shared secret.
func NewKeySet(keys ...httpsig.Key) (*KeySet, error) {
	set := &KeySet{keys: map[string]Key{}}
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
	if fault := s.unproven[thumbprint]; !ok && fault != nil {
		return Key{}, refuse(UnknownKey, "the key %s is listed without proof: %w", thumbprint, fault)
	}
	if !ok {
		return Key{}, refuse(UnknownKey, "no key in the set has the thumbprint %s", thumbprint)
	}
	return key, nil
}

// Agents is a [KeySource] for agents whose keys you hold already.
type Agents struct {
	sets map[string]*KeySet
}

// NewAgents ties each set of keys to an agent's URL, such as "https://agent.example"
// for a directory, or "https://agent.example/keys.json".
func NewAgents(sets map[string]*KeySet) (*Agents, error) {
	agents := &Agents{make(map[string]*KeySet, len(sets))}
	for url, set := range sets {
		u, err := parseAgentURL(url, InvalidAgent)
		if err != nil {
			return nil, err
		}
		canonical := u.keySet(Draft01).URL // which leaves a bare origin bare
		if set == nil || agents.sets[canonical] != nil {
			return nil, fmt.Errorf("agent %s needs exactly one key set", canonical)
		}
		agents.sets[canonical] = set
	}
	return agents, nil
}

// Key implements [KeySource]. A key that only other agents publish gives [AgentBindingMismatch].
func (a *Agents) Key(_ context.Context, agent Agent, thumbprint string) (Key, error) {
	if set := cmp.Or(a.sets[agent.URL], a.sets[agent.identifier()]); set != nil {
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
