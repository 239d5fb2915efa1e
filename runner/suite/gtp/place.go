package gtp

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// The method and path of a turn that names none.
const (
	usualMethod = http.MethodPost
	usualPath   = "/api/turn"
)

// place returns the turn that means on the user's own routes or tools what t
// means on a gate made for testing. It returns a [*core.Skip] if there is none.
func (t Turn) place(c *core.Context) (Turn, error) {
	d := c.Settings.Deployment
	if t.placed || d.BasePath == "" && len(d.Routes)+len(d.Tools) == 0 {
		return t, nil
	}
	t = t.Clone()
	t.placed = true
	if len(d.Routes)+len(d.Tools) == 0 {
		signed, sent := t.ends(PartPath, cmp.Or(t.Path, usualPath))
		t.setEnds(PartPath, &t.Path, under(d.BasePath, signed), under(d.BasePath, sent))
		return t, nil
	}
	setup, err := core.SetupOf[Setup](c)
	if err != nil {
		return t, err
	}
	names, move := nameSlugs(d, setup.StandIn), t.moveToRoute
	if len(d.Tools) > 0 {
		move = t.moveToTool
	}
	if t.Via != "" {
		at := slices.IndexFunc(names.actions, func(a action) bool { return a.name == t.Via })
		if at < 0 {
			return t, core.Cannot("%s is not listed", t.Via)
		}
		names.actions = names.actions[at : at+1]
		names.own[t.calledSlug()] = names.actions[0].slug
	}
	if err := move(d, names); err != nil {
		return t, err
	}
	if capability, has := t.Fields[ref.FieldCapability]; has {
		t.Fields[ref.FieldCapability] = names.rename(capability)
	}
	for i, e := range t.After {
		if e.Part == PartTool || strings.EqualFold(e.Part, ref.FieldCapability) {
			t.After[i].Value = names.rename(e.Value)
		}
	}
	return t, nil
}

// ends returns what a part is when it is signed, and what it is when it is sent.
func (t Turn) ends(part, value string) (signed, sent string) {
	sent = value
	for _, e := range t.After {
		if e.Part == part && e.Do == Set {
			sent = strings.ReplaceAll(e.Value, "{value}", sent)
		}
	}
	return value, sent
}

// setEnds makes a part, held in field, one thing when it is signed and another when it is sent.
func (t *Turn) setEnds(part string, field *string, signed, sent string) {
	*field, t.After = signed, slices.DeleteFunc(t.After, func(e Edit) bool { return e.Part == part && e.Do == Set })
	if sent != signed {
		t.After = slices.Insert(t.After, 0, Edit{Do: Set, Part: part, Value: sent})
	}
}

func under(base, path string) string {
	if !strings.HasPrefix(path, "/") {
		return path
	}
	return base + path
}

func (t *Turn) moveToTool(d core.Deployment, names naming) error {
	if !t.Call && (t.Method != "" || t.Path != "" || t.Body != nil) {
		return errNoRequest
	} else if !t.Call {
		t.Call, t.Body = true, new(core.Bytes(defaultArguments))
	}
	slug := t.calledSlug()
	if entryOf(slug).Verb == "" {
		return core.Cannot("it is for a tool that is not listed")
	}
	at := slices.IndexFunc(names.actions, func(a action) bool { return a.slug == names.own[slug] })
	if at < 0 {
		if like := slices.IndexFunc(names.actions, func(a action) bool { return a.role == roleOf(slug) }); like >= 0 {
			return cmp.Or(d.PermitRole(roleOf(slug), names.actions[like].name), names.lacking(slug))
		}
		return names.lacking(slug)
	}
	t.action = names.actions[at]
	t.Tool, t.Path = names.rename(cmp.Or(t.Tool, toolFor(t.Fields[ref.FieldCapability]))), names.rename(t.Path)
	for i, e := range t.After {
		if e.Part == PartPath {
			t.After[i].Value = names.rename(e.Value)
		}
	}
	return t.graftBodies()
}

