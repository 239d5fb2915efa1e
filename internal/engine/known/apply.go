package known

import (
	"fmt"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Scope is what a report does not say of how its cases were chosen.
type Scope struct {
	// Gone reports whether a case that has no result no longer exists, rather than was left out of the run.
	Gone func(id string) bool
	// BuiltIn reports whether a case comes with this release.
	BuiltIn func(id string) bool
	// Narrowed is true if some built-in cases of the run's suites were left out.
	Narrowed bool
}

// entryFor returns the entry that would record a result. A pass has no answer.
func entryFor(c core.Result) Entry {
	e := Entry{ID: c.ID, Outcome: c.Outcome}
	switch f := c.Failure; {
	case f != nil && f.Diff != nil:
		e.Answer = oneLine(fmt.Sprintf("%s, wrong from line %d", f.Got, f.Diff.Line))
	case f != nil:
		e.Answer = oneLine(f.Got)
	case c.Outcome != core.Pass:
		e.Answer = oneLine(c.Reason)
	}
	return e
}

func (e Entry) same(other Entry) bool { return e.Outcome == other.Outcome && e.Answer == other.Answer }

// letsThroughAnew reports whether something went ahead in a way that a case's entry, which may be zero, does not record.
func letsThroughAnew(c core.Result, was Entry) bool {
	return c.LetThrough && entryFor(c).Answer != was.Answer
}

// lucky reports whether a pass may be down to timing, and so says nothing of a fix.
func lucky(c core.Result) bool { return c.Outcome == core.Pass && c.Races }

// recordable reports whether a result is one that an entry may describe.
func recordable(c core.Result) bool { return c.Failure != nil || c.LeavesGap() }

// Unsound says why a run shows too little for a file to be checked against it or written from it, or is empty.
func Unsound(r *core.Report) string {
	switch {
	case r.Incomplete:
		return "the run was interrupted"
	case r.Conclusion() == core.NotRun:
		return "no case could be run"
	case len(r.Diagnoses) > 0:
		return "a fault that has a diagnosis cannot be a known failure"
	}
	return ""
}

// Apply marks the failures that are exactly as recorded [core.Known], and
// lists in r.Stale each way in which the file does not describe the run.
func (f *File) Apply(r *core.Report, scope Scope) {
	sound, entries, isNew := Unsound(r) == "", f.byID(), f.newSince(scope.BuiltIn)
	r.KnownFailures = f.Path
	stale := func(e Entry, format string, args ...any) {
		if sound {
			r.Stale = append(r.Stale, core.Stale{ID: e.ID, Line: e.Line, Problem: fmt.Sprintf(format, args...)})
		}
	}
	for i, c := range r.Cases {
		now := entryFor(c)
		was, listed := entries[c.ID]
		delete(entries, c.ID)
		switch {
		case !listed && c.LeavesGap() && isNew(c.ID):
			stale(now, "is a must case that is newer than the file, and is skipped: %s", now.Answer)
		case !listed && c.LeavesGap():
			stale(now, "is a must case that is newly skipped: %s", now.Answer)
		case !listed:
		case was.same(now) && c.Failure != nil:
			r.Cases[i].Outcome = core.Known
		case was.same(now) && c.LeavesGap():
		case lucky(c):
			r.Notes = append(r.Notes,
				fmt.Sprintf("%s passed, but it races, so it stays known. Once it is fixed, remove line %d of %s.", c.ID, was.Line, f.Path))
		case c.Outcome == core.Pass:
			stale(was, "now passes: remove its line")
		case !recordable(c):
			stale(was, "is no longer run (%s): remove its line", now.Answer)
		case letsThroughAnew(c, was):
			stale(was, "was `%s %s`, and is now wrongly let through: only --accept-let-through records that", was.Outcome, was.Answer)
		default:
			stale(was, "has changed from `%s %s` to `%s %s`", was.Outcome, was.Answer, now.Outcome, now.Answer)
		}
	}
	for _, e := range f.Entries {
		if _, unmet := entries[e.ID]; unmet && scope.Gone(e.ID) {
			stale(e, "no longer exists: remove its line")
		}
	}
	if sound {
		f.sortUnlisted(r, isNew)
	}
	sort.SliceStable(r.Stale, func(i, j int) bool { return r.Stale[i].Line < r.Stale[j].Line })
}

// sortUnlisted tells the failures that have no entry apart: regressions, and those of cases that are newer than the file.
func (f *File) sortUnlisted(r *core.Report, isNew func(id string) bool) {
	var regressions, added []string
	listed := f.byID()
	for i, c := range r.Cases {
		if _, has := listed[c.ID]; has || !c.FailsRun(r.Strict) {
			continue
		}
		if r.Cases[i].NewCase = isNew(c.ID); r.Cases[i].NewCase {
			added = append(added, c.ID)
		} else {
			regressions = append(regressions, c.ID)
		}
	}
	if added == nil {
		return
	}
	r.Notes = append(r.Notes, fmt.Sprintf("Not regressions: %d failed in cases that are newer than %s (%s).", len(added), f.Path, some(added)))
	if regressions != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("Regressions, unless this release made the case stricter: %d (%s).",
			len(regressions), some(regressions)))
	}
}

// maxNamed bounds the ids in a note. The file and the reports have them all.
const maxNamed = 3

// some names the first few of some ids.
func some(ids []string) string {
	if len(ids) <= maxNamed+1 {
		return strings.Join(ids, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(ids[:maxNamed], ", "), len(ids)-maxNamed)
}

func (f *File) byID() map[string]Entry {
	entries := make(map[string]Entry, len(f.Entries))
	for _, e := range f.Entries {
		entries[e.ID] = e
	}
	return entries
}
