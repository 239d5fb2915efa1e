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

// general holds the words that say nothing of a way, however few use them.
var general = strings.Fields(`accept all also and any api are argument arguments before body both but call called case check client com comes
	content-type decoy empty first follows for from get given has have header headers holds host http into invalid its last like line list many
	member message meta method more name named not one only other params path plain post query request same second sent server session signed
	spelled starts target text than that the tool tools true twice two type under unknown valid version when whole with written`)

// RareWords returns the words of some texts that only a few ways use, such as "batch". Two failures that share one have one cause.
func RareWords(texts ...string) []string {
	const few = 5
	return slices.DeleteFunc(word.FindAllString(strings.ToLower(strings.Join(texts, " ")), -1), func(w string) bool {
		return waysWith()[w] == 0 || waysWith()[w] > few || slices.Contains(general, w)
	})
}
