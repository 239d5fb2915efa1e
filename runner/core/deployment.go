package core

import (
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

// Known reports whether this is one of the roles, in any letter case.
func (r *Role) Known() bool {
	return slices.Contains([]Role{Read, Write, Irreversible}, Role(strings.ToLower(string(*r))))
}
