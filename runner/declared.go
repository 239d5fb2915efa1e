package runner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/near"
)

// CheckDeclared reports a suite or a capability that a target declares and that does not exist. Its cases would only be skipped.
func CheckDeclared(info *carrier.Info) error {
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
