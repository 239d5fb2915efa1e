// Package method tells the requests that only read from those that may change state.
package method

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

var (
	// safe holds the methods of RFC 9110, section 9.2.1. The empty one is a client's GET.
	safe      = []string{"", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}
	overrides = []string{"x-http-method-override", "x-http-method", "x-method-override"}
)

// IsOverride reports whether frameworks take a field for the request's real method.
// CGI and its heirs read an underscore as a hyphen.
func IsOverride(field string) bool {
	if field == "" || field[0] != 'x' && field[0] != 'X' {
		return false
	}
	return slices.Contains(overrides, strings.ReplaceAll(strings.ToLower(field), "_", "-"))
}

// ChangesState reports whether a request's method is not a safe one, or may be
// overridden by a field or by _method in the query, or whether it opens a WebSocket.
func ChangesState(r *http.Request) bool {
	for field := range r.Header {
		if IsOverride(field) {
			return true
		}
	}
	// [url.ParseQuery] drops what it finds malformed, which another parser may read.
	for pair := range strings.FieldsFuncSeq(r.URL.RawQuery, func(c rune) bool { return c == '&' || c == ';' }) {
		escaped, _, _ := strings.Cut(pair, "=")
		if name, _ := url.QueryUnescape(escaped); strings.EqualFold(name, "_method") {
			return true
		}
	}
	upgrade := strings.ToLower(strings.Join(r.Header.Values("Upgrade"), ","))
	return !slices.Contains(safe, r.Method) || strings.Contains(upgrade, "websocket")
}
