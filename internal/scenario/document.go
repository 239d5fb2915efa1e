package scenario

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// document holds what godog's pickles leave out, by the ids that the parser gives to nodes.
type document struct {
	suite, path string
	lines       map[string]int64
	keywords    map[string]string
	// scenarios holds the claim and the hint of each scenario, and examples the "id" cell of each row.
	scenarios map[string]core.About
	examples  map[string]string
}

func parse(suite string, file core.File) (*document, error) {
	ast, err := gherkin.ParseGherkinDocument(bytes.NewReader(file.Text), (&messages.Incrementing{}).NewId)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	if ast.Feature == nil {
		return nil, fmt.Errorf("%s: there is no Feature", file.Path)
	} else if strings.Contains(ast.Feature.Name, "\r") {
		return nil, fmt.Errorf("%s: its lines end in CR alone: save it with LF or CRLF", file.Path)
	}
	doc := &document{
		suite: suite, path: file.Path, lines: map[string]int64{}, keywords: map[string]string{},
		scenarios: map[string]core.About{}, examples: map[string]string{},
	}
	for _, child := range ast.Feature.Children {
		doc.add(child.Background, child.Scenario, &messages.Rule{})
		if child.Rule == nil {
			continue
		}
		before := len(doc.scenarios)
		for _, inner := range child.Rule.Children {
			doc.add(inner.Background, inner.Scenario, child.Rule)
		}
		if len(doc.scenarios) == before {
			return nil, fmt.Errorf("%s:%d: the rule %q has no scenario", file.Path, child.Rule.Location.Line, child.Rule.Name)
		}
	}
	return doc, nil
}

func (d *document) add(background *messages.Background, scenario *messages.Scenario, rule *messages.Rule) {
	var steps []*messages.Step
	if background != nil {
		steps = background.Steps
	}
	if scenario != nil {
		steps = scenario.Steps
		d.lines[scenario.Id] = scenario.Location.Line
		hint := strings.Join(strings.Fields(cmp.Or(scenario.Description, rule.Description)), " ")
		d.scenarios[scenario.Id] = core.About{Claim: rule.Name, Hint: hint}
		for _, examples := range scenario.Examples {
			for _, row := range examples.TableBody {
				d.lines[row.Id] = row.Location.Line
				column := slices.IndexFunc(examples.TableHeader.Cells, func(c *messages.TableCell) bool { return c.Value == "id" })
				d.examples[row.Id] = row.Cells[max(0, column)].Value
			}
		}
	}
	for _, step := range steps {
		d.lines[step.Id], d.keywords[step.Id] = step.Location.Line, step.Keyword
	}
}

func (d *document) position(node string) string {
	return fmt.Sprintf("%s:%d", filepath.ToSlash(d.path), d.lines[node])
}

// describe starts the case for a pickle, from its tags and its place in the document.
func (d *document) describe(pickle *messages.Pickle) (core.Case, error) {
	scenario, example := pickle.AstNodeIds[0], pickle.AstNodeIds[len(pickle.AstNodeIds)-1]
	c := core.Case{About: d.scenarios[scenario]}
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
		if c.Level = core.Should; c.Basis == core.Promised || c.Basis == core.Observed {
			c.Level = core.Must
		}
	}
	name = cmp.Or(strings.Trim(name+"-"+d.examples[example], "-"), pickle.Name)
	topic := strings.TrimSuffix(filepath.Base(d.path), filepath.Ext(d.path))
	c.ID = d.suite + "/" + slug(topic) + "/" + slug(name)
	return c, nil
}

func applyTag(c *core.Case, name *string, tag string) error {
	kind, value, _ := strings.Cut(tag, ":")
	switch kind {
	case "promised", "observed", "hardening", "unconfirmed":
		c.Basis, c.Level = core.Basis(kind), ""
	case "must", "should":
		c.Level = core.Level(kind)
	case "id":
		*name = value
	case "needs":
		c.Needs = append(c.Needs, strings.Split(value, ",")...)
	case "on":
		c.On = nil
		for carrier := range strings.SplitSeq(value, ",") {
			c.On = append(c.On, core.Carrier(carrier))
		}
	case "must-with":
		c.MustWith = value
	case "races":
		c.Races = true
	case "provisional":
		c.Provisional = true
	case "suite": // read when the file is given to a suite
	default:
		if tag == "" || !unicode.IsUpper(rune(tag[0])) {
			return fmt.Errorf("unknown tag @%s", tag)
		}
		if !slices.Contains(c.Rules, tag) {
			c.Rules = append(c.Rules, tag)
		}
	}
	return nil
}

var notSlug = regexp.MustCompile(`[^a-z0-9._]+`)

func slug(text string) string {
	return strings.Trim(notSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
}
