package middleware

import (
	"fmt"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/webbotauth/internal/origin"
)

// Rejection says why a request's target URI cannot be rebuilt. The values are
// spelled as @agentsig/core spells them. net/http itself answers 400 to
// malformed header lines and to a repeated Host.
type Rejection string

// The rejections, in the order of their checks.
const (
	RequestUnsupported  Rejection = "request-unsupported"
	RequestMalformed    Rejection = "request-malformed"
	HostMissing         Rejection = "host-missing"
	PeerUntrusted       Rejection = "ingress-peer-untrusted"
	FamiliesMixed       Rejection = "forwarding-families-mixed"
	ForwardingMissing   Rejection = "forwarding-missing"
	ForwardingChain     Rejection = "forwarding-chain-rejected"
	ForwardingMalformed Rejection = "forwarding-malformed"
	PortInconsistent    Rejection = "forwarding-port-inconsistent"
	HTTPSRequired       Rejection = "ingress-https-required"
	OriginDisallowed    Rejection = "origin-disallowed"
)

// Family is the set of fields in which a proxy reports the original request.
type Family string

// The two families.
const (
	Forwarded  Family = "forwarded"   // RFC 7239
	XForwarded Family = "x-forwarded" // X-Forwarded-Host, -Proto, -Port and -For
)

// Ingress describes the one proxy in front of the server. That proxy must
// replace the forwarding fields that a client sends, never append to them.
type Ingress struct {
	// Peers are the proxy's addresses. Any other peer is rejected.
	Peers  []netip.Prefix
	Family Family
}

// view is the request as the client addressed it.
type view struct {
	scheme, authority string
	port              string // from X-Forwarded-Port
	client            string
}

// locate returns the scheme and authority that the client signed, if they are one of origins.
func locate(r *http.Request, ingress *Ingress, origins map[origin.Origin]bool) (view, Rejection) {
	target := requestTarget(r)
	switch {
	case r.Method == http.MethodConnect || !strings.HasPrefix(target, "/"):
		return view{}, RequestUnsupported
	case !wellFormed(target):
		return view{}, RequestMalformed
	case r.Host == "":
		return view{}, HostMissing
	}
	v := view{scheme: "http", authority: r.Host}
	if r.TLS != nil {
		v.scheme = "https"
	}
	addressed, err := origin.New(v.scheme, v.authority)
	if err != nil {
		return view{}, RequestMalformed
	}
	if ingress != nil {
		var rejection Rejection
		if v, addressed, rejection = ingress.original(r); rejection != "" {
			return view{}, rejection
		}
	}
	if !origins[addressed] {
		return view{}, OriginDisallowed
	}
	return v, ""
}

// wellFormed holds a target to RFC 3986, but for what browsers and HTTP libraries send
// unescaped: | and ^ in a path, and any visible character in a query.
func wellFormed(target string) bool {
	path, query, _ := strings.Cut(target, "?")
	return origin.ValidTarget(unescapedInPath.Replace(path)) &&
		!strings.ContainsFunc(query, func(c rune) bool { return c <= ' ' || c > '~' || c == '#' })
}

var unescapedInPath = strings.NewReplacer("|", "_", "^", "_")

// requestTarget returns the target as it arrived, before any router rewrote the URL.
func requestTarget(r *http.Request) string {
	if r.RequestURI != "" {
		return r.RequestURI
	}
	return r.URL.RequestURI()
}

func (in *Ingress) validate() error {
	if len(in.Peers) == 0 || slices.ContainsFunc(in.Peers, func(p netip.Prefix) bool { return !p.IsValid() }) {
		return fmt.Errorf("a trusted ingress needs the addresses of its peers, not %v", in.Peers)
	}
	if in.Family != Forwarded && in.Family != XForwarded {
		return fmt.Errorf("ingress family %q is not %q or %q", in.Family, Forwarded, XForwarded)
	}
	return nil
}

