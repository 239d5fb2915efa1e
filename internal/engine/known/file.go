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
// and names a likely cause; the user's own are kept when the file is rewritten.
//
// [File.Apply] excuses the results that are exactly as recorded and reports every
// other difference. [File.Update] records a run.
package known

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	formatLine  = "format 1"
	causeMark   = "#>"
	defaultHead = "# Known failures: case id, outcome, answer. Any change fails the run.\n" +
		"# gtp-conform rewrites this file with --write-known-failures. It keeps your # comments, and writes the #> ones afresh."
)

// maxBytes is about ten times a file that lists every built-in case.
const maxBytes = 4 << 20

// File is a known-failures file. The zero File has no entries.
type File struct {
	// Path is what messages call the file.
	Path    string
	Entries []Entry
	// head and foot are the comments and blank lines before the format line and after the last entry.
	head, foot []string
}

// Entry is what is known of one case.
type Entry struct {
	ID      string
	Outcome core.Outcome
	// Answer is what the target answered, or why the case is skipped.
	Answer string
	// Line counts from 1.
	Line int

	// cause is the likely cause, when the file was last written.
	cause string
	// above holds the comments and blank lines since the entry before, and beside is the comment on its own line.
	above  []string
	beside string
}

// Parse reads a file's text. An error starts with path:line.
func Parse(path string, text []byte) (*File, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxBytes>>20)
	}
	f := &File{Path: path}
	lineOf := map[string]int{}
	for i, line := range strings.Split(lineEnds.Replace(string(text)), "\n") {
		if err := f.addLine(strings.TrimSpace(line), i+1, lineOf); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return f, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// addLine reads one line. Comments collect in the foot until the format line or an entry takes them.
// lineOf holds the line of each entry so far.
func (f *File) addLine(line string, number int, lineOf map[string]int) error {
	content, _, _ := strings.Cut(line, "#")
	words := strings.Fields(content)
	cause, comment := cutCause(line[len(content):])
	switch {
	case len(words) == 0 && cause != "" && comment == "": // our own comment, which is written afresh
		return nil
	case len(words) == 0:
		f.foot = append(f.foot, comment)
		return nil
	case strings.EqualFold(words[0], "format"):
		return f.addFormatLine(content, comment)
	}

	e, err := parseEntry(words)
	if err != nil {
		return err
	}
	if earlier, twice := lineOf[e.ID]; twice {
		return fmt.Errorf("%s is already on line %d", e.ID, earlier)
	}
	lineOf[e.ID] = number
	e.Line, e.cause, e.beside = number, cause, comment
	e.above, f.foot = f.foot, nil
	f.Entries = append(f.Entries, e)
	return nil
}

func (f *File) addFormatLine(content, comment string) error {
	if !strings.EqualFold(strings.Join(strings.Fields(content), " "), formatLine) {
		return fmt.Errorf("this version of gtp-conform reads %q, not %.80q", formatLine, content)
	}
	if comment != "" {
		f.foot = append(f.foot, comment)
	}
	if len(f.Entries) == 0 {
		f.head = append(f.head, f.foot...)
		f.foot = nil
	}
	return nil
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

// Text returns the file sorted by id. Each comment stays with the entry that it was above or beside.
func (f *File) Text() []byte {
	lines := slices.Clone(f.head)
	if strings.Join(lines, "") == "" {
		lines = []string{defaultHead}
	}
	entries := slices.SortedFunc(slices.Values(f.Entries), func(a, b Entry) int { return strings.Compare(a.ID, b.ID) })
	lines = slices.Concat(lines, []string{formatLine, ""}, listCauses(entries), []string{""})
	for _, e := range entries {
		lines = append(append(lines, e.above...), e.text())
	}
	lines = slices.CompactFunc(append(lines, f.foot...), func(a, b string) bool { return a == "" && b == "" })
	return append(bytes.TrimSpace([]byte(strings.Join(lines, "\n"))), '\n')
}

func (e Entry) text() string {
	text := fmt.Sprintf("%s  %s  %s", e.ID, e.Outcome, e.Answer)
	if e.cause != "" {
		text += "  " + causeMark + " " + e.cause
	}
	return strings.TrimSpace(text + "  " + e.beside)
}

// listCauses returns comments that name each cause once. They have no counts, on which two branches would conflict.
func listCauses(entries []Entry) []string {
	var lines []string
	for _, e := range entries {
		if e.cause != "" {
			lines = append(lines, causeMark+"   "+e.cause)
		}
	}
	if lines == nil {
		return nil
	}
	slices.Sort(lines)
	return append([]string{causeMark + " The likely causes of these failures:"}, slices.Compact(lines)...)
}
