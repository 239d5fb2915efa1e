// Package shell writes text for people to paste into a POSIX shell.
package shell

import (
	"regexp"
	"strings"
)

var plain = regexp.MustCompile(`\A[\w@%+:,./-]+\z`)

// Quote returns one word that the shell reads as exactly this text. Unlike
// shellquote.Join, it protects a leading # and keeps JSON free of backslashes.
func Quote(text string) string {
	if plain.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Join returns a command that the shell reads as exactly these words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}
