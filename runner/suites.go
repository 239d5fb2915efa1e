package runner

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gtp-conform/gtp-conform/features"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/internal/text/near"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/internal/suite/receipt"
	"github.com/gtp-conform/gtp-conform/internal/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/internal/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/vectors"
)

// Suites returns every suite, in the order that they run.
func Suites() []*core.Suite { return slices.Clone(suites()) }

var suites = sync.OnceValue(func() []*core.Suite {
	return []*core.Suite{
		gtp.Suite(),
		gtp.CallsSuite(),
		rfc9421.Suite(),
		webbotauth.Suite(),
		receipt.Suite(),
	}
})

// FindSuite returns the suite of that name, or an error that suggests near ones.
func FindSuite(name string) (*core.Suite, error) {
	var names []string
	for _, suite := range Suites() {
		if strings.EqualFold(suite.Name, name) {
			return suite, nil
		}
		names = append(names, suite.Name)
	}
	return nil, fmt.Errorf("there is no suite %q: choose from %s", name, strings.Join(names, ", "))
}

func findSuites(names []string) (found []*core.Suite, err error) {
	for _, name := range names {
		suite, err := FindSuite(name)
		if err != nil {
			return nil, err
		}
		found = append(found, suite)
	}
	return found, nil
}

// CheckCapabilities reports a name that is no capability of any suite.
func CheckCapabilities(names []string) error {
	var known []string
	for _, suite := range Suites() {
		known = append(known, suite.CapabilityNames()...)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no capability %q%s", name, near.Suggest(name, known))
		}
	}
	return nil
}

// Cases returns a suite's built-in cases: its scenarios, then those that start as vectors.
func Cases(suite *core.Suite) ([]core.Case, error) {
	return load(suite, builtInFiles(suite), everyCase)
}

func builtInFiles(suite *core.Suite) []core.File {
	return append(embedded(features.FS, "features", suite.Name+"/*.feature"), embedded(vectors.FS, "vectors", suite.Name+"/*.json")...)
}

func embedded(tree embed.FS, folder, pattern string) (files []core.File) {
	names, _ := fs.Glob(tree, pattern) // the pattern is well formed
	for _, name := range names {
		text, _ := tree.ReadFile(name) // it is in memory, and has just been listed
		files = append(files, core.File{Path: path.Join(folder, name), Text: text})
	}
	return files
}

func isFeature(path string) bool { return strings.EqualFold(filepath.Ext(path), ".feature") }

// noRule stands for the rule of a case that names none, so that it has a row in the table.
const noRule = "(none)"

// load returns every case in a suite's files. One that is not wanted may have only its description.
func load(suite *core.Suite, files []core.File, wanted func(*core.About) bool) ([]core.Case, error) {
	scenarios := slices.DeleteFunc(slices.Clone(files), func(f core.File) bool { return !isFeature(f.Path) })
	cases, err := suite.Scenarios(scenarios, wanted)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if !isFeature(file.Path) {
			read, err := casefile.Read(suite, file)
			if err != nil {
				return nil, err
			}
			cases = append(cases, read...)
		}
	}
	sources := make(map[string]string, len(cases))
	for i, c := range cases {
		if earlier, taken := sources[c.ID]; taken {
			return nil, fmt.Errorf("%s: the id %s is taken by %s", c.Source, c.ID, earlier)
		}
		sources[c.ID] = c.Source
		if len(c.Rules) == 0 {
			cases[i].Rules = []string{noRule}
		}
		for _, need := range c.Needs {
			if !suite.HasCapability(need) {
				return nil, fmt.Errorf("%s: the suite %s has no capability %q", c.Source, suite.Name, need)
			}
		}
	}
	return cases, nil
}
