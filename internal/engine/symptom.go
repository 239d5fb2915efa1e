package engine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier/ways"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// clue points to a fault. Failures that have one in common have one cause.
type clue struct {
	kind  clueKind
	value string
}

type clueKind int

// What two failures may have in common.
const (
	sameTitle     clueKind = iota
	sameWay                // the way in
	sameForm               // a word of a form through which one fault goes ahead
	sameWord               // a rare word of a way in, or of a changed line
	sameReason             // what the reference has against the message
	sameComponent          // the lines of the signature base that differ from the control's
	sameChange             // the lines that set apart a valid message which is refused
	sameRefusal            // the target's own words
	sameAnswer             // the answer, and the one that was wanted
	sameStatus             // a wrong status under the right rule
	sameSize               // both are large
	sameClaim              // the sentence of the protocol
)

// symptom is what is known of one failure.
type symptom struct {
	// title says what the target does. It is exact if it also says when.
	title string
	exact bool
	isWay bool
	// clues has the surest first.
	clues []clue
	// weight is less for a plainer failure.
	weight int
	// reproduce describes the failure to somebody who has nothing of ours.
	reproduce func() *core.Reproduction
}

func (y *symptom) add(kind clueKind, values ...string) {
	for _, value := range values {
		y.clues = append(y.clues, clue{kind, value})
	}
}

// name gives the symptom a title that is its surest clue.
func (y *symptom) name(title string) {
	y.title, y.exact, y.clues = title, true, slices.Insert(y.clues, 0, clue{sameTitle, title})
}

// large is more than any message has that is not about size.
const large = 4 << 10

// examine finds the symptom of a failure, and takes away a hint that does not fit it.
func (e *experiments) examine(result *core.Result, one *record) *symptom {
	c, s, f := one.sent, one.wrong, result.Failure
	y := &symptom{weight: 10 * f.Message, reproduce: func() *core.Reproduction { return e.reproduce(result.Rules, s) }}
	switch {
	case result.Cause != "" && !one.blamesWay:
		y.name(result.Cause)
		return y
	case f.Kind.Broke() || s == nil || s.message.Client != nil:
		y.name(breakdown(f))
		if s == nil || s.answer.Hint == "" {
			result.Hint = ""
		}
		return y
	case s.Plain != nil:
		y.name(cmp.Or(result.Cause, "stops a valid message when "+s.Dress.String()))
		y.add(sameWay, path.Base(c.ID))
		y.add(sameWord, ways.RareWords(s.Dress.String())...)
		forms, holes := e.openForms(c)
		for _, word := range ways.RareWords(forms...) {
			y.add(sameForm, s.Plain.Fault+": "+word)
		}
		if slices.Sort(holes); holes != nil { // a known failure records Got, and must not hide a new hole
			f.Got += fmt.Sprintf(" (open forms: %d, checksum %.4x)", len(holes), sha256.Sum256([]byte(strings.Join(holes, "\n"))))
		}
		y.weight, y.isWay = 0, true
	default:
		e.compare(y, result, c, s)
	}
	if one.onlyShared && c.Setup != nil {
		y.title, y.weight = fmt.Sprintf("%s, in the set-up %s", y.title, c.Setup), y.weight+100
	}
	if len(s.message.Wire()) > large {
		y.weight += 1000
		y.add(sameSize, fmt.Sprint(result.LetThrough))
	}
	if s.Plain == nil {
		y.add(sameClaim, cmp.Or(c.Claim, strings.Join(c.Rules, " ")))
	}
	others := "the verdict on a message depends on others, sent before it or at the same time"
	if result.Outcome != core.Blocked && f.Kind != core.HandlerRan && e.passesAlone(c) {
		y.name(others)
		f.NeedsOthers, result.Hint = true, "Alone, this case passes. Look for a cache of verdicts, and for state that requests share."
	} else if c.Races {
		y.add(sameTitle, others)
	}
	return y
}

