package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner"
)

// inputsOf lists the files that a command uses: its arguments, the values of its FILE flags, its case files and those of its targets.
func inputsOf(cmd *cobra.Command, casePaths []string, targets ...runner.Spec) []string {
	files := slices.Concat(cmd.Flags().Args(), casePaths)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if kind, _ := pflag.UnquoteUsage(flag); strings.Contains(kind, "FILE") {
			files = append(files, flag.Value.String())
		}
	})
	for _, root := range casePaths {
		files = append(files, filesBelow(root, ".feature", ".json")...)
	}
	for _, spec := range targets {
		files = slices.Concat(files, []string{spec.KnownFailures, spec.Witness, spec.CA, spec.Cert, spec.Key, spec.Profile}, fixtureFiles(spec.Fixtures))
		words, _ := shellquote.Split(spec.Given()) // the run reports one that cannot be split
		for _, word := range words {
			if !filepath.IsAbs(word) {
				word = filepath.Join(spec.Dir, word)
			}
			files = append(files, word)
		}
	}
	return slices.DeleteFunc(files, func(path string) bool { return path == "" })
}

func fixtureFiles(dir string) []string {
	if dir == "" {
		return nil
	}
	files := append(filesBelow(filepath.Join(dir, suite.PrivateDir)), filepath.Join(dir, "keys.json"))
	for _, s := range runner.Suites() {
		files = append(files, filepath.Join(dir, s.SetupName()))
	}
	return files
}

// filesBelow lists the files at any depth below a folder that have one of some extensions, or any.
func filesBelow(root string, extensions ...string) (files []string) {
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, _ fs.DirEntry, _ error) error {
		if extensions == nil || slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
			files = append(files, path)
		}
		return nil // the run reports what cannot be read
	})
	return files
}

// checkKnownFiles refuses to write the known failures of two targets to one file, or to a file that has another use.
func checkKnownFiles(targets []runner.Spec) error {
	var taken []string
	for _, spec := range targets {
		taken = append(taken, spec.Witness)
	}
	for _, spec := range targets {
		path := spec.KnownFailures
		if path != "" && slices.ContainsFunc(taken, func(other string) bool { return other != "" && textfile.Same(path, other) }) {
			return fmt.Errorf("--write-known-failures would replace %s, which has another use: give each target a file of its own", path)
		}
		taken = append(taken, path)
	}
	return nil
}
