package webbotauth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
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

// Op implements [suite.Recipe].
func (directoryRecipe) Op() string { return opDirectory }

// Build implements [suite.Recipe].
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

// Read implements [suite.Recipe].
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
	var keys []httpsig.Key
	var secrets []string
	for _, name := range p.Keys {
		key := fixtureKey(c.Keys, name)
		keys, secrets = append(keys, key.Parsed()), append(secrets, cmp.Or(key.PrivateJWK().D, key.PrivateJWK().K))
	}
	directory := newPublished(c, response, keys)
	directory.secrets = secrets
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
