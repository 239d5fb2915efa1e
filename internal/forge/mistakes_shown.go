package forge

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Shown returns the mistakes that only a capture can suggest: that what was signed is the
// URL which the client was asked for, or the request as its own headers say it was before a proxy.
func Shown(c suite.Capture) (shown Mistakes) {
	if c.Asked != nil {
		asked := splitURL(c.Asked.Target)
		shown = append(shown, respelt("signed before the URL was normalised", func(a *address) {
			a.host, a.path, a.query = asked.host, asked.path, asked.query
		}), Mistake{
			Name: "signed the URL's fragment, which is never sent", Fix: "cut the URL at its # before signing",
			Base: onURL(func(a *address) { a.fragment = asked.fragment }),
		})
	}
	if c.Request != nil {
		for _, h := range c.Request.Headers {
			shown = append(shown, beforeProxy(h.Name, strings.TrimSpace(h.Value))...)
		}
	}
	return shown[:min(len(shown), maxShown)]
}

// maxShown is several times what a chain of proxies leaves.
const maxShown = 40

// forwarded lists the headers in which proxies record each part of the request that they received.
var forwarded = []struct {
	part    string
	headers []string
	// member, if set, finds the part among others in one header.
	member  *regexp.Regexp
	restore func(a *address, was string)
}{
	{"scheme", []string{"forwarded"}, regexp.MustCompile(`(?i)\bproto="?(\w+)`), setScheme},
	{"scheme", []string{"cf-visitor"}, regexp.MustCompile(`"scheme":\s*"(\w+)`), setScheme},
	{"scheme", []string{"x-forwarded-ssl", "front-end-https"}, regexp.MustCompile(`(?i)^(on)$`), func(a *address, _ string) { a.scheme = "https" }},
	{"scheme", []string{
		"x-forwarded-proto", "x-forwarded-protocol", "x-forwarded-scheme", "x-original-proto", "x-scheme", "x-url-scheme",
		"cloudfront-forwarded-proto",
	}, listed, setScheme},
	{"host", []string{"forwarded"}, regexp.MustCompile(`(?i)\bhost="?([^";,\s]+)`), setHost},
	{"host", []string{"x-forwarded-host", "x-forwarded-server", "x-original-host", "x-host", "x-envoy-original-host"}, listed, setHost},
	{"port", []string{"x-forwarded-port"}, listed, func(a *address, was string) {
		a.host = strings.TrimSuffix(strings.TrimSuffix(a.host, ":"+a.port())+":"+was, defaultPorts[a.scheme])
	}},
	{"path prefix", []string{"x-forwarded-prefix", "x-script-name", "x-original-prefix"}, listed, func(a *address, was string) {
		a.path = strings.TrimSuffix(was, "/") + a.path
	}},
	{"path", []string{"x-forwarded-path", "x-replaced-path", "x-original-path"}, nil, func(a *address, was string) { a.path = WithoutQuery(was) }},
	{"URL", []string{
		"x-forwarded-uri", "x-forwarded-url", "x-original-uri", "x-original-url", "x-rewrite-url", "x-request-uri", "x-envoy-original-path",
		"x-envoy-original-url",
	}, nil, func(a *address, was string) {
		if original := splitURL(was); original.host != "" {
			*a = original
		} else {
			a.path, a.query = original.path, original.query
		}
	}},
}

var (
	listed = regexp.MustCompile(`([^,\s]+)`)
	// renamed is a header under which a proxy keeps the first value of another.
	renamed = regexp.MustCompile(`^x-(?:forwarded|original|amzn-remapped)-(.+)`)
)

func setScheme(a *address, was string) { a.scheme = strings.ToLower(was) }

func setHost(a *address, was string) {
	a.host = strings.TrimSuffix(strings.ToLower(was), defaultPorts[a.scheme])
}

// beforeProxy returns what a signer may have signed, if one header is a proxy's record of it.
func beforeProxy(header, value string) (found Mistakes) {
	add := func(part string, base func(Base) string) {
		found = append(found, Mistake{
			Name: "signed the " + part + " that " + http.CanonicalHeaderKey(header) + " records, which a proxy then changed",
			Fix:  "have the proxy pass the request on as it came, or have the verifier restore it, trusting only its own proxy",
			Base: base,
		})
	}
	name := strings.ToLower(header)
	for _, f := range forwarded {
		if !slices.Contains(f.headers, name) {
			continue
		}
		values := [][]string{{"", value}}
		if f.member != nil {
			values = f.member.FindAllStringSubmatch(value, maxShown)
		}
		for _, was := range values {
			add(f.part, onURL(func(a *address) { f.restore(a, was[1]) }))
		}
	}
	if other := renamed.FindStringSubmatch(name); other != nil && other[1] == "method" {
		add("method", OnValue("@method", func(string) string { return value }))
	} else if other != nil && found == nil {
		add(http.CanonicalHeaderKey(other[1]), OnValue(other[1], func(string) string { return value }))
	}
	return found
}
