package gtp

import (
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp/internal/deploy"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// bodyCheck is the capability of checking digests. A target has it if it refuses a changed body on a read, on a write, or with no digest.
func bodyCheck(plainest Turn) suite.Capability {
	probe := func(valid Turn, spoil func(*Turn)) *suite.Case {
		valid = valid.Clone()
		valid.Body = new(core.Bytes(deploy.UsualBody))
		spoiled := valid.Clone()
		spoiled.NonceName = "2"
		spoil(&spoiled)
		return &suite.Case{Exchanges: []suite.Exchange{
			{Recipe: valid, Want: passes}, {Recipe: spoiled, Want: []suite.Want{{Verdict: suite.Refused}}},
		}}
	}
	change := func(t *Turn) { t.After = []Edit{{Do: Set, Part: PartBody, Value: `{"sku":"B-2"}`}} }
	write, _ := Valid("clerk", "cart.add") // both are fixtures
	return suite.Capability{
		Name: capabilityBody, Means: "check a body against its digest",
		Probes: []*suite.Case{probe(plainest, change), probe(write, change), probe(write, func(t *Turn) { t.NoDigest = true })},
	}
}
