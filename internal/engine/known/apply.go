package known

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Gone reports whether a case that has no result no longer exists, rather than was left out of the run.
type Gone func(id string) bool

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
func (f *File) Apply(r *core.Report, gone Gone) {
	sound, entries := Unsound(r) == "", f.byID()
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
		default:
			stale(was, "has changed from `%s %s` to `%s %s`", was.Outcome, was.Answer, now.Outcome, now.Answer)
		}
	}
	for _, e := range f.Entries {
		if _, unmet := entries[e.ID]; unmet && gone(e.ID) {
			stale(e, "no longer exists: remove its line")
		}
	}
	slices.SortStableFunc(r.Stale, func(a, b core.Stale) int { return cmp.Compare(a.Line, b.Line) })
}

// Update makes the file describe a run to which it has not been applied. Entries
// for cases that were left out stay. A warning is added only in a strict run.
func (f *File) Update(r *core.Report, gone Gone) {
	results := make(map[string]core.Result, len(r.Cases))
	for _, c := range r.Cases {
		results[c.ID] = c
	}
	var kept []Entry
	var orphans []string
	for _, e := range f.Entries {
		c, ran := results[e.ID]
		switch {
		case ran && recordable(c):
			now := entryFor(c)
			e.Outcome, e.Answer = now.Outcome, now.Answer
		case ran && !lucky(c), !ran && gone(e.ID):
			// Its comment may head a group, so it stays, set apart from the next entry.
			if slices.ContainsFunc(e.above, func(line string) bool { return line != "" }) {
				orphans = append(append(orphans, e.above...), "")
			}
			continue
		}
		e.above = slices.Concat(orphans, e.above)
		orphans = nil
		kept = append(kept, e)
	}
	listed := f.byID()
	for _, c := range r.Cases {
		if _, has := listed[c.ID]; !has && (c.FailsRun(r.Strict) || c.LeavesGap()) {
			kept = append(kept, entryFor(c))
		}
	}
	f.Entries = kept
	f.foot = slices.Concat(orphans, f.foot)
	f.nameCauses(r)
}

// nameCauses gives the entry of each case in a run its likely cause, if it failed.
func (f *File) nameCauses(r *core.Report) {
	causes := make(map[string]string, len(r.Cases))
	for _, c := range r.Cases {
		if !lucky(c) {
			causes[c.ID] = ""
		}
	}
	for _, cause := range reports.Causes(r) {
		for _, c := range cause {
			causes[c.ID] = oneLine(cause.Summary())
		}
	}
	for i, e := range f.Entries {
		if cause, ran := causes[e.ID]; ran {
			f.Entries[i].cause = cause
		}
	}
}

func (f *File) byID() map[string]Entry {
	entries := make(map[string]Entry, len(f.Entries))
	for _, e := range f.Entries {
		entries[e.ID] = e
	}
	return entries
}
