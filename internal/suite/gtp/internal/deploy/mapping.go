package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// usualSlugs holds the fixture slug that most cases use for each role.
var usualSlugs = map[core.Role]string{core.Read: "stock.read", core.Write: "cart.add", core.Irreversible: "refund.send"}

// Fixtures are the capabilities that cases are written for.
type Fixtures struct {
	entries gtp.Catalog
	// plain lists the slugs that are in every substrate, by bit.
	plain   []string
	anySlug *regexp.Regexp
	actions carrier.Derived[actionIndex]
}

// NewFixtures takes the catalog that every substrate has, and the entries that only some have.
func NewFixtures(plain, extra gtp.Catalog) *Fixtures {
	entries := maps.Clone(plain)
	maps.Copy(entries, extra)
	var patterns []string
	for slug := range entries {
		patterns = append(patterns, regexp.QuoteMeta(slug))
	}
	anySlug := regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
	anySlug.Longest() // one slug may begin with another
	return &Fixtures{
		entries: entries,
		plain:   slices.SortedFunc(maps.Keys(plain), func(a, b string) int { return plain[a].Bit - plain[b].Bit }),
		anySlug: anySlug,
	}
}

// Entry returns the catalog entry of a fixture slug.
func (f *Fixtures) Entry(slug string) (entry gtp.Capability, listed bool) {
	entry, listed = f.entries[slug]
	return entry, listed
}

// Has reports whether a slug is a fixture.
func (f *Fixtures) Has(slug string) bool {
	_, listed := f.entries[slug]
	return listed
}

// Role returns what a turn that uses a fixture slug would do.
func (f *Fixtures) Role(slug string) core.Role {
	switch entry := f.entries[slug]; {
	case entry.Verb != gtp.CanAct:
		return core.Read
	case entry.Reversibility == gtp.Irreversible:
		return core.Irreversible
	default:
		return core.Write
	}
}

// Mapping pairs a user's own slugs with fixture slugs. An own slug takes over
// the fixture's catalog entry, so every session and case keeps its meaning.
type Mapping struct {
	// Actions are the routes or tools that a turn may go to.
	Actions []Action

	fixtures *Fixtures
	byName   map[string]Action
	// own holds the own slug of each fixture slug that has one.
	own map[string]string
}

// actionIndex holds the actions of a deployment, and the own slugs of each role in the order of their first use.
type actionIndex struct {
	all    []Action
	byName map[string]Action
	slugs  map[core.Role][]string
}

func indexActions(d core.Deployment) actionIndex {
	index := actionIndex{all: actionsOf(d), byName: map[string]Action{}, slugs: map[core.Role][]string{}}
	seen := map[string]bool{"": true}
	for _, a := range index.all {
		index.byName[a.Name] = a
		if !seen[a.Slug] { // a slug has one role
			seen[a.Slug], index.slugs[a.Role] = true, append(index.slugs[a.Role], a.Slug)
		}
	}
	return index
}

// Map deals each role's own slugs to that role's fixture slugs, the most used
// first. If standIn names a fixture slug, it gets the last own slug of its role.
func (f *Fixtures) Map(d core.Deployment, standIn string) Mapping {
	index := f.actions.Of(d, func() actionIndex { return indexActions(d) })
	m := Mapping{Actions: index.all, fixtures: f, byName: index.byName, own: map[string]string{}}
	for role, usual := range usualSlugs {
		undealt := index.slugs[role]
		if last := len(undealt) - 1; standIn != "" && f.Role(standIn) == role && last >= 0 {
			m.own[standIn], undealt = undealt[last], undealt[:last]
		}
		for _, slug := range append([]string{usual}, f.plain...) {
			if len(undealt) > 0 && f.Role(slug) == role && m.own[slug] == "" {
				m.own[slug], undealt = undealt[0], undealt[1:]
			}
		}
	}
	return m
}

// Only returns the mapping in which a turn that uses a fixture slug can go to no action but the named one.
func (m Mapping) Only(name, slug string) (Mapping, error) {
	action, listed := m.byName[name]
	if !listed {
		return m, carrier.Cannot("%s is not listed", name)
	}
	m.Actions, m.own = []Action{action}, maps.Clone(m.own)
	m.own[slug] = m.Actions[0].Slug
	return m, nil
}

// FixtureOf returns the fixture slug whose entry an action has.
func (m Mapping) FixtureOf(a Action) string {
	for fixture, own := range m.own {
		if own == a.Slug {
			return fixture
		}
	}
	return usualSlugs[a.Role]
}

// NeedsStandIn reports whether a fixture slug has no own slug, though an action that may be sent to could lend it one.
func (m Mapping) NeedsStandIn(d core.Deployment, slug string) bool {
	return len(m.own) > 0 && m.fixtures.Has(slug) && m.own[slug] == "" && slices.ContainsFunc(m.Actions, func(a Action) bool {
		return a.Slug != "" && a.Role == m.fixtures.Role(slug) && carrier.PermitRole(d, a.Role, a.Name) == nil
	})
}

// Choose returns the first of some actions that takes a turn with a fixture slug, or a [*carrier.Skip].
func (m Mapping) Choose(d core.Deployment, among []Action, slug string) (Action, error) {
	for _, a := range among {
		if a.Slug == "" || a.Slug == m.own[slug] {
			return a, nil
		}
	}
	return Action{}, m.whyUntaken(d, slug)
}

func (m Mapping) whyUntaken(d core.Deployment, slug string) error {
	role := m.fixtures.Role(slug)
	at := slices.IndexFunc(m.Actions, func(a Action) bool { return a.Role == role })
	if at < 0 {
		return &carrier.Skip{Reason: fmt.Sprintf("no listed route or tool has the role %s", role)}
	}
	if err := carrier.PermitRole(d, role, m.Actions[at].Name); err != nil {
		return err
	}
	return &carrier.Skip{Reason: fmt.Sprintf("it needs another capability with the role %s: list one more route or tool with that role", role)}
}

// Catalog returns a fixture catalog under the user's names, with an entry for every action.
func (m Mapping) Catalog(fixture gtp.Catalog) gtp.Catalog {
	renamed := gtp.Catalog{}
	for slug, entry := range fixture {
		renamed[m.nameOf(slug)] = entry
	}
	for _, a := range m.Actions {
		if a.Slug != "" {
			renamed[a.Slug] = m.fixtures.entries[m.FixtureOf(a)]
		}
	}
	return renamed
}

// nameOf returns what a fixture slug is called in the user's catalog.
func (m Mapping) nameOf(slug string) string {
	if m.own[slug] == "" && slices.ContainsFunc(m.Actions, func(a Action) bool { return a.Slug == slug }) {
		return slug + ".fixture" // its name is taken
	}
	return cmp.Or(m.own[slug], slug)
}

// Rename replaces each fixture slug in a text. One in the wrong letter case stays in the wrong case.
func (m Mapping) Rename(text string) string {
	return m.fixtures.anySlug.ReplaceAllStringFunc(text, func(written string) string {
		if m.fixtures.Has(written) {
			return m.nameOf(written)
		}
		for fixture, own := range m.own {
			if strings.EqualFold(fixture, written) {
				return cmp.Or(inOtherCase(own), written)
			}
		}
		return written
	})
}

// inOtherCase returns a slug in another letter case, or "" if it has no letters.
func inOtherCase(slug string) string {
	for _, other := range []string{strings.ToUpper(slug), strings.ToLower(slug)} {
		if other != slug {
			return other
		}
	}
	return ""
}
