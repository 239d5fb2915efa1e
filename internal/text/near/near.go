// Package near suggests what a mistyped name may have meant.
package near

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns "; did you mean …?" with up to three of the closest names, or nothing if none is close.
func Suggest(typed string, names []string) string {
	typed = strings.ToLower(strings.Trim(typed[:min(len(typed), 200)], "*"))
	best, closest := 2+len(typed)/2, []string(nil)
	for _, name := range names {
		if d := distance(typed, strings.ToLower(name)); d < best {
			best, closest = d, []string{name}
		} else if d == best && closest != nil {
			closest = append(closest, name)
		}
	}
	if closest == nil {
		return ""
	}
	slices.Sort(closest)
	closest = slices.Compact(closest)
	return "; did you mean " + strings.Join(closest[:min(3, len(closest))], ", ") + "?"
}

func distance(typed, name string) int {
	if strings.Contains(name, typed) {
		return 0
	}
	// A name that starts much like what was typed is nearly as good as one that is much like it.
	start := name[:min(len(name), len(typed)+1)]
	return min(levenshtein.ComputeDistance(typed, name), 1+levenshtein.ComputeDistance(typed, start))
}
