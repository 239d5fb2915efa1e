package rfc9421

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	"github.com/gtp-conform/gtp-conform/reference/httpsig/profile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The signers. A server trusts the first two.
const usualSigner, secondSigner, stranger = "agent", "second", "stranger"

// key returns a signer's key. It is the same under every profile, but for the form of its id.
func (p demands) key(env *suite.Env, signer string, alg httpsig.Algorithm) namedKey {
	name := signer + "-" + string(alg)
	key := namedKey{name, forge.DeriveKey(env.Keys, Name+"/"+name, alg)}
	switch p.KeyID {
	case profile.KeyIDURL:
		key.id = p.documentURL(env, signer, alg) + "#main-key"
	case profile.KeyIDThumbprint:
		key.id = key.Thumbprint()
	}
	return key
}

// trusted calls visit with each key that a server is to trust: the usual signer's by some algorithms, and the second signer's.
func (p demands) trusted(algorithms []httpsig.Algorithm, visit func(signer string, alg httpsig.Algorithm)) {
	for _, alg := range algorithms {
		visit(usualSigner, alg)
	}
	visit(secondSigner, p.Algorithms[0])
}

// keysAt returns the URL under which the signers' documents are. Unless the user or the run has
// chosen one, its port follows from the keys, so that it is the same for fixtures and for each run on them.
func (p demands) keysAt(env *suite.Env) string {
	if env.Carrier != core.Gate {
		return "https://agent.example"
	}
	scheme := "http"
	if p.Keys == profile.KeysUCP { // which is fetched by no other
		scheme = "https"
	}
	const firstPort, ports = 20000, 10000 // below those that systems hand out
	usual := fmt.Sprintf("%s://127.0.0.1:%d", scheme, firstPort+binary.BigEndian.Uint16(env.Keys.Seed(Name+"/port"))%ports)
	return strings.TrimRight(cmp.Or(env.Settings.KeysAt, usual), "/")
}

func (p demands) documentURL(env *suite.Env, signer string, alg httpsig.Algorithm) string {
	name := "/" + cmp.Or(p.Keys, "jwks") + "/" + signer + "-" + string(alg)
	if p.Keys != profile.KeysWallet {
		name += ".json"
	}
	return p.keysAt(env) + name
}

// joseNames has the JWS algorithm that makes the same signatures as each registered one.
var joseNames = map[httpsig.Algorithm]string{
	httpsig.RSAPSS: "PS512", httpsig.RSAPKCS1: "RS256", httpsig.HMACSHA256: "HS256",
	httpsig.ECDSAP256: "ES256", httpsig.ECDSAP384: "ES384", httpsig.Ed25519: "EdDSA",
}

func (k namedKey) publicJWK() httpsig.JWK {
	jwk := k.JWK()
	jwk.Kid, jwk.Alg, jwk.Use = k.id, joseNames[k.Alg], "sig"
	return jwk
}

// The documents in which servers look for keys.
type (
	keySet struct {
		Keys []httpsig.JWK `json:"keys"`
	}
	actor struct {
		Context   []string `json:"@context"`
		ID        string   `json:"id"`
		Type      string   `json:"type"`
		Name      string   `json:"preferredUsername"`
		Inbox     string   `json:"inbox"`
		Outbox    string   `json:"outbox"`
		PublicKey actorKey `json:"publicKey"`
	}
	actorKey struct {
		ID    string `json:"id"`
		Owner string `json:"owner"`
		PEM   string `json:"publicKeyPem"`
	}
	walletAddress struct {
		ID             string `json:"id"`
		Name           string `json:"publicName"`
		AssetCode      string `json:"assetCode"`
		AssetScale     int    `json:"assetScale"`
		AuthServer     string `json:"authServer"`
		ResourceServer string `json:"resourceServer"`
	}
	// ucpProfile has its keys under the old name too, which is that of release 2026-04-08.
	ucpProfile struct {
		UCP json.RawMessage `json:"ucp"`
		keySet
		SigningKeys []httpsig.JWK `json:"signing_keys"`
	}
)

