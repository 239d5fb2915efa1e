package webbotauth

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/dunglas/httpsfv"

	"github.com/gtp-conform/gtp-conform/reference/internal/sfv"
	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/origin"
)

// FieldAgent is the field that names a signature's agent.
const FieldAgent = "Signature-Agent"

const agentComponent, digestComponent = "signature-agent", "content-digest"

// maxAgentURL is the longest URL that servers reliably accept.
const maxAgentURL = 2048

// Form is a syntax of the Signature-Agent field. The values are the names of
// @agentsig/core's profiles.
type Form string

// The two forms.
const (
	// Dictionary is the drafts' form: sig1="https://agent.example".
	Dictionary Form = "ietf-wg-protocol-00"
	// Legacy is the older form, which Cloudflare verifies: "https://agent.example".
	Legacy Form = "cloudflare-docs-2026-07-01"
)

// Revision is a revision of draft-ietf-webbotauth-httpsig-protocol. They differ
// in where an agent's keys are.
type Revision string

// The revisions.
const (
	// Draft00 reads an agent as an origin with keys at [DirectoryPath], or, with
	// the parameter type=jwks_uri, as the URL of a JWK Set.
	Draft00 Revision = "00"
	// Draft01 reads every agent as the URL of a JWK Set.
	Draft01 Revision = "01"
)

// Agent is the sender that a signature claims, and where its keys should be.
type Agent struct {
	// URL is the claim in canonical form: normalized as in RFC 3986, without
	// query or fragment, and without the slash after a bare origin.
	URL string
	// KeysURL is the URL to fetch. Its path is normalized too: a host may serve
	// /mine/../yours from "mine", and those keys must not speak for "yours".
	KeysURL string
	// Format is how to read what is there.
	Format KeyFormat
}

// ParseAgent returns the agent that a Signature-Agent field holds under a
// label; the legacy form needs none. Its errors are of type [*Error].
func ParseAgent(field, label string, revision Revision) (Agent, error) {
	parsed, err := parseAgentField([]string{field})
	if err != nil {
		return Agent{}, err
	}
	member, err := parsed.member(label)
	if err != nil {
		return Agent{}, err
	}
	return member.agent(&Policy{Revision: revision})
}

// agentField is a parsed Signature-Agent field. The legacy form has one member.
type agentField struct {
	form    Form
	members *httpsfv.Dictionary
}

const legacyMember = "agent"

// parseAgentField picks the grammar by the first character and never tries the other.
func parseAgentField(lines []string) (agentField, error) {
	form, text := Dictionary, strings.Join(lines, ", ")
	if strings.HasPrefix(text, `"`) {
		form, text = Legacy, legacyMember+"="+text
	}
	members, repeats, err := sfv.ParseDictionary([]string{text})
	switch {
	case err != nil:
		return agentField{}, refuse(MalformedAgent, "Signature-Agent is not a Dictionary or one String: %w", err)
	case len(members.Names()) == 0:
		return agentField{}, refuse(MalformedAgent, "Signature-Agent is missing or empty")
	case repeats.Member || repeats.Param || form == Legacy && len(members.Names()) > 1:
		return agentField{}, refuse(MalformedAgent, "Signature-Agent repeats a member or a parameter")
	}
	return agentField{form, members}, nil
}

// agentMember is one claim in the field.
type agentMember struct {
	form       Form
	url        string
	parameters *httpsfv.Params
}

func (f agentField) member(name string) (agentMember, error) {
	if f.form == Legacy {
		name = legacyMember
	}
	member, ok := f.members.Get(name)
	if !ok {
		return agentMember{}, refuse(AgentLabelMismatch, "Signature-Agent has no member %q", name)
	}
	item, _ := member.(httpsfv.Item)
	claim, ok := item.Value.(string)
	if !ok {
		return agentMember{}, refuse(MalformedAgent, "the Signature-Agent member %q is not a String", name)
	}
	if len(claim) > maxAgentURL {
		return agentMember{}, refuse(ResourceLimit, "the agent's URL is longer than %d bytes", maxAgentURL)
	}
	return agentMember{f.form, claim, item.Params}, nil
}

func (m agentMember) agent(p *Policy) (Agent, error) {
	wellKnown, err := m.usesWellKnownPath(p)
	if err != nil {
		return Agent{}, err
	}
	at, target, err := splitAgentURL(m.url)
	switch {
	case err != nil:
		return Agent{}, &Error{MalformedAgent, err}
	case p.PublicOriginsOnly && !at.IsPublicName():
		return Agent{}, refuse(MalformedAgent, "%q is not a host name on port 443", m.url)
	case !wellKnown:
		name := canonicalURL(at, target)
		return Agent{URL: name, KeysURL: name + queryOf(target), Format: JWKS}, nil
	case target != "" && target != "/":
		return Agent{}, refuse(MalformedAgent, "%q is not a bare origin", m.url)
	case m.form == Legacy:
		return Agent{URL: at.String(), KeysURL: at.String() + DirectoryPath, Format: JWKS}, nil
	}
	return Agent{URL: at.String(), KeysURL: at.String() + DirectoryPath, Format: Directory00}, nil
}

// usesWellKnownPath reads the discovery type, which is never guessed from the URL.
func (m agentMember) usesWellKnownPath(p *Policy) (bool, error) {
	if p.Revision == Draft01 {
		if names := m.parameters.Names(); len(names) > 0 {
			return false, refuse(UnsupportedDiscoveryType, "draft -01 ignores an agent with parameters, and this one has %q", names[0])
		}
		return false, nil
	}
	value, stated := m.parameters.Get("type")
	kind, isToken := value.(httpsfv.Token)
	switch {
	case !stated || kind == "directory":
		return true, nil
	case !isToken:
		return false, refuse(MalformedAgent, "the agent's type is not a Token")
	case kind == "jwks_uri" && !p.PublicOriginsOnly:
		return false, nil
	}
	return false, refuse(UnsupportedDiscoveryType, "agents of type %s are not supported", kind)
}

func splitAgentURL(text string) (at origin.Origin, target string, err error) {
	at, target, err = origin.Split(text)
	if err == nil && (at.Scheme != "https" || !origin.ValidTarget(strings.Replace(target, "#", "", 1))) {
		err = fmt.Errorf("%q is not an https URL", text)
	}
	return at, target, err
}

// queryOf returns a target's query with its "?", or "" if it has none.
func queryOf(target string) string {
	target, _, _ = strings.Cut(target, "#")
	if start := strings.IndexByte(target, '?'); start >= 0 {
		return target[start:]
	}
	return ""
}

var escape = regexp.MustCompile(`%..`)

// canonicalURL applies RFC 3986, sections 6.2.2 and 6.2.3, to a valid target.
func canonicalURL(at origin.Origin, target string) string {
	if end := strings.IndexAny(target, "?#"); end >= 0 {
		target = target[:end]
	}
	target = escape.ReplaceAllStringFunc(target, func(escaped string) string {
		octet, _ := strconv.ParseUint(escaped[1:], 16, 8)
		if plain := string(rune(octet)); url.QueryEscape(plain) == plain {
			return plain
		}
		return strings.ToUpper(escaped)
	})
	path, _ := url.PathUnescape(target)
	if path = new(url.URL).ResolveReference(&url.URL{Path: path, RawPath: target}).EscapedPath(); path == "/" {
		return at.String()
	}
	return at.String() + path
}

// identifier returns the name by which the drafts know the agent.
func (a Agent) identifier() string {
	if strings.TrimSuffix(a.KeysURL, DirectoryPath) == a.URL {
		return a.KeysURL
	}
	return a.URL
}
