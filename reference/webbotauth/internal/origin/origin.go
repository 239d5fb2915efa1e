// Package origin parses the scheme, host and port of an HTTP URL, strictly
// enough that no other parser reads the same text as a different host.
package origin

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// The longest name and label that DNS carries.
const maxName, maxLabel = 253, 63

var defaultPorts = map[string]uint16{"http": 80, "https": 443}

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
	if !isName(o.Host) && !isIP(o.Host) {
		return Origin{}, fmt.Errorf("%q is not an ASCII host name or an IP address", host)
	}
	return o, nil
}

// isName reports whether host is a DNS name in lower case.
func isName(host string) bool {
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || len(label) > maxLabel || !only(label, inLabel) || strings.Trim(label, "-") != label {
			return false
		}
	}
	// Resolvers read a name that ends in a number, such as 0x7f.1, as an IPv4 address.
	last := host[strings.LastIndexByte(host, '.')+1:]
	hex, isHex := strings.CutPrefix(last, "0x")
	isNumber := only(last, isDigit) || isHex && only(hex, isHexDigit)
	return len(host) <= maxName && !isNumber
}

func isIP(host string) bool {
	if inner, bracketed := strings.CutPrefix(host, "["); bracketed {
		inner, closed := strings.CutSuffix(inner, "]")
		addr, err := netip.ParseAddr(inner)
		return closed && err == nil && addr.Is6() && addr.Zone() == ""
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.Is4()
}

// only reports whether every byte of s is allowed.
func only(s string, allowed func(byte) bool) bool {
	for i := range len(s) {
		if !allowed(s[i]) {
			return false
		}
	}
	return true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }

func inLabel(c byte) bool { return 'a' <= c && c <= 'z' || isDigit(c) || c == '-' }

// inTarget reports whether RFC 3986 allows c, unescaped, in a path or query.
func inTarget(c byte) bool {
	return inLabel(c) || 'A' <= c && c <= 'Z' || strings.IndexByte("._~!$&'()*+,;=:@/?[]", c) >= 0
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
func ValidTarget(s string) bool {
	for {
		plain, rest, escaped := strings.Cut(s, "%")
		switch {
		case !only(plain, inTarget):
			return false
		case !escaped:
			return true
		case len(rest) < 2 || !only(rest[:2], isHexDigit):
			return false
		}
		s = rest[2:]
	}
}

// IsPublicName reports whether o has the shape of a public website: a name of
// two or more labels, on the default port.
func (o Origin) IsPublicName() bool {
	return isName(o.Host) && strings.Contains(o.Host, ".") && o.Port == defaultPorts[o.Scheme]
}

// String returns the canonical spelling, which omits the scheme's default port.
func (o Origin) String() string {
	if o.Port == defaultPorts[o.Scheme] {
		return o.Scheme + "://" + o.Host
	}
	return o.Scheme + "://" + o.Host + ":" + strconv.Itoa(int(o.Port))
}
