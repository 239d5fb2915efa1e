package configjson

import (
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// fold drops letter case and everything but letters and digits, so that window_ms is windowMs.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}

// isSlip reports whether one slip of the fingers turns known into name. In a
// word as short as "now", a wrong letter makes another word rather than a slip.
func isSlip(name, known string) bool {
	return name == known || len(known) >= 5 && isWithin(1, name, known) || isWithin(2, name, known) && sameLetters(name, known)
}

// couldMean is a looser test than isSlip, for a long name that the object
// lacks: two slips, letters left out as in "min_epoch", or most of it kept, as in
// "irreversible" or "windowSec".
func couldMean(name, known string) bool {
	const long = 8
	if len(known) < long {
		return false
	}
	kept := min(long, (3*len(known)+3)/4)
	for start := range len(known) - kept + 1 {
		if strings.Contains(name, known[start:start+kept]) {
			return true
		}
	}
	omitted := len(known) - len(name)
	return isWithin(2, name, known) || omitted <= len(known)/3 && isWithin(omitted, name, known)
}

func isWithin(edits int, name, known string) bool {
	alike := len(name) >= len(known)-edits && len(name) <= len(known)+4*edits // a letter has up to four bytes
	return alike && levenshtein.ComputeDistance(name, known) <= edits
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]byte(a))), slices.Sorted(slices.Values([]byte(b))))
}
