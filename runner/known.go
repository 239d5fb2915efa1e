package runner

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

var errAcceptNeedsWrite = errors.New("--accept-let-through needs --write-known-failures")

// readKnown reads the known-failures file, if there is one, before anything is started.
func readKnown(opts Options) (*known.File, error) {
	switch {
	case opts.AcceptLetThrough && !opts.WriteKnownFailures:
		return nil, errAcceptNeedsWrite
	case opts.KnownFailures == "" && opts.WriteKnownFailures:
		return nil, errors.New("--write-known-failures needs --known-failures FILE")
	case opts.KnownFailures == "":
		return nil, nil
	}
	file, err := known.Read(opts.KnownFailures, opts.WriteKnownFailures)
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
	scope := known.Scope{Gone: opts.gone(report), BuiltIn: func(id string) bool { return builtInIDs()[id] }, Narrowed: opts.Narrows() || opts.Quick}
	why := known.Unsound(report)
	switch {
	case !opts.WriteKnownFailures:
	case why != "":
		report.Notes = append(report.Notes, fmt.Sprintf("%s was not written: %s.", file.Path, why))
	default:
		before := file.Text()
		report.Notes = append(report.Notes, known.Describe(file.Update(report, scope, opts.AcceptLetThrough))...)
		done := "%s is unchanged. Cases recorded: %d."
		if text := file.Text(); !bytes.Equal(text, before) {
			if err := textfile.Write(file.Path, text, 0o644); err != nil {
				return err
			}
			done = "Wrote %s. Cases recorded: %d."
		}
		report.Notes = append(report.Notes, fmt.Sprintf(done, file.Path, len(file.Entries)))
	}
	file.Apply(report, scope)
	return nil
}

// Narrows reports whether the filter leaves out some built-in cases of the suites that it chooses.
func (f Filter) Narrows() bool {
	return len(f.Rules)+len(f.IDs) > 0 || f.Only != nil || !f.choosesBuiltIn()
}

func (f Filter) choosesBuiltIn() bool { return len(f.Paths) == 0 || f.BuiltIn }

// gone tells a case that no longer exists from one that was not chosen: the
// filter would have let it in, and yet it has no result.
func (f Filter) gone(report *core.Report) func(id string) bool {
	patterns := globPatterns(f.IDs)
	ran := map[string]bool{} // suites, and topics as suite/topic
	for _, c := range report.Cases {
		ran[c.Suite], ran[path.Dir(c.ID)] = true, true
	}
	return func(id string) bool {
		name, _, _ := strings.Cut(id, "/")
		_, noSuchSuite := FindSuite(name)
		switch {
		case report.Quick || len(f.Rules) > 0 || !patterns.admit(id) || f.Only != nil && !f.Only(id): // an id does not tell its rules
			return false
		case !f.choosesBuiltIn() || suite.IsFinding(id): // the user's files speak only for their own topics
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
