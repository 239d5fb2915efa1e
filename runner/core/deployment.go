package core

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// Deployment describes an application as it is really deployed. With no routes
// and no tools, the target is one made for testing, and may be sent anything.
type Deployment struct {
	// BasePath goes before every path. It is that of a gate's URL if empty.
	BasePath string  `yaml:"base-path,omitempty"`
	Routes   []Route `yaml:"routes,omitempty"`
	Tools    []Tool  `yaml:"tools,omitempty"`
	// AppStatuses are the statuses, beside 2xx, which mean that the application answered.
	AppStatuses []int `yaml:"app-statuses,omitempty"`
	// AllowWrites lets messages go to the routes and tools that are not reads.
	AllowWrites bool `yaml:"allow-writes,omitempty"`
}

// Role says what a route or a tool does when it runs.
type Role string

// The roles, from harmless to worst.
const (
	// Read changes nothing, whatever its query, body or arguments.
	Read Role = "read"
	// Write can be undone.
	Write        Role = "write"
	Irreversible Role = "irreversible"
)

// Route is one of an application's own routes.
type Route struct {
	// Role is Read for GET and HEAD, and otherwise Write, if empty.
	Role Role `yaml:"role,omitempty"`
	// Method is GET if empty, or POST with a body.
	Method string `yaml:"method,omitempty"`
	// Path follows the base path, and may have a query.
	Path string `yaml:"path"`
	// Body is one that the application accepts.
	Body        Sample `yaml:"body,omitempty"`
	ContentType string `yaml:"content-type,omitempty"`
	// NoDigest signs the sample body without a digest, for a gate that knows of none.
	NoDigest bool `yaml:"no-digest,omitempty"`
	// Capability is the slug that the gate demands on this route, if it demands one.
	Capability string `yaml:"capability,omitempty"`
	// AppStatuses add to the deployment's.
	AppStatuses []int `yaml:"app-statuses,omitempty"`
}

// String names the route, as in "GET /stock".
func (r Route) String() string { return r.Method + " " + r.Path }

// Tool is one of an MCP server's own tools.
type Tool struct {
	Role Role   `yaml:"role"`
	Name string `yaml:"name"`
	// Arguments are some that the tool accepts. They are {} if empty.
	Arguments Sample `yaml:"arguments,omitempty"`
}

var (
	methodPattern = regexp.MustCompile(`^[A-Z]+$`)
	// pathPattern leaves out what a request line cannot hold, and the braces of a route template.
	pathPattern = regexp.MustCompile(`^/[!-"$-z|~]*$`)
	// slugPattern is what MCP advises for a tool's name, all of which a GTP member can hold.
	slugPattern = regexp.MustCompile(`^[A-Za-z0-9_.:/-]+$`)
)

// Settled returns the deployment with its defaults filled in, or says what is wrong with it.
func (d Deployment) Settled() (Deployment, error) {
	d.BasePath = strings.TrimRight(d.BasePath, "/")
	d.Routes = slices.Clone(d.Routes)
	d.Tools = slices.Clone(d.Tools)
	if d.BasePath != "" && (!pathPattern.MatchString(d.BasePath) || strings.Contains(d.BasePath, "?")) {
		return d, fmt.Errorf("the base path %q is not a path such as /v1", d.BasePath)
	}
	for i := range d.Routes {
		if err := d.Routes[i].settle(d.Routes[:i]); err != nil {
			return d, fmt.Errorf("the route %q: %w", d.Routes[i], err)
		}
	}
	for i := range d.Tools {
		if err := d.Tools[i].settle(d.Tools[:i]); err != nil {
			return d, fmt.Errorf("the tool %q: %w", d.Tools[i].Name, err)
		}
	}
	switch {
	case len(d.Routes) > 0 && len(d.Tools) > 0:
		return d, errors.New("a target has routes or tools, not both")
	case len(d.Routes) > 0 && !slices.ContainsFunc(d.Routes, func(r Route) bool { return r.Role != Irreversible }):
		return d, errors.New("every route is irreversible, so no turn can pass: list a read too")
	case len(d.Tools) > 0 && !slices.ContainsFunc(d.Tools, func(t Tool) bool { return t.Role == Read }):
		return d, errors.New("no tool has the role read, which most cases need")
	}
	return d, checkStatuses(d.AppStatuses)
}

// Suits reports a setting that has no meaning for a kind of target.
func (d Deployment) Suits(carrier Carrier) error {
	switch {
	case carrier != Gate && (len(d.Routes) > 0 || len(d.AppStatuses) > 0 || d.BasePath != ""):
		return fmt.Errorf("routes, statuses and a base path are for an HTTP gate, and this target is %s", carrier.Noun())
	case carrier != MCP && len(d.Tools) > 0:
		return fmt.Errorf("tools are for an MCP server, and this target is %s", carrier.Noun())
	}
	return nil
}

func (r *Route) settle(earlier []Route) error {
	usual := http.MethodGet
	if r.Body != "" {
		usual = http.MethodPost
	}
	r.Method = strings.ToUpper(cmp.Or(r.Method, usual))
	if onlyReads(r.Method) {
		r.Role = cmp.Or(r.Role, Read)
	} else {
		r.Role = cmp.Or(r.Role, Write)
	}
	switch {
	case !methodPattern.MatchString(r.Method):
		return fmt.Errorf("%q is not a method", r.Method)
	case !pathPattern.MatchString(r.Path) || strings.Contains(r.Path, "/:"):
		return errors.New("its path must be one that can be requested, such as /orders/42?full=1, with any other character percent-encoded")
	case r.Capability != "" && !slugPattern.MatchString(r.Capability):
		return fmt.Errorf("the capability %q is not a slug such as cart.add", r.Capability)
	}
	if err := r.Role.settle(); err != nil {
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

func (t *Tool) settle(earlier []Tool) error {
	t.Arguments = cmp.Or(Sample(strings.TrimSpace(string(t.Arguments))), "{}")
	switch {
	case !slugPattern.MatchString(t.Name):
		return errors.New("a name has letters, digits and _ . : / - only")
	case !json.Valid([]byte(t.Arguments)) || t.Arguments[0] != '{':
		return errors.New("its arguments are not a JSON object")
	case slices.ContainsFunc(earlier, func(other Tool) bool { return other.Name == t.Name }):
		return errors.New("it is listed twice")
	}
	return t.Role.settle()
}

func (r *Role) settle() error {
	if !r.known() {
		return fmt.Errorf("its role is %q: choose from read, write, irreversible", *r)
	}
	*r = Role(strings.ToLower(string(*r)))
	return nil
}

func (r *Role) known() bool {
	return slices.Contains([]Role{Read, Write, Irreversible}, Role(strings.ToLower(string(*r))))
}

func checkStatuses(statuses []int) error {
	for _, status := range statuses {
		if status < http.StatusOK || status > 599 {
			return fmt.Errorf("app-statuses: %d is not a final HTTP status", status)
		}
	}
	return nil
}
