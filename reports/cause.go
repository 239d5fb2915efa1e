package reports

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Cause is the failures that one fault probably explains. The first is the one to start with.
type Cause []*core.Result

// Summary says what is wrong: the fault if the suite has named it, how the target broke, or else the claim that it does not keep.
func (c Cause) Summary() string {
	switch first := c[0]; {
	case first.Cause != "":
		return Clean(first.Cause)
	case first.Outcome == core.Error:
		return Clean(first.Failure.Got)
	case first.Outcome == core.Blocked:
		return Clean("A valid message gets: " + first.Failure.Got)
	default:
		return Clean("Breaks: " + cmp.Or(first.Claim, first.Title))
	}
}

// Causes groups a run's failures, the worst first. Known failures come last, in causes of their own.
//
// One fault fails many cases, also under other rules: a gate that ignores the
// budget fails every case that needs a turn refused for its budget. So a failure
// joins a plainer one whose message it repeats, and the rest are grouped by [symptom.signs].
func Causes(r *core.Report) []Cause {
	var fresh, known []*symptom
	for i := range r.Cases {
		switch c := &r.Cases[i]; {
		case c.Outcome == core.Known:
			known = append(known, symptomOf(c))
		case c.Failure != nil:
			fresh = append(fresh, symptomOf(c))
		}
	}
	return append(group(fresh), group(known)...)
}

// group gives each failure to the cause of the plainer one that it repeats, or else to the first that shows one of its signs.
func group(symptoms []*symptom) (causes []Cause) {
	slices.SortStableFunc(symptoms, func(a, b *symptom) int { return worseFirst(*a.Result, *b.Result) })
	repeats := findRepeats(symptoms)
	bySign, bySymptom := causeIndex{}, map[*symptom]int{}
	for _, s := range symptoms {
		if repeats[s] != nil {
			continue
		}
		at := bySign.place(s.signs(), len(causes))
		if at == len(causes) {
			causes = append(causes, nil)
		}
		causes[at] = append(causes[at], s.Result)
		bySymptom[s] = at
	}
	for _, s := range symptoms {
		if plainer := repeats[s]; plainer != nil {
			at := bySymptom[plainer]
			causes[at] = append(causes[at], s.Result)
		}
	}
	return causes
}

// causeIndex holds the number of the first cause that showed each sign.
type causeIndex map[sign]int

// place returns the cause of the first sign that is known, or else fresh. The signs that were not known now point to it.
func (index causeIndex) place(signs []sign, fresh int) int {
	at := fresh
	for _, sign := range signs {
		if earlier, known := index[sign]; known {
			at = earlier
			break
		}
	}
	for _, sign := range signs {
		if _, known := index[sign]; !known {
			index[sign] = at
		}
	}
	return at
}

// symptom is a failure, prepared for comparison with others.
type symptom struct {
	*core.Result
	// answer is what the target answered, without the facts that follow it.
	answer string
	// lines is the message that was sent, with the lines that it leaves out.
	lines []string
	// changes are those lines that set it apart from a valid one, and essentials say what it asks for.
	changes, essentials []string
}

func symptomOf(c *core.Result) *symptom {
	s := &symptom{Result: c}
	s.answer, _, _ = strings.Cut(c.Failure.Got, ", ")
	for _, line := range c.Failure.Sent {
		text := line.Text
		switch line.Role {
		case core.Missing:
			text = "no " + text
			s.changes = append(s.changes, text)
		case core.Differs:
			s.changes = append(s.changes, text)
		case core.Essential:
			s.essentials = append(s.essentials, text)
		}
		s.lines = append(s.lines, text)
	}
	return s
}

// findRepeats maps each failure that repeats a plainer one, which is no less severe, to that one.
func findRepeats(symptoms []*symptom) map[*symptom]*symptom {
	plainestFirst := slices.SortedStableFunc(slices.Values(symptoms), func(a, b *symptom) int {
		return cmp.Or(
			cmp.Compare(slices.Index(severity, a.Outcome), slices.Index(severity, b.Outcome)),
			cmp.Compare(a.Failure.Messages, b.Failure.Messages),
			cmp.Compare(len(a.lines), len(b.lines)),
		)
	})
	repeats := map[*symptom]*symptom{}
	byFirstChange := map[string][]*symptom{}
	for _, s := range plainestFirst {
		if s.Cause != "" {
			continue
		}
		for _, line := range s.lines {
			if at := slices.IndexFunc(byFirstChange[line], s.repeats); at >= 0 {
				repeats[s] = byFirstChange[line][at]
				break
			}
		}
		// A later message of a case may have failed for what went before it.
		if repeats[s] == nil && len(s.changes) > 0 && s.Failure.Message == 1 {
			byFirstChange[s.changes[0]] = append(byFirstChange[s.changes[0]], s)
		}
	}
	return repeats
}

// repeats reports whether s has all that matters of another's message, and went wrong in the same way.
func (s *symptom) repeats(other *symptom) bool {
	lacks := func(line string) bool { return !slices.Contains(s.lines, line) }
	return !slices.ContainsFunc(other.changes, lacks) && !slices.ContainsFunc(other.essentials, lacks) &&
		(s.answer == other.answer || s.Failure.Wanted == other.Failure.Wanted)
}

// sign points to a fault. Failures that have one in common probably have one cause.
type sign struct{ kind, value, answer string }

// signs lists those that a failure shows, the surest first.
func (s *symptom) signs() []sign {
	if s.Cause != "" {
		return []sign{{"named fault", s.Cause, ""}}
	}
	var signs []sign
	switch claim := cmp.Or(s.Claim, strings.Join(s.Rules, " ")); s.Outcome {
	case core.Blocked, core.Error: // what the case was about does not matter
		signs = []sign{{"breakdown", "", s.answer}}
	case core.Warn: // advice is worth giving once, whatever the answer
		signs = []sign{{"claim", claim, s.answer}, {"advice", claim, ""}}
	default:
		signs = []sign{{"claim", claim, s.answer}}
	}
	if len(s.changes) > 0 && len(s.Rules) > 0 {
		changed := []string{s.Rules[0]}
		for _, line := range s.changes {
			name, _, _ := strings.Cut(line, ": ")
			changed = append(changed, name)
		}
		signs = append(signs, sign{"rule and changed fields", strings.Join(changed, " "), s.answer})
	}
	if s.Failure.Detail != "" && !strings.HasPrefix(s.answer, string(suite.Accepted)) {
		signs = append(signs, sign{"words of the refusal", s.Failure.Detail, s.answer})
	}
	return signs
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
	return names[l.Kind] + ": " + count(len(l.Causes), "likely cause")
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
