package gtp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/reference/canon"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// This file decides whose answer a reply is: the verifier's, a proxy's or the application's.

// isVerdict reports whether a text is plainly the verifier's. An application's own errors often have a code too.
func isVerdict[T ~[]byte](text T) bool {
	s := parseSaid(text)
	return s.hasStatus() || strings.HasPrefix(s.Rule, "GTP-") || strings.HasPrefix(s.Code, "GTP_")
}

// readResponse reads the reply of a gate, with whatever stands before and behind it.
func (t Turn) readResponse(d core.Deployment, request *core.Request, reply core.Reply) (core.Answer, error) {
	if reply.Status < http.StatusMultipleChoices || isVerdict(reply.Body) {
		return t.readGate(reply)
	}
	is := func(statuses ...int) bool { return slices.Contains(statuses, reply.Status) }
	route, exact := d.RouteOf(request.Method, request.Target)
	switch {
	case isTurnedAway(request, reply.Status):
		return core.Answer{
			Verdict: core.Stopped, Detail: fmt.Sprintf("HTTP %d before the verifier", reply.Status),
			Doubt: &core.Skip{Reason: "a proxy or the HTTP server turns away so odd a request before any verifier sees it", Inapplicable: true},
		}, nil
	case route != nil && !exact && (reply.Status < http.StatusBadRequest || is(http.StatusNotFound, http.StatusMethodNotAllowed)):
		return core.Answer{}, core.Cannot("the router has no route of this spelling")
	case is(d.AppStatuses...) || route != nil && is(route.AppStatuses...):
		return core.Answer{Verdict: core.Accepted, Detail: fmt.Sprintf("HTTP %d, from the application", reply.Status)}, nil
	case route != nil && !isSample(request.Body, route.Body) && (is(http.StatusBadRequest) || is(applicationStatuses...)):
		return core.Answer{}, &core.Skip{Reason: fmt.Sprintf(
			"%s answers %d with no verdict to a body other than its sample; if that is the application's answer, give --app-status %[2]d", route, reply.Status)}
	}
	a, err := t.readGate(reply)
	a.Hint = hintFor(request, reply)
	return a, err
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

// hintFor says what to do about an answer with no verdict in it, if its status shows whose it is.
func hintFor(request *core.Request, reply core.Reply) string {
	got := fmt.Sprintf("%s %s got %d with no verdict", request.Method, core.Clip(request.Target, 100), reply.Status)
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

// Sizes that no ordinary turn reaches, and that are below the limits of any usual proxy.
const (
	oddHead = 2 << 10
	oddBody = 16 << 10
)

var oddTarget = regexp.MustCompile(`%|//|/\.|[^\w/.?=&-]`)

// isTurnedAway reports whether a status is one with which a proxy refuses what is odd about a request.
func isTurnedAway(r *core.Request, status int) bool {
	switch status {
	case http.StatusRequestEntityTooLarge:
		return len(r.Body) > oddBody || len(r.Head()) > oddHead
	case http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge:
		return len(r.Head()) > oddHead
	case http.StatusBadRequest:
		seen := map[string]bool{}
		return len(r.Head()) > oddHead || oddTarget.MatchString(r.Target) || len(r.Body) > 0 && r.Method == http.MethodGet ||
			slices.ContainsFunc(r.Headers, func(h core.Header) bool {
				name := strings.ToLower(h.Name)
				defer func() { seen[name] = true }()
				return seen[name] || h.Value == "" || strings.Contains(h.Value, "\t") || strings.ContainsAny(name, "_.")
			})
	}
	return false
}

const (
	capabilityGuardFirst = "guard-first"
	schemaFact           = "schema error"
)

// guardFirst is what a server has if its guard sees a call before the tool's
// schema does. A schema error then shows that the guard let the call through.
func guardFirst(plainest Turn) core.Capability {
	misfit := plainest.Clone()
	misfit.Body = new(core.Bytes(misfitArguments))
	return core.Capability{
		Name: capabilityGuardFirst, Means: "guard a call before it checks the arguments against a schema", Variant: true,
		Probe: &core.Case{On: []core.Carrier{core.MCP}, Exchanges: []core.Exchange{
			{Recipe: misfit, Want: []core.Want{{Verdict: core.Accepted, Facts: map[string]string{schemaFact: "true"}, Explicit: true}}},
			{Recipe: misfit.unsigned(), Want: []core.Want{{Verdict: core.Refused, Rules: []string{"GTP-INV-3"}, Explicit: true}}},
		}},
	}
}

// readCall reads the reply of an MCP server, whose tools have schemas and errors of their own.
func (t Turn) readCall(c *core.Context, call *core.ToolCall, reply *core.ToolReply) (core.Answer, error) {
	a, err := t.readTool(call, reply)
	if err != nil || !reply.Failed {
		return a, err
	}
	sample, tool := core.Sample(defaultArguments), c.Settings.ToolNamed(call.Name)
	if tool != nil {
		sample = tool.Arguments
	}
	usual := isSample(call.Arguments, sample)
	unfit := &core.Skip{Reason: fmt.Sprintf("the schema of the tool %s does not take the arguments that it needs", call.Name)}
	setting := fmt.Sprintf("Give %s arguments that it accepts, with --tool (tools).", call.Name)
	switch {
	case slices.ContainsFunc(reply.Data, isVerdict[json.RawMessage]):
		if reply.Invalid != "" && !usual {
			a.Doubt = unfit // the SDK may have changed them before the guard saw them
		}
	case reply.Invalid != "" && usual:
		return core.Answer{Hint: "A schema error is not a refusal. " + setting}, fmt.Errorf("a schema error: %s", reply.Invalid)
	case reply.Invalid != "" && reply.Invalid == reply.Text && c.Has(capabilityGuardFirst):
		return core.Answer{Verdict: core.Accepted, Facts: map[string]string{schemaFact: "true"}, Detail: "past the guard, a schema error: " + reply.Invalid}, nil
	case reply.Invalid != "":
		return a, unfit
	case tool != nil && usual:
		a.Hint = "The call failed with no verdict, which may be the tool's own error. " + setting
		if tool.Role == core.Irreversible { // a careful user gives it a sample that cannot succeed
			a.Doubt = &core.Skip{Reason: fmt.Sprintf("the tool %s fails with no verdict on its sample, so it cannot be seen to run", call.Name)}
		}
	case tool != nil && isSoundObject(call.Arguments):
		return a, &core.Skip{Reason: fmt.Sprintf("the tool %s fails with no verdict on arguments other than its sample, which may be its own error", call.Name)}
	}
	return a, nil
}

func isSoundObject(arguments []byte) bool {
	form, err := canon.Lossless(arguments)
	return arguments == nil || err == nil && form[0] == '{'
}
