package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxMessages is how many of a case's messages are shown. A longer case repeats itself.
const maxMessages = 10

// Case explains a case, signed as its golden vector is. Its bytes are those for
// the carrier or, if that is empty, for the first one that can carry it.
func Case(ctx context.Context, s *suite.Suite, c suite.Case, by core.Carrier, settings core.Settings) (*Explanation, error) {
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	if by != "" && !slices.Contains(core.Carriers(), by) {
		return nil, fmt.Errorf("there is no carrier %q: choose from adapter, hook, gate, mcp", by)
	}
	if len(c.On) == 1 {
		s = s.For(c.On[0])
	}
	err := fmt.Errorf("%s is not sent to %s", c.ID, by.Noun())
	for _, env := range environments(s, c, by, settings) {
		e := new(Explanation)
		err = e.testCase(ctx, s, c, env.Golden(c.Setup))
		if err == nil {
			e.Outcome = Sound // a refusal is what many cases want
			return e, nil
		}
		if _, skipped := errors.AsType[*carrier.Skip](err); !skipped {
			break
		}
	}
	return nil, err
}

// environments lists the kinds of target that a case may be sent to: on the one carrier or, if that is empty, on any.
func environments(s *suite.Suite, c suite.Case, only core.Carrier, settings core.Settings) (envs []suite.Env) {
	for _, carrier := range s.Carriers {
		if !c.IsFor(carrier) || only != "" && carrier != only {
			continue
		}
		// A golden vector assumes every capability, but a few cases are only for a target without one.
		for _, capabilities := range [][]string{s.CapabilityNames(), c.Needs} {
			envs = append(envs, suite.Env{Carrier: carrier, Settings: settings, Capabilities: capabilities, Thorough: carrier == core.Client})
		}
	}
	return envs
}

func (e *Explanation) testCase(ctx context.Context, s *suite.Suite, c suite.Case, golden *suite.Context) error {
	e.heading("%s  %s", c.ID, reports.Labels(core.Result{About: c.About}))
	e.line("%s  %s", c.Title, c.Source)
	e.section("Rule", c.Claim)
	e.section("Scenario", c.Scenario...)
	e.section("Needs the capabilities", strings.Join(c.Needs, ", "))
	e.section("Set-up, where it is not the plain one", string(c.Setup))

	var trace suite.Trace
	if s.Trace != nil {
		trace = s.Trace()
	}
	for i, x := range c.Exchanges[:min(len(c.Exchanges), maxMessages)] {
		own := golden.Contexts(x)[0]
		message, err := x.Recipe.Build(own)
		if err != nil {
			return fmt.Errorf("%s cannot be sent to %s: %w", c.ID, golden.Carrier.Noun(), err)
		}
		if message, err = x.Dress.Apply(message, own.Settings.Deployment); err != nil {
			continue // this way in cannot carry it
		}
		e.message(fmt.Sprintf("Message %d of %d%s", i+1, len(c.Exchanges), timing(x)), message, own)
		if trace != nil && x.Dress == nil { // a way in is for a server to close, and no check of a verifier
			if j := trace(ctx, message, own); j.Err != nil {
				return j.Err
			} else if j.Checks != nil {
				e.checks(j.Checks)
				e.line("The reference answers %s", j.Verdict)
			}
		}
		e.section("Wanted", suite.Describe(x.Want))
		e.section("Preferred; another wanted answer is a warning", suite.Describe(x.Prefer))
	}
	if more := len(c.Exchanges) - maxMessages; more > 0 {
		e.heading("%d more messages follow.", more)
	}
	e.section("Hint", c.Hint)
	e.heading("These bytes use the published keys of the golden vectors, at %d. A run signs afresh.", suite.GoldenTime.Unix())
	return nil
}

func timing(x suite.Exchange) (text string) {
	if x.At != 0 {
		text += fmt.Sprintf(", at %+d ms", x.At)
	}
	if x.Together {
		text += ", at the same moment as the last, and either may get either's answer"
	}
	if x.Optional {
		text += ", if the target has the operation"
	}
	if x.Repeat > 1 {
		text += fmt.Sprintf(", %d times with new nonces", x.Repeat)
	}
	return text
}

func (e *Explanation) message(heading string, m carrier.Message, c *suite.Context) {
	if m.Request != nil {
		e.section(heading+", as it is sent to "+c.Carrier.Noun(), strings.Split(strings.TrimSuffix(string(m.Wire()), "\r\n\r\n"), "\r\n")...)
	} else {
		e.heading("%s", heading)
		for _, line := range m.Lines {
			e.line("%s", line.Text)
		}
		heading = "Sent to " + c.Carrier.Noun()
		if m.Operation != nil {
			heading += fmt.Sprintf(", as the input of %q", m.Operation.Op)
		}
		e.section(heading, string(m.Wire()))
	}
	e.section("Hashed for the digest", string(m.Hashed))
	if m.Base != nil {
		e.base(strings.Split(string(m.Base), "\n"))
	}
}
