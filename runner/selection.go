package runner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/gtp-conform/gtp-conform/internal/near"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Filter chooses cases. The zero Filter chooses all that a target can carry.
type Filter struct {
	// Suites, Rules and IDs each keep the cases that match any of their entries.
	// An id may have * and ? in it, or stop at a slash.
	Suites, Rules, IDs []string
	// Paths are .feature and .json files, or folders of them, to run instead of the built-in cases.
	Paths []string
}

// Selection is the cases chosen from one suite.
type Selection struct {
	Suite *core.Suite
	Cases []core.Case
}

// Select returns the cases that a filter chooses for a target, or for any
// target if info is nil. An entry that matches nothing is an error.
func Select(f Filter, info *core.Info) ([]Selection, error) {
	named := map[*core.Suite]bool{}
	only := ""
	for _, name := range f.Suites {
		suite, err := FindSuite(name)
		if err != nil {
			return nil, err
		}
		named[suite], only = true, suite.Name
	}
	files, err := readCaseFiles(f.Paths, only)
	if err != nil {
		return nil, err
	}
	var chosen []Selection
	for _, suite := range Suites() {
		if len(f.Suites) > 0 && !named[suite] || len(f.Paths) > 0 && files[suite] == nil {
			continue
		}
		asked := named[suite] || slices.ContainsFunc(f.IDs, func(id string) bool { return strings.HasPrefix(id, suite.Name+"/") })
		if err := Carries(info, suite, asked || len(files) == 1); err == nil {
			chosen = append(chosen, Selection{Suite: suite})
		} else if asked || len(files) == 1 {
			return nil, err
		}
	}
	var loading errgroup.Group
	for i := range chosen {
		s := &chosen[i]
		loading.Go(func() (err error) {
			if len(f.Paths) > 0 {
				s.Cases, err = load(s.Suite, files[s.Suite])
			} else {
				s.Cases, err = Cases(s.Suite)
				if info != nil && s.Suite.Own != nil {
					s.Cases = slices.Concat(s.Suite.Own(info.Deployment), s.Cases)
				}
			}
			return err
		})
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	return f.narrow(chosen)
}

// Carries says why a target cannot be sent a suite, or is not unless asked.
func Carries(info *core.Info, suite *core.Suite, asked bool) error {
	if info == nil {
		return nil
	}
	carriers := suite.Unasked
	if asked || info.Suites != nil {
		carriers = suite.Carriers
	}
	if !slices.Contains(carriers, info.Carrier) {
		return fmt.Errorf("the suite %s cannot be run on %s", suite.Name, info.Carrier.Noun())
	}
	if _, declared := info.Suites[suite.Name]; info.Suites != nil && !declared {
		return fmt.Errorf("the target does not declare the suite %s", suite.Name)
	}
	return nil
}

func (f Filter) narrow(chosen []Selection) ([]Selection, error) {
	var ids, rules []string
	for _, s := range chosen {
		for _, c := range s.Cases {
			ids, rules = append(ids, c.ID), append(rules, c.Rules...)
		}
	}
	patterns := globPatterns(f.IDs)
	for i, glob := range f.IDs {
		if !slices.ContainsFunc(ids, patterns[i].MatchString) {
			return nil, fmt.Errorf("no case matches %q%s", glob, near.Suggest(glob, ids))
		}
	}
	for _, rule := range f.Rules {
		if !containsFold(rules, rule) {
			return nil, fmt.Errorf("no case has the rule %q%s", rule, near.Suggest(rule, rules))
		}
	}
	for i := range chosen {
		chosen[i].Cases = slices.DeleteFunc(chosen[i].Cases, func(c core.Case) bool {
			return !patterns.admit(c.ID) ||
				len(f.Rules) > 0 && !slices.ContainsFunc(c.Rules, func(rule string) bool { return containsFold(f.Rules, rule) })
		})
	}
	if chosen = slices.DeleteFunc(chosen, func(s Selection) bool { return len(s.Cases) == 0 }); len(chosen) == 0 {
		return nil, errors.New("no case is selected: none matches every filter in a suite that the target has")
	}
	return chosen, nil
}

// idPatterns choose cases by id. With none, every case is chosen.
type idPatterns []*regexp.Regexp

func globPatterns(globs []string) (patterns idPatterns) {
	for _, glob := range globs {
		quoted := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(glob, "/"), "?"))
		patterns = append(patterns, regexp.MustCompile(`^`+strings.NewReplacer(`\*`, `.*`, `\?`, `.`).Replace(quoted)+`(/|$)`))
	}
	return patterns
}

func (patterns idPatterns) admit(id string) bool {
	return len(patterns) == 0 || slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(id) })
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, text) })
}
