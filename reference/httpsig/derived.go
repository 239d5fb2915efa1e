package httpsig

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// ofRequest names the derived components of a request.
var ofRequest = []string{
	"@method", "@target-uri", "@authority", "@scheme", "@request-target", "@path", "@query", "@query-param",
}

// derive returns the value of a derived component (section 2.2).
func (v *view) derive(s selector) (string, error) {
	switch {
	case s.name == "@status":
		return v.status()
	case !slices.Contains(ofRequest, s.name):
		return "", refuse(ErrUnknownComponent, "no such derived component is registered")
	case v.IsResponse():
		return "", refuse(ErrInvalidComponent, "a response can cover it only with req")
	}
	if v.target == nil {
		t, err := v.parseTarget()
		if err != nil {
			return "", err
		}
		v.target = &t
	}
	switch t := *v.target; s.name {
	case "@method":
		return present(v.Method, "method")
	case "@target-uri":
		return v.targetURI(t)
	case "@authority":
		return v.normalAuthority(t)
	case "@scheme":
		return present(t.scheme, "scheme")
	case "@request-target":
		return v.Target, nil
	case "@path":
		return cmp.Or(t.path, "/"), nil
	case "@query":
		return cmp.Or(t.query, "?"), nil
	}
	return v.queryParam(s.member)
}

func present(value, what string) (string, error) {
	if value == "" {
		return "", refuse(ErrMissingComponent, "the request has no %s", what)
	}
	return value, nil
}

func (m *Message) status() (string, error) {
	if !m.IsResponse() {
		return "", refuse(ErrInvalidComponent, "a request has no status")
	}
	if m.Status < 100 || m.Status > 999 {
		return "", refuse(ErrInvalidValue, "status %d does not have three digits", m.Status)
	}
	return strconv.Itoa(m.Status), nil
}

// target is a request target cut into its parts, with no escape decoded and no dot
// segment removed. The scheme is lowercase, and a query includes its "?".
type target struct {
	scheme, authority, path, query string
}

// parseTarget reads the four forms of RFC 9112 section 3.2.
func (m *Message) parseTarget() (target, error) {
	t, rest := target{scheme: m.Scheme}, m.Target
	switch {
	case strings.Contains(rest, "#"):
		return t, refuse(ErrInvalidValue, "the request target has a fragment")
	case strings.HasPrefix(rest, "/"):
	case rest == "*":
		rest = ""
	case m.Method == http.MethodConnect && rest != "":
		t.authority, rest = rest, ""
	default:
		t.scheme, rest, _ = strings.Cut(rest, "://")
		t.authority, rest = cutBefore(rest, "/?")
		if t.scheme == "" || t.authority == "" || strings.ContainsAny(t.scheme, ":/?") {
			return t, refuse(ErrInvalidValue, "the request target is not a path, an absolute URI, an authority or *")
		}
	}
	t.scheme = lowerASCII(t.scheme)
	t.path, t.query = cutBefore(rest, "?")
	return t, nil
}

// cutBefore splits text in front of the first of some characters.
func cutBefore(text, characters string) (before, rest string) {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// lowerASCII lowers only A to Z. Unicode's rules would turn other letters, which must
// be refused, into ASCII ones.
func lowerASCII(text string) string {
	lower := append(make([]byte, 0, 64), text...)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] = c - 'A' + 'a'
		}
	}
	if string(lower) == text {
		return text
	}
	return string(lower)
}

// authority returns the authority as it was sent.
func (m *Message) authority(t target) (string, error) {
	if t.authority == "" {
		hosts := m.Header.Values("host")
		if len(hosts) > 1 {
			return "", refuse(ErrInvalidValue, "the request has %d Host fields", len(hosts))
		}
		t.authority = strings.Join(hosts, "")
	}
	// Any of these would let one target URI pass for another.
	if strings.ContainsAny(t.authority, `/?#@\`) {
		return "", refuse(ErrInvalidValue, "the authority is not a host and an optional port")
	}
	return present(t.authority, "authority")
}

var defaultPorts = map[string]string{"http": ":80", "https": ":443", "ws": ":80", "wss": ":443"}

// normalAuthority lowers the host and drops an empty or default port (RFC 9110 section 4.2.3).
func (m *Message) normalAuthority(t target) (string, error) {
	authority, err := m.authority(t)
	if host, ok := strings.CutSuffix(authority, ":"); ok {
		return lowerASCII(host), err
	}
	return lowerASCII(strings.TrimSuffix(authority, defaultPorts[t.scheme])), err
}

// targetURI assembles the URI as RFC 9112 section 3.3 does, without normalizing it.
func (m *Message) targetURI(t target) (string, error) {
	authority, err := m.authority(t)
	if err != nil {
		return "", err
	}
	if t.authority != "" && m.Method != http.MethodConnect {
		return m.Target, nil
	}
	scheme, err := present(t.scheme, "scheme")
	return scheme + "://" + authority + t.path + t.query, err
}
