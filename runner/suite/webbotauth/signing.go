package webbotauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Signing is the recipe for a request that the target is to sign.
type Signing struct {
	HTTP
	Key string `json:"key"`
	// Kid is a label in the key's JWK, which is not its keyid.
	Kid string `json:"kid,omitempty"`
	// Agent, if set, is the agent's URL as the signer is given it.
	Agent string `json:"agent,omitempty"`
}

type signInput struct {
	HTTP
	Key   httpsig.JWK `json:"key"`
	Agent string      `json:"agent"`
}

type signOutput struct {
	// Headers are the fields that the signer adds.
	Headers [][2]string `json:"headers,omitempty"`
	Refused string      `json:"refused,omitempty"`
}

// Op implements [core.Recipe].
func (Signing) Op() string { return opSign }

// Build implements [core.Recipe].
func (s Signing) Build(c *core.Context) (m core.Message, err error) {
	if c.Carrier != core.Adapter {
		return m, core.Cannot("only a library signs")
	}
	k := fixtureKey(c.Keys, s.Key)
	input := signInput{HTTP: s.HTTP, Key: k.public, Agent: cmp.Or(s.Agent, agentURL)}
	if input.Key.Kid = s.Kid; s.Key != keySecret {
		input.Key.D = base64.RawURLEncoding.EncodeToString(k.seed)
	}
	input.Headers = append([][2]string{}, s.Headers...)
	m.Lines = s.lines()
	m.Operation, err = c.Operation(opSign, input)
	return m, err
}

// Signs implements [core.Signing].
func (Signing) Signs() bool { return true }

// Relay implements [core.Signing].
func (s Signing) Relay(_ *core.Context, reply core.Reply) (core.Recipe, error) {
	var out signOutput
	err := json.Unmarshal(reply.Body, &out)
	s.Headers = slices.Concat(s.Headers, out.Headers)
	// A gate that sees http:// has not been sent the URL that was signed.
	return Request{HTTP: s.HTTP, Signatures: []Signature{{Key: s.Key, Agent: agentURL}}, Unless: isCleartext, relayed: true}, err
}

// signed is a request that the target has signed.
type signed struct {
	*core.Context
	httpsig.Signature
	message *httpsig.Message
	key     key
}

// claims are what a scenario can say of a signed request.
var claims = map[string]func(signed) bool{
	"verifies":                    func(s signed) bool { return s.Verify(s.message, s.key.Key, nil) == nil },
	"is tagged web-bot-auth":      func(s signed) bool { return s.Params.Get("tag") == ref.Tag },
	"names its key by thumbprint": func(s signed) bool { return s.Params.Get("keyid") == thumbprint(s.key.public) },
	"was created now": func(s signed) bool {
		created, _ := s.Params.Int("created")
		return s.Now.Sub(time.Unix(created, 0)).Abs() <= time.Minute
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
	"names the agent in a member called after its label": func(s signed) bool {
		url := s.member().Value
		return url == agentURL || url == agentURL+"/"
	},
	"gives its agent no type but directory": func(s signed) bool {
		kind, stated := s.member().Params.Get("type")
		return !stated || kind == httpsfv.Token("directory")
	},
	"covers any Content-Digest that it has, and the right one": func(s signed) bool {
		covered := slices.ContainsFunc(s.Components, func(c httpsig.Component) bool { return c.Name == "content-digest" })
		return s.message.Header.Values(httpsig.FieldContentDigest) == nil || covered && s.CheckBody(s.message) == nil
	},
	"has a new nonce, or none": signed.hasNewNonce,
	"covers the method and the target URI, and has a nonce": func(s signed) bool {
		return s.Covers("@method") && s.Covers("@target-uri") && s.Params.Get("nonce") != nil
	},
}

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

// Read implements [core.Recipe].
func (s Signing) Read(c *core.Context, _ core.Message, reply core.Reply) (core.Answer, error) {
	var out signOutput
	if err := json.Unmarshal(reply.Body, &out); err != nil || out.Refused == "" && out.Headers == nil {
		return core.Answer{}, fmt.Errorf(`no signature: wanted "headers" or "refused" in %.200q`, reply.Body)
	}
	if out.Refused != "" {
		return core.Answer{Verdict: core.Refused, Detail: out.Refused}, nil
	}
	a, m := core.Answer{Verdict: core.Accepted, Facts: map[string]string{}}, s.message()
	m.Header = append(m.Header, fields(out.Headers)...)
	signatures, err := httpsig.Signatures(m)
	if err != nil {
		a.Detail = err.Error()
		return a, nil //nolint:nilerr // a malformed signature is a wrong answer, not a broken target
	}
	a.Detail = strings.Join(slices.Concat(m.Header.Values(ref.FieldAgent), m.Header.Values(httpsig.FieldSignatureInput)), " | ")
	result := signed{c, signatures[0], m, fixtureKey(c.Keys, s.Key)}
	for claim, holds := range claims {
		a.Facts[claim] = yesOrNo(holds(result))
	}
	return a, nil
}
