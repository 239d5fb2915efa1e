package webbotauth

import (
	"encoding/json"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// The names under .example can never resolve.
const (
	shopTarget = "/items?sku=42"
	shopHost   = "shop.example"
	shopURL    = "https://" + shopHost + shopTarget
	agentURL   = "https://agent.example"
	otherURL   = "https://other.example"
)

// The keys that the two agents publish.
var agentKeys, otherKeys = []string{"agent-old", "agent", "agent-next"}, []string{"other"}

// caseSetup is how a case's site differs from the plain one.
type caseSetup struct {
	// Key names one more key that the agent publishes.
	Key string `json:"key,omitempty"`
	// Discovery lets the site fetch the keys of agents that it does not know.
	Discovery bool `json:"discovery,omitempty"`
	// Proof makes it use only the fetched keys that have signed their directory.
	Proof bool `json:"proof,omitempty"`
	// Origin is one more that is the site's own.
	Origin string `json:"origin,omitempty"`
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
	// Policy and Revision repeat the capabilities agentsig, draft-00 and draft-01, for a target that has a choice.
	Policy   string `json:"policy,omitempty"`
	Revision string `json:"revision,omitempty"`
}

// keySet is a JWK Set.
type keySet struct {
	Keys []httpsig.JWK `json:"keys"`
}

func render(c *suite.Context) (json.RawMessage, error) {
	setup, err := suite.SetupOf[caseSetup](c)
	if err != nil {
		return nil, err
	}
	site := Site{
		Suite: Name, Discovery: setup.Discovery, Proof: setup.Proof, Agents: map[string]json.RawMessage{},
		Origins: []string{"https://shop.example", "https://shop.example:80", "https://shop.example:8443", "https://api.shop.example"},
	}
	if setup.Origin != "" {
		site.Origins = append(site.Origins, setup.Origin)
	}
	if c.Has(isAgentsig) {
		site.Policy = isAgentsig
	}
	if c.Has(isDraft00) {
		site.Revision = "00"
	}
	if c.Has(isDraft01) {
		site.Revision = "01"
	}
	published := map[string][]string{agentURL: slices.Clip(agentKeys), otherURL: otherKeys}
	if setup.Key != "" {
		published[agentURL] = append(published[agentURL], setup.Key)
	}
	for url, names := range published {
		var set keySet
		for _, name := range names {
			k := fixtureKey(c.Keys, name)
			jwk := k.JWK()
			jwk.Kid = k.Thumbprint()
			set.Keys = append(set.Keys, jwk)
		}
		site.Agents[url], _ = plainjson.Marshal(set) // strings always encode
	}
	return plainjson.Marshal(site)
}
