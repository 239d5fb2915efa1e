// Package known lets a target be adopted with failures outstanding. A
// known-failures file records each wrong answer, and each must case that is skipped:
//
//	format 1
//
//	# The clock is not checked yet.
//	gtp/freshness/too-old  fail  accepted 200 GTP-006
//	gtp/body/swapped  skip  the target lacks the capability "body"  # planned
//
// An entry is a case id, an outcome and the answer, separated by white space.
// A comment runs from # to the end of its line. One that starts with #> is ours,
// and names a likely cause, or the set of built-in cases that the file was written for.
//
// [File.Apply] excuses the results that are exactly as recorded and reports every
// other difference. [File.Update] records a run, and touches no line that need not change.
package known

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	formatLine = "format 1"
	causeMark  = "#>"
	setLine    = causeMark + " Case set %d"
	// Empty is the text of a new file.
	Empty = "# Known failures: case id, outcome, answer. Any change fails the run.\n" +
		"# gtp-conform rewrites this file with --write-known-failures. It keeps your # comments, and writes the #> ones afresh.\n" +
		formatLine + "\n"
)

// maxBytes is about ten times a file that lists every built-in case.
const maxBytes = 4 << 20

// File is a known-failures file. The zero File has no entries.
type File struct {
	// Path is what messages call the file.
	Path    string
	Entries []Entry

	lines []line
	crlf  bool
	// set is the number of the case set that the file names, or 0.
	set int
}

// line is a line as it was read.
type line struct {
	text string
	kind lineKind
	// Entry is set for an entryLine.
	Entry
}

type lineKind int

const (
	blankLine lineKind = iota
	versionLine
	usersComment
	ourComment
	entryLine
)

// Entry is what is known of one case.
type Entry struct {
	ID      string
	Outcome core.Outcome
	// Answer is what the target answered, or why the case is skipped.
	Answer string
	// Line counts from 1.
	Line int

	// cause is the likely cause when the line was written, and beside is the user's comment on it.
	cause, beside string
}

// Parse reads a file's text. An error starts with path:line.
func Parse(path string, text []byte) (*File, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxBytes>>20)
	}
	f := &File{Path: path, crlf: strings.Contains(string(text), "\r\n")}
	lineOf := map[string]int{}
	for text := range strings.Lines(lineEnds.Replace(string(text))) {
		number := len(f.lines) + 1
		l, err := parseLine(strings.TrimSuffix(text, "\n"))
		if earlier, twice := lineOf[l.ID]; twice {
			err = fmt.Errorf("%s is already on line %d", l.ID, earlier)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, number, err)
		}
		switch l.kind {
		case entryLine:
			lineOf[l.ID] = number
		case ourComment:
			_, _ = fmt.Sscanf(strings.TrimSpace(text), setLine, &f.set) // any other names a cause
		}
		f.lines = append(f.lines, l)
	}
	f.index()
	return f, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// index lists the entries of the lines.
func (f *File) index() {
	f.Entries = nil
	for i, l := range f.lines {
		if l.kind == entryLine {
			l.Line = i + 1
			f.Entries = append(f.Entries, l.Entry)
		}
	}
}

func parseLine(text string) (l line, err error) {
	content, _, _ := strings.Cut(text, "#")
	words := strings.Fields(content)
	cause, comment := cutCause(text[len(content):])
	l.text = text
	switch {
	case len(words) == 0 && comment != "":
		l.kind = usersComment
	case len(words) == 0 && cause != "":
		l.kind = ourComment
	case len(words) == 0:
		l.kind = blankLine
	case strings.EqualFold(strings.Join(words, " "), formatLine):
		l.kind = versionLine
	case strings.EqualFold(words[0], "format"):
		err = fmt.Errorf("this version of gtp-conform reads %q, not %.80q", formatLine, strings.TrimSpace(content))
	default:
		l.kind = entryLine
		l.Entry, err = parseEntry(words)
		l.cause, l.beside = cause, comment
	}
	return l, err
}

// cutCause splits our own comment from any of the user's that follows it.
func cutCause(comment string) (cause, rest string) {
	text, ours := strings.CutPrefix(comment, causeMark)
	if !ours {
		return "", comment
	}
	cause, _, _ = strings.Cut(text, "#")
	return strings.TrimSpace(cause), text[len(cause):]
}

func parseEntry(words []string) (Entry, error) {
	const shape = "a line is a case id, an outcome and the answer, as --write-known-failures writes it"
	if !suite.IsID(words[0]) {
		return Entry{}, fmt.Errorf("%.80q is not a case id, suite/topic/name: %s", words[0], shape)
	}
	if len(words) < 3 {
		return Entry{}, fmt.Errorf("%.200s has no answer: %s", words[0], shape)
	}
	outcome := core.Outcome(strings.ToLower(words[1]))
	if !slices.Contains([]core.Outcome{core.Fail, core.Error, core.Blocked, core.Warn, core.Skipped}, outcome) {
		return Entry{}, fmt.Errorf("the outcome %.80q is not fail, error, blocked, warn or skip", words[1])
	}
	return Entry{ID: words[0], Outcome: outcome, Answer: oneLine(strings.Join(words[2:], " "))}, nil
}

// oneLine spells an answer so that, whatever a target put in it, it reads back as it was written.
func oneLine(answer string) string {
	answer = strings.Join(strings.Fields(answer), " ")
	return cmp.Or(reports.Clean(strings.ReplaceAll(answer, "#", `\x23`)), "(nothing)")
}

// Text returns the file's lines as they are now.
func (f *File) Text() (text []byte) {
	for _, l := range f.lines {
		text = append(text, l.text...)
		if f.crlf {
			text = append(text, '\r')
		}
		text = append(text, '\n')
	}
	return text
}

// Lists reports whether a case has an entry. A nil File has none.
func (f *File) Lists(id string) bool {
	return f != nil && slices.ContainsFunc(f.Entries, func(e Entry) bool { return e.ID == id })
}

// Excuses reports whether a result is a failure that is exactly as recorded.
func (f *File) Excuses(c core.Result) bool {
	now := entryFor(c)
	return f != nil && c.Failure != nil && slices.ContainsFunc(f.Entries, func(e Entry) bool { return e.ID == c.ID && e.same(now) })
}
