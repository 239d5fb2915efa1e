package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/cucumber/godog"
)

// batchSize is how many scenarios godog is given at once. It keeps a record of
// each step that it runs, in a store that gets slower and larger with every one.
const batchSize = 20

// silent is a godog formatter that prints nothing. Outcomes are collected in hooks.
type silent struct{ *godog.BaseFmt }

func (silent) Summary() {}

func init() {
	godog.Format("silent", "prints nothing", func(suite string, out io.Writer) godog.Formatter {
		return silent{godog.NewBaseFmt(suite, out)}
	})
}

// run has godog run the steps of some scripts, and completes their cases.
//
// godog takes only whole files, and cannot be told to run one row of a table of
// examples. So it is given a blank feature of the right shape, and a hook fills
// in the steps of each scenario as it starts.
func (r *reader[S]) run(batch []*script) (failure error) {
	state := new(S)
	var current *script
	fillIn := func(ctx context.Context, blank *godog.Scenario) (context.Context, error) {
		*state = *new(S)
		current, batch = batch[0], batch[1:]
		for i, step := range current.steps {
			*blank.Steps[i] = *step
		}
		return ctx, nil
	}
	noteFailure := func(ctx context.Context, step *godog.Step, status godog.StepResultStatus, err error) (context.Context, error) {
		if status == godog.StepUndefined {
			err = errors.New("no such step; docs/writing-cases.md lists them")
		}
		if err != nil && failure == nil {
			failure = fmt.Errorf("%s: %q: %w", current.doc.position(step.AstNodeIds[0]), step.Text, err)
		}
		return ctx, nil
	}
	complete := func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
		if failure == nil {
			failure = r.complete(current, state)
		}
		return ctx, nil
	}

	status := godog.TestSuite{
		TestSuiteInitializer: func(suite *godog.TestSuiteContext) {
			scenarios := suite.ScenarioContext()
			for i, step := range r.vocabulary(state) {
				scenarios.Step(r.phrases()[i], step.Do)
			}
			scenarios.Before(fillIn)
			scenarios.StepContext().After(noteFailure)
			scenarios.After(complete)
		},
		Options: &godog.Options{FeatureContents: blankFeature(batch), Format: "silent", Output: io.Discard, Strict: true},
	}.Run()
	if failure == nil && status != 0 {
		return fmt.Errorf("the scenarios of %s could not be run: godog ended with %d", r.suite, status)
	}
	return failure
}

func blankFeature(batch []*script) []godog.Feature {
	text := []byte("Feature:\n")
	for _, s := range batch {
		text = append(text, "Scenario:\n"+strings.Repeat("* blank\n", len(s.steps))...)
	}
	return []godog.Feature{{Name: "blank.feature", Contents: text}}
}
