package webbotauth

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// signRecipe is the recipe for a request that the target is to sign.
type signRecipe struct {
	HTTP
	Key string `json:"key"`
	// Kid is a label in the key's JWK, which is not its keyid.
	Kid string `json:"kid,omitempty"`
	// Agent is the agent's URL as the signer is given it.
	Agent string `json:"agent"`
	conditions
}

type signInput struct {
	HTTP
	Key   httpsig.JWK `json:"key"`
	Agent string      `json:"agent"`
}

type signOutput struct {
	// Headers are the fields that the signer adds.
	Headers forge.Fields `json:"headers,omitempty"`
	Refused string       `json:"refused,omitempty"`
}

// Op implements [suite.Recipe].
func (signRecipe) Op() string { return opSign }

// Build implements [suite.Recipe].
func (s signRecipe) Build(c *suite.Context) (m carrier.Message, err error) {
	if c.Carrier != core.Adapter {
		return m, carrier.Cannot("only a library signs")
	}
	if err := s.skip(c.Env); err != nil {
		return m, err
	}
	input := signInput{HTTP: s.HTTP, Key: fixtureKey(c.Keys, s.Key).PrivateJWK(), Agent: s.Agent}
	input.Key.Kid = s.Kid
	input.Headers = append(forge.Fields{}, s.Headers...)
	m.Lines = append(s.lines(), core.Line{Text: "agent: " + s.Agent, Role: core.Essential})
	m.Operation, err = c.Operation(opSign, input)
	return m, err
}

// Signs implements [suite.Signing]. Verifiers know the keys of one agent.
func (s signRecipe) Signs() bool { return agentsOf([]string{s.Agent}) == agentURL }

// Relay implements [suite.Signing].
func (s signRecipe) Relay(_ *suite.Context, reply carrier.Reply) (suite.Recipe, error) {
	var out signOutput
	err := json.Unmarshal(reply.Body, &out)
	s.Headers = slices.Concat(s.Headers, out.Headers)
	// A gate that sees http:// has not been sent the URL that was signed.
	return verifyRecipe{HTTP: s.HTTP, Signatures: []signatureRecipe{{Key: s.Key, Agent: agentURL}}, conditions: conditions{Unless: isCleartext}, relayed: true}, err
}

// clockSlack is how far a target's own clock may be from ours by the time that it answers.
const clockSlack = time.Minute

// signed is a signature that the target has made, with the key and the agent that it was given.
type signed struct {
	*suite.Context
	httpsig.Signature
	message *httpsig.Message
	key     httpsig.Key
	agent   string
}

// signingClaims are what a scenario can say of a signed request.
var signingClaims = map[string]func(signed) bool{
	"verifies":                    signed.verifies,
	"names its key by thumbprint": signed.namesItsKey,
	"is tagged web-bot-auth":      func(s signed) bool { return s.Params.Get("tag") == ref.Tag },
	"was created now": func(s signed) bool {
		created, _ := s.Params.Int("created")
		return s.Now.Sub(time.Unix(created, 0)).Abs() <= clockSlack
	},
	"expires later":       func(s signed) bool { return s.lifetime() > 0 },
	"lasts at most a day": func(s signed) bool { return s.lifetime() <= 24*60*60 },
	"covers the site":     func(s signed) bool { return s.Covers("@authority") || s.Covers("@target-uri") },
	"covers its agent": func(s signed) bool {
		if strings.HasPrefix(strings.Join(s.message.Header.Values(ref.FieldAgent), ""), `"`) {
			return s.Covers("signature-agent")
		}
		return s.Covers("signature-agent", httpsig.Param{Name: "key", Value: s.Label})
	},
	"names the agent in a member called after its label": signed.namesItsAgent,
	"leads a verifier to the agent's directory": func(s signed) bool {
		return s.typeIs(nil) || !s.Has(isDraft01) && s.typeIs(httpsfv.Token("directory"))
	},
	"leads a verifier to that key set": func(s signed) bool {
		as00, as01 := s.typeIs(httpsfv.Token("jwks_uri")), len(s.member().Params.Names()) == 0
		return s.namesItsAgent() && (as00 && !s.Has(isDraft01) || as01 && !s.Has(isDraft00))
	},
	"covers any Content-Digest that it has, and the right one": func(s signed) bool {
		return s.message.Header.Values(httpsig.FieldContentDigest) == nil || s.coversRightDigest()
	},
	"has a new nonce, or none": signed.hasNewNonce,
	"covers the method and the target URI, and has a nonce": func(s signed) bool {
		return s.Covers("@method") && s.Covers("@target-uri") && s.Params.Get("nonce") != nil
	},
}

