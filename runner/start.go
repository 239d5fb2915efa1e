package runner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/near"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Start starts a target, unless it or the options name a suite or a capability that does not exist. Cases would only be skipped.
func Start(ctx context.Context, target core.Target, opts core.Options) (*engine.Session, error) {
	if err := checkCapabilities(slices.Concat(opts.With, opts.Without)); err != nil {
		return nil, err
	}
	session, err := engine.Start(ctx, target, opts)
	if err != nil {
		return nil, err
	}
	return session, checkDeclared(&session.Info)
}

// checkCapabilities reports a name that is no capability of any suite.
func checkCapabilities(names []string) error {
	var known []string
	for _, s := range Suites() {
		known = append(known, s.CapabilityNames()...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no capability %q%s", name, near.Suggest(name, known))
		}
	}
	return nil
}

func checkDeclared(info *carrier.Info) error {
	names := suite.Names(Suites())
	for _, name := range slices.Sorted(maps.Keys(info.Suites)) {
		at := slices.Index(names, name)
		if at < 0 {
			return fmt.Errorf("the target declares the suite %.80q, which does not exist%s", name, near.Suggest(name, names))
		}
		s := Suites()[at]
		for _, capability := range info.Suites[name] {
			if !s.HasCapability(capability) {
				return fmt.Errorf("the target declares %.80q, which is no capability of %s%s",
					capability, name, near.Suggest(capability, s.CapabilityNames()))
			}
		}
	}
	return nil
}
