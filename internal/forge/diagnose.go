package forge

import (
	"fmt"

	"github.com/gtp-conform/gtp-conform/internal/suite"
)

// Guess is a reason for which a target may refuse a valid message.
type Guess struct {
	// Recipe is what the target accepts if the guess is right, and Advice is what it is then told.
	Recipe suite.Recipe
	Advice string
}

// Diagnose returns the advice of the first guess that a target accepts, or else otherwise.
func Diagnose(accepts func(suite.Recipe) bool, guesses []Guess, otherwise string) string {
	for _, guess := range guesses {
		if accepts(guess.Recipe) {
			return guess.Advice
		}
	}
	return otherwise
}

// Guesses has one for each usual mistake that makes a difference to the refused message, so that a target which
// refuses only now and then is not blamed for one. signedWith returns its recipe with the mistake of that name, or none for "".
func (t Mistakes) Guesses(env *suite.Env, signedWith func(name string) suite.Recipe) (guesses []Guess) {
	sent := func(recipe suite.Recipe) string {
		m, _ := recipe.Build(env.Golden(nil))
		return string(m.Wire()) // which is empty for all that cannot be sent
	}
	seen := map[string]bool{"": true, sent(signedWith("")): true}
	for _, m := range t.Usual() {
		recipe := signedWith(m.Name)
		if wire := sent(recipe); !seen[wire] {
			seen[wire] = true
			advice := fmt.Sprintf("It does accept that message if the signer %s, so it makes that mistake too. Fix that: %s.", m.Name, m.Fix)
			guesses = append(guesses, Guess{recipe, advice})
		}
	}
	return guesses
}
