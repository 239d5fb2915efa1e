package gtp

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	ref "github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// valid returns the plainest turn that is right for an action.
func (a action) valid(names naming) Turn {
	t, _ := Valid("clerk", names.fixtureFor(a)) // both are fixtures
	if t.Via, t.Call = a.name, a.route == nil; t.Call {
		t.Body = new(core.Bytes(defaultArguments))
	}
	return t
}

func (t Turn) after(e Edit) Turn {
	t = t.Clone()
	t.After = append(t.After, e)
	return t
}

func (t Turn) unsigned() Turn {
	t.Carry.NoEnvelope = true
	return t.after(Edit{Do: Remove, Part: PartEvery})
}

var notInID = regexp.MustCompile(`[^A-Za-z0-9._]+`)

// guardClaim is the claim of every case that is made for a route or a tool.
const guardClaim = "Every route and tool is behind the gate"

// ownCases returns the function that makes cases for each of a user's routes, or for each tool.
func ownCases(suite string) func(core.Deployment) []core.Case {
	return func(d core.Deployment) (cases []core.Case) {
		names := nameSlugs(d, "")
		var stems []string
		for i, a := range names.actions {
			topic, stem := "tools", a.slug
			if a.route != nil {
				topic, stem = "routes", strings.ToLower(a.name)
			}
			if (a.route == nil) != (suite == CallsName) {
				continue
			}
			if stem = strings.Trim(notInID.ReplaceAllString(stem, "-"), "-"); slices.Contains(stems, stem) {
				stem = fmt.Sprintf("%s.%d", stem, i+1)
			}
			stems = append(stems, stem)
			cases = append(cases, a.cases(names, suite, suite+"/"+topic+"/"+stem)...)
		}
		return cases
	}
}

func (a action) cases(names naming, suite, id string) (cases []core.Case) {
	valid := a.valid(names)
	add := func(name, rule, title string, t Turn, outcome string) {
		wants, _ := Wants(outcome) // each is written below
		c := core.Case{
			About: core.About{
				ID: id + "-" + name, Suite: suite, Rules: []string{rule}, Level: core.Must, Basis: core.Promised,
				Title: fmt.Sprintf(title, a.name), Claim: guardClaim,
			},
			Exchanges: []core.Exchange{{Recipe: t, Want: wants}},
		}
		if a.role != core.Irreversible {
			c.Control = &core.Exchange{Recipe: valid, Want: passes}
		}
		cases = append(cases, c)
	}
	if a.role == core.Irreversible {
		add("held", "GTP-007", "A valid turn for %s is held", valid, "is held with 423 under GTP-007")
	} else {
		add("valid", "GTP-006", "A valid turn for %s passes", valid, "passes")
		cases[0].Control = nil
	}
	add("unsigned", "GTP-INV-3", "A message for %s with no envelope is refused", valid.unsigned(), "is refused with 428 under GTP-INV-3")
	forged := valid.after(Edit{Do: Mangle, Part: ref.FieldSignature, Value: "changed in its first bit"})
	add("forged", "GTP-011", "A turn for %s with a wrong signature is refused", forged, "is refused with 401 under GTP-011")
	return cases
}
