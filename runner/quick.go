package runner

import (
	"errors"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/suite/quick"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var errNoQuickCase = errors.New("a quick run leaves out every case that is selected")

// onlyQuick keeps the cases that a quick run sends on a carrier.
func onlyQuick(selections []Selection, on core.Carrier) (kept []Selection, err error) {
	for _, s := range selections {
		builtIn, err := List(Filter{Suites: []string{s.Suite.Name}})
		if err != nil {
			return nil, err
		}
		measured := map[string]bool{}
		for _, c := range builtIn[0].Cases {
			measured[c.ID] = slices.Contains(core.Carriers(), on) // no mutant is of a client or a directory
		}
		if s.Cases = quick.Choose(s.Suite, s.Cases, on, func(id string) bool { return measured[id] }); len(s.Cases) > 0 {
			kept = append(kept, s)
		}
	}
	if kept == nil {
		return nil, errNoQuickCase
	}
	return kept, nil
}
