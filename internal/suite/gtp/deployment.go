package gtp

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// place returns the turn that means on the user's own routes or tools what t
// means on a target made for testing. It returns a [*carrier.Skip] if there is none.
func (t Turn) place(c *suite.Context) (Turn, error) {
	d := c.Settings.Deployment
	hasActions := len(d.Routes)+len(d.Tools) > 0
	if t.placed || d.BasePath == "" && !hasActions {
		return t, nil
	}
	t = t.Clone()
	t.placed = true
	if !hasActions {
		path := t.path()
		t.setPath(versions{deploy.Under(d.BasePath, path.signed), deploy.Under(d.BasePath, path.sent)})
		return t, nil
	}

	setup, err := suite.SetupOf[caseSetup](c)
	if err != nil {
		return t, err
	}
	if len(setup.Own.catalog()) > 0 {
		return t, &carrier.Skip{Reason: "it has capabilities of its own, which no listed route or tool stands for"}
	}
	mapping := fixtures.Map(d, setup.StandIn)
	if t.Via != "" {
		if mapping, err = mapping.Only(t.Via, t.calledSlug()); err != nil {
			return t, err
		}
	}
	if len(d.Tools) > 0 {
		err = t.moveToTool(d, mapping)
	} else {
		err = t.moveToRoute(d, mapping)
	}
	if capability, has := t.Fields[ref.FieldCapability]; has {
		t.Fields[ref.FieldCapability] = mapping.Rename(capability)
	}
	t.renameEdits(mapping, PartTool, ref.FieldCapability)
	return t, err
}

// withStandIn returns a case's set-up, with a stand-in if the case uses a fixture slug that has no own slug.
func withStandIn(env *suite.Env, c *suite.Case) json.RawMessage {
	d := env.Settings.Deployment
	if len(d.Routes)+len(d.Tools) == 0 {
		return c.Setup
	}
	mapping := fixtures.Map(d, "")
	setup, err := suite.SetupOf[caseSetup](&suite.Context{Setup: c.Setup})
	if err != nil {
		return c.Setup // rendering it reports the error
	}
	for _, x := range c.Exchanges {
		if t, isTurn := x.Recipe.(Turn); isTurn && mapping.NeedsStandIn(d, t.calledSlug()) {
			setup.StandIn = t.calledSlug()
			text, _ := plainjson.Marshal(setup) // strings and a number
			return text
		}
	}
	return c.Setup
}

func (t *Turn) moveToTool(d core.Deployment, mapping deploy.Mapping) (err error) {
	if *t, err = t.asCall(); err != nil {
		return err
	}
	slug := t.calledSlug()
	if !fixtures.Has(slug) {
		return carrier.Cannot("it is for a tool that is not listed")
	}
	if t.action, err = mapping.Choose(d, mapping.Actions, slug); err != nil {
		return err
	}
	t.Tool, t.Path = mapping.Rename(t.tool()), mapping.Rename(t.Path)
	t.renameEdits(mapping, PartPath)
	return t.graftBodies()
}

// moveToRoute makes a change of method or path end on the route, which is the only place where it can show anything.
func (t *Turn) moveToRoute(d core.Deployment, mapping deploy.Mapping) (err error) {
	if t.action, err = t.chooseRoute(d, mapping); err != nil {
		return err
	}
	route := t.action.Route

	switch method := t.method(); {
	case strings.EqualFold(method.signed, method.sent) && method.sent == http.MethodHead: // a GET route serves it
	case strings.EqualFold(method.signed, method.sent):
		t.setMethod(versions{inCaseOf(method.signed, route.Method), inCaseOf(method.sent, route.Method)})
	case strings.EqualFold(method.signed, route.Method):
		t.setMethod(versions{method.sent, route.Method})
	default:
		t.setMethod(versions{method.signed, route.Method})
	}

	written := t.path()
	if !carrier.SamePath(written.sent, deploy.UsualPath) && carrier.SamePath(written.signed, deploy.UsualPath) {
		written = versions{written.sent, written.signed}
	}
	onRoute := func(path string) string { return deploy.Under(d.BasePath, deploy.Respell(path, route.Path)) }
	path := versions{onRoute(written.signed), onRoute(written.sent)}
	if !carrier.SamePath(path.sent, d.BasePath+route.Path) || path.differ() != written.differ() {
		return carrier.Cannot("it is for a route that is not listed")
	}
	t.setPath(path)

	if t.isAboutBody() {
		return t.graftBodies()
	}
	if t.action.Sample != "" {
		t.Body, t.NoDigest = new(core.Bytes(t.action.Sample)), route.NoDigest
	}
	return nil
}

