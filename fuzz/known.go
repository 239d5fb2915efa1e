package fuzz

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// knownCase is a scenario that still fails as the known-failures file records.
type knownCase struct {
	suite.Case
	result core.Result
}

func readKnown(path string) (*known.File, error) {
	if path == "" {
		return nil, nil
	}
	return known.Read(path, false)
}

// shownBy returns the id of a known failure that already shows a finding, or is empty.
func (c *campaign) shownBy(ctx context.Context, s *subject, t trial, f *Finding) (string, error) {
	if c.knownFile == nil {
		return "", nil
	}
	if c.knownFile.Excuses(f.Result) {
		return f.Result.ID, nil
	}
	if err := s.tryKnown(ctx, c.knownFile, c.opts.Settings.Profile); err != nil {
		return "", err
	}
	alike := slices.DeleteFunc(slices.Clone(s.knownCases), func(k knownCase) bool { return !goWrongAlike(k.result, f.Result) })
	var shows func(k knownCase) bool
	switch sees := t.grammar.Sees; {
	case t.Ways != nil:
		shows = func(k knownCase) bool { return k.result.Cause != "" && k.result.Cause == f.Result.Cause }
	case sees != nil && len(t.Reasons) > 0:
		shows = func(k knownCase) bool { return within(t.Reasons, sees(s.Env, &k.Case)) }
	default:
		shows = func(k knownCase) bool { return sameChange(k.result, f.Result) }
	}
	if at := slices.IndexFunc(alike, shows); at >= 0 {
		return alike[at].ID, nil
	}
	return "", nil
}

// tryKnown runs, once, the known failures that are sent in the fuzzer's set-up. A line that is out of date excuses nothing.
func (s *subject) tryKnown(ctx context.Context, file *known.File, profile string) error {
	if s.triedKnown {
		return nil
	}
	s.triedKnown = true
	selections, err := runner.Select(runner.Filter{Suites: []string{s.suite.Name}, Profile: profile, Only: file.Lists}, &s.Info)
	if err != nil && !errors.Is(err, runner.ErrNoSelection) {
		return err
	}
	for _, selection := range selections {
		cases := slices.DeleteFunc(selection.Cases, func(c suite.Case) bool { return c.Setup != nil || c.Continuation != nil })
		for i := range cases {
			cases[i].Control = &s.suite.Plainest // what differs is then marked as it is in a finding
		}
		results, err := s.Cases(ctx, cases)
		if err != nil {
			return err
		}
		for i, result := range results {
			if file.Excuses(result) {
				s.knownCases = append(s.knownCases, knownCase{cases[i], result})
			}
		}
	}
	return nil
}

// goWrongAlike reports whether a finding is the same kind of wrong answer as a scenario's, and no graver.
func goWrongAlike(scenario, finding core.Result) bool {
	a, b := scenario.Failure, finding.Failure
	return scenario.LetThrough == finding.LetThrough && a.Kind == b.Kind && a.Answer == b.Answer &&
		(scenario.FailsRun(false) || !finding.FailsRun(false))
}

// sameChange reports whether a finding breaks a rule of a scenario's, by changing the same parts of the plainest message.
func sameChange(scenario, finding core.Result) bool {
	a, b := scenario.Failure, finding.Failure
	return within(finding.Rules, scenario.Rules) && (a.Message > 1) == (b.Message > 1) && slices.Equal(changedParts(a), changedParts(b))
}

func changedParts(f *core.Failure) (names []string) {
	for _, line := range f.Sent {
		if line.Role == core.Differs || line.Role == core.Missing {
			name, _, _ := strings.Cut(line.Text, ": ")
			names = append(names, strings.ToLower(name))
		}
	}
	slices.Sort(names)
	return names
}
