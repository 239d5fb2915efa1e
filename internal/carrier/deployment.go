package carrier

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

var (
	methodPattern = regexp.MustCompile(`^[A-Z]+$`)
	// pathPattern leaves out what a request line cannot hold, and the braces of a route template.
	pathPattern = regexp.MustCompile(`^/[!-"$-z|~]*$`)
	// slugPattern is what MCP advises for a tool's name, all of which a GTP member can hold.
	slugPattern = regexp.MustCompile(`^[A-Za-z0-9_.:/-]+$`)
)

// Settle returns the deployment with its defaults filled in, or says what is wrong with it.
func Settle(d core.Deployment) (core.Deployment, error) {
	d.BasePath = strings.TrimRight(d.BasePath, "/")
	d.Routes = slices.Clone(d.Routes)
	d.Tools = slices.Clone(d.Tools)
	if d.BasePath != "" && (!pathPattern.MatchString(d.BasePath) || strings.Contains(d.BasePath, "?")) {
		return d, fmt.Errorf("the base path %q is not a path such as /v1", d.BasePath)
	}
	byPath, byCapability := map[string][]core.Route{}, map[string][]core.Route{}
	for i := range d.Routes {
		r, path := &d.Routes[i], tidy(d.Routes[i].Path)
		if err := settleRoute(r, slices.Concat(byPath[path], byCapability[r.Capability])); err != nil {
			return d, fmt.Errorf("the route %q: %w", r, err)
		}
		if byPath[path] = append(byPath[path], *r); r.Capability != "" {
			byCapability[r.Capability] = []core.Route{*r} // all that have it have its role
		}
	}
	for i := range d.Tools {
		if err := settleTool(&d.Tools[i], d.Tools[:i]); err != nil {
			return d, fmt.Errorf("the tool %q: %w", d.Tools[i].Name, err)
		}
	}
	switch {
	case len(d.Routes) > 0 && len(d.Tools) > 0:
		return d, errors.New("a target has routes or tools, not both")
	case len(d.Routes) > 0 && !slices.ContainsFunc(d.Routes, func(r core.Route) bool { return r.Role != core.Irreversible }):
		return d, errors.New("every route is irreversible, so no turn can pass: list a read too")
	case len(d.Tools) > 0 && !slices.ContainsFunc(d.Tools, func(t core.Tool) bool { return t.Role == core.Read }):
		return d, errors.New("no tool has the role read, which most cases need")
	}
	return d, checkStatuses(d.AppStatuses)
}

// Suits reports a setting that has no meaning for a kind of target.
func Suits(d core.Deployment, carrier core.Carrier) error {
	switch {
	case carrier != core.Gate && (len(d.Routes) > 0 || len(d.AppStatuses) > 0 || d.BasePath != ""):
		return fmt.Errorf("routes, statuses and a base path are for an HTTP gate, and this target is %s", carrier.Noun())
	case carrier != core.MCP && len(d.Tools) > 0:
		return fmt.Errorf("tools are for an MCP server, and this target is %s", carrier.Noun())
	}
	return nil
}

func settleRoute(r *core.Route, earlier []core.Route) error {
	usual := http.MethodGet
	if r.Body != "" {
		usual = http.MethodPost
	}
	r.Method = strings.ToUpper(cmp.Or(r.Method, usual))
	if onlyReads(r.Method) {
		r.Role = cmp.Or(r.Role, core.Read)
	} else {
		r.Role = cmp.Or(r.Role, core.Write)
	}
	switch {
	case !methodPattern.MatchString(r.Method):
		return fmt.Errorf("%q is not a method", r.Method)
	case !pathPattern.MatchString(r.Path) || strings.Contains(r.Path, "/:"):
		return errors.New("its path must be one that can be requested, such as /orders/42?full=1, with any other character percent-encoded")
	case r.Capability != "" && !slugPattern.MatchString(r.Capability):
		return fmt.Errorf("the capability %q is not a slug such as cart.add", r.Capability)
	}
	if err := settleRole(&r.Role); err != nil {
		return err
	}
	for _, other := range earlier {
		switch {
		case other.String() == r.String():
			return errors.New("it is listed twice")
		case other.Role == r.Role:
		case other.Method == r.Method && SamePath(other.Path, r.Path):
			return fmt.Errorf("only its query tells it from %q, and cases vary the query: give both the worse role", other)
		case r.Capability != "" && other.Capability == r.Capability:
			return fmt.Errorf("it has the capability of %q but another role", other)
		}
	}
	return checkStatuses(r.AppStatuses)
}

func settleTool(t *core.Tool, earlier []core.Tool) error {
	t.Arguments = cmp.Or(core.Sample(strings.TrimSpace(string(t.Arguments))), "{}")
	switch {
	case !slugPattern.MatchString(t.Name):
		return errors.New("a name has letters, digits and _ . : / - only")
	case !json.Valid([]byte(t.Arguments)) || t.Arguments[0] != '{':
		return errors.New("its arguments are not a JSON object")
	case slices.ContainsFunc(earlier, func(other core.Tool) bool { return other.Name == t.Name }):
		return errors.New("it is listed twice")
	}
	return settleRole(&t.Role)
}

func settleRole(r *core.Role) error {
	if !r.Known() {
		return fmt.Errorf("its role is %q: choose from read, write, irreversible", *r)
	}
	*r = core.Role(strings.ToLower(string(*r)))
	return nil
}

func checkStatuses(statuses []int) error {
	for _, status := range statuses {
		if status < http.StatusOK || status > 599 {
			return fmt.Errorf("app-statuses: %d is not a final HTTP status", status)
		}
	}
	return nil
}
