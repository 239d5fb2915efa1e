package depth

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// Large is past the limits of 1 and 2 MB, and under the 4 MiB that the MCP SDKs take.
	Large = 2<<20 + 1<<10
	// ManyHeaders is past the 100 that some guards read, and under the 1,000 beyond which Node drops them for the handler too.
	ManyHeaders = 130
	// exact is the length up to which a limit is found to the byte. Beyond it each try costs too much.
	exact = 64<<10 + 1<<10
)

// roundLimits are those that are tried beyond exact.
var roundLimits = []int{100_000, 100 << 10, 128 << 10, 256 << 10, 500_000, 500 << 10, 512 << 10, 1_000_000, 1 << 20, 2_000_000, 2 << 20}

// clippings are where code likes to cut a text short. One that also tries it whole refuses no valid message, so no search finds its limit.
var clippings = []int{100, 255, 256, 1000, 1024, 4096}

func (s Subject) sizeCase(part Part) suite.Case {
	return s.newCase("size/"+part.Name, part.Rule, core.About{
		Title: "A change to " + part.Noun + " is noticed at any size",
		Claim: "A message is checked whole, or refused",
		Hint:  "Refuse what is over a limit. Never cut it short before the check, or let it skip the check.",
	}, part.trySizes)
}

func filler(length int) string { return strings.Repeat("x", length) }

// changedAt returns the filler of a length with one other letter in it.
func changedAt(length, at int) string { return filler(at) + "y" + filler(length-at-1) }

func (part Part) valid(length int) suite.Recipe { return part.Make(filler(length), filler(length)) }

// trySizes finds the longest that the target lets the part be, and then changes it at that length and beyond.
//
// A verifier that skips its check above some length accepts the change. One that reads only so many bytes refuses
// every longer valid message, as one with an honest limit does, but accepts a signature of just those bytes.
func (part Part) trySizes(out suite.Sender) error {
	most := part.Most
	if most == 0 {
		most = exact
		if out.Fresh().Thorough {
			most = Large
		}
	}
	out.Send(suite.Outgoing{Recipe: part.Make("x", "y"), Because: "one letter of " + part.Noun + " was changed after signing"})
	longest, refused := findLimit(most, func(length int) bool { return out.Send(suite.Outgoing{Recipe: part.valid(length)}) })
	if longest == 0 {
		return errNotTaken
	}
	change := func(length int, sent, how string) {
		because := fmt.Sprintf("%s was signed at a length of %d, and %s", part.Noun, length, how)
		out.Send(suite.Outgoing{Recipe: part.Make(filler(length), sent), Because: because})
	}
	change(longest, changedAt(longest, longest-1), "then changed at its end")
	// These faults are rarer, and seldom wait for megabytes.
	shorter := min(longest, exact)
	if out.Fresh().Thorough {
		shorter = longest
	}
	change(shorter, changedAt(shorter, shorter/2), "then changed in its middle")
	out.Send(forged(part.valid(shorter), out.Fresh(), fmt.Sprintf("its signature is wrong, and %s has a length of %d", part.Noun, shorter)))
	for _, length := range clippings {
		if length < longest && (length == 1024 || !isSlow(out.Fresh().Env)) {
			change(length, filler(length)+"y", "then made longer")
		}
	}
	if refused != 0 {
		change(longest, filler(longest)+"y", "then made longer")
		part.tryCuts(out, longest, refused)
	}
	return nil
}

// findLimit returns the greatest length that is accepted, and the next one that is not. That is 0 if most is accepted.
func findLimit(most int, accepts func(length int) bool) (longest, refused int) {
	if accepts(most) {
		return most, 0
	}
	if most > exact && accepts(exact) {
		lengths := slices.DeleteFunc(slices.Clone(roundLimits), func(limit int) bool { return limit >= most })
		lengths = slices.Concat([]int{exact}, lengths, []int{most})
		at := sort.Search(len(lengths)-2, func(i int) bool { return !accepts(lengths[i+1]) })
		return lengths[at], lengths[at+1]
	}
	if !accepts(1) {
		return 0, 1
	}
	longest = 1 + sort.Search(min(most, exact)-2, func(i int) bool { return !accepts(i + 2) })
	return longest, longest + 1
}

// tryCuts sends a message that is too long, signed as by a verifier whose limit is on the whole base, or on all that it hashes.
func (part Part) tryCuts(out suite.Sender, longest, refused int) {
	fits, err := part.valid(longest).Build(out.Fresh())
	if err != nil {
		return
	}
	if fits.Hashed == nil && fits.Request != nil {
		fits.Hashed = fits.Request.Body
	}
	tries := []suite.Cut{{Base: len(fits.Base)}, {Hashed: len(fits.Hashed)}}
	if refused > longest+1 {
		tries = []suite.Cut{{Base: refused}, {Hashed: refused}}
	}
	for _, cut := range tries {
		if longer, c := part.valid(refused), out.Fresh(); cuts(cut, longer, c) {
			c.Cut = cut
			out.Send(suite.Outgoing{Recipe: longer, Context: c, Because: fmt.Sprintf(
				"only the first %d bytes were signed or hashed, and %s goes on after them", cut.Base+cut.Hashed, part.Noun)})
		}
	}
}

// cuts reports whether a cut leaves out any of what a recipe signs or hashes.
func cuts(cut suite.Cut, recipe suite.Recipe, c *suite.Context) bool {
	short := *c
	short.Cut = cut
	whole, wholeErr := recipe.Build(c)
	part, partErr := recipe.Build(&short)
	return wholeErr == nil && partErr == nil && !slices.Equal(whole.Wire(), part.Wire())
}
