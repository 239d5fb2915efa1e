package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"

	"golang.org/x/sync/errgroup"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/engine"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/near"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Filter chooses cases. The zero Filter chooses all that a target can carry.
type Filter struct {
	// Suites, Rules and IDs each keep the cases that match any of their entries.
	// An id may have * and ? in it, or stop at a slash.
	Suites, Rules, IDs []string
	// Paths are .feature and .json files, or folders of them, to run instead of the built-in cases.
	Paths []string
	// BuiltIn runs the built-in cases too, beside those of Paths.
	BuiltIn bool
	// Only, if set, keeps the cases whose id it accepts.
	Only func(id string) bool
	// Profile is an application profile of RFC 9421, by its name or its file. Alone, it chooses that suite.
	// For a run it is that of the target's settings if empty.
	Profile string

	// under is the suite under that profile, or under one that was found.
	under *suite.Suite
}

// ErrNoSelection is the error for a filter whose entries each match some case, but never the same one.
var ErrNoSelection = errors.New("no case is selected: none matches every filter in a suite that the target has")

// Selection is the cases chosen from one suite.
type Selection struct {
	Suite *suite.Suite
	Cases []suite.Case
}

// Rules returns the rules that the cases have: those that the suite lists, in its order, and then any others.
func (s Selection) Rules() []core.Rule {
	used := map[string]bool{}
	var others []core.Rule
	for _, c := range s.Cases {
		for _, id := range c.Rules {
			if !used[id] && !slices.ContainsFunc(s.Suite.Rules, func(r core.Rule) bool { return r.ID == id }) {
				others = append(others, core.Rule{ID: id, Says: cmp.Or(c.Claim, c.Title)})
			}
			used[id] = true
		}
	}
	sort.SliceStable(others, func(i, j int) bool {
		a, b := others[i].ID, others[j].ID
		return len(a) < len(b) || len(a) == len(b) && a < b
	})
	var rules []core.Rule
	for _, rule := range slices.Concat(s.Suite.Rules, others) {
		if used[rule.ID] {
			rule.Suite = s.Suite.Name
			rules = append(rules, rule)
		}
	}
	return rules
}

// Select returns the cases that a filter chooses for a target, or for any
// target if info is nil. An entry that matches nothing is an error.
func Select(f Filter, info *carrier.Info) ([]Selection, error) { return f.choose(info, f.admits()) }

// List is [Select] for any target, and quicker, for those who need only to
// describe the cases: a built-in one has its [core.About], and cannot be run.
func List(f Filter) ([]Selection, error) {
	return f.choose(nil, func(*core.About) bool { return false })
}

// choose applies the filter. Of the built-in cases, it loads in full only those that are wanted.
func (f Filter) choose(info *carrier.Info, wanted func(*core.About) bool) ([]Selection, error) {
	f, err := f.withProfile()
	if err != nil {
		return nil, err
	}
	var named []*suite.Suite
	usualSuite := ""
	for _, name := range f.Suites {
		s, err := FindSuite(name)
		if err != nil {
			return nil, err
		}
		named, usualSuite = append(named, s), s.Name
	}
	files, err := readCaseFiles(f.Paths, usualSuite)
	if err != nil {
		return nil, err
	}
	chosen, err := f.chooseSuites(info, named, files)
	if err != nil {
		return nil, err
	}

	var loading errgroup.Group
	for i := range chosen {
		own := files[chosen[i].Suite]
		chosen[i].Suite = f.profiled(chosen[i].Suite)
		load := chosen[i].load
		if f.BuiltIn && own != nil {
			load = chosen[i].loadBeside
		}
		loading.Go(func() error { return load(info, own, wanted) })
	}
	if err := loading.Wait(); err != nil {
		return nil, err
	}
	return f.narrow(chosen)
}

