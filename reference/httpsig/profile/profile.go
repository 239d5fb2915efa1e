// Package profile verifies and signs requests by an application profile of RFC 9421.
//
// The RFC says how a signature is made. A profile says what it must cover and carry:
//
//	name: shop
//	covers: ["@method", "@target-uri"]
//	covers-with-body: [content-digest]
//	requires: [created, keyid]
//	algorithms: [ed25519]
//	max-age: 5m
//	nonce: once
//
// [Load] reads such a file, or one of the profiles that [Names] lists. A [Verifier]
// guards a server by it, and a [Signer] signs a client's requests.
// [Profile.Violations] lists every demand that a signature breaks.
package profile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/reference/httpsig"
)

// Profile is what an application demands of a signed request. What it does not mention is left to each server.
type Profile struct {
	Name string `yaml:"name"`
	// Source says where the demands come from. Sources says so for single ones.
	Source string `yaml:"source,omitempty"`

	// Covers lists the components that every signature covers. The next three lists apply to a
	// request with a body, to one with a query, and to each of their fields that is sent.
	Covers          []string `yaml:"covers,omitempty,flow"`
	CoversWithBody  []string `yaml:"covers-with-body,omitempty,flow"`
	CoversWithQuery []string `yaml:"covers-with-query,omitempty,flow"`
	CoversIfSent    []string `yaml:"covers-if-sent,omitempty,flow"`

	// Requires and Forbids name signature parameters.
	Requires []string `yaml:"requires,omitempty,flow"`
	Forbids  []string `yaml:"forbids,omitempty,flow"`

	// A server takes each of Algorithms and Digests, and no other. With no Digests, it takes SHA-256 or SHA-512.
	Algorithms []httpsig.Algorithm `yaml:"algorithms,flow"`
	Digests    []string            `yaml:"digests,omitempty,flow"`

	// KeyID is the form of keyid: [KeyIDName] if empty. Keys is the document in which a server finds a key, if any.
	KeyID string `yaml:"keyid,omitempty"`
	Keys  string `yaml:"keys,omitempty"`

	// Label and Tag, where set, are required.
	Label string `yaml:"label,omitempty"`
	Tag   string `yaml:"tag,omitempty"`

	// MaxAge limits the time since created, and MaxLifetime that from created to expires.
	MaxAge      Limit         `yaml:"max-age,omitempty"`
	MaxLifetime time.Duration `yaml:"max-lifetime,omitempty"`
	// Expires may be [Enforced], Nonce may be [Once], and Signatures may be [Any].
	Expires    string `yaml:"expires,omitempty"`
	Nonce      string `yaml:"nonce,omitempty"`
	Signatures string `yaml:"signatures,omitempty"`

	// Should lists the demands that a server is only advised to enforce, and Open those that bind only signers.
	Should  []Demand          `yaml:"should,omitempty,flow"`
	Open    []Demand          `yaml:"open,omitempty,flow"`
	Sources map[Demand]string `yaml:"sources,omitempty"`

	// Requests are valid ones, not yet signed, for tests to start from.
	Requests []Request `yaml:"requests,omitempty"`

	// lines holds the line of each key in the file.
	lines map[string]int
}

// The values of a profile's keys that take a word.
const (
	KeyIDName       = "name"       // any text
	KeyIDURL        = "url"        // the URL of the key
	KeyIDThumbprint = "thumbprint" // that of RFC 7638

	KeysActor  = "actor"  // an ActivityPub actor
	KeysWallet = "wallet" // a wallet address, with its jwks.json
	KeysUCP    = "ucp"    // a UCP profile

	// Enforced refuses a signature once its expires parameter has passed.
	Enforced = "enforced"
	// Once has signers send a nonce, and servers refuse one that they have seen.
	Once = "once"
	// Any makes one good signature enough, wherever it stands among others.
	Any = "any"
)

// Limit is a time that each server chooses, from Least to Most. A file gives one duration, or the two as a list.
type Limit struct{ Least, Most time.Duration }

// Request is a sample of a valid request. In its path, header values and body, {id} stands for a
// UUID that is new in each request, and {signer} for the URL of the signer's document of keys.
type Request struct {
	Method  string            `yaml:"method"`
	Path    string            `yaml:"path"`
	Headers map[string]string `yaml:"headers,omitempty"`
	Body    string            `yaml:"body,omitempty"`
}

// Demand is a key of a profile that asks something of a signature.
type Demand string

// The demands.
const (
	Covers          Demand = "covers"
	CoversWithBody  Demand = "covers-with-body"
	CoversWithQuery Demand = "covers-with-query"
	CoversIfSent    Demand = "covers-if-sent"
	Requires        Demand = "requires"
	Forbids         Demand = "forbids"
	Algorithms      Demand = "algorithms"
	Digests         Demand = "digests"
	KeyID           Demand = "keyid"
	Label           Demand = "label"
	Tag             Demand = "tag"
	MaxAge          Demand = "max-age"
	MaxLifetime     Demand = "max-lifetime"
	Expires         Demand = "expires"
	Nonce           Demand = "nonce"
	Signatures      Demand = "signatures"
)

// Demands returns every demand that a profile can make.
func Demands() []Demand {
	return []Demand{
		Covers, CoversWithBody, CoversWithQuery, CoversIfSent, Requires, Forbids, Algorithms, Digests,
		KeyID, Label, Tag, MaxAge, MaxLifetime, Expires, Nonce, Signatures,
	}
}

// SourceOf says where a demand comes from.
func (p *Profile) SourceOf(d Demand) string {
	return cmp.Or(p.Sources[d], p.Source, "the profile "+p.Name)
}

// Line returns the line on which the profile's file makes a demand, or 0.
func (p *Profile) Line(d Demand) int { return p.lines[string(d)] }

// coverage is a component that a request's signature must cover, and the demand that says so.
type coverage struct {
	demand Demand
	name   string
}

func (p *Profile) coverage(m *httpsig.Message) (required []coverage) {
	add := func(d Demand, applies bool, names ...string) {
		for _, name := range names {
			if applies && !slices.ContainsFunc(required, func(c coverage) bool { return c.name == name }) {
				required = append(required, coverage{d, name})
			}
		}
	}
	add(Covers, true, p.Covers...)
	add(CoversWithQuery, strings.Contains(m.Target, "?"), p.CoversWithQuery...)
	for _, name := range p.CoversIfSent {
		add(CoversIfSent, m.Header.Values(name) != nil, name)
	}
	add(CoversWithBody, len(m.Body) > 0, p.CoversWithBody...)
	return required
}
