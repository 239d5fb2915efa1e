package webbotauth

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reference/httpsig"
	ref "github.com/gtp-conform/gtp-conform/reference/webbotauth"
)

// published is an agent's key set, and as much as is known of how it is served.
type published struct {
	*suite.Context
	// response has only a body for a bare key set, and no request if that is not known.
	response *httpsig.Message
	listed   []httpsig.JWK
	// keys are those that it should list, and secrets their private members, where those are known.
	keys       []httpsig.Key
	secrets    []string
	signatures []signed
}

// newPublished takes a response apart. What does not parse is left empty, and so makes a claim false.
// With no keys, it takes those that are listed.
func newPublished(c *suite.Context, response *httpsig.Message, keys []httpsig.Key) published {
	var set keySet
	_ = json.Unmarshal(response.Body, &set)
	p := published{Context: c, response: response, listed: set.Keys[:min(len(set.Keys), maxListed)], keys: keys}
	for _, jwk := range p.listed {
		for _, algorithm := range httpsig.Algorithms() {
			if key, err := jwk.Key(algorithm); keys == nil && err == nil && key.Public() != nil {
				p.keys = append(p.keys, key)
			}
		}
	}
	signatures, _ := httpsig.Signatures(response)
	for _, signature := range signatures {
		s := signed{Context: c, Signature: signature, message: response}
		base, _ := httpsig.Base(response, signature.Input, nil)
		at := slices.IndexFunc(p.keys, func(k httpsig.Key) bool { return k.Verify(base, signature.Value) })
		if at < 0 {
			at = slices.IndexFunc(p.keys, func(k httpsig.Key) bool { return signature.Params.Get("keyid") == thumbprintOf(k) })
		}
		if at >= 0 {
			s.key = p.keys[at]
		}
		p.signatures = append(p.signatures, s)
	}
	return p
}

// maxListed is the most keys that the reference reads in one set.
const maxListed = 64

