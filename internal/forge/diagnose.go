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
	// Name is that of the mistake, if the guess is one.
	Name string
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

// Fallible is a recipe that can be signed with a mistake.
type Fallible interface {
	suite.Recipe
	// Mistakes returns its protocol's table, and SignedWith the recipe with the one of that name.
	Mistakes() Mistakes
	SignedWith(name string) suite.Recipe
}

// Guesses has one for each usual mistake that makes a difference to the refused message, so that a target which
// refuses only now and then is not blamed for one.
func Guesses(env *suite.Env, refused Fallible) (guesses []Guess) {
	sent := func(recipe suite.Recipe) string {
		m, _ := recipe.Build(env.Golden(nil))
		return string(m.Wire()) // which is empty for all that cannot be sent
	}
	seen := map[string]bool{"": true, sent(refused): true}
	for _, m := range refused.Mistakes().Usual() {
		recipe := refused.SignedWith(m.Name)
		if wire := sent(recipe); !seen[wire] {
			seen[wire] = true
			advice := fmt.Sprintf("It does accept that message if the signer %s, so it makes that mistake too. Fix that: %s.", m.Name, m.Fix)
			guesses = append(guesses, Guess{recipe, advice, m.Name})
		}
	}
	return guesses
}

// Probe returns the case that sends some recipes in turn. The last must get a verdict, and the others be accepted.
func Probe(last suite.Verdict, recipes ...suite.Recipe) *suite.Case {
	c := &suite.Case{}
	for _, r := range recipes {
		c.Exchanges = append(c.Exchanges, suite.Exchange{Recipe: r, Want: []suite.Want{{Verdict: suite.Accepted}}})
	}
	c.Exchanges[len(recipes)-1].Want[0].Verdict = last
	return c
}
