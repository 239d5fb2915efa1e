// Package scenario turns Gherkin into cases, with godog.
//
// Steps send nothing: they only describe a case. Tags say what it is about, and
// are inherited from Feature to Rule to Scenario to Examples. The nearest wins.
//
//	@GTP-009        a rule: any tag that starts with a capital letter
//	@promised       where the requirement comes from; also @observed, @hardening, @unconfirmed
//	@must, @should  the level; by default promised and observed are must
//	@id:name        the end of the case's id, followed by the "id" cell of an example
//	@needs:clock    capabilities without which the case is skipped
//	@on:hook,gate   the carriers that it is about
//	@must-with:body only a should, unless the target declares this capability
//	@races          a faulty target may pass by luck
//	@provisional    its bytes depend on an unconfirmed reading
//
// The text under a Scenario or a Rule is shown as the hint when it fails.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/cucumber/godog"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Step is one phrase of a suite's vocabulary.
type Step struct {
	// Phrase is a regular expression for the whole text of a step.
	Phrase string
	// Do is a godog step function: it takes an argument for each group, and may return an error.
	Do any
}

// silent is a godog formatter that prints nothing. Outcomes are collected in hooks.
type silent struct{ *godog.BaseFmt }

func (silent) Summary() {}

func init() {
	godog.Format("silent", "prints nothing", func(suite string, out io.Writer) godog.Formatter {
		return silent{godog.NewBaseFmt(suite, out)}
	})
}

// Load makes a case of every scenario and example in the files. Each starts
// from the zero S, on which the steps act. Then finish fills in the case's
// set-up, control and exchanges.
func Load[S any](suite string, files []core.File, vocabulary func(*S) []Step, finish func(*S, *core.Case) error) ([]core.Case, error) {
	state := new(S)
	steps := vocabulary(state)
	phrases := make([]*regexp.Regexp, len(steps))
	for i, step := range steps {
		phrases[i] = regexp.MustCompile("^(?:" + step.Phrase + ")$")
	}

	var cases []core.Case
	for _, file := range files {
		doc, err := parse(suite, file)
		if err != nil {
			return nil, err
		}
		var first error
		register := func(ts *godog.TestSuiteContext) {
			sc := ts.ScenarioContext()
			for i, step := range steps {
				sc.Step(phrases[i], step.Do)
			}
			sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) {
				*state = *new(S)
				return ctx, nil
			})
			sc.StepContext().After(func(ctx context.Context, step *godog.Step, status godog.StepResultStatus, err error) (context.Context, error) {
				if status == godog.StepUndefined {
					err = errors.New("no such step; docs/writing-cases.md lists them")
				}
				if err != nil && first == nil {
					first = fmt.Errorf("%s: %q: %w", doc.position(step.AstNodeIds[0]), step.Text, err)
				}
				return ctx, nil
			})
			sc.After(func(ctx context.Context, pickle *godog.Scenario, _ error) (context.Context, error) {
				if first == nil {
					var c core.Case
					c, first = makeCase(doc, pickle, func(c *core.Case) error { return finish(state, c) })
					cases = append(cases, c)
				}
				return ctx, nil
			})
		}
		status := godog.TestSuite{TestSuiteInitializer: register, Options: &godog.Options{
			FeatureContents: []godog.Feature{{Name: "scenarios.feature", Contents: file.Text}},
			Format:          "silent", Output: io.Discard, Strict: true,
		}}.Run()
		if first != nil {
			return nil, first
		} else if status != 0 {
			return nil, fmt.Errorf("%s: a scenario is incomplete", file.Path)
		}
	}
	return cases, nil
}

func makeCase(doc *document, pickle *godog.Scenario, finish func(*core.Case) error) (core.Case, error) {
	c, err := doc.describe(pickle)
	if err == nil {
		err = finish(&c)
	}
	if err == nil {
		err = c.Validate()
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", c.Source, err)
	}
	return c, nil
}
