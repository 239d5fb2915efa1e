package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/reports"
)

// Explanation is text for a terminal, in which nothing from the message can act.
type Explanation struct {
	Outcome Outcome
	// Base is the exact signature base, or nil if there is none. Of several, it is the first.
	Base []byte

	text strings.Builder
}

// Show explains a judgement.
func Show(j suite.Judgement) *Explanation {
	e := new(Explanation)
	e.Outcome = e.judgement(j)
	return e
}

func (e *Explanation) String() string { return strings.TrimPrefix(e.text.String(), "\n") }

func (e *Explanation) judgement(j suite.Judgement) Outcome {
	e.heading("Read as %s.", j.Kind)
	for _, lines := range j.Bases {
		e.base(lines)
	}
	e.checks(j.Checks)
	e.causes(j.Checks)
	for _, remark := range j.Remarks {
		e.section(remark.Heading, remark.Lines...)
	}
	switch {
	case j.Stopped():
		e.heading("%s", cmp.Or(j.Verdict, "REFUSED."))
		return Stopped
	case j.Missing != "":
		e.heading("NOT JUDGED: %s.", j.Missing)
		return Unjudged
	}
	e.heading("%s", cmp.Or(j.Verdict, "VALID."))
	return Sound
}

// base shows a signature base. Its lines are given apart, so that a line break inside one is seen.
func (e *Explanation) base(lines []string) {
	base := []byte(strings.Join(lines, "\n"))
	if e.Base == nil {
		e.Base = base
	}
	form := ""
	if len(lines) > 1 {
		form = ": lines joined by LF, none at the end"
	}
	e.section(fmt.Sprintf("Signature base (%d bytes%s)", len(base), form), lines...)
}

func (e *Explanation) checks(checks []suite.Check) {
	for i, check := range checks {
		if i == 0 || check.Of != checks[i-1].Of {
			e.heading("%s", strings.TrimSuffix("Checks of "+check.Of, " of "))
		}
		e.line("%-5s %s", check.Outcome, check.Name)
		if check.Detail != "" {
			e.line("      -> %s", check.Detail)
		}
	}
}

// causes names each mistake, with the lines that were signed beside those that were sent.
func (e *Explanation) causes(checks []suite.Check) {
	var lines []string
	for _, check := range checks {
		m := check.Mistake
		if m == nil {
			continue
		}
		if said := fmt.Sprintf("The signer %s. Fix that: %s.", m.Name, m.Fix); !slices.Contains(lines, said) {
			lines = append(lines, said)
		}
		signed, sent := strings.Split(string(m.Signed), "\n"), strings.Split(string(m.Sent), "\n")
		if len(signed) != len(sent) || len(sent) > maxCompared {
			continue
		}
		for i := range signed {
			if signed[i] != sent[i] && !strings.HasSuffix(signed[i], "\r") {
				lines = append(lines, "  signed  "+clip.Text(signed[i], 300), "  sent    "+clip.Text(sent[i], 300))
			}
		}
	}
	e.section("Cause", lines...)
}

const (
	// maxLineBytes shows any real header or envelope whole, and not a padded body.
	maxLineBytes = 4000
	// maxCompared is more lines than a real base has.
	maxCompared = 30
)

func (e *Explanation) heading(format string, args ...any) {
	e.text.WriteString("\n" + clean(fmt.Sprintf(format, args...)) + "\n")
}

func (e *Explanation) line(format string, args ...any) {
	if text := clean(fmt.Sprintf(format, args...)); text != "" {
		e.text.WriteString("  " + text)
	}
	e.text.WriteByte('\n')
}

// section writes a heading and its lines, unless there are none.
func (e *Explanation) section(heading string, lines ...string) {
	if strings.Join(lines, "") != "" {
		e.heading("%s", heading)
		for _, line := range lines {
			e.line("%s", line)
		}
	}
}

func clean(text string) string { return reports.Clean(clip.Text(text, maxLineBytes)) }
