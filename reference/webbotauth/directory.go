package webbotauth

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Where an agent publishes its keys, as what, and the tag of the signatures on them.
const (
	DirectoryPath      = "/.well-known/http-message-signatures-directory"
	DirectoryMediaType = "application/http-message-signatures-directory+json"
	DirectoryTag       = "http-message-signatures-directory"
)

const (
	// proofLifetime outlasts the five minutes for which caches may keep the response.
	proofLifetime = time.Hour
	// proofReuse keeps a flood of requests from becoming a flood of signing.
	proofReuse = time.Minute
)

var proofComponents = []httpsig.Component{
	{Name: "@authority", Params: httpsig.Params{{Name: "req", Value: true}}},
	{Name: digestComponent},
}

// Directory describes the keys that an agent publishes.
type Directory struct {
	// Agent is the agent's https origin. The response is signed for it alone,
	// whatever Host a request names.
	Agent string
	// Keys are private. Only their public halves are served.
	Keys []httpsig.Key
	// AllowTestKeys permits keys whose private halves are published.
	AllowTestKeys bool
	// Now replaces [time.Now].
	Now func() time.Time
}

// Handler returns a handler to mount at [DirectoryPath]. It serves the set in a
// form that both drafts read, signed once by each key (Appendix B).
func (d Directory) Handler() (http.Handler, error) {
	at, _, err := splitAgentURL(d.Agent)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAgent, err)
	}
	if len(d.Keys) == 0 || len(d.Keys) > maxCandidates {
		return nil, fmt.Errorf("%w: a directory has 1 to %d keys, not %d", ErrSigningKey, maxCandidates, len(d.Keys))
	}
	h := &directoryHandler{request: directoryRequest(at.String()), keys: slices.Clone(d.Keys), now: clock(d.Now)}
	for _, key := range d.Keys {
		jwk, _ := key.JWK() // The thumbprint fails whenever this does.
		if jwk.Kid, err = signingThumbprint(key, d.AllowTestKeys); err != nil {
			return nil, err
		}
		jwk.Use = "sig"
		h.set.Keys = append(h.set.Keys, jwk)
	}
	if _, err := h.current(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSigningKey, err)
	}
	return h, nil
}

func directoryRequest(url string) *httpsig.Message {
	return &httpsig.Message{Method: http.MethodGet, Target: url}
}

type directoryHandler struct {
	request *httpsig.Message
	keys    []httpsig.Key
	set     struct {
		Keys []httpsig.JWK `json:"keys"`
	}
	now func() time.Time

	mu       sync.Mutex
	response *httpsig.Message
	signedAt time.Time
}

func (h *directoryHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	response, err := h.current()
	if err != nil {
		http.Error(w, "the directory cannot be signed", http.StatusInternalServerError)
		return
	}
	_ = response.WriteResponse(w) // It fails only if the client has gone.
}

func (h *directoryHandler) current() (*httpsig.Message, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.now()
	if age := now.Sub(h.signedAt); h.response != nil && 0 <= age && age < proofReuse {
		return h.response, nil
	}
	body, err := json.Marshal(h.set)
	if err != nil {
		return nil, err
	}
	response := &httpsig.Message{Status: http.StatusOK, Request: h.request, Body: body}
	response.Header.Add("Content-Type", DirectoryMediaType)
	response.Header.Add("Cache-Control", "max-age=300")
	response.Header.Add(httpsig.FieldContentDigest, httpsig.ContentDigest(body))
	for i, key := range h.keys {
		params := append(signatureParams(key, h.set.Keys[i].Kid, now, proofLifetime), httpsig.Param{Name: "tag", Value: DirectoryTag})
		input := httpsig.Input{Components: proofComponents, Params: params}
		if _, err := httpsig.Sign(response, "binding"+strconv.Itoa(i), input, key, nil); err != nil {
			return nil, err
		}
	}
	h.response, h.signedAt = response, now
	return response, nil
}

// VerifyDirectory reads a directory response that was served from url, and
// returns the keys that have signed it for that host and are unexpired at now.
// Such keys are the agent's even if a third party passed the response on.
//
// It fails as [ParseKeySet] does, or with the first signature's fault if no key
// of a set that has some is proven.
func VerifyDirectory(url string, header http.Header, body []byte, format KeyFormat, now time.Time) (*KeySet, error) {
	listed, err := ParseKeySet(body, format)
	if err != nil || len(listed.keys) == 0 {
		return listed, err
	}
	response := &httpsig.Message{Status: http.StatusOK, Request: directoryRequest(url), Body: body}
	for name, values := range header {
		for _, value := range values {
			response.Header.Add(name, value)
		}
	}
	signatures, err := httpsig.Signatures(response)
	if err != nil {
		return nil, fmt.Errorf("the directory's signatures: %w", err)
	}
	proven := &KeySet{map[string]Key{}}
	var faults []error
	for _, s := range signatures {
		if tag, _ := s.Params.Text("tag"); tag != DirectoryTag {
			continue
		}
		if keyID, err := listed.checkProof(response, s, now); err != nil {
			faults = append(faults, fmt.Errorf("the directory's signature %q: %w", s.Label, err))
		} else {
			proven.keys[keyID] = listed.keys[keyID]
		}
	}
	if len(proven.keys) == 0 {
		return nil, append(faults, errors.New("no signature of the directory is tagged "+DirectoryTag))[0]
	}
	return proven, nil
}

func (s *KeySet) checkProof(response *httpsig.Message, signature httpsig.Signature, now time.Time) (keyID string, err error) {
	policy := DraftPolicy()
	if err := signature.CheckCovers(proofComponents...); err != nil {
		return "", err
	}
	claims, err := policy.readClaims(signature.Params)
	if err != nil {
		return "", err
	}
	if claims.created > now.Add(policy.ClockSkew).Unix() || now.Unix() >= claims.expires {
		return "", fmt.Errorf("it holds from %d to %d, and the time is %d", claims.created, claims.expires, now.Unix())
	}
	listed, ok := s.keys[claims.keyID]
	if !ok {
		return "", fmt.Errorf("its key %s is not in the set", claims.keyID)
	}
	key, err := listed.use(signature.Params, asymmetric)
	if err != nil {
		return "", err
	}
	if err := signature.Verify(response, key, nil); err != nil {
		return "", err
	}
	return claims.keyID, signature.CheckBody(response)
}
