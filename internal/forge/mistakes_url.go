package forge

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const (
	signURLAsSent  = "sign the URL exactly as it is sent. Normalise it first, and give that one text to the signer and the HTTP client"
	normalisesByIt = "normalises the URL before signing, by "
)

// InURL holds the mistakes of signing another spelling of the URL than the one that is sent.
var InURL = Mistakes{
	respelt(normalisesByIt+"removing dot segments", func(a *address) {
		if strings.HasPrefix(a.path, "/") {
			a.path = (&url.URL{Path: "/"}).ResolveReference(&url.URL{Path: a.path}).Path
		}
	}),
	respelt(normalisesByIt+"decoding unreserved characters", decoding(unreserved)),
	respelt(normalisesByIt+"writing percent-escapes in capitals", onEscapes(strings.ToUpper)),
	respelt(normalisesByIt+"writing percent-escapes in lower case", onEscapes(strings.ToLower)),
	respelt(normalisesByIt+"writing the host in lower case", func(a *address) { a.host = strings.ToLower(a.host) }),
	respelt(normalisesByIt+"dropping the default port", func(a *address) { a.host = strings.TrimSuffix(a.host, defaultPorts[a.scheme]) }),
	respelt(normalisesByIt+"merging slashes", func(a *address) { a.path = slashes.ReplaceAllString(a.path, "/") }),
	respelt(normalisesByIt+"dropping a final slash", func(a *address) {
		if a.path != "/" {
			a.path = strings.TrimSuffix(a.path, "/")
		}
	}),
	respelt(normalisesByIt+"adding a final slash", func(a *address) { a.path = strings.TrimSuffix(a.path, "/") + "/" }),
	respelt(normalisesByIt+"writing the path in lower case", func(a *address) { a.path = strings.ToLower(a.path) }),
	respelt(normalisesByIt+"dropping an empty query", func(a *address) { a.query = strings.TrimSuffix(a.query, "?") }),
	respelt(normalisesByIt+"sorting the query", onPairs(func(pairs []string) {
		slices.SortStableFunc(pairs, func(x, y string) int { return strings.Compare(nameInPair(x), nameInPair(y)) })
	})),
	respelt(normalisesByIt+"writing + for %20 in the query", func(a *address) { a.query = strings.ReplaceAll(a.query, "%20", "+") }),
	respelt(normalisesByIt+"writing %20 for + in the query", func(a *address) { a.query = strings.ReplaceAll(a.query, "+", "%20") }),
	respelt(normalisesByIt+"percent-encoding what a URI may not hold", func(a *address) {
		a.path, a.query = notInURI.ReplaceAllStringFunc(a.path, escaped), notInURI.ReplaceAllStringFunc(a.query, escaped)
	}),
	respelt(normalisesByIt+"encoding the query as a form", onPairs(func(pairs []string) {
		for i, pair := range pairs {
			if values, err := url.ParseQuery(pair); err == nil {
				pairs[i] = values.Encode()
			}
		}
	})),

	respelt("signs before the URL is normalised, with its path empty", func(a *address) {
		if a.path == "/" {
			a.path = ""
		}
	}),
	respelt("signs before the URL is normalised, with its spaces or letters not yet percent-encoded", decoding(notInURI)),
	respelt("signs the default port, which is not sent", func(a *address) {
		if a.port() == "" {
			a.host += defaultPorts[a.scheme]
		}
	}),
	respelt("signs the URL without its port", func(a *address) { a.host = strings.TrimSuffix(a.host, ":"+a.port()) }),
	respelt("signs the URL percent-decoded", func(a *address) { a.path, a.query = unescaped(a.path), unescaped(a.query) }),
	respelt("signs the URL percent-encoded twice", onEscapes(func(escape string) string { return "%25" + escape[1:] })),
}

var (
	percentEscape = regexp.MustCompile(`%[[:xdigit:]]{2}`)
	unreserved    = regexp.MustCompile(`[\w.~-]`)
	notInURI      = regexp.MustCompile("[^!-~]|[\"<>\\[\\]\\\\^`{|}]")
	slashes       = regexp.MustCompile(`//+`)
)

func respelt(name string, change func(*address)) Mistake {
	return Mistake{Name: name, Fix: signURLAsSent, Base: onURL(change)}
}

func escaped(text string) (escapes string) {
	for _, b := range []byte(text) {
		escapes += fmt.Sprintf("%%%02X", b)
	}
	return escapes
}

func onEscapes(change func(escape string) string) func(*address) {
	return func(a *address) {
		a.path, a.query = percentEscape.ReplaceAllStringFunc(a.path, change), percentEscape.ReplaceAllStringFunc(a.query, change)
	}
}

// decoding decodes the escapes of some characters.
func decoding(which *regexp.Regexp) func(*address) {
	return onEscapes(func(escape string) string {
		if which.MatchString(unescaped(escape)) {
			return unescaped(escape)
		}
		return escape
	})
}

func onPairs(change func(pairs []string)) func(*address) {
	return func(a *address) {
		if len(a.query) > 1 {
			pairs := strings.Split(a.query[1:], "&")
			change(pairs)
			a.query = "?" + strings.Join(pairs, "&")
		}
	}
}

func nameInPair(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// address is a URL, or part of one, with nothing decoded. The query has its "?", and the fragment its "#".
type address struct{ scheme, host, path, query, fragment string }

var urlParts = regexp.MustCompile(`(?s)\A(?:([A-Za-z]+)://([^/?#]*))?([^?#]*)([^#]*)(.*)`)

func splitURL(text string) address {
	parts := urlParts.FindStringSubmatch(text)
	return address{parts[1], parts[2], parts[3], parts[4], parts[5]}
}

func (a *address) port() string { return (&url.URL{Host: a.host}).Port() }

// onURL is the [Mistake.Base] that changes the URL in every line that has a part of it.
func onURL(change func(*address)) func(Base) string {
	return func(b Base) string {
		changed := func(a address) address {
			if a.scheme == "" && b.Message != nil {
				a.scheme = b.Message.Scheme
			}
			change(&a)
			return a
		}
		lines := slices.Clone(b.Lines)
		for i, line := range lines {
			name, value, _ := strings.Cut(line, ": ")
			switch strings.TrimSuffix(name, ";req") {
			case `"@target-uri"`:
				a := changed(splitURL(value))
				value = a.scheme + "://" + a.host + a.path + a.query + a.fragment
			case `"@scheme"`:
				value = changed(address{scheme: value}).scheme
			case `"@authority"`, `"host"`:
				value = changed(address{host: value}).host
			case `"@path"`:
				value = changed(address{path: value}).path
			case `"@query"`:
				value = "?" + strings.TrimPrefix(changed(address{query: value}).query, "?")
			case `"@request-target"`, "@path": // without quotes, the name is of the whole target
				a := changed(splitURL(value))
				value = a.path + a.query + a.fragment
			default:
				continue
			}
			lines[i] = name + ": " + value
		}
		return strings.Join(lines, "\n")
	}
}
