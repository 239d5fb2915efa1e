// Package starter writes what a project needs to begin: a target that admits
// nothing until it is filled in, an empty list of known failures, and a CI workflow.
//
// There is one template for each language and kind of target. What differs by protocol comes from [suite.Starter].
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
	"strings"
	"text/template"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/internal/text/shell"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

//go:embed templates
var templates embed.FS

// LocalAction is where the workflow looks for gtp-conform unless told otherwise.
const LocalAction = "./.github/gtp-conform"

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
func (p Project) Write(dir, action string) ([]File, error) {
	if !actionPattern.MatchString(action) {
		return nil, fmt.Errorf("the action %q is neither OWNER/REPO@REF nor ./PATH", action)
	}
	source, err := p.render(string(p.Kind)+p.extension+".tmpl", action)
	workflow, problem := p.render("workflow.yml", action)
	if err = cmp.Or(err, problem); err != nil {
		return nil, err
	}
	files := []File{{Path: p.Source, text: source}, {Path: p.KnownFailures, text: []byte(known.Empty)}, {Path: p.workflow, text: workflow}}
	for i, file := range files {
		err := textfile.Create(filepath.Join(dir, filepath.FromSlash(file.Path)), file.text, 0o644)
		files[i].Kept = errors.Is(err, fs.ErrExist)
		if err != nil && !files[i].Kept {
			return files[:i], err
		}
	}
	return files, nil
}

func (p Project) render(name, action string) ([]byte, error) {
	// GitHub's own expressions use the usual delimiters.
	parsed, err := template.New(name).Delims("[[", "]]").ParseFS(templates, "templates/"+name)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = parsed.Execute(&text, struct {
		Project
		Action string
	}{p, action})
	return text.Bytes(), err
}

// NextSteps tells the user what to do with the files.
func (p Project) NextSteps(action string) string {
	run := []string{"gtp-conform", "run", "--" + string(p.Kind), p.Command}
	if p.NamedSuite != "" {
		run = append(run, "--suite", p.NamedSuite)
	}
	if p.Profile != "" {
		run = append(run, "--profile", p.Profile)
	}
	steps := []string{"Fill in the two TODOs in " + p.Source + "."}
	if p.Kind == core.Client {
		steps[0] = "Fill in the TODO in " + p.Source + "."
	}
	if p.Build != "" {
		steps = append(steps, "Build it:          "+p.Build)
	}
	steps = append(steps,
		"See what fails:    "+shell.Join(run...),
		"Accept it for now: "+shell.Join(append(run, "--known-failures", p.KnownFailures, "--write-known-failures")...))
	if path, local := strings.CutPrefix(action, "./"); local {
		steps = append(steps, "Give CI the tool:  git submodule add URL "+path+"   (URL is where you cloned gtp-conform from)")
	}
	var text strings.Builder
	text.WriteString("\nNext, in the project's root:\n")
	for i, step := range steps {
		fmt.Fprintf(&text, "  %d. %s\n", i+1, step)
	}
	return text.String()
}
