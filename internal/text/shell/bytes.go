package shell

import (
	"fmt"
	"strings"
)

// longRun is the shortest run of one letter or of spaces that [Bytes] has the shell make.
const longRun = 200

// Bytes returns a command that writes exactly these bytes. It stays short where they are mostly padding.
func Bytes(text []byte) string {
	var commands []string
	start := 0
	for at := 0; at < len(text); {
		end := at + 1
		for end < len(text) && text[end] == text[at] {
			end++
		}
		if c := text[at]; end-at >= longRun && (c == ' ' || 'a' <= c && c <= 'z') {
			commands = append(commands, "printf '"+octal(text[start:at])+"'", fmt.Sprintf(`head -c %d /dev/zero | tr '\0' '%c'`, end-at, c))
			start = end
		}
		at = end
	}
	last := "printf '" + octal(text[start:]) + "'"
	if commands == nil {
		return last
	}
	return "{ " + strings.Join(append(commands, last), "; ") + "; }"
}

// Word returns one word that the shell reads as a line of text, however long or odd.
func Word(text string) string {
	if len(text) < 5*longRun && printable(text) {
		return Quote(text)
	}
	return `"$(` + Bytes([]byte(text)) + `)"`
}
