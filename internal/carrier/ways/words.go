package ways

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var word = regexp.MustCompile(`[a-z][a-z-]{2,}`)

// waysWith counts, for each word, the ways that describe a form with it.
var waysWith = sync.OnceValue(func() map[string]int {
	counts := map[string]int{}
	for _, way := range All() {
		var words []string
		for _, form := range way.Forms {
			words = append(words, word.FindAllString(strings.ToLower(form.Dress.String()), -1)...)
		}
		for _, w := range slices.Compact(slices.Sorted(slices.Values(words))) {
			counts[w]++
		}
	}
	return counts
})

// grammar holds the words that say nothing of a way, however few use them.
var grammar = strings.Fields("also and are for its not one two both call check empty first from have into like line" +
	" many message more name named only other request same second sent signed than that true twice valid when with written")

// RareWords returns the words of some texts that only a few ways use, such as "batch". Two failures that share one have one cause.
func RareWords(texts ...string) []string {
	const few = 5
	return slices.DeleteFunc(word.FindAllString(strings.ToLower(strings.Join(texts, " ")), -1), func(w string) bool {
		return waysWith()[w] == 0 || waysWith()[w] > few || slices.Contains(grammar, w)
	})
}
