// Package lastrun remembers which cases failed, for each target and working folder.
//
// A command line, a URL or the id of a user's own case may hold a secret, so
// only their digests are kept: one file for a target, with a line for each case.
package lastrun

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// FolderVariable names the environment variable that replaces the folder in the user's cache.
const FolderVariable = "GTP_CONFORM_CACHE"

// Target is the words that tell one target from another in the working folder.
type Target []string

func (t Target) path() (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	folder := os.Getenv(FolderVariable)
	if folder == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; %s can name a folder", err, FolderVariable)
		}
		folder = filepath.Join(cache, "gtp-conform")
	}
	return filepath.Join(folder, "failed", digest(fmt.Sprintf("%q %q", here, t))), nil
}

func digest(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

func (t Target) read() (map[string]bool, error) {
	failed := map[string]bool{}
	path, err := t.path()
	if err != nil {
		return failed, err
	}
	text, err := textfile.Read(path)
	for id := range strings.FieldsSeq(string(text)) {
		failed[id] = true
	}
	return failed, err
}

// Failed returns the test of whether a case failed when it was last run. It is an error if none did.
func (t Target) Failed() (func(id string) bool, error) {
	failed, err := t.read()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("no run of this target from this folder is remembered: run it once without --failed")
	case err != nil:
		return nil, fmt.Errorf("the last run cannot be read: %w", err)
	case len(failed) == 0:
		return nil, errors.New("no case failed last time, so there is nothing to run again: leave out --failed to run them all")
	}
	return func(id string) bool { return failed[digest(id)] }, nil
}

// Remember records the cases that fail a run. After a narrowed one, what it left out stays as it was.
func (t Target) Remember(r *core.Report, narrowed bool) error {
	failed := map[string]bool{}
	if narrowed || r.Incomplete {
		failed, _ = t.read() // what cannot be read is replaced
	}
	for _, c := range r.Cases {
		if c.FailsRun(r.Strict) {
			failed[digest(c.ID)] = true
		} else if c.Outcome != core.Skipped && c.Outcome != core.Blocked {
			delete(failed, digest(c.ID))
		}
	}
	path, err := t.path()
	if err != nil {
		return err
	}
	return textfile.Write(path, []byte(strings.Join(slices.Sorted(maps.Keys(failed)), "\n")), 0o600)
}
