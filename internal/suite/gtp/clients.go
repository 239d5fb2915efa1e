package gtp

import (
	"errors"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/clients"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clients is the protocol of a client that signs HTTP requests.
func Clients() clients.Protocol {
	return clients.Protocol{Identity: clientIdentity, Relay: relayClient, ByDefault: true}
}

// CallClients is the protocol of a client that signs MCP calls.
func CallClients() clients.Protocol {
	return clients.Protocol{Identity: clientIdentity, Relay: relayClient, Tool: Plainest().tool()}
}

// clientIdentity offers the fields of the plainest turn. A client may use its own, but no verifier of a matrix knows those.
func clientIdentity(env *suite.Env) (clients.Identity, error) {
	t := Plainest()
	fields, err := plainjson.Marshal(t.Fields)
	return clients.Identity{
		KeyID: Drivers[t.Key].KeyID, Key: forge.DeriveKey(env.Keys, t.Key, httpsig.Ed25519), Env: map[string]string{"GTP_FIELDS": string(fields)},
	}, err
}

func relayClient(_ *suite.Context, a carrier.Arrival) (suite.Recipe, error) {
	t, body := Plainest(), a.Request.Body
	t.relayed = &ref.Envelope{Method: a.Request.Method, Path: a.Request.Target, Fields: map[string]string{}}
	if a.Call != nil {
		call, err := ref.ParseCall(a.Call.Params())
		if err != nil {
			return nil, err
		}
		t.Call, t.Tool, t.relayed, body = true, call.Tool, &call.Envelope, a.Call.Arguments
	} else {
		t.Method, t.Path = a.Request.Method, a.Request.Target
		for _, h := range a.Request.Headers {
			name := strings.ToLower(h.Name)
			if strings.HasPrefix(name, "gtp-") || strings.HasPrefix(name, "signature") || name == ref.FieldDigest {
				t.relayed.Fields[name] = h.Value
			}
		}
	}
	if len(body) > 0 {
		t.Body = new(core.Bytes(body))
	}
	for _, name := range []string{ref.FieldDriver, ref.FieldSession, ref.FieldCapability} {
		if t.relayed.Fields[name] != t.Fields[name] {
			return nil, errors.New("its " + name + " is not the one in GTP_FIELDS")
		}
	}
	return t, nil
}
