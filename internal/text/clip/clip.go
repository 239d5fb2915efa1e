// Package clip shortens text for people to read.
package clip

import (
	"strings"
)

// Text cuts text to at most limit bytes of valid UTF-8, and marks the cut.
func Text(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
