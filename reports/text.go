package reports

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/internal/text/secret"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Clean escapes what a terminal would act on or hide, line breaks included.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return c < ' ' || c > '~' }) {
		return text
	}
	var out strings.Builder
	for text != "" {
		c, size := utf8.DecodeRuneInString(text)
		if invalid := c == utf8.RuneError && size == 1; invalid || !unicode.IsPrint(c) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(c)
		}
		text = text[size:]
	}
	return out.String()
}

// cleanLines is [Clean] for text whose line breaks are kept.
func cleanLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Clean(line)
	}
	return strings.Join(lines, "\n")
}

// The marks by which GitHub Actions and Azure Pipelines find commands in a log.
var (
	lineCommand    = regexp.MustCompile(`(?m)^( *)::`)
	inlineCommands = strings.NewReplacer("##[", `##\x5b`, "##vso[", `##vso\x5b`)
)

// forLog keeps clean text from giving commands to a CI system that reads it.
func forLog(text string) string {
	if strings.Contains(text, "::") {
		text = lineCommand.ReplaceAllString(text, `$1\x3a:`)
	}
	return inlineCommands.Replace(text)
}

// maxLogLines is enough for an error and the top of its stack.
const maxLogLines = 12

// logLines returns the last lines of a log that are not blank.
func logLines(log string) (lines []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(log, "\t", "  "), "\n") {
		if strings.TrimSpace(line) != "" {
			lines = append(lines, clip.Text(strings.TrimRight(line, "\r"), 200))
		}
	}
	return lines[max(0, len(lines)-maxLogLines):]
}

// Error renders an error that ended a run: one line, then what the target logged and what to try.
func Error(err error) string {
	lines := []string{cleanLines(clip.Text(secret.HideInURLs(err.Error()), 2000))}
	if unreachable, ok := errors.AsType[*core.Unreachable](err); ok {
		for _, line := range logLines(unreachable.Log) {
			lines = append(lines, "  | "+Clean(line))
		}
		if unreachable.Hint != "" {
			lines = append(lines, unreachable.Hint)
		}
	}
	return forLog(strings.Join(lines, "\n")) + "\n"
}

// wrap breaks text at spaces, or inside a word that is too long. A width of 0 leaves it whole.
func wrap(text string, width int) (lines []string) {
	for width > 1 && runewidth.StringWidth(text) > width {
		line := runewidth.Truncate(text, width, "")
		rest := text[len(line):]
		if space := strings.LastIndexByte(text[:len(line)+1], ' '); space > len(line)/2 {
			line, rest = text[:space], text[space+1:]
		} else if line == "" {
			break
		}
		lines = append(lines, line)
		text = rest
	}
	return append(lines, text)
}

// shorten cuts text to a width in columns, and marks the cut.
func shorten(text string, width int) string { return runewidth.Truncate(text, width, "…") }

// count gives a number with its noun, whose plural adds an s.
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// firstOf returns up to limit items, and how many are left.
func firstOf[T any](items []T, limit int) ([]T, int) {
	shown := min(len(items), limit)
	return items[:shown], len(items) - shown
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