func (t *Turn) moveToRoute(d core.Deployment, names naming) (err error) {
	if t.action, err = t.chooseRoute(d, names); err != nil {
		return err
	}
	route := t.action.route

	// A change to the method or the path is made to end on the route, which is the only place where it can show anything.
	signed, sent := t.ends(PartMethod, cmp.Or(t.Method, usualMethod))
	switch {
	case strings.EqualFold(signed, sent) && sent == http.MethodHead:
	case strings.EqualFold(signed, sent):
		signed, sent = inCaseOf(signed, route.Method), inCaseOf(sent, route.Method)
	case strings.EqualFold(signed, route.Method):
		signed, sent = sent, route.Method
	default:
		sent = route.Method
	}
	t.setEnds(PartMethod, &t.Method, signed, sent)

	from, to := t.ends(PartPath, cmp.Or(t.Path, usualPath))
	if !core.SamePath(to, usualPath) && core.SamePath(from, usualPath) {
		from, to = to, from
	}
	signed, sent = under(d.BasePath, respell(from, route.Path)), under(d.BasePath, respell(to, route.Path))
	if !core.SamePath(sent, d.BasePath+route.Path) || signed == sent && from != to {
		return core.Cannot("it is for a route that is not listed")
	}
	t.setEnds(PartPath, &t.Path, signed, sent)

	if t.isAboutBody() {
		return t.graftBodies()
	} else if t.action.sample != "" {
		t.Body, t.NoDigest = new(core.Bytes(t.action.sample)), route.NoDigest
	}
	return nil
}

// chooseRoute returns the route for a turn: the first of its own role that has
// the method and the body that it needs, or else the least harmful.
func (t *Turn) chooseRoute(d core.Deployment, names naming) (action, error) {
	slug := t.calledSlug()
	role := roleOf(slug)
	signed, sent := t.ends(PartMethod, cmp.Or(t.Method, usualMethod))
	fitting := slices.DeleteFunc(slices.Clone(names.actions), func(a action) bool {
		hasMethod := signed != sent || strings.EqualFold(sent, usualMethod) || sent == a.route.Method || sent == http.MethodHead && a.route.Method == http.MethodGet
		return !hasMethod || t.isAboutBody() && a.sample == "" || a.role == core.Irreversible && role != core.Irreversible
	})
	if len(fitting) == 0 {
		return action{}, core.Cannot("no listed route has the method or takes the body that it needs")
	}
	rank := func(a action) int { return slices.Index([]core.Role{role, core.Write, core.Read}, a.role) }
	slices.SortStableFunc(fitting, func(a, b action) int { return rank(a) - rank(b) })

	// A write route may well demand a write, so the plainest read becomes the plainest write.
	plain := Plainest()
	if fitting[0].role == core.Write && t.Key == plain.Key && maps.Equal(t.Fields, plain.Fields) && (len(t.After) == 0 || fitting[0].slug != "" && t.changesOnlyBody()) {
		slug = names.fixtureFor(fitting[0])
		_ = t.Use(slug) // it is a fixture
	}
	if fitting[0].role != core.Read {
		if err := d.PermitRole(fitting[0].role, fitting[0].name); err != nil {
			return action{}, err
		}
	} else if role != core.Read && !d.AllowWrites {
		return action{}, &core.Skip{Reason: "an application may act on a write's capability whichever route brings it, so none is sent without --allow-writes"}
	}
	if at := slices.IndexFunc(fitting, func(a action) bool { return a.slug == "" || a.slug == names.own[slug] }); at >= 0 {
		return fitting[at], nil
	}
	return action{}, names.lacking(slug)
}

func (t Turn) changesOnlyBody() bool {
	return !slices.ContainsFunc(t.After, func(e Edit) bool { return e.Part != PartBody })
}

func inCaseOf(model, text string) string {
	if model != strings.ToUpper(model) {
		return strings.ToLower(text)
	}
	return text
}

// respell writes a route as a case writes the usual path: with the same query,
// and odd in the same way. Any other path stays as it is.
func respell(written, route string) string {
	if !core.SamePath(written, usualPath) {
		return written
	}
	spelled, _, _ := strings.Cut(written, "?")
	path, _, _ := strings.Cut(route, "?")
	last, slash := len(path)-1, strings.LastIndexByte(path, '/')
	switch {
	case strings.Contains(spelled, usualPath):
		path = strings.Replace(spelled, usualPath, path, 1)
	case strings.Contains(spelled, "%") && last > slash && !strings.Contains(path[slash:], "%"):
		path = fmt.Sprintf("%s%%%02X", path[:last], path[last])
	case strings.Contains(spelled, "/../"):
		path = path[:slash] + "/x/.." + path[slash:]
	case strings.Contains(spelled, "/./"):
		path = path[:slash] + "/." + path[slash:]
	case strings.Contains(spelled, "//"):
		path = path[:slash] + "/" + path[slash:]
	default:
		path = strings.ToUpper(path)
	}
	return core.JoinQuery(core.JoinQuery(path, route), written)
}
