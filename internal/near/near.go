// Package near suggests what a mistyped name may have meant.
package near

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns "; did you mean …?" with up to three of the names, or nothing if there are none.
func Suggest(typed string, names []string) string {
	typed = strings.ToLower(strings.Trim(typed[:min(len(typed), 200)], "*"))
	distances := make(map[string]int, len(names))
	for _, name := range names {
		if lower := strings.ToLower(name); strings.Contains(lower, typed) {
			distances[name] = 0
		} else {
			// A name that starts much like what was typed is nearly as good as one that is much like it.
			start := lower[:min(len(lower), len(typed)+1)]
			distances[name] = min(levenshtein.ComputeDistance(typed, lower), 1+levenshtein.ComputeDistance(typed, start))
		}
	}
	ranked := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(cmp.Compare(distances[a], distances[b]), cmp.Compare(a, b))
	})
	if len(ranked) == 0 {
		return ""
	}
	ranked = slices.DeleteFunc(ranked[:min(3, len(ranked))], func(name string) bool { return distances[name] > distances[ranked[0]]+2 })
	return "; did you mean " + strings.Join(ranked, ", ") + "?"
}
