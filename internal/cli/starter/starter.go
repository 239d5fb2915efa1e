// Package starter writes what a project needs to begin: an adapter whose
// answers are all "unsupported", an empty list of known failures, and a CI workflow.
package starter

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
)

//go:embed templates
var templates embed.FS

// Paths are relative to the project, and use slashes.
const (
	// KnownFailures is the file that the workflow reads them from.
	KnownFailures = "conformance/known-failures.txt"
	// LocalAction is where the workflow looks for gtp-conform unless told otherwise.
	LocalAction = "./.github/gtp-conform"

	workflowPath = ".github/workflows/gtp-conform.yml"
)

// Language is a language that there is a starter for.
type Language struct {
	Name string
	// Adapter is the adapter's path, and Command runs it.
	Adapter, Command string
	// SetupAction installs the language in CI, given SetupInput.
	SetupAction, SetupInput string

	template string
}

var languages = []Language{
	{"node", "conformance/adapter.mjs", "node conformance/adapter.mjs", "actions/setup-node@v7", "node-version: lts/*", "adapter.mjs"},
	{"python", "conformance/adapter.py", "python3 conformance/adapter.py", "actions/setup-python@v7", "python-version: 3.x", "adapter.py"},
	{"go", "conformance/adapter.go", "go run conformance/adapter.go", "actions/setup-go@v7", "go-version: stable", "adapter.go.txt"},
}

// Names lists the languages.
func Names() (names []string) {
	for _, language := range languages {
		names = append(names, language.Name)
	}
	return names
}

// Find returns the language of that name.
func Find(name string) (Language, error) {
	at := slices.Index(Names(), strings.ToLower(name))
	if at < 0 {
		return Language{}, fmt.Errorf("there is no starter for %q: choose from %s", name, strings.Join(Names(), ", "))
	}
	return languages[at], nil
}

// File is one of a starter's files.
type File struct {
	Path string
	// Kept is true if the file was there already, and so was left as it was.
	Kept bool

	text []byte
}

// actionPattern allows only what is plain text in YAML.
var actionPattern = regexp.MustCompile(`\A(\./[\w./-]*|[\w-]+/[\w./-]+@[\w./-]+)\z`)

// Write adds the files that the project in dir lacks. action is what the
// workflow uses to run gtp-conform: OWNER/REPO@REF, or ./PATH in the project.
func (l Language) Write(dir, action string) ([]File, error) {
	if !actionPattern.MatchString(action) {
		return nil, fmt.Errorf("the action %q is neither OWNER/REPO@REF nor ./PATH", action)
	}
	adapter, err := templates.ReadFile("templates/" + l.template)
	workflow, problem := l.workflow(action)
	if err = cmp.Or(err, problem); err != nil {
		return nil, err
	}
	files := []File{{Path: l.Adapter, text: adapter}, {Path: KnownFailures, text: []byte(known.Empty)}, {Path: workflowPath, text: workflow}}
	for i, file := range files {
		err := textfile.Create(filepath.Join(dir, filepath.FromSlash(file.Path)), file.text, 0o644)
		files[i].Kept = errors.Is(err, fs.ErrExist)
		if err != nil && !files[i].Kept {
			return files[:i], err
		}
	}
	return files, nil
}

func (l Language) workflow(action string) ([]byte, error) {
	// GitHub's own expressions use the usual delimiters.
	workflow, err := template.New("workflow.yml").Delims("[[", "]]").ParseFS(templates, "templates/workflow.yml")
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = workflow.Execute(&text, struct {
		Language
		Action, KnownFailures string
	}{l, action, KnownFailures})
	return text.Bytes(), err
}

// NextSteps tells the user what to do with the files.
func (l Language) NextSteps(action string) string {
	steps := fmt.Sprintf(`
Next, in the project's root:
  1. Fill in the two TODOs in %[1]s.
  2. See what fails:    gtp-conform run --adapter '%[2]s'
  3. Accept it for now: gtp-conform run --adapter '%[2]s' --known-failures %[3]s --write-known-failures
`, l.Adapter, l.Command, KnownFailures)
	if path, local := strings.CutPrefix(action, "./"); local {
		steps += "  4. Give CI the tool:  git submodule add URL " + path + "   (URL is where you cloned gtp-conform from)\n"
	}
	return steps
}