// chooseSuites returns a selection, with no cases yet, for each suite that the filter may match.
// A suite that the target cannot carry is an error if the user has asked for it, and is otherwise left out.
func (f Filter) chooseSuites(info *carrier.Info, named []*suite.Suite, files map[*suite.Suite][]suite.File) (chosen []Selection, err error) {
	suitesOfIDs, everyIDHasSuite := f.suitesOfIDs()
	for _, suite := range Suites() {
		if len(named) > 0 && !slices.Contains(named, suite) || !f.choosesBuiltIn() && files[suite] == nil {
			continue
		}
		asked := len(named) > 0 || suitesOfIDs[suite] || len(files) == 1 && files[suite] != nil
		var unfit error
		if info != nil {
			unfit = engine.Carries(info, f.profiled(suite), asked)
		}
		if unfit != nil && asked {
			return nil, unfit
		}
		if unfit == nil && (asked || !everyIDHasSuite) {
			chosen = append(chosen, Selection{Suite: suite})
		}
	}
	return chosen, nil
}

// load fills in the cases: those of the user's files or, without any, the built-in ones.
func (s *Selection) load(info *carrier.Info, userFiles []suite.File, wanted func(*core.About) bool) (err error) {
	whole := s.Suite
	if info != nil {
		s.Suite = whole.For(info.Carrier)
	}
	if userFiles != nil {
		s.Cases, err = casefile.Load(whole, userFiles, casefile.Every) // so a mistake is reported even in a case that is not wanted
		return err
	}
	s.Cases, err = casefile.BuiltIn(s.Suite, wanted)
	s.Cases = append(s.Cases, s.Suite.Made(wanted)...)
	if info == nil {
		for _, carrier := range slices.Sorted(maps.Keys(whole.Parts)) {
			cases, problem := whole.Parts[carrier].Cases()
			s.Cases, err = append(s.Cases, cases...), cmp.Or(err, problem)
		}
	} else if s.Suite.Own != nil {
		s.Cases = slices.Concat(s.Suite.Own(info.Deployment), s.Cases)
	}
	return err
}

// on narrows a selection for any target to one for a carrier. Clients, directories and verifiers have no case in common.
func (s Selection) on(carrier core.Carrier) Selection {
	for own, part := range s.Suite.Parts {
		s.Cases = slices.DeleteFunc(slices.Clone(s.Cases), func(c suite.Case) bool {
			isParts := len(c.Exchanges) > 0 && c.Exchanges[0].Recipe.Op() == part.Plainest.Recipe.Op()
			return isParts != (carrier == own)
		})
	}
	s.Suite = s.Suite.For(carrier)
	return s
}

// suitesOfIDs returns the suites that the filter's ids start with, and whether it has ids that all start with one.
func (f Filter) suitesOfIDs() (suites map[*suite.Suite]bool, all bool) {
	suites, all = map[*suite.Suite]bool{}, len(f.IDs) > 0
	for _, id := range f.IDs {
		name, _, _ := strings.Cut(id, "/")
		if s, err := FindSuite(name); err == nil {
			suites[s] = true
		} else {
			all = false
		}
	}
	return suites, all
}

// admits returns the test of whether a case matches the filter's ids and rules.
func (f Filter) admits() func(*core.About) bool {
	patterns := globPatterns(f.IDs)
	return func(c *core.About) bool {
		hasRule := slices.ContainsFunc(c.Rules, func(rule string) bool { return containsFold(f.Rules, rule) })
		return patterns.admit(c.ID) && (hasRule || len(f.Rules) == 0) && (f.Only == nil || f.Only(c.ID))
	}
}

// narrow keeps the cases that the filter admits, and reports an entry that matches none.
func (f Filter) narrow(chosen []Selection) ([]Selection, error) {
	var ids, rules []string
	for _, s := range chosen {
		for _, c := range s.Cases {
			ids = append(ids, c.ID)
			rules = append(rules, c.Rules...)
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
	admits := f.admits()
	for i := range chosen {
		chosen[i].Cases = slices.DeleteFunc(chosen[i].Cases, func(c suite.Case) bool { return !admits(&c.About) })
	}
	chosen = slices.DeleteFunc(chosen, func(s Selection) bool { return len(s.Cases) == 0 })
	if len(chosen) == 0 {
		return nil, ErrNoSelection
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
