package known

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Change is one entry that an update adds, changes or removes, or will not write.
type Change struct {
	Entry
	Action Action
	// LetThrough marks something that goes ahead, and that the file did not record.
	LetThrough bool
}

// Action is what an update does with an entry.
type Action int

// The actions, in the order that they are told.
const (
	Removed Action = iota
	Changed
	Added
	Withheld
)

// Update makes the file describe a run to which it has not been applied. Entries for cases that were left out
// stay, and a warning is added only if it fails the run. What is newly let through is withheld unless it is
// accepted, or this is the first run that the file records.
func (f *File) Update(r *core.Report, scope Scope, acceptLetThrough bool) []Change {
	changes := f.changesFor(r, scope.Gone, acceptLetThrough || f.unwritten())
	isNew, set := f.newSince(scope.BuiltIn), max(f.set, currentSet())
	// A new case counts as new until it has been run and recorded.
	leavesNewCase := slices.ContainsFunc(changes, func(c Change) bool { return c.Action == Withheld && isNew(c.ID) })
	if leavesNewCase || scope.Narrowed && !f.unwritten() {
		set = f.caseSet()
	}
	if !slices.ContainsFunc(f.lines, func(l line) bool { return l.kind != blankLine }) {
		empty, _ := Parse(f.Path, []byte(Empty)) // it is well formed
		f.lines = empty.lines
	}
	for _, c := range changes {
		at := slices.IndexFunc(f.lines, func(l line) bool { return l.ID == c.ID })
		switch c.Action {
		case Added:
			f.insert(c.Entry)
		case Changed:
			f.lines[at] = c.line()
		case Removed:
			f.remove(at)
		}
	}
	f.index()
	if set > 1 || len(f.Entries) == 0 { // the entries of a file of the first release show that it has been written
		f.set = set
	}
	f.writeOurComments()
	f.index()
	return changes
}

// changesFor compares the entries with a run.
func (f *File) changesFor(r *core.Report, gone func(id string) bool, acceptLetThrough bool) (changes []Change) {
	causes, entries := map[string]string{}, f.byID()
	for _, cause := range reports.Causes(r) {
		for _, c := range cause {
			causes[c.ID] = oneLine(cause.Summary())
		}
	}
	for _, c := range r.Cases {
		was, listed := entries[c.ID]
		delete(entries, c.ID)
		now := Change{Entry: entryFor(c), Action: Added, LetThrough: letsThroughAnew(c, was)}
		now.cause, now.beside = causes[c.ID], was.beside
		switch {
		case !listed && !c.FailsRun(r.Strict) && !c.LeavesGap(), lucky(c), was.same(now.Entry) && recordable(c):
			continue
		case !recordable(c):
			now = Change{Entry: was, Action: Removed}
		case now.LetThrough && !acceptLetThrough:
			now.Action = Withheld
		case listed:
			now.Action = Changed
		}
		changes = append(changes, now)
	}
	for _, e := range f.Entries {
		if _, unmet := entries[e.ID]; unmet && gone(e.ID) {
			changes = append(changes, Change{Entry: e, Action: Removed})
		}
	}
	return changes
}

func (e Entry) line() line {
	text := fmt.Sprintf("%s  %s  %s", e.ID, e.Outcome, e.Answer)
	if e.cause != "" {
		text += "  " + causeMark + " " + e.cause
	}
	return line{text: strings.TrimSpace(text + "  " + e.beside), kind: entryLine, Entry: e}
}

// is reports whether a line exists and is of a kind.
func (f *File) is(at int, kind lineKind) bool {
	return at >= 0 && at < len(f.lines) && f.lines[at].kind == kind
}

// insert puts an entry in the order of ids, without parting another from the comments above it.
func (f *File) insert(e Entry) {
	at := slices.IndexFunc(f.lines, func(l line) bool { return l.ID > e.ID })
	if at < 0 {
		at = len(f.lines)
		if !f.is(at-1, entryLine) && !f.is(at-1, blankLine) {
			f.lines, at = append(f.lines, line{}), at+1
		}
	}
	for f.is(at-1, usersComment) {
		at--
	}
	f.lines = slices.Insert(f.lines, at, e.line())
}

// remove takes out an entry. A comment above it may head a group, so it stays, set apart from what follows.
func (f *File) remove(at int) {
	if f.is(at-1, usersComment) && at+1 < len(f.lines) && !f.is(at+1, blankLine) {
		f.lines[at] = line{}
	} else {
		f.lines = slices.Delete(f.lines, at, at+1)
	}
}

// writeOurComments names the case set and each cause once, where our comments were or else below the format line.
// They have no counts, on which two branches would conflict.
func (f *File) writeOurComments() {
	var causes, texts []string
	for _, e := range f.Entries {
		if e.cause != "" {
			causes = append(causes, causeMark+"   "+e.cause)
		}
	}
	if f.set > 0 {
		texts = append(texts, fmt.Sprintf(setLine, f.set))
	}
	if slices.Sort(causes); causes != nil {
		texts = slices.Concat(texts, []string{causeMark + " The likely causes of these failures:"}, slices.Compact(causes))
	}
	var block []line
	for _, text := range texts {
		block = append(block, line{text: text, kind: ourComment})
	}
	ours := func(l line) bool { return l.kind == ourComment }
	at := slices.IndexFunc(f.lines, ours)
	if at < 0 && block != nil {
		if at = 1 + slices.IndexFunc(f.lines, func(l line) bool { return l.kind == versionLine }); at > 0 {
			block = slices.Insert(block, 0, line{})
		}
		if at < len(f.lines) && !f.is(at, blankLine) {
			block = append(block, line{})
		}
	}
	f.lines = slices.Insert(slices.DeleteFunc(f.lines, ours), max(0, at), block...)
}

// Describe tells some changes to people: a line for each action and cause, with what is let through last.
func Describe(changes []Change) (notes []string) {
	type group struct {
		heading, cause string
		rank           int
	}
	var groups []group
	ids := map[group][]string{}
	for _, c := range changes {
		g := group{heading: [...]string{Removed: "Removed", Changed: "Changed", Added: "Added", Withheld: "NOT recorded"}[c.Action]}
		g.cause, g.rank = cmp.Or(c.cause, string(c.Outcome)+" "+c.Answer), 2*int(c.Action)
		if c.LetThrough {
			g.heading, g.rank = g.heading+", WRONGLY LET THROUGH", g.rank+1
		}
		if ids[g] == nil {
			groups = append(groups, g)
		}
		ids[g] = append(ids[g], c.ID)
	}
	sort.SliceStable(groups, func(i, j int) bool { return groups[i].rank < groups[j].rank })
	for _, g := range groups {
		notes = append(notes, fmt.Sprintf("%s: %d × %s (%s).", g.heading, len(ids[g]), g.cause, some(ids[g])))
	}
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Action == Withheld }) {
		notes = append(notes, "What is newly let through is a way past the target. Fix it, or add --accept-let-through to record it.")
	}
	return notes
}