func unless(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (p published) header(name string) string {
	return strings.Join(p.response.Header.Values(name), ", ")
}

func (p published) status() error {
	if to := p.header("Location"); to != "" && p.response.Status != http.StatusOK {
		return fmt.Errorf("it has the status %d, and leads to %.200q", p.response.Status, forge.WithoutQuery(to))
	}
	return unless(p.response.Status == http.StatusOK, "it has the status %d", p.response.Status)
}

func (p published) overTLS() error {
	asked := p.response.Request
	return unless(asked.Scheme == "https" || isLoopback(strings.Join(asked.Header.Values("Host"), "")), "it was fetched over http")
}

// elsewhere is an error for a key set that is known not to be an origin's directory. Less is demanded of one.
func (p published) elsewhere() error {
	if asked := p.response.Request; asked != nil && forge.WithoutQuery(asked.Target) != ref.DirectoryPath {
		return fmt.Errorf("it is at %.200q", forge.WithoutQuery(asked.Target))
	}
	return nil
}

func (p published) mediaType() error {
	mediaType, _, _ := mime.ParseMediaType(p.header("Content-Type"))
	isJWKSet := mediaType == "application/jwk-set+json" || mediaType == "application/json"
	return unless(mediaType == ref.DirectoryMediaType || isJWKSet && p.elsewhere() != nil, "it is served as %.100q", p.header("Content-Type"))
}

// privateMaterial is a private member of a JWK, or a private key in PEM.
var privateMaterial = regexp.MustCompile(`("(?:d|p|q|dp|dq|qi|oth|k|priv)")\s*:|(BEGIN [A-Z ]*PRIVATE KEY)`)

func (p published) givesSecretAway() error {
	if found := privateMaterial.FindSubmatch(p.response.Body); found != nil {
		return fmt.Errorf("it has the private part %s%s", found[1], found[2])
	}
	return unless(all(p.secrets, func(secret string) bool { return !strings.Contains(string(p.response.Body), secret) }), "it has a secret")
}

func (p published) unusable() error {
	// A secret has a check of its own.
	if _, err := ref.ParseKeySet(p.response.Body, ref.JWKS); err != nil && (p.givesSecretAway() == nil || p.listed == nil) {
		return err
	}
	verifies := func(jwk httpsig.JWK) bool {
		return (jwk.KeyOps == nil || slices.Contains(jwk.KeyOps, "verify")) &&
			slices.ContainsFunc(p.keys, func(k httpsig.Key) bool { return thumbprintOf(k) == thumbprint(jwk) })
	}
	return unless(slices.ContainsFunc(p.listed, verifies),
		"of its %d keys, none has a type, alg, use and key_ops that let it verify", len(p.listed))
}

func (p published) listsTestKey() error {
	return firstFault(p.listed, func(jwk httpsig.JWK) error {
		return unless(!ref.IsTestKey(thumbprint(jwk)), "it lists %s", thumbprint(jwk))
	})
}

func (p published) otherKid() error {
	return firstFault(p.listed, func(jwk httpsig.JWK) error {
		return unless(jwk.Kid == "" || jwk.Kid == thumbprint(jwk) || p.elsewhere() != nil,
			"the key whose thumbprint is %s has the kid %.100q", cmp.Or(thumbprint(jwk), "unknown"), jwk.Kid)
	})
}

func (p published) otherAlg() error {
	return firstFault(p.listed, func(jwk httpsig.JWK) error {
		isHTTPName := slices.Contains(httpsig.Algorithms(), httpsig.Algorithm(jwk.Alg))
		return unless(jwk.Alg == "" || isHTTPName && !p.Has(isDraft01) || !isHTTPName && !p.Has(isDraft00), "a key has the alg %.100q", jwk.Alg)
	})
}

func (p published) keyDates() error {
	var set struct{ Keys []struct{ Nbf, Exp int64 } }
	_ = json.Unmarshal(p.response.Body, &set) // no draft says what other values mean
	inForce := len(set.Keys) == 0
	for _, key := range set.Keys {
		if forge.InMilliseconds(key.Nbf) || forge.InMilliseconds(key.Exp) {
			return errors.New("a key has nbf or exp in milliseconds")
		}
		inForce = inForce || key.Nbf <= p.Now.Unix() && (key.Exp == 0 || key.Exp > p.Now.Unix())
	}
	return unless(inForce, "by nbf and exp, no key is in force at %d", p.Now.Unix())
}

func (p published) unsignedKey() error {
	return firstFault(p.keys, func(k httpsig.Key) error {
		signedIt := slices.ContainsFunc(p.signatures, func(s signed) bool { return thumbprintOf(s.key) == thumbprintOf(k) })
		return unless(signedIt, "the key %s has not signed it", thumbprintOf(k))
	})
}

func (p published) unreadableSignatures() error {
	if _, err := httpsig.Signatures(p.response); !errors.Is(err, httpsig.ErrNoSignature) {
		return err
	}
	return nil
}

func (p published) noKeyForCloudflare() error {
	return unless(slices.ContainsFunc(p.signatures, func(s signed) bool { return s.key.Algorithm() == httpsig.Ed25519 && s.coversAskedHost() }),
		"no listed Ed25519 key has signed it for its host")
}

var (
	maxAge  = regexp.MustCompile(`(?i)(?:^|,)\s*(?:max-age|s-maxage)="?(\d{1,10})`)
	noCache = regexp.MustCompile(`(?i)(?:^|,)\s*(no-cache|no-store|private)\s*(?:,|$)`)
)

// cachedFor returns for how many more seconds the most generous cache may serve the response, and whether it says.
func (p published) cachedFor() (seconds int64, stated bool) {
	for _, found := range maxAge.FindAllStringSubmatch(p.header("Cache-Control"), -1) {
		limit, _ := strconv.ParseInt(found[1], 10, 64)
		seconds, stated = max(seconds, limit), true
	}
	if !stated && p.header("Expires") != "" {
		expires, _ := http.ParseTime(p.header("Expires")) // what is no date is in the past
		date, _ := http.ParseTime(p.header("Date"))
		seconds, stated = int64(expires.Sub(cmp.Or(date, p.Now))/time.Second), true
	}
	age, _ := strconv.ParseInt(p.header("Age"), 10, 32)
	return seconds - age, stated
}

func (p published) uncacheable() error {
	seconds, stated := p.cachedFor()
	if found := noCache.FindStringSubmatch(p.header("Cache-Control")); found != nil {
		return fmt.Errorf("its Cache-Control has %s", found[1])
	}
	return cmp.Or(unless(stated, "it has neither max-age nor Expires"), unless(seconds > 0, "it is stale when it arrives"))
}

func (p published) outlivesSignatures() error {
	seconds, _ := p.cachedFor()
	return firstFault(p.signatures, func(s signed) error {
		expires, _ := s.Params.Int("expires")
		left := expires - p.Now.Unix()
		return unless(p.uncacheable() != nil || left <= 0 || left+int64(clockSlack/time.Second) >= seconds,
			"it may be cached for %d s, and the signature %q expires in %d s", seconds, s.Label, left)
	})
}

func (s signed) coversAskedHost() bool {
	return s.Covers("@authority", httpsig.Param{Name: "req", Value: true})
}

func (s signed) inForce() bool {
	created, hasCreated := s.Params.Int("created")
	expires, _ := s.Params.Int("expires")
	return hasCreated && created <= s.Now.Add(clockSlack).Unix() && expires > s.Now.Unix()
}

// thumbprint and thumbprintOf return "" for a key that has none.
func thumbprint(jwk httpsig.JWK) string {
	text, _ := jwk.Thumbprint()
	return text
}

func thumbprintOf(key httpsig.Key) string {
	text, _ := ref.Thumbprint(key)
	return text
}

func firstFault[T any](list []T, fault func(T) error) (err error) {
	for _, item := range list {
		err = cmp.Or(err, fault(item))
	}
	return err
}

func all[T any](list []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(list, func(item T) bool { return !holds(item) })
}
