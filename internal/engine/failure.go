package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Bounds on what a result keeps of a message and of a target's text.
const (
	maxWire   = 8 << 10
	maxLine   = 300
	maxDetail = 400
	maxLog    = 2 << 10
)

// describe shows the sending that went wrong. It is nil if the target broke before any was sent.
func describe(c *suite.Case, a attempt, s *sending) *core.Failure {
	f := &core.Failure{Scenario: c.Scenario, Wanted: "a running target", Versions: a.failedIn}
	if s != nil {
		wire := s.message.Wire()
		f.Wire, f.Base = wire[:min(len(wire), maxWire)], s.message.Base[:min(len(s.message.Base), maxWire)]
		f.Sent, f.Wanted, f.Log = compareWithControl(c, s), suite.Describe(s.Want), s.reply.Log
		f.Got, f.Detail, f.Diff = s.answer.String()+wrongFacts(s), s.answer.Detail, diff(s)
		f.Kind, f.Verdict, f.Answer = core.WrongAnswer, string(s.answer.Verdict), s.answer.String()
		for _, w := range s.Want {
			if !slices.Contains(f.WantedVerdicts, string(w.Verdict)) {
				f.WantedVerdicts = append(f.WantedVerdicts, string(w.Verdict))
			}
		}
		f.Message, f.Messages = s.number, len(a.sendings)
	}
	if a.ran {
		f.Kind, f.Got = core.HandlerRan, f.Got+", yet the handler ran"
	}
	if a.err != nil {
		describeError(f, a)
	}
	f.Answer = clip.Text(f.Answer, maxDetail)
	f.Got, f.Detail = clip.Text(f.Got, maxDetail), clip.Text(f.Detail, maxDetail)
	f.Log = lastBytes(f.Log, maxLog)
	return f
}

// describeError says how the target broke.
func describeError(f *core.Failure, a attempt) {
	// Known-failures files record Got, so it takes only an error's first clause: the rest varies from run to run.
	f.Got, f.Detail, _ = strings.Cut(a.err.Error(), ": ")
	crash, crashed := errors.AsType[*carrier.Crash](a.err)
	unreachable, isUnreachable := errors.AsType[*core.Unreachable](a.err)
	switch {
	case crashed:
		f.Kind, f.Log = core.Crashed, cmp.Or(crash.Log, f.Log)
	case isUnreachable:
		f.Kind, f.Got, f.Detail, f.Log = core.NotStarted, "would not start on this set-up", a.err.Error(), unreachable.Log
	case a.hung():
		f.Kind = core.TimedOut
	case a.broke():
		f.Kind = core.NoReply
	default:
		f.Kind = core.NoVerdict
	}
	f.Answer = f.Got
}

// lastBytes returns up to limit bytes from the end of a text, as valid UTF-8.
func lastBytes(text string, limit int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-limit):], "")
}

// wrongFacts lists the facts that keep an answer from being the wanted one.
func wrongFacts(s *sending) (text string) {
	if len(s.Want) == 0 {
		return ""
	}
	want := s.Want[0]
	for _, name := range slices.Sorted(maps.Keys(want.Facts)) {
		if got, said := s.answer.Facts[name]; said && got != want.Facts[name] {
			text += fmt.Sprintf(", %s=%s", name, got)
		} else if !said && want.Explicit {
			text += ", no " + name
		}
	}
	return text
}

// diff compares the bytes that a target gave, if any, with the wanted value or else the signature base.
func diff(s *sending) *core.Diff {
	right := s.message.Base
	for _, w := range s.Want {
		if w.Value != nil {
			right = *w.Value
			break
		}
	}
	if s.answer.Value == nil || right == nil {
		return nil
	}
	return core.FirstDiff(right, s.answer.Value)
}

// compareWithControl marks the lines in which a message differs from the valid one.
func compareWithControl(c *suite.Case, s *sending) []core.Line {
	var valid carrier.Message
	if c.Control != nil {
		valid, _ = c.Control.Recipe.Build(s.context) // without it nothing is marked
	}
	lines := markChanges(s.message.Lines, valid.Lines)
	for i := range lines {
		lines[i].Text = clip.Text(lines[i].Text, maxLine)
	}
	return lines
}

// markChanges marks the lines that a valid message lacks or has fewer times, and adds those that only it has.
func markChanges(sent, valid []core.Line) []core.Line {
	lines, unmatched := slices.Clone(sent), slices.Clone(valid)
	for i, line := range lines {
		if at := slices.IndexFunc(unmatched, func(v core.Line) bool { return v.Text == line.Text }); at >= 0 {
			unmatched = slices.Delete(unmatched, at, at+1)
		} else if valid != nil && (line.Role != core.Noise || slices.ContainsFunc(sent[:i], isNamedAs(line))) {
			lines[i].Role = core.Differs
		}
	}
	for i, line := range lines { // a repeated header makes sense only beside its twin
		isTwin := func(other core.Line) bool { return other.Role == core.Differs && isNamedAs(line)(other) }
		if line.Role != core.Differs && slices.ContainsFunc(lines, isTwin) {
			lines[i].Role = core.Essential
		}
	}
	for _, v := range unmatched {
		if !slices.ContainsFunc(sent, isNamedAs(v)) {
			lines = append(lines, core.Line{Text: v.Text, Role: core.Missing})
		}
	}
	return lines
}

func isNamedAs(line core.Line) func(core.Line) bool {
	return func(other core.Line) bool { return nameOf(other) == nameOf(line) }
}

func nameOf(line core.Line) string {
	name, _, _ := strings.Cut(line.Text, ": ")
	return strings.ToLower(name)
}
