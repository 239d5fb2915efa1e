package deploy

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Intercepted reads a reply that is not 2xx and holds no verdict. If a proxy, a
// router or the application gave it, there is an answer or a [*carrier.Skip].
// Otherwise there is neither, and the reply counts as the gate's.
func Intercepted(d core.Deployment, request *carrier.Request, reply carrier.Reply) (*suite.Answer, error) {
	is := func(statuses ...int) bool { return slices.Contains(statuses, reply.Status) }
	route, exact := carrier.RouteOf(d, request.Method, request.Target)
	switch {
	case isTooOdd(request, reply.Status):
		return turnedAway(reply, "a proxy or the HTTP server turns away so odd a request before any verifier sees it"), nil
	case route == nil && request.Method != http.MethodPost && is(http.StatusMethodNotAllowed, http.StatusNotImplemented):
		return turnedAway(reply, "the HTTP server does not serve the method "+clip.Text(request.Method, 20)), nil
	case route != nil && !exact && (reply.Status < http.StatusBadRequest || is(http.StatusNotFound, http.StatusMethodNotAllowed)):
		return nil, carrier.Cannot("the router has no route of this spelling")
	case is(d.AppStatuses...) || route != nil && is(route.AppStatuses...):
		return &suite.Answer{Verdict: suite.Accepted, Detail: fmt.Sprintf("HTTP %d, from the application", reply.Status)}, nil
	case route != nil && !IsSample(request.Body, route.Body) && (is(http.StatusBadRequest) || is(applicationStatuses...)):
		return nil, &carrier.Skip{Reason: fmt.Sprintf(
			"%s answers %d with no verdict to a body other than its sample; if that is the application's answer, give --app-status %[2]d", route, reply.Status)}
	}
	return nil, nil
}

// turnedAway is the answer to a request that never reached the verifier. It is
// as good as a refusal, and a case that wanted anything else is skipped.
func turnedAway(reply carrier.Reply, reason string) *suite.Answer {
	return &suite.Answer{
		Verdict: suite.Stopped, Detail: fmt.Sprintf("HTTP %d before the verifier", reply.Status),
		Doubt: &carrier.Skip{Reason: reason, Inapplicable: true},
	}
}

// Sizes that no ordinary turn reaches, and that are below the limits of any usual proxy.
const (
	oddHead = 2 << 10
	oddBody = 16 << 10
)

// isTooOdd reports whether a status is one with which a proxy refuses what is odd about a request.
func isTooOdd(r *carrier.Request, status int) bool {
	longHead := len(r.Head()) > oddHead
	switch status {
	case http.StatusRequestEntityTooLarge:
		return longHead || len(r.Body) > oddBody
	case http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge:
		return longHead
	case http.StatusBadRequest:
		return longHead || IsOddPath(r.Target) || hasOddHeader(r) || len(r.Body) > 0 && r.Method == http.MethodGet
	}
	return false
}

func hasOddHeader(r *carrier.Request) bool {
	seen := map[string]bool{}
	for _, h := range r.Headers {
		name := strings.ToLower(h.Name)
		if seen[name] || h.Value == "" || strings.Contains(h.Value, "\t") || strings.ContainsAny(name, "_.") {
			return true
		}
		seen[name] = true
	}
	return false
}

// applicationStatuses are those that applications often give and gates never do.
var applicationStatuses = []int{
	http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusConflict,
	http.StatusGone, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
}

var (
	otherLogin         = regexp.MustCompile(`(?i)^(basic|bearer)\b`)
	certificateProblem = regexp.MustCompile(`(?i)SSL certificate|client certificate`)
)

// Hint says what to do about an answer with no verdict in it, if its status shows whose it is.
func Hint(request *carrier.Request, reply carrier.Reply) string {
	got := fmt.Sprintf("%s %s got %d with no verdict", request.Method, clip.Text(request.Target, 100), reply.Status)
	switch status := reply.Status; {
	case slices.Contains(applicationStatuses, status) || status < http.StatusBadRequest:
		return fmt.Sprintf("%s, which is the answer of the application or its router, not of a gate. Name a route that exists, with a body that it "+
			"accepts, in --route (routes). If %d does mean that the application ran, give --app-status %[2]d (app-statuses).", got, status)
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout:
		return got + ": a proxy got no answer from the application. --wait gives it time to come up."
	case status == http.StatusTooManyRequests:
		return got + ": lift the rate limit for this client, or lower --jobs."
	case certificateProblem.Match(reply.Body):
		return got + ": the server wants a client certificate that it trusts. Give one with --cert and --key."
	case bytes.Contains(reply.Body, []byte("HTTPS")) && status == http.StatusBadRequest:
		return got + ": the port speaks TLS, so give an https:// URL."
	case otherLogin.MatchString(reply.Header.Get("WWW-Authenticate")):
		return got + ": something before the gate wants a login. Give it with --header 'Authorization: …'."
	}
	return ""
}
