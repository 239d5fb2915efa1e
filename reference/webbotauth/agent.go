package webbotauth

import (
	"net/url"
	"regexp"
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

func (f Form) known() bool { return f == Dictionary || f == Legacy }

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
	// AnyRevision, for a verifier, reads an agent as the revision that gives it a
	// meaning. Both give one to a bare origin, which is read as [Draft00] does: only
	// the host's operator can publish at [DirectoryPath].
	AnyRevision Revision = "any"
)

// Agent is the sender that a signature claims, and where its keys should be.
type Agent struct {
	// URL is the claim in canonical form: normalized as in RFC 3986, without query
	// or fragment. A bare origin has no slash after it. Except under [Draft01], that
	// names the origin's directory, however it was claimed, and nothing else: a set
	// served at the root keeps its slash.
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
	return agentMember{f.form, claim, item.Params}, nil
}

func (m agentMember) agent(p *Policy) (Agent, error) {
	kind, err := m.discoveryType(p)
	if err != nil {
		return Agent{}, err
	}
	u, err := parseAgentURL(m.url, MalformedAgent)
	switch {
	case err != nil:
		return Agent{}, err
	case p.PublicOriginsOnly && !u.origin.IsPublicName():
		return Agent{}, refuse(MalformedAgent, "%q is not a host name on port 443", m.url)
	case kind == typeKeySet, kind == typeEither && !u.isBareOrigin() && !p.PublicOriginsOnly:
		return u.keySet(p.Revision), nil
	case !u.isBareOrigin():
		return Agent{}, refuse(MalformedAgent, "%q is not a bare origin", m.url)
	}
	agent := Agent{URL: u.origin.String(), KeysURL: u.origin.String() + DirectoryPath, Format: JWKS}
	if p.StrictKeySets {
		agent.Format = Directory00
		if m.form == Legacy {
			agent.Format = JOSE
		}
	}
	return agent, nil
}

// The ways in which an agent's URL leads to its keys.
const (
	typeDirectory httpsfv.Token = "directory"
	typeKeySet    httpsfv.Token = "jwks_uri"
	// typeEither is that of a member without parameters, which both revisions can send.
	typeEither httpsfv.Token = ""
)

func (m agentMember) discoveryType(p *Policy) (httpsfv.Token, error) {
	names := m.parameters.Names()
	value, stated := m.parameters.Get("type")
	kind, isToken := value.(httpsfv.Token)
	switch {
	case p.Revision == Draft01 && len(names) > 0:
		return "", refuse(UnsupportedDiscoveryType, "draft -01 ignores an agent with parameters, and this one has %q", names[0])
	case p.Revision == Draft01:
		return typeKeySet, nil
	case p.Revision == AnyRevision && len(names) == 0:
		return typeEither, nil
	case !stated:
		return typeDirectory, nil
	case !isToken:
		return "", refuse(MalformedAgent, "the agent's type is not a Token")
	case kind == typeDirectory, kind == typeKeySet && !p.PublicOriginsOnly:
		return kind, nil
	}
	return "", refuse(UnsupportedDiscoveryType, "agents of type %s are not supported", kind)
}

// writeAgentField returns the Signature-Agent that a signer sends.
func writeAgentField(agent, label string, form Form, revision Revision) (string, error) {
	u, err := parseAgentURL(agent, InvalidAgent)
	if err != nil {
		return "", err
	}
	member := httpsfv.NewItem(u.origin.String())
	if !u.isBareOrigin() {
		member.Value = u.origin.String() + u.target
		if revision == Draft00 {
			if form == Legacy {
				return "", refuse(InvalidAgent, "the legacy form needs a bare origin, not %q", agent)
			}
			member.Params.Add("type", typeKeySet)
		}
	}
	members := httpsfv.NewDictionary()
	members.Add(label, member)
	field, err := httpsfv.Marshal(members)
	if err != nil {
		return "", refuse(InvalidLabel, "the label %q is not a Dictionary key: %w", label, err)
	}
	if form == Legacy {
		return strings.TrimPrefix(field, label+"="), nil
	}
	return field, nil
}

// agentURL is an https URL.
type agentURL struct {
	origin origin.Origin
	// target is all that follows the origin, as it was written.
	target string
}

// parseAgentURL fails with the given reason, or with [ResourceLimit].
func parseAgentURL(text string, malformed Reason) (agentURL, error) {
	if len(text) > maxAgentURL {
		return agentURL{}, refuse(ResourceLimit, "the agent's URL is longer than %d bytes", maxAgentURL)
	}
	at, target, err := origin.Split(text)
	if err != nil {
		return agentURL{}, &Error{malformed, err}
	}
	if at.Scheme != "https" || !origin.ValidTarget(strings.Replace(target, "#", "", 1)) {
		return agentURL{}, refuse(malformed, "%q is not an https URL", text)
	}
	return agentURL{at, target}, nil
}

func (u agentURL) isBareOrigin() bool { return u.target == "" || u.target == "/" }

// keySet returns the agent whose JWK Set is at u itself.
func (u agentURL) keySet(revision Revision) Agent {
	target, _, _ := strings.Cut(u.target, "#")
	written, _, _ := strings.Cut(target, "?")
	path, query := normalPath(written), target[len(written):]
	agent := Agent{URL: u.origin.String() + path, KeysURL: u.origin.String() + path + query, Format: JWKS}
	// The bare origin names one set. Where that is its directory, whoever can make
	// the home page answer with some keys must not be given the name.
	if revision == Draft01 && path == "/" || revision != Draft01 && path+query == DirectoryPath {
		agent.URL = u.origin.String()
	}
	return agent
}

var escape = regexp.MustCompile(`%..`)

// normalPath applies RFC 3986, sections 6.2.2 and 6.2.3, to a valid path.
func normalPath(path string) string {
	path = escape.ReplaceAllStringFunc(path, func(escaped string) string {
		plain, _ := url.PathUnescape(escaped)
		return strings.ReplaceAll(url.QueryEscape(plain), "+", "%20") // It escapes all but the unreserved.
	})
	plain, _ := url.PathUnescape(path)
	root := url.URL{Path: "/"}
	return root.ResolveReference(&url.URL{Path: plain, RawPath: path}).EscapedPath()
}

// identifier returns the name by which the drafts know the agent.
func (a Agent) identifier() string {
	name, _, _ := strings.Cut(a.KeysURL, "?")
	return name
}