func (in *Ingress) original(r *http.Request) (view, origin.Origin, Rejection) {
	peer, err := netip.ParseAddrPort(r.RemoteAddr)
	if err != nil || !slices.ContainsFunc(in.Peers, func(p netip.Prefix) bool { return p.Contains(peer.Addr()) }) {
		return view{}, origin.Origin{}, PeerUntrusted
	}
	read := readForwarded
	if in.Family == XForwarded {
		read = readXForwarded
	}
	v, rejection := read(r.Header)
	if rejection != "" {
		return view{}, origin.Origin{}, rejection
	}
	addressed, err := origin.New("https", v.authority)
	switch {
	case v.scheme == "" || v.authority == "":
		rejection = ForwardingMissing
	case err != nil:
		rejection = RequestMalformed
	case v.port != "" && v.port != strconv.Itoa(int(addressed.Port)):
		rejection = PortInconsistent
	case v.scheme != "https":
		rejection = HTTPSRequired
	}
	return v, addressed, rejection
}

// single returns a forwarding field that one hop wrote, or "" if it is absent.
func single(h http.Header, name string) (string, Rejection) {
	lines := h.Values(name)
	switch {
	case len(lines) == 0:
		return "", ""
	case len(lines) > 1 || strings.Contains(lines[0], ","):
		return "", ForwardingChain
	case lines[0] == "":
		return "", ForwardingMalformed
	}
	return lines[0], ""
}

func readXForwarded(h http.Header) (view, Rejection) {
	if len(h.Values("Forwarded")) > 0 {
		return view{}, FamiliesMixed
	}
	var v view
	for _, field := range v.xFields() {
		var rejection Rejection
		if *field.value, rejection = single(h, field.name); rejection != "" {
			return view{}, rejection
		}
	}
	if port, err := strconv.ParseUint(v.port, 10, 16); v.port != "" && (err != nil || port == 0) {
		return view{}, ForwardingMalformed
	}
	if addr, err := netip.ParseAddr(v.client); v.client != "" && (err != nil || addr.WithZone("").String() != v.client) {
		return view{}, ForwardingMalformed
	}
	return v, ""
}

type xField struct {
	name  string
	value *string
}

func (v *view) xFields() []xField {
	return []xField{
		{"X-Forwarded-Host", &v.authority}, {"X-Forwarded-Proto", &v.scheme},
		{"X-Forwarded-Port", &v.port}, {"X-Forwarded-For", &v.client},
	}
}

var (
	// pair is an RFC 7239 parameter. No value that we accept needs an escape.
	pair = regexp.MustCompile(`^([A-Za-z]+)=(?:([\w!#$%&'*+.^|~-]+)|"([^"\\]+)")$`)
	node = regexp.MustCompile(`^(?:unknown|_[\w.-]+|([0-9.]+)|\[([0-9a-fA-F.]*:[0-9a-fA-F:.]*)\])(?::(?:[0-9]{1,5}|_[\w.-]+))?$`)
)

func readForwarded(h http.Header) (view, Rejection) {
	var v view
	if slices.ContainsFunc(v.xFields(), func(f xField) bool { return len(h.Values(f.name)) > 0 }) {
		return view{}, FamiliesMixed
	}
	element, rejection := single(h, "Forwarded")
	if element == "" {
		return view{}, rejection
	}
	var by string
	parameters := map[string]*string{"host": &v.authority, "proto": &v.scheme, "for": &v.client, "by": &by}
	for text := range strings.SplitSeq(element, ";") {
		match := pair.FindStringSubmatch(text)
		if match == nil {
			return view{}, ForwardingMalformed
		}
		value := parameters[strings.ToLower(match[1])]
		if value == nil || *value != "" {
			return view{}, ForwardingMalformed
		}
		*value = match[2] + match[3]
	}
	if v.client != "" && !validNode(v.client) || by != "" && !validNode(by) {
		return view{}, ForwardingMalformed
	}
	return v, ""
}

func validNode(text string) bool {
	match := node.FindStringSubmatch(text)
	if match == nil {
		return false
	}
	address := match[1] + match[2]
	_, err := netip.ParseAddr(address)
	return address == "" || err == nil
}
