package rfc9421

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/clients"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421/examine"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clients is the protocol of a client that signs under no profile.
func Clients() clients.Protocol {
	return clients.Protocol{
		TLS: true,
		Identity: func(env *suite.Env) (clients.Identity, error) {
			key, err := findKey(env.Keys, string(httpsig.Ed25519))
			return clients.Identity{KeyID: key.id, Key: key.Key}, err
		},
		Relay: func(_ *suite.Context, a carrier.Arrival) (suite.Recipe, error) {
			m := clients.Relayed(a)
			return Recipe{Operation: OpVerify, Message: m, Signed: true, Label: labelIn(m.Headers.Get(httpsig.FieldSignatureInput))}, nil
		},
	}
}

// otherOrigin is the set-up of a server that a client's request is relayed to.
type otherOrigin struct {
	Origin string `json:"origin"`
}

// addClients lets the profile's suite test clients, and its servers take what they have signed.
func (p demands) addClients(s *suite.Suite) {
	s.Judge = func(_ context.Context, c suite.Capture, g suite.Given) suite.Judgement {
		return examine.Message(c, g, examine.Profile(p.Profile))
	}
	clients.Add(s, clients.Protocol{TLS: true, Identity: p.clientIdentity, Relay: p.relayClient})
	render := s.Render
	s.Render = func(c *suite.Context) (json.RawMessage, error) {
		if other, err := suite.SetupOf[otherOrigin](c); err == nil && other.Origin != "" {
			site := p.site(c.Env, p.Algorithms)
			site.Origins = []string{other.Origin}
			return plainjson.Marshal(site)
		}
		return render(c)
	}
}

func (p demands) clientIdentity(env *suite.Env) (clients.Identity, error) {
	key := p.key(env, usualSigner, p.Algorithms[0])
	if id, isRSA := published[key.Alg]; isRSA {
		if key.Key, _ = forge.PublishedKey(id); p.KeyID == profile.KeyIDThumbprint {
			key.id = key.Thumbprint()
		}
	}
	return clients.Identity{KeyID: key.id, Key: key.Key}, nil
}

func (p demands) relayClient(_ *suite.Context, a carrier.Arrival) (suite.Recipe, error) {
	if published[p.Algorithms[0]] != "" || p.KeyID == profile.KeyIDURL {
		return nil, errors.New("no server knows the client's key")
	}
	m := clients.Relayed(a)
	setup, err := plainjson.Marshal(otherOrigin{"https://" + m.Headers.Get("Host")})
	return suite.InSetup{Recipe: relayed{p.valid(), m}, Setup: setup}, err
}

// relayed is a request that a client has signed under a profile.
type relayed struct {
	profiled
	sent forge.Message
}

// Build implements [suite.Recipe].
func (r relayed) Build(c *suite.Context) (m carrier.Message, err error) {
	d := &profiledDraft{profiled: r.profiled, sent: r.sent, key: r.of.key(c.Env, usualSigner, r.of.Algorithms[0])}
	d.signature.Label = labelIn(r.sent.Headers.Get(httpsig.FieldSignatureInput))
	switch {
	case c.Has(isCleartext) || c.Has(hasOwnOrigin):
		err = carrier.Cannot("it was signed for another origin")
	case c.Carrier == core.Gate:
		m.Request, err = d.forGate(c.Env)
	default:
		m.Operation, err = c.Operation(OpVerify, d.forAdapter(c))
	}
	return m, err
}
