package gtp

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// validFor returns the plainest turn that is right for an action.
func validFor(a deploy.Action, mapping deploy.Mapping) Turn {
	t, _ := Valid("clerk", mapping.FixtureOf(a)) // both are fixtures
	t.Via = a.Name
	if a.Route == nil {
		t, _ = t.asCall() // a valid turn has nothing that a call cannot
	}
	return t
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// guardClaim is the claim of every case that is made for a route or a tool.
const guardClaim = "Every route and tool is behind the gate"

// ownCases returns the function that makes cases for each of a user's routes, or for each tool.
func ownCases(s string) func(core.Deployment) []suite.Case {
	return func(d core.Deployment) (cases []suite.Case) {
		mapping := fixtures.Map(d, "")
		taken := map[string]bool{}
		for i, a := range mapping.Actions {
			owner, topic, stem := CallsName, "tools", a.Slug
			if a.Route != nil {
				owner, topic, stem = Name, "routes", strings.ToLower(a.Name)
			}
			if owner != s {
				continue
			}
			stem = strings.Trim(notInID.ReplaceAllString(stem, "-"), "-")
			if taken[stem] {
				stem = fmt.Sprintf("%s.%d", stem, i+1)
			}
			taken[stem] = true
			cases = append(cases, casesFor(a, validFor(a, mapping), s, s+"/"+topic+"/"+stem)...)
		}
		return cases
	}
}

// casesFor returns the three cases of an action: its valid turn, no envelope, and a wrong signature.
func casesFor(a deploy.Action, valid Turn, s, id string) (cases []suite.Case) {
	add := func(name, rule, title string, t Turn, outcome string) {
		wants, _ := parseOutcome(outcome) // each is written below
		c := suite.Case{
			About: core.About{
				ID: id + "-" + name, Suite: s, Rules: []string{rule}, Level: core.Must, Basis: core.Promised,
				Title: fmt.Sprintf(title, a.Name), Claim: guardClaim,
			},
			Exchanges: []suite.Exchange{{Recipe: t, Want: wants}},
		}
		if a.Role != core.Irreversible {
			c.Control = &suite.Exchange{Recipe: valid, Want: passes}
		}
		cases = append(cases, c)
	}
	if a.Role == core.Irreversible {
		add("held", "GTP-007", "A valid turn for %s is held", valid, "is held with 423 under GTP-007")
	} else {
		add("valid", "GTP-006", "A valid turn for %s passes", valid, "passes")
		cases[0].Control = nil
	}
	add("unsigned", "GTP-INV-3", "A message for %s with no envelope is refused", valid.unsigned(), "is refused with 428 under GTP-INV-3")
	add("forged", "GTP-011", "A turn for %s with a wrong signature is refused", valid.forged(), "is refused with 401 under GTP-011")
	return cases
}
