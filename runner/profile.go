package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// WithProfiles returns the suite that takes application profiles.
func WithProfiles() *suite.Suite {
	return Suites()[slices.IndexFunc(Suites(), func(s *suite.Suite) bool { return s.Under != nil })]
}

// Under returns that suite under a profile, which is a name or a path. Any suites that the user has named must include it.
func Under(profile string, named ...string) (*suite.Suite, error) {
	s := WithProfiles()
	if len(named) > 0 && !containsFold(named, s.Name) {
		return nil, fmt.Errorf("a profile is for the suite %s, which --suite leaves out", s.Name)
	}
	return s.Under(profile)
}

// withProfile returns the filter with its profile loaded, and with that one's suite if it names none.
func (f Filter) withProfile() (_ Filter, err error) {
	if f.Profile != "" && f.under == nil {
		f.under, err = Under(f.Profile, f.Suites...)
	}
	if f.under != nil && len(f.Suites) == 0 {
		f.Suites = []string{f.under.Name}
	}
	return f, err
}

// profiled returns a suite as the filter runs it.
func (f Filter) profiled(s *suite.Suite) *suite.Suite {
	if f.under != nil && f.under.Name == s.Name {
		return f.under
	}
	return s
}

// selectFor is [Select] for a started target. A gate that is asked for a suite which needs a profile, and given none, has one found.
func (f Filter) selectFor(ctx context.Context, session *engine.Session) (_ []Selection, err error) {
	s := WithProfiles()
	ofIDs, _ := f.suitesOfIDs()
	if asked := containsFold(f.Suites, s.Name) || ofIDs[s]; asked && f.Profile == "" && session.Info.Carrier == core.Gate {
		if f.under, err = session.Find(ctx, s.Unprofiled); err != nil {
			return nil, err
		}
		if len(f.Suites) == 0 {
			for named := range ofIDs {
				f.Suites = append(f.Suites, named.Name)
			}
		}
	}
	return Select(f, &session.Info)
}

// FindProfile tries requests on a gate, closes it, and returns what it was seen to demand as the YAML of a profile.
func FindProfile(ctx context.Context, target core.Target, opts core.Options) (_ string, err error) {
	defer func() { err = errors.Join(err, target.Close()) }()
	session, err := engine.Start(ctx, target, opts)
	if err != nil {
		return "", err
	}
	if session.Info.Carrier != core.Gate {
		return "", fmt.Errorf("a profile can be found only for an HTTP gate, and this target is %s", session.Info.Carrier.Noun())
	}
	found, err := session.Find(ctx, WithProfiles().Unprofiled)
	if err != nil {
		return "", err
	}
	return found.Found, nil
}

// profileOf returns the profile that an entry of a matrix is run under: its own, or the filter's if it can take that.
func (e Entry) profileOf(f Filter) string {
	takes := (e.Gate != "" || e.Adapter != "" || e.Reference) && (len(e.Suites) == 0 || slices.Contains(e.Suites, WithProfiles().Name))
	if !takes {
		return e.Profile
	}
	return cmp.Or(e.Profile, f.Profile)
}