const ucpOffer = `{"version":"2026-04-08","services":{},"capabilities":{},"payment_handlers":{}}`

// documents returns the files that a server may fetch, by their paths below [demands.keysAt].
func (p demands) documents(env *suite.Env, algorithms []httpsig.Algorithm) (files []suite.File) {
	at := p.keysAt(env)
	add := func(address string, document any) {
		text, _ := json.MarshalIndent(document, "", "  ") // strings and numbers always encode
		files = append(files, suite.File{Path: strings.TrimPrefix(address, at), Text: append(text, '\n')})
	}
	p.trusted(algorithms, func(signer string, alg httpsig.Algorithm) {
		address, key := p.documentURL(env, signer, alg), p.key(env, signer, alg)
		set := keySet{[]httpsig.JWK{key.publicJWK()}}
		switch {
		case key.Secret != nil:
		case p.Keys == profile.KeysActor:
			add(address, actor{
				Context: []string{"https://www.w3.org/ns/activitystreams", "https://w3id.org/security/v1"},
				ID:      address, Type: "Service", Name: signer, Inbox: address + "/inbox", Outbox: address + "/outbox",
				PublicKey: actorKey{key.id, address, forge.PublicPEM(key.Private.Public())},
			})
		case p.Keys == profile.KeysWallet:
			add(address+"/"+indexFile, walletAddress{address, signer, "USD", 2, at + "/auth", at})
			add(address+"/jwks.json", set)
		case p.Keys == profile.KeysUCP:
			add(address, ucpProfile{json.RawMessage(ucpOffer), set, set.Keys})
		default:
			add(address, set)
		}
	})
	return files
}

// indexFile is served for its folder.
const indexFile = "index.json"

// publishes reports whether a server may have to fetch the documents.
func (p demands) publishes() bool { return p.Keys != "" || p.KeyID == profile.KeyIDURL }

// certificate returns the one with which the documents are served over TLS. It can vouch for nothing but itself on loopback.
func certificate(keys *core.Keys) (tls.Certificate, string) {
	key := keys.Private(Name + "/tls")
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "gtp-conform test keys"},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC), BasicConstraintsValid: true,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	der, _ := x509.CreateCertificate(nil, template, template, key.Public(), key) // Ed25519 needs no randomness, and cannot fail
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

// publish serves documents where a gate has been told that they are, if that is on loopback. A gate that is yet to start gets a free port.
func (p demands) publish(env *suite.Env, documents func() []suite.File) (stop func(), err error) {
	at, err := url.Parse(p.keysAt(env))
	if env.Carrier != core.Gate || err != nil || !isLoopback(at) {
		return func() {}, err
	}
	if !env.UserStarted && env.Settings.KeysAt == "" {
		at.Host = "127.0.0.1:0"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(at.Hostname(), cmp.Or(at.Port(), at.Scheme)))
	if err != nil {
		return nil, fmt.Errorf("the test keys cannot be served at %s: %w; give fixtures and this command another --keys-at", at, err)
	}
	if at.Port() == "0" {
		at.Host = listener.Addr().String()
	}
	env.Settings.KeysAt = at.String()
	if at.Scheme == "https" {
		pair, _ := certificate(env.Keys)
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{pair}})
	}
	server := &http.Server{
		Handler:           http.StripPrefix(at.Path, serveDocuments(documents())),
		ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return func() { _, _ = server.Close(), listener.Close() }, nil
}

func serveDocuments(files []suite.File) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		at := slices.IndexFunc(files, func(f suite.File) bool { return f.Path == r.URL.Path || f.Path == r.URL.Path+"/"+indexFile })
		if at < 0 {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if path.Dir(r.URL.Path) == "/"+profile.KeysActor {
			w.Header().Set("Content-Type", "application/activity+json")
		}
		w.Header().Set("Cache-Control", "public, max-age=60")
		_, _ = w.Write(files[at].Text) // it fails only if the client has gone
	}
}
