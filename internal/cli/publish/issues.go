package publish

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// issuesFormat writes a folder, with a page for each cause.
const issuesFormat = "issues"

// pageSuffix marks the files that a later run takes away. A page that is to be kept is given another name.
const pageSuffix = ".cause.md"

// writeIssues replaces the pages in a folder. In a matrix, their names start with the number of their target.
func writeIssues(dir string, results core.Results) error {
	if dir == stdoutPath {
		return errors.New("it writes several files; name a folder")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), pageSuffix) {
			err = errors.Join(err, os.Remove(filepath.Join(dir, entry.Name())))
		}
	}
	targets := results.Matrix().Targets
	for number, r := range targets {
		for i, cause := range reports.Causes(r) {
			name := fmt.Sprintf("%02d-%.100s%s", i+1, notInName.ReplaceAllString(cause[0].ID, "-"), pageSuffix)
			if len(targets) > 1 {
				name = fmt.Sprintf("target%d-%s", number+1, name)
			}
			page := func(w io.Writer) error { return reports.Issue(w, r, cause) }
			err = errors.Join(err, textfile.WriteFrom(filepath.Join(dir, name), page, 0o644))
		}
	}
	return err
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)
