package explain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxMessages is how many of a case's messages are shown. A longer case repeats itself.
const maxMessages = 10

// Case explains a case, signed as its golden vector is. Its bytes are those for
// the carrier or, if that is empty, for the first one that can carry it.
func Case(ctx context.Context, s *suite.Suite, c suite.Case, by core.Carrier, settings core.Settings) (*Explanation, error) {
	if err := settings.GTP.Validate(); err != nil {
		return nil, err
	}
	if by != "" && !slices.Contains(core.Carriers(), by) {
		return nil, fmt.Errorf("there is no carrier %q: choose from adapter, hook, gate, mcp", by)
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
			envs = append(envs, suite.Env{Carrier: carrier, Settings: settings, Capabilities: capabilities})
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

	nonces := replay.NewMemory(0)
	for i, x := range c.Exchanges[:min(len(c.Exchanges), maxMessages)] {
		own := golden.Contexts(x)[0]
		message, err := x.Recipe.Build(own)
		if err != nil {
			return fmt.Errorf("%s cannot be sent to %s: %w", c.ID, golden.Carrier.Noun(), err)
		}
		e.message(fmt.Sprintf("Message %d of %d%s", i+1, len(c.Exchanges), timing(x)), message, own)
		if s.Name == gtpsuite.Name || s.Name == gtpsuite.CallsName {
			if err := e.caseChecks(ctx, s, message, own, nonces); err != nil {
				return err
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
		e.base(m.Base, strings.Split(string(m.Base), "\n"))
	}
}

// caseChecks shows the reference's checks of a GTP message, unless the case is about something other than a turn.
func (e *Explanation) caseChecks(ctx context.Context, s *suite.Suite, m carrier.Message, c *suite.Context, nonces replay.Store) error {
	otherOperation := m.Operation != nil && !strings.HasPrefix(m.Operation.Op, "verify")
	// A hook is also given a new substrate to move its clock on, and that is no case about its files.
	aboutHookFiles := m.Hook != nil && (m.Hook.Env != nil || m.Hook.Nonces != nil || m.Hook.Substrate != nil && c.Now.Equal(c.Start))
	if otherOperation || aboutHookFiles {
		return nil
	}
	sent, err := parse(m.Wire())
	if m.Hook != nil { // parse unwraps forms that a hook would not take
		sent = capture{}
		sent.envelope, err = gtp.ParseJSON(m.Hook.Stdin)
	}
	if err != nil || sent.message != nil {
		return nil //nolint:nilerr // some cases send what is no message on purpose
	}
	setup, err := s.Render(c)
	if err != nil {
		return err
	}
	substrate, err := gtp.ParseSubstrate(setup)
	if err != nil {
		return err
	}
	verdict, err := e.gtpChecks(ctx, &turn{capture: sent, Substrate: substrate, dialect: c.Settings.GTP, now: c.Now, nonces: nonces})
	e.line("The reference answers %s", verdict.text)
	return err
}
