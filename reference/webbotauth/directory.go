package webbotauth

import (
	"cmp"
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
	// maxDirectoryKeys keeps the signatures on a directory within the 16 KiB of
	// header that verifiers read, even with 4096-bit RSA keys.
	maxDirectoryKeys = 16
	// proofLifetime outlasts caches, and lists that pass the response on (appendix C.8).
	proofLifetime = 24 * time.Hour
	// proofReuse keeps a flood of requests from becoming a flood of signing.
	proofReuse = time.Minute
)

var proofComponents = []httpsig.Component{
	{Name: "@authority", Params: httpsig.Params{{Name: "req", Value: true}}},
	{Name: digestComponent},
}

var errNoProof = errors.New("the key has not signed the directory's response with the tag " + DirectoryTag)

// DirectoryConfig describes the keys that an agent publishes. Agent and Keys are required.
type DirectoryConfig struct {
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

// NewDirectory returns a handler to mount at [DirectoryPath], or an [*Error]. It
// serves the set in a form that both drafts read, signed once by each key (appendix B).
func NewDirectory(config DirectoryConfig) (http.Handler, error) {
	u, err := parseAgentURL(config.Agent, InvalidAgent)
	if err != nil {
		return nil, err
	}
	if len(config.Keys) == 0 || len(config.Keys) > maxDirectoryKeys {
		return nil, refuse(InvalidSigningOptions, "a directory has 1 to %d keys, not %d", maxDirectoryKeys, len(config.Keys))
	}
	d := &directory{origin: u.origin.String(), keys: slices.Clone(config.Keys), now: clock(config.Now)}
	for _, key := range d.keys {
		jwk, _ := key.JWK() // The thumbprint fails whenever this does.
		if jwk.Kid, err = signingKeyID(key, config.AllowTestKeys); err != nil {
			return nil, err
		}
		jwk.Use = "sig"
		d.published = append(d.published, jwk)
	}
	if _, err := d.current(); err != nil {
		return nil, &Error{InvalidSigningKey, err}
	}
	return d, nil
}

type directory struct {
	origin    string
	keys      []httpsig.Key
	published []httpsig.JWK // for each of keys
	now       func() time.Time

	mu       sync.Mutex
	response *httpsig.Message
	signedAt time.Time
}

func (d *directory) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	response, err := d.current()
	if err != nil {
		http.Error(w, "the directory cannot be signed", http.StatusInternalServerError)
		return
	}
	_ = response.WriteResponse(w) // It fails only if the client has gone.
}

// current returns the response, which it signs anew once in each period of proofReuse.
func (d *directory) current() (*httpsig.Message, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	period := d.now().Truncate(proofReuse)
	if !period.Equal(d.signedAt) {
		response, err := d.sign(period)
		if err != nil {
			return nil, err
		}
		d.response, d.signedAt = response, period
	}
	return d.response, nil
}

func (d *directory) sign(created time.Time) (*httpsig.Message, error) {
	body, _ := json.Marshal(map[string][]httpsig.JWK{"keys": d.published}) // Strings always encode.
	response := directoryResponse(d.origin, body)
	response.Header.Add("Content-Type", DirectoryMediaType)
	response.Header.Add("Cache-Control", "max-age=300")
	response.Header.Add(httpsig.FieldContentDigest, httpsig.ContentDigest(body))
	for i, key := range d.keys {
		params := append(signatureParams(key, d.published[i].Kid, created, proofLifetime), httpsig.Param{Name: "tag", Value: DirectoryTag})
		input := httpsig.Input{Components: proofComponents, Params: params}
		if _, err := httpsig.Sign(response, "binding"+strconv.Itoa(i), input, key, nil); err != nil {
			return nil, err
		}
	}
	return response, nil
}

// directoryResponse returns a response to a GET of url, with no header yet.
func directoryResponse(url string, body []byte) *httpsig.Message {
	return &httpsig.Message{Status: http.StatusOK, Request: &httpsig.Message{Method: http.MethodGet, Target: url}, Body: body}
}

// VerifyDirectory reads a directory response that was served from url, and
// returns the keys that have signed it for that host and are unexpired at now.
// Such keys are the agent's even if a third party passed the response on.
//
// It fails as [ParseKeySet] does. It also fails, with the fault of the first
// signature, if the set lists keys and none of them has signed.
func VerifyDirectory(url string, header http.Header, body []byte, format KeyFormat, now time.Time) (*KeySet, error) {
	listed, err := ParseKeySet(body, format)
	if err != nil || len(listed.keys) == 0 {
		return listed, err
	}
	response := directoryResponse(url, body)
	for name, values := range header {
		for _, value := range values {
			response.Header.Add(name, value)
		}
	}
	signatures, err := httpsig.Signatures(response)
	if err != nil {
		return nil, fmt.Errorf("the directory's signatures: %w", err)
	}
	proven := &KeySet{keys: map[string]Key{}, unproven: map[string]error{}}
	for keyID := range listed.keys {
		proven.unproven[keyID] = errNoProof
	}
	var fault error
	for _, s := range signatures {
		if tag, _ := s.Params.Text("tag"); tag != DirectoryTag {
			continue
		}
		keyID, _ := s.Params.Text("keyid")
		if err := listed.checkProof(response, s, now); err != nil {
			err = fmt.Errorf("the directory's signature %q: %w", s.Label, err)
			if fault = cmp.Or(fault, err); proven.unproven[keyID] != nil {
				proven.unproven[keyID] = err
			}
		} else {
			proven.keys[keyID] = listed.keys[keyID]
		}
	}
	if len(proven.keys) == 0 {
		return nil, cmp.Or(fault, errNoProof)
	}
	return proven, nil
}

func (s *KeySet) checkProof(response *httpsig.Message, signature httpsig.Signature, now time.Time) error {
	policy := DraftPolicy()
	if err := signature.CheckCovers(proofComponents...); err != nil {
		if !signature.Covers(digestComponent) {
			return fmt.Errorf("%w. Cloudflare documents a signature without content-digest, but that does not vouch for the set "+
				"(appendix B): have the agent send and cover Content-Digest, or fetch its keys without RequireProof", err)
		}
		return err
	}
	claims, err := policy.readClaims(signature.Params)
	if err != nil {
		return err
	}
	if claims.created > now.Add(policy.ClockSkew).Unix() || now.Unix() >= claims.expires {
		return fmt.Errorf("it holds from %d to %d, and the time is %d", claims.created, claims.expires, now.Unix())
	}
	listed, ok := s.keys[claims.keyID]
	if !ok {
		return fmt.Errorf("its key %s is not in the set", claims.keyID)
	}
	key, err := listed.use(signature.Params, asymmetric)
	if err != nil {
		return err
	}
	if err := signature.Verify(response, key, nil); err != nil {
		return err
	}
	return signature.CheckBody(response)
}