// compare finds what sets a message apart from a valid one, and what the reference has against it.
func (e *experiments) compare(y *symptom, result *core.Result, c *suite.Case, s *sending) {
	reason, _ := e.reason(with(c, s.history()...))
	control := cmp.Or(c.Control, &e.suite.Plainest).Recipe
	why, least := errorCode.ReplaceAllString(reason.Detail, ""), s.Recipe
	forged, _ := e.reason(e.forgery())
	wantsStop := !suite.Allows(s.Want, suite.Accepted)
	hasOwnReason := wantsStop && why != "" && (gist(reason.Detail) != gist(forged.Detail) || e.acceptsForgery())
	if c.Continuation == nil && (!hasOwnReason || !e.tried[clue{sameReason, gist(why)}]) {
		least = e.smallest(c, s, control)
	}
	lines, signed, words := e.changes(c, least, control)
	if result.Failure.Diff != nil && s.mustPass() {
		signed = []string{forge.ComponentOf(result.Failure.Diff.Want)}
	}
	y.weight += len(lines)
	if c.Setup != nil || reason.Rule != "" && !slices.Contains(c.Rules, reason.Rule) { // the case is about something else
		y.weight += 50
	}
	place, change := clue{sameComponent, cmp.Or(reason.Rule, s.answer.Rule) + strings.Join(signed, " ")}, ""
	if len(lines) > 0 {
		slices.SortStableFunc(lines, func(a, b string) int { return len(a) - len(b) })
		at := slices.IndexFunc(lines, func(line string) bool { return signed != nil && strings.Contains(line, signed[0]) })
		change = " with " + clip.Text(lines[max(0, at)], 100)
	}

	switch {
	case hasOwnReason:
		y.add(sameReason, gist(why))
		e.tried[y.clues[0]], change = true, ""
		if !s.wentAhead() {
			change = " that is wrong because " + why
		}
	case signed != nil && (!wantsStop || s.wentAhead()):
		y.clues = append(y.clues, place)
	}
	switch {
	case s.because != "":
		y.title, y.weight = "accepts a message that must be stopped: "+s.because, y.weight+100
	case wantsStop && s.wentAhead():
		y.title = "accepts a message" + change + " although " + cmp.Or(why, "it must be stopped")
		if !hasOwnReason && why != "" {
			y.title = "accepts a wrong signature" + change
		}
		y.add(sameWord, words...)
	case wantsStop || s.wentAhead():
		y.title = fmt.Sprintf("answers %q to a message%s", result.Failure.Got, change)
		y.add(sameRefusal, e.ownWords(s.answer)...)
		y.add(sameAnswer, result.Failure.Got+" for "+s.Want[0].String())
		if s.answer.Status != 0 && s.answer.Status != s.Want[0].Status && slices.Contains(s.Want[0].Rules, s.answer.Rule) {
			y.add(sameStatus, fmt.Sprint(s.answer.Status, s.Want[0].Status))
		}
	default:
		y.title = "refuses a valid message" + change
		y.add(sameChange, strings.Join(lines, "\n"))
		y.add(sameRefusal, e.ownWords(s.answer)...)
		if result.Outcome == core.Blocked || len(lines) == 0 { // what the case is about has no part in it
			result.Hint = s.answer.Hint
		}
		if !e.tried[place] {
			e.tried[place] = true
			if guess, found := e.mistake(c, least); found {
				y.name("accepts a valid message only if its signer " + guess.Name)
				result.Hint = guess.Advice
			}
		}
	}
}

// ownWords returns a refusal, unless it is the one that the target gives to any bad signature.
func (e *experiments) ownWords(a suite.Answer) []string {
	if a.Verdict == suite.Accepted || gist(a.Detail) == gist(e.answerToForgery().Detail) {
		return nil
	}
	return []string{a.String() + gist(a.Detail)}
}

func (e *experiments) acceptsForgery() bool { return e.answerToForgery().Verdict == suite.Accepted }

func (e *experiments) answerToForgery() suite.Answer {
	if e.forged == nil {
		e.forged = &append(e.answers(e.ctx, e.forgery().Exchanges), suite.Answer{})[0]
	}
	return *e.forged
}

