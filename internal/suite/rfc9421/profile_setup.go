package rfc9421

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/configjson"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// site is the set-up of a target under a profile: a JWK Set with more members.
type site struct {
	Suite   string        `json:"suite,omitempty"`
	Keys    []httpsig.JWK `json:"keys"`
	Origins []string      `json:"origins"`
	// Profile is the YAML of the profile, unless that has yet to be found.
	Profile string `json:"profile,omitempty"`
	// Certificate is the PEM to trust when fetching the keys, if they are served on loopback over TLS.
	Certificate string `json:"certificate,omitempty"`
}

// foreignKeys is the set-up in which a server also trusts keys of the algorithms that the profile does not list.
var foreignKeys = json.RawMessage(`"foreign keys"`)

// publicAlgorithms lists those that have a public key, the most common first.
var publicAlgorithms = []httpsig.Algorithm{httpsig.Ed25519, httpsig.ECDSAP256, httpsig.RSAPKCS1, httpsig.RSAPSS, httpsig.ECDSAP384}

// allAlgorithms returns the profile's algorithms, and then every other that has a public key.
func (p demands) allAlgorithms() []httpsig.Algorithm {
	others := slices.DeleteFunc(slices.Clone(publicAlgorithms), func(a httpsig.Algorithm) bool { return slices.Contains(p.Algorithms, a) })
	return slices.Concat(p.Algorithms, others)
}

func (p demands) site(env *suite.Env, algorithms []httpsig.Algorithm) site {
	scheme, authority := originFor(env)
	s := site{Suite: Name, Origins: []string{scheme + "://" + authority}, Profile: p.YAML()}
	p.trusted(algorithms, func(signer string, alg httpsig.Algorithm) {
		s.Keys = append(s.Keys, p.key(env, signer, alg).publicJWK())
	})
	if at, _ := url.Parse(p.keysAt(env)); p.publishes() && at != nil && at.Scheme == "https" && isLoopback(at) {
		_, s.Certificate = certificate(env.Keys)
	}
	return s
}

func (p demands) render(c *suite.Context) (json.RawMessage, error) {
	if c.Setup != nil {
		return plainjson.Marshal(p.site(c.Env, p.allAlgorithms()))
	}
	return plainjson.Marshal(p.site(c.Env, p.Algorithms))
}

// fixtureFiles returns a set-up and the documents of its keys, as a fixtures folder holds them.
func fixtureFiles(setupFile string, s site, documents []suite.File) []suite.File {
	text, _ := json.MarshalIndent(s, "", "  ") // strings always encode
	files := []suite.File{{Path: setupFile, Text: append(text, '\n')}}
	for _, document := range documents {
		files = append(files, suite.File{Path: path.Join("public", document.Path), Text: document.Text})
	}
	if s.Certificate != "" {
		files = append(files, suite.File{Path: "public-certificate.pem", Text: []byte(s.Certificate)})
	}
	return files
}

// config returns the reference's configuration, under the profile of that name or path or else the site's own.
func (s site) config(named string) (c profile.Config, err error) {
	switch {
	case named != "":
		c.Profile, err = profile.Load(named)
	case s.Profile != "":
		c.Profile, err = profile.Parse([]byte(s.Profile))
	default:
		err = errors.New("it names no profile: give one with --profile")
	}
	if err != nil {
		return c, err
	}
	keys := httpsig.Keys{}
	for _, jwk := range s.Keys {
		// Only an RSA key does not say by its form what it is for.
		var alg httpsig.Algorithm
		if jwk.Kty == "RSA" && jwk.Alg == "" && slices.Contains(c.Profile.Algorithms, httpsig.RSAPKCS1) {
			alg = httpsig.RSAPKCS1
		}
		if _, taken := keys[jwk.Kid]; taken || jwk.Kid == "" {
			return c, fmt.Errorf("each key needs a kid of its own, and %.200q is not one", jwk.Kid)
		}
		if keys[jwk.Kid], err = jwk.Key(alg); err != nil {
			return c, fmt.Errorf("the key %.200q: %w", jwk.Kid, err)
		}
	}
	c.Keys, c.Origins = keys, s.Origins
	return c, nil
}

// hasGoldenKey reports whether the site trusts a key of the golden vectors, whose secret is published.
func (s site) hasGoldenKey() bool {
	for _, alg := range httpsig.Algorithms() {
		for _, signer := range []string{usualSigner, secondSigner, stranger} {
			golden := forge.DeriveKey(suite.GoldenKeys, Name+"/"+signer+"-"+string(alg), alg).JWK()
			if slices.ContainsFunc(s.Keys, func(k httpsig.JWK) bool { return k.X+k.N+k.K == golden.X+golden.N+golden.K }) {
				return true
			}
		}
	}
	return false
}

// serveGate returns the reference gate, whose application names the keys that signed.
func serveGate(server suite.Server) (http.Handler, error) {
	text, err := textfile.Read(server.Setup)
	if err != nil {
		return nil, err
	}
	var s site
	if err := configjson.Decode(text, &s); err != nil {
		return nil, fmt.Errorf("%s: %w", server.Setup, err)
	}
	if len(s.Origins) == 0 {
		return nil, fmt.Errorf("%s lists no origins: give --profile to the run or fixtures command that writes it, too", server.Setup)
	}
	if server.Exposed && s.hasGoldenKey() {
		return nil, errors.New("a key is a golden vector's, whose secret is published: it is only allowed on loopback")
	}
	config, err := s.config(server.Settings.Profile)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server.Setup, err)
	}
	if config.Nonces, err = server.Nonces(Name, config.ReplayHorizon()); err != nil {
		return nil, err
	}
	verifier, err := profile.NewVerifier(config)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server.Setup, err)
	}
	return verifier.Middleware(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.Ran()
		var signers []string
		for _, signature := range profile.FromContext(r.Context()) {
			keyID, _ := signature.Params.Text("keyid")
			signers = append(signers, keyID)
		}
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintln(w, "signed by", strings.Join(signers, " and "))
	})), nil
}

// openReference returns the reference's side of the adapter protocol, which is under a profile if the set-up has one.
func openReference(setup json.RawMessage) (func() core.Handler, error) {
	var s site
	if _ = json.Unmarshal(setup, &s); s.Profile == "" { // with no profile, each input carries all that is needed
		return func() core.Handler { return answer }, nil
	}
	config, err := s.config("")
	if err == nil {
		_, err = profile.NewVerifier(config)
	}
	return func() core.Handler {
		config := config
		config.Nonces = replay.NewMemory(0)
		return func(ctx context.Context, op core.Operation) (any, error) {
			return core.DecodeAnd(op, func(input Input) (any, error) { return verifyByProfile(ctx, config, input, op.Clock) })
		}
	}, err
}

func verifyByProfile(ctx context.Context, config profile.Config, input Input, now func() time.Time) (Output, error) {
	config.Now = now
	verifier, err := profile.NewVerifier(config)
	if err == nil {
		_, err = verifier.Verify(ctx, input.Message.Parsed())
	}
	if refusal, ok := errors.AsType[*httpsig.Error](err); ok {
		return Output{OK: new(false), Reason: refusal.Error()}, nil
	}
	return Output{OK: new(true)}, err
}
