package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gtp-conform/gtp-conform/features"
	"github.com/gtp-conform/gtp-conform/internal/textfile"
	"github.com/gtp-conform/gtp-conform/runner/casefile"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/runner/suite/gtp"
	"github.com/gtp-conform/gtp-conform/runner/suite/receipt"
	"github.com/gtp-conform/gtp-conform/runner/suite/rfc9421"
	"github.com/gtp-conform/gtp-conform/runner/suite/webbotauth"
	"github.com/gtp-conform/gtp-conform/vectors"
)

// Suites returns every suite, in the order that they run.
var Suites = sync.OnceValue(func() []*core.Suite {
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

// Cases returns a suite's built-in cases: its scenarios, then those that start as vectors.
func Cases(suite *core.Suite) ([]core.Case, error) {
	files, err := embedded(features.FS, "features", suite.Name+"/*.feature")
	if err != nil {
		return nil, err
	}
	sources, err := embedded(vectors.FS, "vectors", suite.Name+"/*.json")
	if err != nil {
		return nil, err
	}
	return load(suite, append(files, sources...))
}

func embedded(tree fs.FS, folder, pattern string) (files []core.File, err error) {
	names, err := fs.Glob(tree, pattern)
	for _, name := range names {
		text, problem := fs.ReadFile(tree, name)
		files, err = append(files, core.File{Path: path.Join(folder, name), Text: text}), errors.Join(err, problem)
	}
	return files, err
}

func isFeature(path string) bool { return strings.EqualFold(filepath.Ext(path), ".feature") }

func load(suite *core.Suite, files []core.File) ([]core.Case, error) {
	cases, err := suite.Scenarios(slices.DeleteFunc(slices.Clone(files), func(f core.File) bool { return !isFeature(f.Path) }))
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
			cases[i].Rules = []string{"(none)"}
		}
		for _, need := range c.Needs {
			if !hasCapability(suite, need) {
				return nil, fmt.Errorf("%s: the suite %s has no capability %q", c.Source, suite.Name, need)
			}
		}
	}
	return cases, nil
}

func hasCapability(suite *core.Suite, name string) bool {
	return slices.ContainsFunc(suite.Capabilities, func(c core.Capability) bool { return c.Name == name })
}

var suiteTag = regexp.MustCompile(`(?m)^\s*(?:@\S+[ \t]+)*@suite:(\S+)`)

// readCaseFiles reads the user's .feature and .json files, and groups them by
// suite. A feature belongs to the suite in its @suite: tag, else to the one that
// its folder is named for, else to the given one.
func readCaseFiles(paths []string, otherwise string) (map[*core.Suite][]core.File, error) {
	grouped := map[*core.Suite][]core.File{}
	add := func(name string) (err error) {
		file, suiteName := core.File{Path: name}, otherwise
		if file.Text, err = textfile.Read(name); err != nil {
			return err
		}
		if !isFeature(name) {
			if suiteName, err = casefile.SuiteOf(file); err != nil {
				return err
			}
		} else if tag := suiteTag.FindSubmatch(file.Text); tag != nil {
			suiteName = string(tag[1])
		} else if suite, err := FindSuite(filepath.Base(filepath.Dir(name))); err == nil {
			suiteName = suite.Name
		}
		suite, err := FindSuite(cmp.Or(suiteName, gtp.Name))
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		grouped[suite] = append(grouped[suite], file)
		return nil
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil {
			return nil, fmt.Errorf("--cases: %w", err)
		} else if !info.IsDir() {
			if err := add(root); err != nil {
				return nil, err
			}
			continue
		}
		found := false
		err := filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
			lower := strings.ToLower(name)
			if err != nil || entry.IsDir() || !isFeature(name) && !strings.HasSuffix(lower, ".json") || strings.HasSuffix(lower, ".schema.json") {
				return err
			}
			found = true
			return add(name)
		})
		if err != nil {
			return nil, err
		} else if !found {
			return nil, fmt.Errorf("--cases: %s holds no .feature or .json file", root)
		}
	}
	return grouped, nil
}
