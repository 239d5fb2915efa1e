package gtp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// action is one of a user's own routes or tools.
type action struct {
	// name is for people, as in "GET /stock" or "the tool get_stock".
	name string
	role core.Role
	// slug is the capability that it demands. It is empty for a route that takes any.
	slug string
	// route is nil for a tool.
	route *core.Route
	// sample is its body or arguments.
	sample string
}

func actionsOf(d core.Deployment) (actions []action) {
	for i, r := range d.Routes {
		actions = append(actions, action{name: r.String(), role: r.Role, slug: r.Capability, route: &d.Routes[i], sample: canonical(r.Body)})
	}
	for _, t := range d.Tools {
		actions = append(actions, action{name: "the tool " + t.Name, role: t.Role, slug: t.Name, sample: canonical(t.Arguments)})
	}
	return actions
}

// usualSlugs holds the fixture slug that most cases use for each role.
var usualSlugs = map[core.Role]string{core.Read: "stock.read", core.Write: "cart.add", core.Irreversible: "refund.send"}

func entryOf(slug string) ref.Capability { return cmp.Or(Catalog[slug], wideCatalog[slug]) }

func roleOf(slug string) core.Role {
	switch entry := entryOf(slug); {
	case entry.Verb != ref.CanAct:
		return core.Read
	case entry.Reversibility == ref.Irreversible:
		return core.Irreversible
	default:
		return core.Write
	}
}

// naming gives the user's own slug for each fixture slug that has one. An own
// slug takes over the fixture's catalog entry, so every session and case keeps its meaning.
type naming struct {
	own     map[string]string
	actions []action
}

// nameSlugs deals each role's own slugs to that role's fixture slugs, the most
// used first. The last own slug of its role goes to standIn, if that is set.
func nameSlugs(d core.Deployment, standIn string) naming {
	n := naming{own: map[string]string{}, actions: actionsOf(d)}
	byBit := slices.SortedFunc(maps.Keys(Catalog), func(a, b string) int { return Catalog[a].Bit - Catalog[b].Bit })
	for role, usual := range usualSlugs {
		var own []string
		for _, a := range n.actions {
			if a.role == role && a.slug != "" && !slices.Contains(own, a.slug) {
				own = append(own, a.slug)
			}
		}
		if last := len(own) - 1; standIn != "" && roleOf(standIn) == role && last >= 0 {
			n.own[standIn], own = own[last], own[:last]
		}
		for _, slug := range append([]string{usual}, byBit...) {
			if len(own) > 0 && roleOf(slug) == role && n.own[slug] == "" {
				n.own[slug], own = own[0], own[1:]
			}
		}
	}
	return n
}

// of returns what a fixture slug is called in the user's catalog.
func (n naming) of(slug string) string {
	if n.own[slug] == "" && slices.ContainsFunc(n.actions, func(a action) bool { return a.slug == slug }) {
		return slug + ".fixture" // its name is taken
	}
	return cmp.Or(n.own[slug], slug)
}

// fixtureFor returns the fixture slug whose entry an action has.
func (n naming) fixtureFor(a action) string {
	for fixture, own := range n.own {
		if own == a.slug {
			return fixture
		}
	}
	return usualSlugs[a.role]
}

// catalog returns a fixture catalog under the user's names, with an entry for every action.
func (n naming) catalog(fixture ref.Catalog) ref.Catalog {
	renamed := ref.Catalog{}
	for slug, entry := range fixture {
		renamed[n.of(slug)] = entry
	}
	for _, a := range n.actions {
		if a.slug != "" {
			renamed[a.slug] = entryOf(n.fixtureFor(a))
		}
	}
	return renamed
}

var fixtureSlug = func() *regexp.Regexp {
	slugs := slices.AppendSeq(slices.Collect(maps.Keys(Catalog)), maps.Keys(wideCatalog))
	return regexp.MustCompile(`(?i)` + strings.ReplaceAll(strings.Join(slugs, "|"), ".", `\.`))
}()

// rename replaces each fixture slug in a text. One in the wrong letter case stays in the wrong case.
func (n naming) rename(text string) string {
	return fixtureSlug.ReplaceAllStringFunc(text, func(written string) string {
		if entryOf(written).Verb != "" {
			return n.of(written)
		}
		for fixture, own := range n.own {
			for _, wrong := range []string{strings.ToUpper(own), strings.ToLower(own)} {
				if strings.EqualFold(fixture, written) && wrong != own {
					return wrong
				}
			}
		}
		return written
	})
}

// lacking says why no action can take a turn that uses a fixture slug.
func (n naming) lacking(slug string) error {
	role := roleOf(slug)
	if !slices.ContainsFunc(n.actions, func(a action) bool { return a.role == role }) {
		return &core.Skip{Reason: fmt.Sprintf("no listed route or tool has the role %s", role)}
	}
	return &core.Skip{Reason: fmt.Sprintf("it needs another capability with the role %s: list more, or give a command that the runner can start on another catalog", role)}
}

// adapt returns a case's set-up, with a stand-in if the case uses a fixture slug that has no own slug.
func adapt(env *core.Env, c *core.Case) json.RawMessage {
	if len(env.Settings.Routes)+len(env.Settings.Tools) == 0 {
		return c.Setup
	}
	n := nameSlugs(env.Settings.Deployment, "")
	setup, err := core.SetupOf[Setup](&core.Context{Setup: c.Setup})
	for _, x := range c.Exchanges {
		t, isTurn := x.Recipe.(Turn)
		slug := t.calledSlug()
		canStandIn := func(a action) bool {
			return a.slug != "" && a.role == roleOf(slug) && env.Settings.PermitRole(a.role, a.name) == nil
		}
		if err == nil && isTurn && entryOf(slug).Verb != "" && n.own[slug] == "" && slices.ContainsFunc(n.actions, canStandIn) {
			setup.StandIn = slug
			text, _ := core.Marshal(setup) // strings and a number
			return text
		}
	}
	return c.Setup
}

// calledSlug returns the fixture slug that decides where a turn goes.
func (t Turn) calledSlug() string {
	slug := cmp.Or(t.Tool, toolFor(t.Fields[ref.FieldCapability]))
	_, called := t.ends(PartTool, slug)
	return called
}
