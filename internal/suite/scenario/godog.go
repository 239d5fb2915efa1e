package scenario

import (
	"context"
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

// batch has godog run the steps of some scripts, and completes their cases.
//
// godog takes only whole files, and cannot be told to run one row of a table of
// examples. So it is given a blank feature of the right shape, and a hook fills
// in the steps of each scenario as it starts.
type batch struct {
	*reader
	// state is what the steps of the current script act on.
	state
	current *script
	rest    []*script
	// failure is the first error of a step or a scenario.
	failure error
}

func (r *reader) run(scripts []*script) error {
	b := &batch{reader: r, state: r.newState(), rest: scripts}
	status := godog.TestSuite{
		TestSuiteInitializer: b.register,
		Options:              &godog.Options{FeatureContents: blankFeature(scripts), Format: "silent", Output: io.Discard, Strict: true},
	}.Run()
	if b.failure == nil && status != 0 {
		return fmt.Errorf("the scenarios of %s could not be run: godog ended with %d", r.suite, status)
	}
	return b.failure
}

func (b *batch) register(suite *godog.TestSuiteContext) {
	scenarios := suite.ScenarioContext()
	for i, step := range b.vocabulary {
		scenarios.Step(b.phrases()[i], step.Do)
	}
	scenarios.Before(b.beforeScenario)
	scenarios.StepContext().After(b.afterStep)
	scenarios.After(b.afterScenario)
}

func (b *batch) beforeScenario(ctx context.Context, blank *godog.Scenario) (context.Context, error) {
	b.reset()
	b.current, b.rest = b.rest[0], b.rest[1:]
	for i, step := range b.current.steps {
		*blank.Steps[i] = *step
	}
	return ctx, nil
}

func (b *batch) afterStep(ctx context.Context, step *godog.Step, status godog.StepResultStatus, err error) (context.Context, error) {
	if status == godog.StepUndefined {
		err = fmt.Errorf("no such step; `gtp-conform list steps --suite %s` prints them all", b.suite)
		if nearest := b.nearest(step.Text); nearest != "" {
			err = fmt.Errorf("%w, and the nearest is: %s", err, nearest)
		}
	}
	if err != nil && b.failure == nil {
		b.failure = fmt.Errorf("%s: %q: %w", b.current.doc.position(step.AstNodeIds[0]), step.Text, err)
	}
	return ctx, nil
}

func (b *batch) afterScenario(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
	if b.failure == nil {
		b.failure = b.complete(b.current)
	}
	return ctx, nil
}

func blankFeature(scripts []*script) []godog.Feature {
	text := []byte("Feature:\n")
	for _, s := range scripts {
		text = append(text, "Scenario:\n"+strings.Repeat("* blank\n", len(s.steps))...)
	}
	return []godog.Feature{{Name: "blank.feature", Contents: text}}
}
