package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// tally counts the mutants of a package.
type tally struct {
	mutants, killed, warned int
	// survivors are counted by the kind of their reason, which is empty if they have none.
	survivors map[kind]int
}

// report prints the score of each package, then each survivor with no reason and
// each reason with no survivor. It reports whether there was neither.
func report(w io.Writer, verdicts []verdict, r reasons) bool {
	excused, stale := r.excuse(verdicts)
	tallies := map[string]*tally{}
	var unexcused []string
	for _, v := range verdicts {
		pkg, _, _ := strings.Cut(v.scope, ".")
		if tallies[pkg] == nil {
			tallies[pkg] = &tally{survivors: map[kind]int{}}
		}
		tallies[pkg].add(v.fate, excused[v.id])
		if v.fate == survived && excused[v.id] == "" {
			unexcused = append(unexcused, v.name)
		}
	}

	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "package\tmutants\tkilled\tscore\tonly warn\tsame\tallowed\tunasked\tgap\tno reason\t")
	for _, pkg := range slices.Sorted(maps.Keys(tallies)) {
		fmt.Fprintf(table, "%s\t%s\n", pkg, tallies[pkg])
	}
	_ = table.Flush() // nobody is reading
	list(w, "These mutants survive. Add a case that kills each, or give a reason in "+reasonsFile+":", unexcused)
	list(w, "These have a reason but are no survivors. Take them out of "+reasonsFile+":", stale)
	return len(unexcused)+len(stale) == 0
}

func (t *tally) add(f fate, reason kind) {
	t.mutants++
	switch f {
	case survived:
		t.survivors[reason]++
	case warned:
		t.warned++
		fallthrough
	case failed:
		t.killed++
	}
}

func (t *tally) String() string {
	var row strings.Builder
	fmt.Fprintf(&row, "%d\t%d\t%s\t%d\t", t.mutants, t.killed, percent(t.killed, t.mutants), t.warned)
	for _, k := range kinds {
		fmt.Fprintf(&row, "%d\t", t.survivors[k])
	}
	fmt.Fprintf(&row, "%d\t", t.survivors[""])
	return row.String()
}

// percent rounds down, so that 100% means all.
func percent(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", float64(1000*part/whole)/10)
}

func list(w io.Writer, heading string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(w, "\n%s\n\t%s\n", heading, strings.Join(names, "\n\t"))
	}
}