// changes returns the lines that a message does not share with its control, the components of its base that differ,
// and the words of ways in that only it has.
func (e *experiments) changes(c *suite.Case, recipe, control suite.Recipe) (lines, signed, words []string) {
	m, _ := recipe.Build(e.Env.Golden(c.Setup)) // what cannot be built has no lines
	valid, _ := control.Build(e.Env.Golden(c.Setup))
	for _, line := range markChanges(m.Lines, valid.Lines) {
		if line.Role == core.Differs {
			lines = append(lines, line.Text)
		}
	}
	usual := ways.RareWords(fmt.Sprint(valid.Lines))
	return lines, forge.ChangedComponents(m.Base, valid.Base), slices.DeleteFunc(ways.RareWords(lines...), func(w string) bool { return slices.Contains(usual, w) })
}

var (
	errorCode  = regexp.MustCompile(`^[a-z_-]+: `)
	particular = regexp.MustCompile(`"[^" ]*"(;[^ :]*)?|'[^' ]*'|[\w-]{32,}|[\w-]*\d[\w-]*`)
	errorLine  = regexp.MustCompile(`(?m)^\S*(Error|Exception|panic)\b.*`)
)

// gist is a text without the names and numbers that vary from one message to the next.
func gist(text string) string { return particular.ReplaceAllString(text, "…") }

// breakdown says how a target broke, with its own error if it wrote one.
func breakdown(f *core.Failure) string {
	title := "gives no verdict (" + f.Got + ")"
	if own := errorLine.FindAllString(f.Log, -1); own != nil {
		return title + ": " + clip.Text(gist(own[len(own)-1]), 120)
	}
	if f.Kind == core.NoVerdict && f.Detail != "" {
		return title + ": " + clip.Text(gist(strings.Trim(f.Detail, `"`)), 120)
	}
	return title
}

// NameCauses gives every failure its cause and its rank. The plainest failures
// come first, and each joins the cause of the first of its clues that is known.
func (s *Session) NameCauses(results []core.Result) {
	var failures []*core.Result
	for i := range results {
		if s.symptoms[results[i].ID] != nil {
			failures = append(failures, &results[i])
		}
	}
	slices.SortStableFunc(failures, func(a, b *core.Result) int {
		return cmp.Or(core.WorseFirst(*a, *b), cmp.Compare(s.symptoms[a.ID].weight, s.symptoms[b.ID].weight))
	})
	var causes [][]*core.Result
	byClue := map[clue]int{}
	for _, result := range failures {
		clues, at := s.symptoms[result.ID].clues, len(causes)
		if first := slices.IndexFunc(clues, func(x clue) bool { return byClue[x] > 0 }); first >= 0 {
			at = byClue[clues[first]] - 1
		} else {
			causes = append(causes, nil)
		}
		causes[at] = append(causes[at], result)
		for _, x := range clues {
			// The weak clues would chain one fault to the next, if every failure passed them on.
			if (x.kind != sameClaim || len(causes[at]) == 1) && (x.kind != sameWord || s.symptoms[result.ID].isWay) {
				byClue[x] = cmp.Or(byClue[x], at+1)
			}
		}
	}
	rank, taken := 0, map[string]bool{}
	for _, cause := range causes {
		isExact := func(r *core.Result) bool { return s.symptoms[r.ID].exact && core.WorseFirst(*r, *cause[0]) == 0 }
		at := max(0, slices.IndexFunc(cause, isExact))
		first := cause[at]
		title := s.secrets.Hide(s.symptoms[first.ID].title)
		if taken[title] {
			title += ", as in " + first.ID
		}
		taken[title], first.Failure.Reproduction = true, s.symptoms[first.ID].reproduce()
		for _, result := range slices.Insert(slices.Delete(cause, at, at+1), 0, first) {
			rank++
			if result.Cause, result.Rank = title, rank; result.Claim != first.Claim {
				result.Hint = first.Hint // its own is about a rule that the target may well keep
			}
		}
	}
}
