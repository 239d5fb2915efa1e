package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Cause is the failures that one fault probably explains. The first is the one to start with.
type Cause []*core.Result

// Summary says what the target does. If no run has named the cause, it is how the target broke, or the claim that it does not keep.
func (c Cause) Summary() string {
	if c[0].Outcome == core.Error {
		return Clean(cmp.Or(c[0].Cause, c[0].Failure.Got))
	}
	return Clean(cmp.Or(c[0].Cause, "Breaks: "+cmp.Or(c[0].Claim, c[0].Title)))
}

// Causes groups a run's failures by their [core.Result.Cause], the worst first. Known failures come last, in causes of their own.
func Causes(r *core.Report) (causes []Cause) {
	var failures Cause
	for i := range r.Cases {
		if r.Cases[i].Failure != nil {
			failures = append(failures, &r.Cases[i])
		}
	}
	slices.SortStableFunc(failures, func(a, b *core.Result) int { return core.WorseFirst(*a, *b) })
	places := map[string]int{}
	for _, result := range failures {
		key := fmt.Sprint(result.Outcome == core.Known, Cause{result}.Summary())
		if _, seen := places[key]; !seen {
			places[key], causes = len(causes), append(causes, nil)
		}
		causes[places[key]] = append(causes[places[key]], result)
	}
	return causes
}

// causeKind says what a cause means for the run.
type causeKind int

const (
	failing causeKind = iota
	warning
	excused
)

// causeList is the causes of one kind.
type causeList struct {
	Kind   causeKind
	Causes []Cause
}

// Heading names the kind, and counts the causes.
func (l causeList) Heading() string {
	names := [...]string{failing: "Failures", warning: "Warnings", excused: "Known failures"}
	tally := core.Tally{}
	for _, result := range slices.Concat(l.Causes...) {
		tally[result.Outcome]++
	}
	return fmt.Sprintf("%s: %s (%s)", names[l.Kind], count(len(l.Causes), "likely cause"), strings.Join(failureCounts(tally), ", "))
}

// causesByKind returns a list for each kind of cause that a run has, the worst first.
func causesByKind(r *core.Report) []causeList {
	lists := []causeList{{Kind: failing}, {Kind: warning}, {Kind: excused}}
	for _, c := range Causes(r) {
		kind := warning
		if slices.ContainsFunc(c, func(result *core.Result) bool { return result.FailsRun(r.Strict) }) {
			kind = failing
		} else if c[0].Outcome == core.Known {
			kind = excused
		}
		lists[kind].Causes = append(lists[kind].Causes, c)
	}
	return slices.DeleteFunc(lists, func(l causeList) bool { return l.Causes == nil })
}
