package carrier

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Permit returns a [*Skip] for a message that could do harm. A gate under test
// may let anything through, so what counts is where a message goes, never how
// it is signed: only to a route or tool that is listed, and only to a read
// unless writes are allowed.
func Permit(d core.Deployment, m Message) error {
	switch {
	case m.Request != nil && len(d.Routes) > 0:
		return permitRequest(d, m.Request)
	case m.Request != nil && leavesBase(d, m.Request.Target):
		return Cannot("its path leads out of the base path")
	case m.Call != nil && len(d.Tools) > 0:
		return permitCall(d, m.Call)
	}
	return nil
}

// PermitRole returns a [*Skip] if what is named is not a read and writes are not allowed.
func PermitRole(d core.Deployment, role core.Role, name string) error {
	if role == core.Read || d.AllowWrites {
		return nil
	}
	return &Skip{Reason: fmt.Sprintf("%s could execute a write, signed or not, so nothing is sent to it without --allow-writes", name)}
}

// steering matches the headers that can take a request to another route than its first line names.
var steering = regexp.MustCompile(`(?i)^(content-length|transfer-encoding|x-.*(method|url|uri|prefix).*)$`)

func (r *Request) steers() bool {
	return strings.Contains(r.Target, "_method=") || slices.ContainsFunc(r.Headers, func(h Header) bool { return steering.MatchString(h.Name) })
}

func leavesBase(d core.Deployment, target string) bool {
	return d.BasePath != "" && climbs(target) && !strings.HasPrefix(tidy(withPlainDots(target))+"/", tidy(d.BasePath)+"/")
}

// encodedDot matches a dot that is percent-encoded, once or more.
var encodedDot = regexp.MustCompile(`(?i)%(25)*2e`)

func withPlainDots(target string) string { return encodedDot.ReplaceAllString(target, ".") }

func climbs(target string) bool { return strings.Contains(withPlainDots(target), "..") }

func permitRequest(d core.Deployment, r *Request) error {
	route, exact := RouteOf(d, r.Method, r.Target)
	if route == nil || r.steers() {
		return Cannot("it is for a route that is not listed")
	}
	if !exact && route.Role == core.Read && !d.AllowWrites && (!onlyReads(r.Method) || climbs(r.Target)) {
		return &Skip{Reason: fmt.Sprintf("a router may take this spelling of %s for a write, so it is not sent without --allow-writes", route)}
	}
	return PermitRole(d, route.Role, route.String())
}

func permitCall(d core.Deployment, call *ToolCall) error {
	tool := ToolNamed(d, call.Name)
	if tool == nil {
		return Cannot("it is for a tool that is not listed")
	}
	for _, text := range [][]byte{call.Arguments, call.Meta} {
		if text != nil && !json.Valid(text) {
			return Cannot("a server may take broken JSON for a call of another tool")
		}
	}
	return PermitRole(d, tool.Role, "the tool "+tool.Name)
}

// Locate returns where a request for a target goes: under the base path, and
// to the first route that is a GET of a read if its path is the suite's usual one.
func Locate(d core.Deployment, target, usual string) string {
	at := slices.IndexFunc(d.Routes, func(r core.Route) bool { return r.Role == core.Read && r.Method == http.MethodGet })
	if at < 0 || withoutQuery(target) != withoutQuery(usual) {
		return d.BasePath + target
	}
	return d.BasePath + JoinQuery(d.Routes[at].Path, target)
}

// JoinQuery adds to a target the query of another, if that has one.
func JoinQuery(target, other string) string {
	_, query, has := strings.Cut(other, "?")
	switch {
	case !has:
		return target
	case strings.Contains(target, "?"):
		return target + "&" + query
	default:
		return target + "?" + query
	}
}

// ToolNamed returns the listed tool of that name, or nil.
func ToolNamed(d core.Deployment, name string) *core.Tool {
	if at := slices.IndexFunc(d.Tools, func(t core.Tool) bool { return t.Name == name }); at >= 0 {
		return &d.Tools[at]
	}
	return nil
}

var routesByPath Derived[map[string][]int]

// RouteOf returns the listed route that a router may take a request for, or
// nil. It is exact if the method and the path, query aside, are as listed.
func RouteOf(d core.Deployment, method, target string) (found *core.Route, exact bool) {
	byPath := routesByPath.Of(d, func() map[string][]int {
		indexes := map[string][]int{}
		for i, route := range d.Routes {
			key := tidy(d.BasePath + route.Path)
			indexes[key] = append(indexes[key], i)
		}
		return indexes
	})
	for _, i := range byPath[tidy(target)] {
		route := d.Routes[i]
		listed := d.BasePath + route.Path
		servesMethod := method == route.Method || method == http.MethodHead && route.Method == http.MethodGet
		if !servesMethod {
			continue
		}
		same := method == route.Method && withoutQuery(listed) == withoutQuery(target)
		if found == nil || same && (!exact || listed == target) {
			found, exact = &d.Routes[i], same
		}
	}
	return found, exact
}

// SamePath reports whether a lenient router takes two targets for one path.
func SamePath(a, b string) bool { return tidy(a) == tidy(b) }

func tidy(target string) string {
	target = withoutQuery(target)
	if decoded, err := url.PathUnescape(target); err == nil {
		target = decoded
	}
	return strings.ToLower(path.Clean(target))
}

func withoutQuery(target string) string {
	target, _, _ = strings.Cut(target, "?")
	return target
}

func onlyReads(method string) bool { return method == http.MethodGet || method == http.MethodHead }
