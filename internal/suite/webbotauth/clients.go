package webbotauth

import (
	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/clients"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
)

// clientKey is a key that the agent publishes.
const clientKey = "agent"

// Clients is the protocol of an agent's HTTP client.
func Clients() clients.Protocol {
	return clients.Protocol{Identity: clientIdentity, Relay: relayClient, TLS: true, Directory: directories()}
}

func clientIdentity(env *suite.Env) (clients.Identity, error) {
	key := fixtureKey(env.Keys, clientKey)
	return clients.Identity{KeyID: key.Thumbprint(), Key: key, Env: map[string]string{"GTP_AGENT": agentURL}}, nil
}

func relayClient(_ *suite.Context, a carrier.Arrival) (suite.Recipe, error) {
	m := clients.Relayed(a)
	origin := "https://" + m.Headers.Get("Host")
	m.Headers.Remove("Host")
	setup, err := plainjson.Marshal(caseSetup{Origin: origin})
	return suite.InSetup{Setup: setup, Recipe: verifyRecipe{
		HTTP:       HTTP{Method: m.Method, URL: origin + m.Target, Headers: m.Headers, Body: string(m.Body)},
		Signatures: []signatureRecipe{{Key: clientKey, Agent: agentURL}}, conditions: conditions{Unless: isCleartext}, relayed: true,
	}}, err
}
