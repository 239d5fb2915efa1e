package runner

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// readCaseFiles reads the user's .feature and .json files, and groups them by
// suite. A file that does not tell its suite belongs to the one named otherwise.
func readCaseFiles(paths []string, otherwise string) (map[*suite.Suite][]suite.File, error) {
	grouped := map[*suite.Suite][]suite.File{}
	for _, root := range paths {
		names, err := caseFileNames(root)
		if err != nil {
			return nil, fmt.Errorf("--cases: %w", err)
		}
		for _, name := range names {
			file := suite.File{Path: name}
			if file.Text, err = textfile.Read(name); err != nil {
				return nil, err
			}
			told, err := suiteOf(file)
			if err != nil {
				return nil, err
			}
			s, err := ChooseSuite(cmp.Or(told, otherwise), "")
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			grouped[s] = append(grouped[s], file)
		}
	}
	return grouped, nil
}

// loadBeside fills in the built-in cases, and after them those of the user's files.
func (s *Selection) loadBeside(info *carrier.Info, userFiles []suite.File, wanted func(*core.About) bool) error {
	own := *s
	if err := cmp.Or(own.load(info, userFiles, wanted), s.load(info, nil, wanted)); err != nil {
		return err
	}
	for _, c := range own.Cases {
		if slices.ContainsFunc(s.Cases, func(builtIn suite.Case) bool { return builtIn.ID == c.ID }) {
			return fmt.Errorf("%s: the id %s is taken by a built-in case", c.Source, c.ID)
		}
	}
	s.Cases = append(s.Cases, own.Cases...)
	return nil
}

// caseFileNames returns root if it is a file, and otherwise the case files at any depth below it.
func caseFileNames(root string) (names []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	// The separator makes the walk enter a root that is a symbolic link.
	err = filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		lower := strings.ToLower(name)
		isVectors := strings.HasSuffix(lower, ".json") && !strings.HasSuffix(lower, ".schema.json")
		if err == nil && !entry.IsDir() && (casefile.IsFeature(name) || isVectors) {
			names = append(names, name)
		}
		return err
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s holds no .feature or .json file", root)
	}
	return names, err
}

var suiteTag = regexp.MustCompile(`(?m)^\s*(?:@\S+[ \t]+)*@suite:(\S+)`)

// suiteOf returns the suite that a file says it is for, if any. A feature says
// so with a @suite: tag, or by lying in a folder that is named for a suite.
func suiteOf(file suite.File) (string, error) {
	if !casefile.IsFeature(file.Path) {
		return casefile.SuiteOf(file)
	}
	if tag := suiteTag.FindSubmatch(file.Text); tag != nil {
		return string(tag[1]), nil
	}
	if suite, err := FindSuite(filepath.Base(filepath.Dir(file.Path))); err == nil {
		return suite.Name, nil
	}
	return "", nil
}
