package scenario

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// document holds what Gherkin's pickles (its flat form of scenarios) leave out, by the ids that the parser gives to nodes.
type document struct {
	suite, topic, path string
	lines              map[string]int64
	keywords           map[string]string
	// scenarios holds the claim and the hint of each scenario, and examples the "id" cell of each row.
	scenarios map[string]core.About
	examples  map[string]string
}

// script is a scenario or an example: the case as far as its title and tags describe it, and the steps that will complete it.
type script struct {
	suite.Case
	doc   *document
	steps []*messages.PickleStep
}

// parse returns a script for each scenario and example in a file.
func parse(suite string, file suite.File) ([]*script, error) {
	ast, err := gherkin.ParseGherkinDocument(bytes.NewReader(file.Text), (&messages.Incrementing{}).NewId)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	case ast.Feature == nil:
		return nil, fmt.Errorf("%s: there is no Feature", file.Path)
	case strings.Contains(ast.Feature.Name, "\r"):
		return nil, fmt.Errorf("%s: its lines end in CR alone: save it with LF or CRLF", file.Path)
	}
	doc, err := index(suite, file.Path, ast.Feature)
	if err != nil {
		return nil, err
	}
	var scripts []*script
	for _, pickle := range gherkin.Pickles(*ast, file.Path, sameID) {
		c, err := doc.describe(pickle)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Source, err)
		}
		scripts = append(scripts, &script{Case: c, doc: doc, steps: pickle.Steps})
	}
	return scripts, nil
}

// sameID names every pickle and step alike. Nothing looks them up, and godog's record of them then stays small.
func sameID() string { return "1" }

func index(suite, path string, feature *messages.Feature) (*document, error) {
	d := &document{
		suite: suite, path: filepath.ToSlash(path), topic: slug(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))),
		lines: map[string]int64{}, keywords: map[string]string{}, scenarios: map[string]core.About{}, examples: map[string]string{},
	}
	if err := d.checkDescription(feature.Location, feature.Description); err != nil {
		return nil, err
	}
	for _, child := range feature.Children {
		if err := d.add(child.Background, child.Scenario, &messages.Rule{}); err != nil {
			return nil, err
		}
		if child.Rule == nil {
			continue
		}
		if err := d.checkDescription(child.Rule.Location, child.Rule.Description); err != nil {
			return nil, err
		}
		before := len(d.scenarios)
		for _, inner := range child.Rule.Children {
			if err := d.add(inner.Background, inner.Scenario, child.Rule); err != nil {
				return nil, err
			}
		}
		if len(d.scenarios) == before {
			return nil, fmt.Errorf("%s:%d: the rule %q has no scenario", d.path, child.Rule.Location.Line, child.Rule.Name)
		}
	}
	return d, nil
}

// headingAndStep matches what was meant to start a scenario.
var headingAndStep = regexp.MustCompile(`(?m)^[ \t]*([^:\n]{1,25}:).*\n\s*(?:Given|When|Then|\*)\pZ`)

// checkDescription finds a scenario with a mistyped keyword, which Gherkin takes for prose and would never run.
func (d *document) checkDescription(owner *messages.Location, description string) error {
	if match := headingAndStep.FindStringSubmatch(description); match != nil {
		return fmt.Errorf(`%s:%d: below this line, %+q is no keyword such as "Scenario:"`, d.path, owner.Line, match[1])
	}
	return nil
}

// add notes a child of a feature or a rule, which is a background, a scenario or neither.
func (d *document) add(background *messages.Background, scenario *messages.Scenario, rule *messages.Rule) error {
	if background != nil {
		d.addSteps(background.Steps)
	}
	if scenario == nil {
		return nil
	}
	d.lines[scenario.Id] = scenario.Location.Line
	if len(scenario.Steps) == 0 {
		return fmt.Errorf("%s: the scenario has no steps", d.position(scenario.Id))
	}
	d.addSteps(scenario.Steps)
	hint := strings.Join(strings.Fields(cmp.Or(scenario.Description, rule.Description)), " ")
	d.scenarios[scenario.Id] = core.About{Claim: rule.Name, Hint: hint}
	for _, examples := range scenario.Examples {
		if len(examples.TableBody) == 0 {
			return fmt.Errorf("%s:%d: the examples have no row under their heading", d.path, examples.Location.Line)
		}
		column := slices.IndexFunc(examples.TableHeader.Cells, func(c *messages.TableCell) bool { return c.Value == "id" })
		for _, row := range examples.TableBody {
			d.lines[row.Id], d.examples[row.Id] = row.Location.Line, row.Cells[max(0, column)].Value
		}
	}
	return nil
}

func (d *document) addSteps(steps []*messages.Step) {
	for _, step := range steps {
		d.lines[step.Id], d.keywords[step.Id] = step.Location.Line, step.Keyword
	}
}

func (d *document) position(node string) string { return fmt.Sprintf("%s:%d", d.path, d.lines[node]) }

// describe starts the case for a pickle, from its tags and its place in the document.
func (d *document) describe(pickle *messages.Pickle) (suite.Case, error) {
	scenario, example := pickle.AstNodeIds[0], pickle.AstNodeIds[len(pickle.AstNodeIds)-1]
	c := suite.Case{About: d.scenarios[scenario]}
	c.Suite, c.Title, c.Source, c.Basis = d.suite, pickle.Name, d.position(example), core.Promised
	for _, step := range pickle.Steps {
		c.Scenario = append(c.Scenario, d.keywords[step.AstNodeIds[0]]+step.Text)
	}
	name := ""
	for _, tag := range pickle.Tags {
		if err := applyTag(&c, &name, tag.Name[1:]); err != nil {
			return c, err
		}
	}
	if c.Level == "" {
		c.Level = core.Should
		if c.Basis == core.Promised || c.Basis == core.Observed {
			c.Level = core.Must
		}
	}
	name = cmp.Or(strings.Trim(name+"-"+d.examples[example], "-"), pickle.Name)
	c.ID = d.suite + "/" + d.topic + "/" + slug(name)
	return c, nil
}

var notSlug = regexp.MustCompile(`[^a-z0-9._]+`)

func slug(text string) string {
	return strings.Trim(notSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
}
