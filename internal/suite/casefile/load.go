package casefile

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/features"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/vectors"
)

// BuiltIn returns a suite's scenarios, then the cases that start as vectors. One that is not wanted may have only its description.
func BuiltIn(suite *suite.Suite, wanted func(*core.About) bool) ([]suite.Case, error) {
	if suite.Cases != nil {
		return suite.Cases()
	}
	return Load(suite, BuiltInFiles(suite), wanted)
}

// BuiltInFiles returns the files that hold those cases.
func BuiltInFiles(suite *suite.Suite) []suite.File {
	return append(embedded(features.FS, "features", suite.Name+"/*.feature"), embedded(vectors.Folders, "vectors", suite.Name+"/*.json")...)
}

func embedded(tree embed.FS, folder, pattern string) (files []suite.File) {
	names, _ := fs.Glob(tree, pattern) // the pattern is well formed
	for _, name := range names {
		text, _ := tree.ReadFile(name) // it is in memory, and has just been listed
		files = append(files, suite.File{Path: path.Join(folder, name), Text: text})
	}
	return files
}

// IsFeature reports whether a file holds Gherkin rather than JSON.
func IsFeature(path string) bool { return strings.EqualFold(filepath.Ext(path), ".feature") }

// noRule stands for the rule of a case that names none, so that it has a row in the table.
const noRule = "(none)"

// Load returns every case in a suite's files. One that is not wanted may have only its description.
func Load(s *suite.Suite, files []suite.File, wanted func(*core.About) bool) ([]suite.Case, error) {
	scenarios := slices.DeleteFunc(slices.Clone(files), func(f suite.File) bool { return !IsFeature(f.Path) })
	cases, err := s.Scenarios.Read(scenarios, wanted)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if !IsFeature(file.Path) {
			read, err := Read(s, file)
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
			if !s.HasCapability(need) {
				return nil, fmt.Errorf("%s: the suite %s has no capability %q", c.Source, s.Name, need)
			}
		}
	}
	return cases, nil
}

// Every wants every case.
func Every(*core.About) bool { return true }