func (s signed) verifies() bool { return s.Verify(s.message, s.key, nil) == nil }

func (s signed) namesItsKey() bool { return s.Params.Get("keyid") == thumbprintOf(s.key) }

func (s signed) namesItsAgent() bool {
	url, _ := s.member().Value.(string)
	agent := strings.TrimSuffix(s.agent, "/")
	return strings.TrimSuffix(url, "/") == agent || url == agent+ref.DirectoryPath && !s.Has(isDraft00)
}

// typeIs compares the type of the agent's member, which is nil if it has none.
func (s signed) typeIs(kind any) bool {
	stated, _ := s.member().Params.Get("type")
	return stated == kind
}

func (s signed) listsDigest() bool {
	return slices.ContainsFunc(s.Components, func(c httpsig.Component) bool { return c.Name == "content-digest" })
}

func (s signed) coversRightDigest() bool { return s.listsDigest() && s.CheckBody(s.message) == nil }

// member returns the signature's member of Signature-Agent, or an empty one.
func (s signed) member() httpsfv.Item {
	if members, err := httpsfv.UnmarshalDictionary(s.message.Header.Values(ref.FieldAgent)); err == nil {
		member, _ := members.Get(s.Label)
		if item, ok := member.(httpsfv.Item); ok {
			return item
		}
	}
	return httpsfv.NewItem("")
}

func (s signed) lifetime() int64 {
	created, _ := s.Params.Int("created")
	expires, _ := s.Params.Int("expires")
	return expires - created
}

// signedNonces holds what signers have written in the last minute, by case.
var signedNonces = replay.NewMemory(0)

func (s signed) hasNewNonce() bool {
	nonce, ok := s.Params.Text("nonce")
	now := time.Now()
	unseen, err := signedNonces.Use(context.Background(), s.Salt+nonce, now, now.Add(time.Minute))
	return !ok || unseen || err != nil
}

// Read implements [suite.Recipe].
func (s signRecipe) Read(c *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	var out signOutput
	if err := json.Unmarshal(reply.Body, &out); err != nil || out.Refused == "" && out.Headers == nil {
		return suite.Answer{}, fmt.Errorf(`no signature: wanted "headers" or "refused" in %.200q`, reply.Body)
	}
	if out.Refused != "" {
		return suite.Answer{Verdict: suite.Refused, Detail: out.Refused}, s.skipIfOptional(c.Env)
	}
	a, m := suite.Answer{Verdict: suite.Accepted, Facts: map[string]string{}}, s.message().Parsed()
	m.Header = append(m.Header, out.Headers.Parsed()...)
	signatures, err := httpsig.Signatures(m)
	if err != nil {
		a.Detail = err.Error()
		return a, nil //nolint:nilerr // a malformed signature is a wrong answer, not a broken target
	}
	a.Detail = strings.Join(slices.Concat(m.Header.Values(ref.FieldAgent), m.Header.Values(httpsig.FieldSignatureInput)), " | ")
	result := signed{c, signatures[0], m, fixtureKey(c.Keys, s.Key).Parsed(), s.Agent}
	for claim, holds := range signingClaims {
		a.Facts[claim] = yesOrNo(holds(result))
	}
	return a, nil
}
