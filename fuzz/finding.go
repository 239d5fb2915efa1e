package fuzz

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Finding is one cause of wrong answers, with the smallest case that shows it.
type Finding struct {
	Case   suite.Case
	Result core.Result
	// Times counts the cases that failed for this cause.
	Times int
	// ShownBy is the id of the known failure that shows it already, if one does.
	ShownBy string

	suite    *suite.Suite
	settings core.Settings
	cause    cause
}

// Save writes the finding into a folder as a case file, and returns its path.
// The name follows from the cause, so a later run replaces the file rather than adding one.
func (f *Finding) Save(dir string) (string, error) {
	file, err := casefile.Transcribe(f.suite, f.settings, []suite.Case{f.Case})
	if err != nil {
		return "", err
	}
	// It is replayed from its recipe. The set-up would only bury that under hundreds of lines.
	file.Setups, file.Cases[0].Uses = nil, ""
	text, err := file.Indented()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, strings.Replace(f.Case.ID, suite.FindingTopic, "-", 1)+".json")
	return path, textfile.Write(path, text, 0o644)
}

// symptom is how a case went wrong, without what varies between cases of one cause.
type symptom struct {
	code, got string
	// broke is true if the target gave no verdict, and ran if its handler ran after a refusal.
	broke, ran bool
}

// cause is a symptom, and the least that it takes to bring it about.
type cause struct {
	symptom
	must   bool
	traits []string
}

func wrong(r core.Result) bool {
	return r.Outcome == core.Fail || r.Outcome == core.Error || r.Outcome == core.Warn
}

func symptomOf(t trial, r core.Result) symptom {
	f := r.Failure
	return symptom{code: t.grammar.Reaches, got: f.Answer, broke: f.Kind.Broke(), ran: f.Kind == core.HandlerRan}
}

// causeOf reads the cause from a shrunk trial. What the oracle saw names it best.
// Where it saw nothing wrong, or the target broke, the changes themselves do. A way in is one cause, whatever gets through it.
func causeOf(t trial, r core.Result) cause {
	c := cause{symptom: symptomOf(t, r), must: r.FailsRun(false), traits: t.Reasons}
	if t.Ways != nil && !c.broke {
		c.traits = t.Ways
	} else if len(t.Reasons) == 0 || c.broke && len(t.Reasons) == t.Refusals+t.Doubts {
		c.traits = t.traits()
	}
	return c
}

func (t trial) traits() []string { return slices.Concat(t.Reasons, t.grammar.Labels(t.Plan)) }

// explains reports whether a wrong answer needs no other cause than this.
func (c cause) explains(t trial, r core.Result) bool {
	return c.symptom == symptomOf(t, r) && (c.must || c.broke || !r.FailsRun(false)) && within(c.traits, t.traits())
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// triage makes a finding of a wrong answer, unless it is of a known cause or does not come again.
func (c *campaign) triage(ctx context.Context, s *subject, t trial, result core.Result) error {
	if !wrong(result) || c.known(t, result) || interrupted(ctx) || c.report.Stopped != "" || len(c.report.Findings) >= maxFindings {
		return nil
	}
	found := shrinker{subject: s, best: t, result: result}
	confirmed, err := found.confirm(ctx)
	switch {
	case err != nil:
		return err
	case found.unwell:
		c.report.Stopped = "the target no longer accepts the plainest valid message: its nonce store may be full, or it may have ended"
		return nil
	case !confirmed && interrupted(ctx):
		return nil
	case !confirmed:
		c.report.Unconfirmed++
		if len(c.report.Flukes) < maxRemarks {
			c.report.Flukes = append(c.report.Flukes, s.finding(t, result).Result)
		}
		return nil
	}
	shrinks := maxShrinks
	if s.Env.Carrier == core.Hook || s.Env.Carrier == core.Client || c.overdue() {
		shrinks = fewShrinks
	}
	if err := found.shrink(ctx, shrinks); err != nil || c.known(found.best, found.result) {
		return err
	}
	finding := s.finding(found.best, found.result)
	if finding.ShownBy, err = c.shownBy(ctx, s, found.best, finding); err != nil {
		return err
	}
	if finding.ShownBy != "" {
		c.report.Known = append(c.report.Known, finding)
		return nil
	}
	c.report.Findings = append(c.report.Findings, finding)
	if c.opts.OnFinding != nil {
		return c.opts.OnFinding(finding)
	}
	return nil
}

// known counts a wrong answer under the finding that explains it, if one does.
func (c *campaign) known(t trial, result core.Result) bool {
	all := slices.Concat(c.report.Findings, c.report.Known)
	at := slices.IndexFunc(all, func(f *Finding) bool { return f.cause.explains(t, result) })
	if at >= 0 {
		all[at].Times++
	}
	return at >= 0
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func (s *subject) finding(t trial, result core.Result) *Finding {
	f := &Finding{Case: t.Case, Result: result, Times: 1, suite: s.suite, settings: s.Env.Settings.Dialect(), cause: causeOf(t, result)}
	changes := strings.Join(t.grammar.Labels(t.Plan), "; ")
	title := cmp.Or(strings.Join(t.Reasons, ", and "), "a valid message: "+cmp.Or(changes, "the plainest"))
	if t.Ways != nil && result.Cause != "" {
		title = result.Cause // of several headers, it names the one that is enough
	}
	name := strings.Trim(clip.Text(notInName.ReplaceAllString(strings.ToLower(title), "-"), 60), "-…")

	c := &f.Case
	c.ID = fmt.Sprintf("%s-%.3x", s.suite.Name+suite.FindingTopic+name, sha256.Sum256(fmt.Append(nil, f.cause)))
	c.Suite = s.suite.Name
	c.Title = strings.ToUpper(title[:1]) + title[1:]
	c.Basis = cmp.Or(c.Basis, core.Observed)
	if t.grammar.Op != s.suite.Plainest.Recipe.Op() {
		c.Title += " (" + t.grammar.Op + ")"
	}
	if changes != "" && t.Ways == nil {
		c.Hint = "From the plainest valid message: " + changes + "."
	}
	c.On, c.Control = s.carriers(t), s.control(t)
	f.Result.About = c.About
	f.Result.Level = result.Level
	if result.Outcome == core.Warn {
		f.Result.Level = core.Should
	}
	return f
}

// control is the valid exchange that a trial was made from.
func (s *subject) control(t trial) *suite.Exchange {
	valid, _ := t.grammar.Build(s.Env, nil)
	return &valid.Case.Exchanges[0]
}

// carriers returns those on which the oracle wants the same of a case, or nil if that is all of them.
func (s *subject) carriers(t trial) []core.Carrier {
	same := slices.DeleteFunc(slices.Clone(s.suite.Carriers), func(carrier core.Carrier) bool {
		env := *s.Env
		env.Carrier = carrier
		there, ok := t.grammar.Build(&env, t.Plan)
		return !ok || !reflect.DeepEqual(there.Case.Exchanges, t.Case.Exchanges)
	})
	if len(same) == len(s.suite.Carriers) {
		return nil
	}
	return same
}

// interrupted is no error: a run that is told to stop keeps what it has found.
func interrupted(ctx context.Context) bool { return ctx.Err() != nil }
