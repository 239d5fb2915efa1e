package scenario_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cucumber/godog"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/scenario"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// read loads a feature in a suite whose cases have the words that their steps say as a hint.
func read(feature string, wanted func(*core.About) bool) ([]suite.Case, error) {
	vocabulary := func(words *[]string) []scenario.Step {
		return []scenario.Step{
			{Phrase: `it says (.+)`, Do: func(word string) { *words = append(*words, word) }},
			{Phrase: `it has:`, Do: func(table *godog.Table) { *words = append(*words, scenario.Facts(table)["word"]) }},
			{Phrase: `it stumbles`, Do: func() error { return errors.New("ouch") }},
		}
	}
	finish := func(words *[]string, c *suite.Case) error {
		c.Hint, c.Exchanges = strings.Join(*words, " "), []suite.Exchange{{Want: []suite.Want{{Verdict: suite.Accepted}}}}
		return nil
	}
	return scenario.Reader("toy", vocabulary, finish).Read([]suite.File{{Path: "talk.feature", Text: []byte(feature)}}, wanted)
}

func TestOnlyWantedExamplesAreRunEachWithItsOwnSteps(t *testing.T) {
	feature := "Feature:\nBackground:\n* it says hello\nScenario Outline:\n* it has:\n| word | <id> |\nExamples:\n| id |\n"
	const rows = 100
	var examples strings.Builder
	for i := range rows {
		fmt.Fprintf(&examples, "| %d |\n", i)
	}
	cases, err := read(feature+examples.String(), func(c *core.About) bool { return !strings.HasSuffix(c.ID, "7") })
	require.NoError(t, err)
	require.Len(t, cases, rows)
	for i, c := range cases {
		hint := fmt.Sprint("hello ", i)
		if i%10 == 7 {
			hint = ""
		}
		assert.Equal(t, []string{fmt.Sprint("toy/talk/", i), fmt.Sprint("talk.feature:", 9+i), hint}, []string{c.ID, c.Source, c.Hint})
	}
}

func TestTheFirstMistakeIsNamedWithItsLine(t *testing.T) {
	later := strings.Repeat("Scenario: later\n* it stumbles\n", 50)
	for mistake, problem := range map[string]string{
		"Scenario: a\n* it says so\n* it stumbles":             `talk.feature:4: "it stumbles": ouch`,
		"Scenario: a\n* it sings":                              `talk.feature:3: "it sings": no such step`,
		"Scenario: a":                                          "talk.feature:2: the scenario has no steps",
		"Scenario Outline: a\n* it says so\nExamples:\n| id |": "talk.feature:4: the examples have no row",
		"Rule: a\nScenario\u00a0Outline: b\n* it says so":      `talk.feature:2: below this line, "Scenario\u00a0Outline:" is no keyword`,
		"Senario: a\nGiven it says so":                         `talk.feature:1: below this line, "Senario:" is no keyword`,
		"Rule: a\nRule: b":                                     `talk.feature:2: the rule "a" has no scenario`,
		"@mustt\nScenario: a\n* it says so":                    "talk.feature:3: unknown tag @mustt",
		"@on:fax\nScenario: a\n* it says so":                   `talk.feature:3: the carrier "fax" is not one of`,
	} {
		_, err := read("Feature:\n"+mistake+"\n"+later, func(*core.About) bool { return true })
		assert.ErrorContains(t, err, problem)
	}
}
