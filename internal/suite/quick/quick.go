// Package quick says which cases a quick run sends.
//
// Most are in cases.txt, which `make mutants MUTANTS=-write-quick` writes: for each suite and
// carrier, the cheapest cases that catch the most mutants of the reference. docs/power.md has the method.
package quick

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

//go:embed cases.txt
var text string

// Listed gives the carriers of each case in cases.txt, by its id.
var Listed = sync.OnceValue(func() map[string][]core.Carrier {
	listed := map[string][]core.Carrier{}
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			for _, carrier := range words[1:] {
				listed[words[0]] = append(listed[words[0]], core.Carrier(carrier))
			}
		}
	}
	return listed
})

// onServers names the heavy cases that any suite sends to a server. They look for code that the
// reference does not have, such as an exempt method, so no mutant can speak for them.
var onServers = []string{
	"ways/methods", "ways/open-paths", "ways/internal-headers", "ways/upgrade", "ways/preflight", "ways/restated-method", "ways/body-methods",
	"ways/mcp-batch", "ways/mcp-notification", "ways/mcp-ids", "ways/mcp-sequences", "ways/mcp-two-names", "ways/mcp-headers",
	"history/after-a-valid-one", "history/changed-copy", "history/gate-after-a-valid-one", "history/gate-changed-copy",
}

// IsHeavy reports whether a case sends very many messages, or very large ones.
func IsHeavy(c *suite.Case) bool {
	return c.Continuation != nil || slices.ContainsFunc(c.Exchanges, func(x suite.Exchange) bool { return x.Plain != nil || x.Repeat > 100 })
}

// Choose returns those of a suite's cases that a quick run sends on a carrier.
// It keeps the light ones that mutants were not tried on, such as those for a user's own routes.
func Choose(s *suite.Suite, cases []suite.Case, on core.Carrier, measured func(id string) bool) []suite.Case {
	listedOn := on
	if s.Profile != "" {
		listedOn = core.Adapter // the only carrier that has these cases without a profile
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c suite.Case) bool {
		if IsHeavy(&c) {
			return !c.IsFor(on) || !on.IsServer() || !slices.Contains(onServers, strings.TrimPrefix(c.ID, s.Name+"/"))
		}
		return c.ID != s.PlainestID && measured(c.ID) && !slices.Contains(Listed()[c.ID], listedOn)
	})
}
