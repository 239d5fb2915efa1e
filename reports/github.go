package reports

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxAnnotations is how many errors, and how many warnings, GitHub shows for one step.
const maxAnnotations = 10

var (
	annotationLevels   = map[causeKind]string{failing: "error", warning: "warning"}
	annotationText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

type annotation struct {
	title, text, file string
	line              int
}

// Annotations writes the commands that make GitHub Actions show each cause of
// failure on the page of a run. One about a known failure points at its line.
func Annotations(w io.Writer, results core.Results) error {
	_, single := results.(*core.Report)
	byLevel := map[string][]annotation{}
	for _, r := range withProblems(results.Matrix()) {
		add := func(level string, a annotation) {
			if !single {
				a.title = r.Target + ": " + a.title
			}
			byLevel[level] = append(byLevel[level], a)
		}
		for _, p := range fewProblems(r) {
			add("error", annotation{p.Name, p.Text, inWorkspace(p.file), p.line})
		}
		for _, list := range causesByKind(r) {
			for _, c := range list.Causes {
				if level, shown := annotationLevels[list.Kind]; shown {
					add(level, annotation{title: c.Summary(), text: Screen{}.cause(c)})
				}
			}
		}
	}
	var out strings.Builder
	for _, level := range []string{"error", "warning"} {
		all := byLevel[level]
		if len(all) > maxAnnotations {
			all = append(all[:maxAnnotations-1], annotation{
				title: "gtp-conform", text: fmt.Sprintf("And %d more: see the job summary.", len(all)-maxAnnotations+1),
			})
		}
		for _, a := range all {
			fmt.Fprintf(&out, "::%s %s::%s\n", level, a.properties(), annotationText.Replace(strings.TrimSpace(forLog(a.text))))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// inWorkspace gives a path from the root of the repository, as GitHub wants it, whatever the step's directory.
func inWorkspace(path string) string {
	absolute, _ := filepath.Abs(path) // without it, Rel fails
	if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); path != "" && err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

func (a annotation) properties() string {
	text := "title=" + annotationProperty.Replace(forLog(Clean(a.title)))
	if a.file != "" {
		text += fmt.Sprintf(",file=%s,line=%d", annotationProperty.Replace(forLog(Clean(filepath.ToSlash(a.file)))), max(1, a.line))
	}
	return text
}
