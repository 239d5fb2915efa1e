package deploy

import (
	"encoding/json"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Action is one of a user's own routes or tools. The zero Action is none.
type Action struct {
	// Name is for people, as in "GET /stock" or "the tool get_stock".
	Name string
	Role core.Role
	// Slug is the capability that it demands. It is empty for a route that takes any.
	Slug string
	// Route is nil for a tool.
	Route *core.Route
	// Sample is a body, or arguments, that it accepts.
	Sample string
}

func actionsOf(d core.Deployment) (actions []Action) {
	for i, r := range d.Routes {
		actions = append(actions, Action{Name: r.String(), Role: r.Role, Slug: r.Capability, Route: &d.Routes[i], Sample: canonical(r.Body)})
	}
	for _, t := range d.Tools {
		actions = append(actions, Action{Name: "the tool " + t.Name, Role: t.Role, Slug: t.Name, Sample: canonical(t.Arguments)})
	}
	return actions
}

// Line says, among the lines of a message, that it goes to this action.
func (a Action) Line() core.Line {
	return core.Line{Text: "(sent to): " + a.Name, Role: core.Essential}
}

// Received reports whether the message of a failure went to this action.
func (a Action) Received(f *core.Failure) bool {
	return slices.ContainsFunc(f.Sent, func(l core.Line) bool { return l.Text == a.Line().Text })
}

// ContentType returns the media type under which a body is sent.
func (a Action) ContentType(body []byte) string {
	if a.Route != nil && a.Route.ContentType != "" && json.Valid(body) == json.Valid([]byte(a.Route.Body)) {
		return a.Route.ContentType
	}
	return forge.ContentType(body)
}
