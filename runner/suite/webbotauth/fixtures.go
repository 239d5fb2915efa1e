package webbotauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The names under .example can never resolve.
const (
	shopTarget = "/items?sku=42"
	shopURL    = "https://shop.example" + shopTarget
	agentURL   = "https://agent.example"
	otherURL   = "https://other.example"
)

// The keys that are not plain Ed25519 ones. Any other name gives one of those.
const (
	keyECDSA     = "ecdsa"
	keyPublished = "rfc9421-test"
	keySecret    = "secret"
)

// The keys that the two agents publish.
var agentKeys, otherKeys = []string{"agent-old", "agent", "agent-next"}, []string{"other"}

// publishedSeed is that of test-key-ed25519 in RFC 9421, appendix B.1.4.
const publishedSeed = "n4Ni-HpISpVObnQMW0wOhCKROaIKqKtW_2ZYb2p9KcU"

// Setup is how a case's site differs from the plain one.
type Setup struct {
	// Key names one more key that the agent publishes.
	Key string `json:"key,omitempty"`
	// Discovery lets the site fetch the keys of agents that it does not know.
	Discovery bool `json:"discovery,omitempty"`
	// Proof makes it use only the fetched keys that have signed their directory.
	Proof bool `json:"proof,omitempty"`
}

// Site is the set-up that a target is given.
type Site struct {
	Suite string `json:"suite"`
	// Origins are the site's own.
	Origins []string `json:"origins"`
	// Agents holds the JWK Set that each agent is known to publish.
	Agents    map[string]json.RawMessage `json:"agents"`
	Discovery bool                       `json:"discovery,omitempty"`
	Proof     bool                       `json:"proof,omitempty"`
	// Policy and Revision repeat the capabilities agentsig and draft-01, for a target that has a choice.
	Policy   string `json:"policy,omitempty"`
	Revision string `json:"revision,omitempty"`
}

func render(c *core.Context) (json.RawMessage, error) {
	setup, err := core.SetupOf[Setup](c)
	if err != nil {
		return nil, err
	}
	site := Site{
		Suite: Name, Discovery: setup.Discovery, Proof: setup.Proof, Agents: map[string]json.RawMessage{},
		Origins: []string{"https://shop.example", "https://shop.example:80", "https://shop.example:8443", "https://api.shop.example"},
	}
	if c.Has(isAgentsig) {
		site.Policy = isAgentsig
	}
	if c.Has(isDraft01) {
		site.Revision = "01"
	}
	published := map[string][]string{agentURL: slices.Clip(agentKeys), otherURL: otherKeys}
	if setup.Key != "" {
		published[agentURL] = append(published[agentURL], setup.Key)
	}
	for url, names := range published {
		var set struct {
			Keys []httpsig.JWK `json:"keys"`
		}
		for _, name := range names {
			jwk := fixtureKey(c.Keys, name).public
			jwk.Kid = thumbprint(jwk)
			set.Keys = append(set.Keys, jwk)
		}
		site.Agents[url], _ = core.Marshal(set) // strings always encode
	}
	return core.Marshal(site)
}

type key struct {
	httpsig.Key
	// public is what the agent would publish. For a shared secret that is the secret.
	public httpsig.JWK
	seed   []byte
}

func fixtureKey(keys *core.Keys, name string) key {
	k := key{seed: keys.Seed(name)}
	var err error
	switch name {
	case keySecret:
		k.Key, err = httpsig.NewKey(httpsig.HMACSHA256, k.seed)
		k.public = httpsig.JWK{Kty: "oct", K: base64.RawURLEncoding.EncodeToString(k.seed)}
	case keyECDSA:
		k.seed[0] &= 0x7f // below the order of the curve
		var private *ecdsa.PrivateKey
		if private, err = ecdsa.ParseRawPrivateKey(elliptic.P256(), k.seed); err == nil {
			k.Key, err = httpsig.NewKey("", repeatable{private})
		}
	case keyPublished:
		k.seed, _ = base64.RawURLEncoding.DecodeString(publishedSeed)
		k.Key, err = httpsig.NewKey("", ed25519.NewKeyFromSeed(k.seed))
	default:
		k.Key, err = httpsig.NewKey("", keys.Private(name))
	}
	if err == nil && name != keySecret {
		k.public, err = k.JWK()
	}
	if err != nil {
		panic(fmt.Errorf("the fixture key %q: %w", name, err)) // any 32 bytes make each kind
	}
	return k
}

func thumbprint(jwk httpsig.JWK) string {
	text, _ := jwk.Thumbprint() // every fixture key has one
	return text
}

// repeatable signs by RFC 6979, so that a golden vector never changes.
type repeatable struct{ *ecdsa.PrivateKey }

func (k repeatable) Sign(_ io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	return k.PrivateKey.Sign(nil, digest, options)
}
