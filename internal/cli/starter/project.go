package starter

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Language is a language that there are starters for.
type Language struct {
	Name string
	// SetupAction installs the language in CI, given SetupInput.
	SetupAction, SetupInput string

	// run starts a source file, and build, if set, makes a program of one.
	extension, run, build string
}

var languages = []Language{
	{"node", "actions/setup-node@v7", "node-version: lts/*", ".mjs", "node", ""},
	{"python", "actions/setup-python@v7", "python-version: 3.x", ".py", "python3", ""},
	{"go", "actions/setup-go@v7", "go-version: stable", ".go", "go run", "go build -o"},
}

// Names lists the languages.
func Names() (names []string) {
	for _, language := range languages {
		names = append(names, language.Name)
	}
	return names
}

// Kinds lists the kinds of target, each named as the flag that runs it.
func Kinds() []string {
	return []string{string(core.Adapter), string(core.Gate), string(core.Hook), string(core.MCP), string(core.Client)}
}

// Choice is the starter that a user asks for. Only the language is needed.
type Choice struct{ Language, Kind, Suite, Profile string }

// Project is one starter. Its paths are relative to the project's root, and use slashes.
type Project struct {
	Language
	suite.Starter
	Kind core.Carrier
	// Suite is the suite's name. NamedSuite and Profile are what a run must be told, if anything.
	Suite, NamedSuite, Profile string
	// Op is the operation that an adapter begins with, and Calls is true if a client makes MCP calls.
	Op    string
	Calls bool
	// Variant tells the files from those of other starters. It is empty for the adapter of the first suite.
	Variant               string
	Source, KnownFailures string
	// Command runs the target, after Build if that is set.
	Command, Build string

	workflow     string
	capabilities []string
}

// plainPath allows only what is plain text in YAML.
var plainPath = regexp.MustCompile(`\A[\w./-]+( [\w./-]+)*\z`)

// Find returns the starter for a choice. The path of a profile is made relative to the project's root, dir.
func Find(c Choice, dir string) (p Project, err error) {
	at := slices.Index(Names(), strings.ToLower(c.Language))
	if at < 0 {
		return p, fmt.Errorf("there is no starter for %q: choose from %s", c.Language, strings.Join(Names(), ", "))
	}
	p.Language, p.Kind = languages[at], core.Carrier(cmp.Or(strings.ToLower(c.Kind), string(core.Adapter)))
	if !slices.Contains(Kinds(), string(p.Kind)) {
		return p, fmt.Errorf("there is no kind of target %q: choose from %s", c.Kind, strings.Join(Kinds(), ", "))
	}
	s, err := runner.ChooseSuite(c.Suite, c.Profile)
	if err != nil {
		return p, err
	}
	if s.Unprofiled != nil && s.Profile == "" && slices.Contains(s.Unprofiled.Carriers, p.Kind) {
		return p, fmt.Errorf("%s of the suite %s needs --profile: a file, or %s", p.Kind.Noun(), s.Name, strings.Join(s.Profiles, ", "))
	}
	if kinds := kindsOf(s); !slices.Contains(kinds, string(p.Kind)) {
		return p, fmt.Errorf("the suite %s cannot test %s: choose --kind from %s", s.Name, p.Kind.Noun(), strings.Join(kinds, ", "))
	}
	p.describe(s)
	variant := []string{string(p.Kind)}
	switch {
	case c.Profile != "":
		variant = slices.Insert(variant, 0, notInName.ReplaceAllString(s.Profile, "-"))
		if p.Profile = c.Profile; !slices.Contains(runner.WithProfiles().Profiles, c.Profile) {
			p.Profile, err = relative(c.Profile, dir)
		}
	case s != runner.Suites()[0]:
		variant, p.NamedSuite = slices.Insert(variant, 0, s.Name), s.Name
	}
	if p.Kind == core.MCP { // and mcp.py would hide Python's SDK
		variant = append(variant, "server")
	}
	p.nameFiles(strings.Join(variant, "-"))
	return p, err
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9]+`)

// kindsOf lists the kinds of target that a suite can test.
func kindsOf(s *suite.Suite) []string {
	return slices.DeleteFunc(Kinds(), func(name string) bool {
		kind := core.Carrier(name)
		return !slices.Contains(s.For(kind).Carriers, kind)
	})
}

func relative(file, dir string) (string, error) {
	from, err := filepath.Abs(dir)
	to, problem := filepath.Abs(file)
	if err = cmp.Or(err, problem); err != nil {
		return "", err
	}
	rel, err := filepath.Rel(from, to)
	if rel = filepath.ToSlash(rel); err == nil && !plainPath.MatchString(rel) {
		err = fmt.Errorf("a workflow cannot name the profile %q: give it a path of letters, digits, dots and dashes", file)
	}
	return rel, err
}

// describe takes from a suite what the templates say of it.
func (p *Project) describe(s *suite.Suite) {
	p.Starter, p.Suite, p.Op = s.Starter, s.Name, s.Plainest.Recipe.Op()
	p.Calls = s.ClientTool != ""
	if p.Kind != core.Adapter {
		p.Trusts = cmp.Or(p.ServerTrusts, p.Trusts)
	}
	if p.capabilities = []string{p.Op}; s.HasCapability(suite.Clock) {
		p.capabilities = append(p.capabilities, suite.Clock)
	}
}

// Capabilities lists those that an adapter declares at first, each between some quotes.
func (p Project) Capabilities(quote string) string {
	return quote + strings.Join(p.capabilities, quote+", "+quote) + quote
}

func (p *Project) nameFiles(name string) {
	suffix := ""
	p.Source = "conformance/" + name + p.extension
	if name != string(core.Adapter) {
		p.Variant, suffix = name, "-"+name
	}
	p.KnownFailures, p.workflow = "conformance/known-failures"+suffix+".txt", ".github/workflows/gtp-conform"+suffix+".yml"
	if p.build != "" && p.Variant != "" { // a folder holds one program
		p.Source = "conformance/" + name + "/main" + p.extension
	}
	p.Command = p.run + " " + p.Source
	if p.build != "" && p.Kind != core.Adapter { // it is started many times, and its exit code counts
		p.Command = path.Join(path.Dir(p.Source), name)
		p.Build = p.build + " " + p.Command + " " + p.Source
	}
}
