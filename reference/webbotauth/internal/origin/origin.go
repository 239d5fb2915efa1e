// Package origin parses the scheme, host and port of an HTTP URL, strictly
// enough that no other parser reads the same text as a different host.
package origin

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// maxName is the longest name that DNS carries.
const maxName = 253

var (
	name = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	// numeric matches names such as 0x7f.1, which resolvers read as IPv4 addresses.
	numeric = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)
	target  = regexp.MustCompile(`^([A-Za-z0-9._~!$&'()*+,;=:@/?\[\]-]|%[0-9A-Fa-f]{2})*$`)

	defaultPorts = map[string]uint16{"http": 80, "https": 443}
)

// Origin is comparable: two spellings of one origin are equal.
type Origin struct {
	Scheme string // "http" or "https"
	Host   string // in lower case; an IPv6 address keeps its brackets
	Port   uint16 // never zero
}

// New returns the origin of a scheme and an authority without user information.
func New(scheme, authority string) (Origin, error) {
	o := Origin{Scheme: strings.ToLower(scheme)}
	if o.Port = defaultPorts[o.Scheme]; o.Port == 0 {
		return Origin{}, fmt.Errorf("scheme %q is not http or https", scheme)
	}
	host := authority
	if colon := strings.LastIndexByte(authority, ':'); colon > strings.LastIndexByte(authority, ']') {
		port, err := strconv.ParseUint(authority[colon+1:], 10, 16)
		if err != nil || port == 0 {
			return Origin{}, fmt.Errorf("%q has no port from 1 to 65535 after its colon", authority)
		}
		host, o.Port = authority[:colon], uint16(port)
	}
	o.Host = strings.Map(lowerASCII, host)
	if !o.IsIP() && (len(o.Host) > maxName || !name.MatchString(o.Host) || numeric.MatchString(o.Host)) {
		return Origin{}, fmt.Errorf("%q is not an ASCII host name or an IP address", host)
	}
	return o, nil
}

// lowerASCII leaves the Kelvin sign alone, which [strings.ToLower] turns into k.
func lowerASCII(r rune) rune {
	if 'A' <= r && r <= 'Z' {
		return r + 'a' - 'A'
	}
	return r
}

// Split returns the origin of an absolute URL and the text that follows it.
func Split(url string) (o Origin, rest string, err error) {
	scheme, authority, ok := strings.Cut(url, "://")
	if !ok {
		return Origin{}, "", fmt.Errorf("%q is not an absolute URL", url)
	}
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority, rest = authority[:end], authority[end:]
	}
	o, err = New(scheme, authority)
	return o, rest, err
}

// Parse reads a URL that is an origin and at most a slash.
func Parse(url string) (Origin, error) {
	o, rest, err := Split(url)
	if err == nil && rest != "" && rest != "/" {
		return Origin{}, fmt.Errorf("%q is not a bare origin: %q follows it", url, rest)
	}
	return o, err
}

// ParseSet parses each of a list of origins.
func ParseSet(urls []string) (map[Origin]bool, error) {
	set := make(map[Origin]bool, len(urls))
	for _, url := range urls {
		o, err := Parse(url)
		if err != nil {
			return nil, err
		}
		set[o] = true
	}
	return set, nil
}

// ValidTarget reports whether s holds only what RFC 3986 allows in a path and query.
func ValidTarget(s string) bool { return target.MatchString(s) }

// IsIP reports whether the host is an IP address.
func (o Origin) IsIP() bool {
	if inner, bracketed := strings.CutPrefix(o.Host, "["); bracketed {
		inner, closed := strings.CutSuffix(inner, "]")
		addr, err := netip.ParseAddr(inner)
		return closed && err == nil && addr.Is6() && addr.Zone() == ""
	}
	addr, err := netip.ParseAddr(o.Host)
	return err == nil && addr.Is4()
}

// IsPublicName reports whether o has the shape of a public website: a name of
// two or more labels, on the default port.
func (o Origin) IsPublicName() bool {
	return !o.IsIP() && strings.Contains(o.Host, ".") && o.Port == defaultPorts[o.Scheme]
}

// String returns the canonical spelling, which omits the scheme's default port.
func (o Origin) String() string {
	if o.Port == defaultPorts[o.Scheme] {
		return o.Scheme + "://" + o.Host
	}
	return o.Scheme + "://" + o.Host + ":" + strconv.Itoa(int(o.Port))
}
