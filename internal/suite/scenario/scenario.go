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
//	@must-with:body only a should, unless the target has this capability
//	@must-stop      a should that is a must for a target which lets the message through
//	@races          a faulty target may pass by luck
//	@provisional    its bytes depend on an unconfirmed reading
//
// The text under a Scenario or a Rule is shown as the hint when it fails.
package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Step is one phrase of a suite's vocabulary.
type Step struct {
	// Phrase is a regular expression for the whole text of a step.
	Phrase string
	// Do is a godog step function: it takes an argument for each group, and may return an error.
	Do any
}

// Reader returns the reader of a suite's scenarios. Each scenario and example
// starts from the zero S, on which the steps of the vocabulary act. Then finish
// fills in the case's set-up, control and exchanges. Scenarios are read in parallel.
func Reader[S any](name string, vocabulary func(*S) []Step, finish func(*S, *suite.Case) error) suite.ScenarioReader {
	return newReader(name, func() state {
		s := new(S)
		return state{vocabulary(s), func() { *s = *new(S) }, func(c *suite.Case) error { return finish(s, c) }}
	})
}

// state is an S, so that the rest of the package is compiled once for all suites.
type state struct {
	vocabulary []Step
	reset      func()
	finish     func(*suite.Case) error
}

type reader struct {
	suite    string
	newState func() state
	// phrases has a pattern for each step of the vocabulary.
	phrases func() []*regexp.Regexp
}

func newReader(suite string, newState func() state) *reader {
	r := &reader{suite: suite, newState: newState}
	r.phrases = sync.OnceValue(r.compile)
	return r
}

func (r *reader) compile() (phrases []*regexp.Regexp) {
	for _, step := range r.newState().vocabulary {
		phrases = append(phrases, regexp.MustCompile("^(?:"+step.Phrase+")$"))
	}
	return phrases
}

func (r *reader) Read(files []suite.File, wanted func(*core.About) bool) ([]suite.Case, error) {
	var all, chosen []*script
	for _, file := range files {
		scripts, err := parse(r.suite, file)
		if err != nil {
			return nil, err
		}
		all = append(all, scripts...)
	}
	for _, s := range all {
		if wanted(&s.About) {
			chosen = append(chosen, s)
		}
	}

	batches := slices.Collect(slices.Chunk(chosen, batchSize))
	errs := make([]error, len(batches))
	var running errgroup.Group
	running.SetLimit(runtime.GOMAXPROCS(0))
	for i, scripts := range batches {
		running.Go(func() error {
			errs[i] = r.run(scripts)
			shareControls(scripts)
			return errs[i]
		})
	}
	if running.Wait() != nil {
		return nil, cmp.Or(errs...) // the first in the files, not the first in time
	}

	cases := make([]suite.Case, len(all))
	for i, s := range all {
		cases[i] = s.Case
	}
	return cases, nil
}

// shareControls keeps one copy of the control that neighbouring cases mostly have in common.
func shareControls(scripts []*script) {
	for i := 1; i < len(scripts); i++ {
		if previous := scripts[i-1].Control; reflect.DeepEqual(scripts[i].Control, previous) {
			scripts[i].Control = previous
		}
	}
}

// complete makes a case of what the steps of a script have left in the state.
func (st state) complete(s *script) error {
	s.steps = nil // a large file need not be held twice
	err := st.finish(&s.Case)
	if err == nil {
		err = s.Validate()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Source, err)
	}
	return nil
}
