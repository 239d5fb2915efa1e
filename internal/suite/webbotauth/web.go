package webbotauth

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// Response is what a URL serves.
type Response struct {
	URL     string       `json:"url"`
	Status  int          `json:"status"`
	Headers forge.Fields `json:"headers"`
	Body    string       `json:"body"`
}

// responseRecipe is the recipe for a [Response]. A URL that is a bare origin stands for its directory.
type responseRecipe struct {
	Response
	// Proof, if not nil, signs the response as that of its Agent.
	Proof *signatureRecipe `json:"proof,omitempty"`
	// SignedBody, if set, is what the proof was made for, in place of Body.
	SignedBody string `json:"signedBody,omitempty"`
}

// validProof is the signature by which a key shows that it belongs in an agent's directory.
func validProof(key, agent string) *signatureRecipe {
	return &signatureRecipe{
		Label: "binding", Key: key, Agent: agent,
		Covers: `"@authority";req "content-digest"`,
		Params: forge.Params{"created={now-5}", "expires={now+595}", `keyid="{keyid}"`, `tag="http-message-signatures-directory"`},
	}
}

// web puts each directory where the target's revision looks for it.
func (r verifyRecipe) web(f filler) (web []Response, err error) {
	for _, served := range r.Web {
		response := served.Response
		if response.Body, err = f.fill(response.Body); err != nil {
			return nil, err
		}
		proof, err := served.proofFields(f)
		if err != nil {
			return nil, err
		}
		response.Headers = append(slices.Clip(response.Headers), proof...)
		if !strings.Contains(strings.TrimPrefix(response.URL, "https://"), "/") {
			if f.Has(isDraft01) { // It fetches the origin itself, unless it still knows the well-known path.
				web = append(web, Response{response.URL + "/", response.Status, response.Headers, response.Body})
			}
			response.URL += ref.DirectoryPath
		}
		web = append(web, response)
	}
	return web, nil
}

// proofFields returns the digest and the signature fields of a response that has a proof.
func (s responseRecipe) proofFields(f filler) (forge.Fields, error) {
	if s.Proof == nil {
		return nil, nil
	}
	body, err := f.fill(cmp.Or(s.SignedBody, s.Body))
	if err != nil {
		return nil, err
	}
	response := forge.Message{Status: s.Status, Request: new(forge.NewRequest(http.MethodGet, s.Proof.Agent))}
	response.Headers.Add(httpsig.FieldContentDigest, forge.ContentDigest([]byte(body)))
	f.signature = *s.Proof
	signature, err := f.sign(&response)
	return append(response.Headers, forge.SignatureFields(signature)...), err
}
