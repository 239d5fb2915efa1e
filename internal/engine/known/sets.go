package known

import (
	"embed"
	"fmt"
	"strings"
)

// sets holds N.txt for each earlier release: the ids of the built-in cases that it added. These files never change.
//
//go:embed sets
var sets embed.FS

// currentSet numbers the built-in cases of this release.
func currentSet() int {
	earlier, _ := sets.ReadDir("sets") // it is in memory
	return len(earlier) + 1
}

// newSince returns the test of whether a built-in case was added after the set that the file was written for.
func (f *File) newSince(builtIn func(id string) bool) func(id string) bool {
	if f.unwritten() || f.caseSet() >= currentSet() {
		return func(string) bool { return false }
	}
	had := map[string]bool{}
	for n := 1; n <= f.caseSet(); n++ {
		text, _ := sets.ReadFile(fmt.Sprintf("sets/%d.txt", n)) // they are numbered without a gap
		for id := range strings.FieldsSeq(string(text)) {
			had[id] = true
		}
	}
	return func(id string) bool { return !had[id] && builtIn(id) }
}

// caseSet is the set that the file was written for. The first release wrote none.
func (f *File) caseSet() int { return max(1, f.set) }

// unwritten reports whether the file shows no sign of an earlier run.
func (f *File) unwritten() bool { return f.set == 0 && len(f.Entries) == 0 }
