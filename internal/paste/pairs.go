package paste

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
)

// pair is a name and a value: a header, or something that is said of the message.
type pair struct{ name, value string }

func (p pair) same(other pair) bool {
	return strings.EqualFold(p.name, other.name) && p.value == other.value
}

// maxHeaders is more than any server takes.
const maxHeaders = 1000

// parts gives, for each part of a message, the names that logs and frameworks have for it, the most telling first.
var parts = map[string][]string{
	"method": {":method", "method", "request-method", "http-method", "client-request-method", "req-method"},
	"target": {
		":path", "fetch", "request-uri", "client-request-uri", "original-url", "raw-uri", "url", "request-url", "uri", "raw-path", "target",
		"path",
	},
	"query":  {"raw-query-string", "query-string", "querystring", "args"},
	"host":   {":authority", "authority", "client-request-host", "domain-name", "hostname"},
	"scheme": {":scheme", "scheme", "request-scheme", "client-request-scheme", "url-scheme"},
	"status": {":status"},
	"body":   {"body", "request-body", "raw-body", "post-data"},
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// headerName undoes what frameworks and logs do to a header's name.
func headerName(name string) string {
	if name = name[strings.LastIndex(name, ".")+1:]; !strings.ContainsAny(name, "-_") {
		name = wordStart.ReplaceAllString(name, "$1-$2")
	}
	if lower := strings.ToLower(name); !strings.Contains(name, "-") && lower != "http_method" {
		name = strings.ReplaceAll(strings.TrimPrefix(lower, "http_"), "_", "-")
	}
	return strings.ToLower(name)
}

// fromPairs returns the message that some headers are of. What is said of it may be among them, or beside them.
func fromPairs(pairs, beside []pair) Message {
	said := map[string]string{}
	var headers []carrier.Header
	for i, p := range slices.Concat(pairs, beside) {
		name := headerName(p.name)
		if p.value == "-" { // a log's word for none
			continue
		}
		said[name] = cmp.Or(said[name], p.value)
		if i < len(pairs) && !strings.HasPrefix(name, ":") && (name != "host" || said[name] == p.value) && len(headers) < maxHeaders {
			headers = append(headers, carrier.Header{Name: name, Value: strings.TrimSpace(p.value)})
		}
	}
	part := func(name string) (value string) {
		for _, name := range parts[name] {
			value = cmp.Or(value, said[name])
		}
		return value
	}

	method, target := part("method"), part("target")
	if query := part("query"); query != "" && target != "" && !strings.Contains(target, "?") {
		target += "?" + strings.TrimPrefix(query, "?")
	}
	if said["fetch"] != "" {
		method = cmp.Or(method, "GET")
	}
	host := cmp.Or(said[":authority"], said["host"], part("host"))
	if host != "" && (said[":authority"] != "" || !wholeURL.MatchString(target)) && !slices.ContainsFunc(headers, isHost) {
		headers = append(headers, carrier.Header{Name: "Host", Value: host})
	}
	p := request(method, target, headers)
	if said["fetch"] != "" {
		p.normalised(said["fetch"])
	}
	if whole := wholeURL.FindStringSubmatch(cmp.Or(said["url"], said["fetch"])); whole != nil {
		p.Scheme = strings.ToLower(whole[1])
	}
	if scheme := strings.ToLower(part("scheme")); scheme == "http" || scheme == "https" {
		p.Scheme = scheme
	}
	if status, err := strconv.Atoi(part("status")); err == nil {
		p = Message{}.answered(status, headers)
	}
	p = p.withShownBody(part("body"))
	p.Partial = true
	return p
}

func isHost(h carrier.Header) bool { return h.Is("Host") }
