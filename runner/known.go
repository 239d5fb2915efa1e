package runner

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// readKnown reads the known-failures file, if there is one, before anything is started.
func readKnown(opts Options) (*known.File, error) {
	if opts.KnownFailures == "" {
		if opts.WriteKnownFailures {
			return nil, errors.New("--write-known-failures needs --known-failures FILE")
		}
		return nil, nil
	}
	text, err := textfile.Read(opts.KnownFailures)
	if missing := errors.Is(err, fs.ErrNotExist); missing && !opts.WriteKnownFailures {
		return nil, fmt.Errorf("there is no known-failures file %s; --write-known-failures makes it", opts.KnownFailures)
	} else if err != nil && !missing {
		return nil, fmt.Errorf("known failures: %w", err)
	}
	file, err := known.Parse(opts.KnownFailures, text)
	if err != nil {
		return nil, err
	}
	for _, e := range file.Entries {
		// A target that only signs does skip it.
		if e.Outcome != core.Skipped && slices.ContainsFunc(Suites(), func(s *suite.Suite) bool { return s.PlainestID == e.ID }) {
			return nil, fmt.Errorf("%s:%d: %s cannot be a known failure: until the plainest valid message is accepted, "+
				"no other case shows anything", file.Path, e.Line, e.ID)
		}
	}
	return file, nil
}

// applyKnown judges a report by the known-failures file, which it first rewrites if asked to.
func applyKnown(file *known.File, opts Options, report *core.Report) error {
	gone := opts.gone(report)
	why := known.Unsound(report)
	switch {
	case !opts.WriteKnownFailures:
	case why != "":
		report.Notes = append(report.Notes, fmt.Sprintf("%s was not written: %s.", file.Path, why))
	default:
		file.Update(report, gone)
		text := file.Text()
		err := textfile.Write(file.Path, text, 0o644)
		if err != nil {
			return err
		}
		if file, err = known.Parse(file.Path, text); err != nil { // for its new line numbers
			return err
		}
		report.Notes = append(report.Notes, fmt.Sprintf("Wrote %s. Cases recorded: %d.", file.Path, len(file.Entries)))
	}
	file.Apply(report, gone)
	return nil
}

// gone tells a case that no longer exists from one that was not chosen: the
// filter would have let it in, and yet it has no result.
func (f Filter) gone(report *core.Report) known.Gone {
	patterns := globPatterns(f.IDs)
	ran := map[string]bool{} // suites, and topics as suite/topic
	for _, c := range report.Cases {
		ran[c.Suite], ran[path.Dir(c.ID)] = true, true
	}
	return func(id string) bool {
		name, _, _ := strings.Cut(id, "/")
		_, noSuchSuite := FindSuite(name)
		switch {
		case len(f.Rules) > 0 || !patterns.admit(id): // an id does not tell its rules
			return false
		case len(f.Paths) > 0: // the user's files speak only for their own topics
			return ran[path.Dir(id)] && !builtInIDs()[id]
		default:
			return ran[name] || noSuchSuite != nil && len(f.Suites) == 0
		}
	}
}

var builtInIDs = sync.OnceValue(func() map[string]bool {
	ids := map[string]bool{}
	all, _ := List(Filter{}) // tests show that the built-in cases load
	for _, s := range all {
		for _, c := range s.Cases {
			ids[c.ID] = true
		}
	}
	return ids
})
