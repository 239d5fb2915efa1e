package webbotauth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// directoryRecipe is the recipe for a directory that the target is to serve.
type directoryRecipe struct {
	Agent string   `json:"agent"`
	Keys  []string `json:"keys"`
	// Kid is a label in the first key's JWK, which is not its thumbprint.
	Kid string `json:"kid,omitempty"`
	// OfSignatures skips a target that leaves the response unsigned, as it may.
	OfSignatures bool `json:"ofSignatures,omitempty"`
}

type directoryInput struct {
	Agent string `json:"agent"`
	// URL is the one that is fetched.
	URL  string        `json:"url"`
	Keys []httpsig.JWK `json:"keys"`
}

type directoryOutput struct {
	Status  int          `json:"status,omitempty"`
	Headers forge.Fields `json:"headers,omitempty"`
	Body    string       `json:"body,omitempty"`
	Refused string       `json:"refused,omitempty"`
}

// Op implements [core.Recipe].
func (directoryRecipe) Op() string { return opDirectory }

// Build implements [core.Recipe].
func (p directoryRecipe) Build(c *suite.Context) (m carrier.Message, err error) {
	if c.Carrier != core.Adapter {
		return m, carrier.Cannot("only a library is asked for a directory")
	}
	input := directoryInput{Agent: p.Agent, URL: p.Agent + ref.DirectoryPath}
	for i, name := range p.Keys {
		input.Keys = append(input.Keys, fixtureKey(c.Keys, name).PrivateJWK())
		if i == 0 {
			input.Keys[0].Kid = p.Kid
		}
	}
	m.Lines = []core.Line{
		{Text: "request: GET " + input.URL, Role: core.Essential},
		{Text: "keys: " + strings.Join(p.Keys, ", "), Role: core.Essential},
	}
	m.Operation, err = c.Operation(opDirectory, input)
	return m, err
}

// published is a directory that the target has served.
type published struct {
	*suite.Context
	response *httpsig.Message
	// keys are those that the target was given, and listed those in its response.
	keys       []forge.Key
	listed     []httpsig.JWK
	signatures []signed
}

// directoryClaims are what a scenario can say of a directory.
var directoryClaims = map[string]func(published) bool{
	"has the status 200": func(p published) bool { return p.response.Status == http.StatusOK },
	"has its own media type": func(p published) bool {
		mediaType, _, _ := mime.ParseMediaType(strings.Join(p.response.Header.Values("Content-Type"), ", "))
		return mediaType == ref.DirectoryMediaType
	},
	"lists every key": func(p published) bool {
		return all(p.keys, func(k forge.Key) bool {
			return slices.ContainsFunc(p.listed, func(jwk httpsig.JWK) bool { return thumbprint(jwk) == k.Thumbprint() })
		})
	},
	"gives away no secret": published.keepsSecrets,
	"neither lists that key nor is signed by it": func(p published) bool {
		return p.keepsSecrets() && !slices.ContainsFunc(p.signatures, signed.verifies)
	},
	"has no kid but the thumbprint": func(p published) bool {
		return all(p.listed, func(jwk httpsig.JWK) bool { return jwk.Kid == "" || jwk.Kid == thumbprint(jwk) })
	},
	"names algorithms as its revision does, if at all": func(p published) bool {
		return all(p.listed, func(jwk httpsig.JWK) bool {
			isHTTPName := slices.Contains(httpsig.Algorithms(), httpsig.Algorithm(jwk.Alg))
			return jwk.Alg == "" || isHTTPName && !p.Has(isDraft01) || !isHTTPName && !p.Has(isDraft00)
		})
	},
	"is signed by every key": func(p published) bool {
		return all(p.keys, func(k forge.Key) bool {
			return slices.ContainsFunc(p.signatures, func(s signed) bool { return s.key.Thumbprint() == k.Thumbprint() })
		})
	},
}

func (p published) keepsSecrets() bool {
	return all(p.keys, func(k forge.Key) bool {
		private := k.PrivateJWK()
		return !strings.Contains(string(p.response.Body), cmp.Or(private.D, private.K))
	})
}

// proofClaims are what a scenario can say of each signature on a directory.
var proofClaims = map[string]func(signed) bool{
	"verifies":                    signed.verifies,
	"names its key by thumbprint": signed.namesItsKey,
	"has the directory's tag":     func(s signed) bool { return s.Params.Get("tag") == ref.DirectoryTag },
	"covers the host that was asked": func(s signed) bool {
		return s.Covers("@authority", httpsig.Param{Name: "req", Value: true})
	},
	"covers the digest of the body": signed.coversRightDigest,
	"is in force": func(s signed) bool {
		created, hasCreated := s.Params.Int("created")
		expires, _ := s.Params.Int("expires")
		return hasCreated && created <= s.Now.Add(clockSlack).Unix() && expires > s.Now.Unix()
	},
}

// Read implements [core.Recipe].
func (p directoryRecipe) Read(c *suite.Context, _ carrier.Message, reply carrier.Reply) (suite.Answer, error) {
	var out directoryOutput
	if err := json.Unmarshal(reply.Body, &out); err != nil || out.Refused == "" && out.Status == 0 {
		return suite.Answer{}, fmt.Errorf(`no directory: wanted "status" or "refused" in %.200q`, reply.Body)
	}
	if out.Refused != "" {
		return suite.Answer{Verdict: suite.Refused, Detail: out.Refused}, nil
	}

	fetch := forge.NewRequest(http.MethodGet, p.Agent+ref.DirectoryPath)
	response := &httpsig.Message{Status: out.Status, Request: fetch.Parsed(), Header: out.Headers.Parsed(), Body: []byte(out.Body)}
	inputs := response.Header.Values(httpsig.FieldSignatureInput)
	if p.OfSignatures && inputs == nil {
		return suite.Answer{}, carrier.Cannot("the directory is not signed, as the draft allows")
	}
	directory := p.examine(c, response)
	a := suite.Answer{Verdict: suite.Accepted, Facts: map[string]string{}}
	if p.OfSignatures {
		a.Detail = strings.Join(inputs, ", ")
		for claim, holds := range proofClaims {
			a.Facts[claim] = yesOrNo(len(directory.signatures) > 0 && all(directory.signatures, holds))
		}
		return a, nil
	}
	a.Detail = fmt.Sprintf("%d %s %s", out.Status, response.Header.Values("Content-Type"), out.Body)
	for claim, holds := range directoryClaims {
		a.Facts[claim] = yesOrNo(holds(directory))
	}
	return a, nil
}

// examine takes a response apart. What does not parse is left empty, and so makes a claim false.
func (p directoryRecipe) examine(c *suite.Context, response *httpsig.Message) published {
	var set keySet
	_ = json.Unmarshal(response.Body, &set)
	directory := published{Context: c, response: response, listed: set.Keys}
	for _, name := range p.Keys {
		directory.keys = append(directory.keys, fixtureKey(c.Keys, name))
	}
	signatures, _ := httpsig.Signatures(response)
	for _, signature := range signatures {
		s := signed{Context: c, Signature: signature, message: response}
		for _, k := range directory.keys {
			if signature.Params.Get("keyid") == k.Thumbprint() || signature.Verify(response, k.Parsed(), nil) == nil {
				s.key = k
			}
		}
		directory.signatures = append(directory.signatures, s)
	}
	return directory
}

// thumbprint returns "" for a JWK that has none.
func thumbprint(jwk httpsig.JWK) string {
	text, _ := jwk.Thumbprint()
	return text
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}