// chooseRoute returns the route for a turn: the first of its own role that has
// the method and the body that it needs, or else the least harmful.
func (t *Turn) chooseRoute(d core.Deployment, mapping deploy.Mapping) (deploy.Action, error) {
	slug := t.calledSlug()
	role := fixtures.Role(slug)
	routes := slices.DeleteFunc(slices.Clone(mapping.Actions), func(a deploy.Action) bool {
		return !t.fits(a) || a.Role == core.Irreversible && role != core.Irreversible
	})
	if len(routes) == 0 {
		return deploy.Action{}, carrier.Cannot("no listed route has the method or takes the body that it needs")
	}
	rank := func(a deploy.Action) int { return slices.Index([]core.Role{role, core.Write, core.Read}, a.Role) }
	sort.SliceStable(routes, func(i, j int) bool { return rank(routes[i]) < rank(routes[j]) })
	best := routes[0]

	// A write route may well demand a write, so the plainest read becomes the plainest write.
	if best.Role == core.Write && t.isPlainest() && (len(t.After) == 0 || best.Slug != "" && t.editsOnlyBody()) {
		slug = mapping.FixtureOf(best)
		_ = t.use(slug) // it is a fixture
	}
	if err := carrier.PermitRole(d, best.Role, best.Name); err != nil {
		return deploy.Action{}, err
	}
	if role != core.Read && !d.AllowWrites {
		return deploy.Action{}, &carrier.Skip{Reason: "an application may act on a write's capability whichever route brings it, so none is sent without --allow-writes"}
	}
	return mapping.Choose(d, routes, slug)
}

// fits reports whether a route has the method and takes the body that the turn is about.
func (t Turn) fits(a deploy.Action) bool {
	method := t.method()
	anyMethod := method.differ() || strings.EqualFold(method.sent, usualMethod)
	hasMethod := method.sent == a.Route.Method || method.sent == http.MethodHead && a.Route.Method == http.MethodGet
	return (anyMethod || hasMethod) && (a.Sample != "" || !t.isAboutBody())
}

// graftBodies makes each body of the turn one that its action is likely to accept.
func (t *Turn) graftBodies() error {
	if _, literal := t.Fields[ref.FieldDigest]; literal {
		return nil // the digest that the case wrote is of the body that it wrote
	}
	grafter := t.action.Grafter()
	if t.Body != nil {
		t.Body = new(core.Bytes(grafter.Graft(string(*t.Body))))
	} else if t.Call && t.Hashed == nil {
		grafter.Graft("{}") // what absent arguments hash as, which no edit may come to
	}
	if t.Hashed != nil {
		t.Hashed = new(core.Bytes(grafter.Graft(string(*t.Hashed))))
	}
	for i, e := range t.After {
		if e.sets(PartBody) && !strings.Contains(e.Value, "{value}") {
			t.After[i].Value = grafter.Graft(e.Value)
		} else if t.Call && e.Part == PartBody && e.Do == Remove {
			grafter.Graft("{}") // removing a sample of {} changes nothing
		}
	}
	return grafter.Err()
}

// renameEdits puts the user's slugs in the edits of some parts, which are named in lower case.
func (t *Turn) renameEdits(mapping deploy.Mapping, parts ...string) {
	for i, e := range t.After {
		if slices.Contains(parts, strings.ToLower(e.Part)) {
			t.After[i].Value = mapping.Rename(e.Value)
		}
	}
}

func (t Turn) isPlainest() bool {
	plainest := Plainest()
	return t.Key == plainest.Key && maps.Equal(t.Fields, plainest.Fields)
}

// isAboutBody reports whether the turn says anything of its body or digest.
func (t Turn) isAboutBody() bool {
	_, hasDigest := t.Fields[ref.FieldDigest]
	return t.Body != nil || t.Hashed != nil || t.NoDigest || hasDigest || slices.ContainsFunc(t.After, func(e Edit) bool {
		return e.Part == PartBody || e.Do == Rehash || strings.EqualFold(e.Part, ref.FieldDigest)
	})
}

func (t Turn) editsOnlyBody() bool {
	return !slices.ContainsFunc(t.After, func(e Edit) bool { return e.Part != PartBody })
}

// inCaseOf returns an upper-case method in the letter case of a model.
func inCaseOf(model, method string) string {
	if model != strings.ToUpper(model) {
		return strings.ToLower(method)
	}
	return method
}

// versions are what a part of a turn is when it is signed, and what its edits have made of it when it is sent.
type versions struct{ signed, sent string }

func (v versions) differ() bool { return v.signed != v.sent }

func (t Turn) method() versions { return t.versionsOf(PartMethod, cmp.Or(t.Method, usualMethod)) }
func (t Turn) path() versions   { return t.versionsOf(PartPath, cmp.Or(t.Path, deploy.UsualPath)) }

// calledSlug returns the fixture slug that decides where a turn goes.
func (t Turn) calledSlug() string { return t.versionsOf(PartTool, t.tool()).sent }

func (t Turn) versionsOf(part, signed string) versions {
	sent := signed
	for _, e := range t.After {
		if e.sets(part) {
			sent = strings.ReplaceAll(e.Value, "{value}", sent)
		}
	}
	return versions{signed, sent}
}

func (t *Turn) setMethod(v versions) { t.Method, t.After = v.signed, t.editsFor(PartMethod, v) }
func (t *Turn) setPath(v versions)   { t.Path, t.After = v.signed, t.editsFor(PartPath, v) }

// editsFor returns the turn's edits, with those that set a part replaced by the one that v needs, if any.
func (t Turn) editsFor(part string, v versions) []Edit {
	edits := slices.DeleteFunc(slices.Clone(t.After), func(e Edit) bool { return e.sets(part) })
	if v.differ() {
		edits = slices.Insert(edits, 0, Edit{Do: Set, Part: part, Value: v.sent})
	}
	return edits
}
