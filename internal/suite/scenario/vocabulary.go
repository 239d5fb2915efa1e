package scenario

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gtp-conform/gtp-conform/features"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/clip"
)

// Steps lists the vocabulary. A step with free text in it has an example of every form that the built-in scenarios give that text.
func (r *reader) Steps() []suite.Step {
	var steps []suite.Step
	used := r.builtInSteps()
	for i, step := range r.newState().vocabulary {
		listed, forms := suite.Step{Form: readable(step.Phrase)}, map[string]bool{}
		for _, text := range used {
			form := ""
			if strings.Contains(listed.Form, freeText) {
				form = withoutValues(text)
			}
			if !forms[form] && r.phrases()[i].MatchString(text) {
				forms[form], listed.Examples = true, append(listed.Examples, text)
			}
		}
		steps = append(steps, listed)
	}
	return steps
}

// builtInSteps returns the text of each step of the suite's own scenarios, the shortest first.
func (r *reader) builtInSteps() (texts []string) {
	names, _ := fs.Glob(features.FS, r.suite+"/*.feature") // the pattern is well formed
	for _, name := range names {
		text, _ := features.FS.ReadFile(name)                            // it has just been listed
		scripts, _ := parse(r.suite, suite.File{Path: name, Text: text}) // tests show that these parse
		for _, s := range scripts {
			for _, step := range s.steps {
				texts = append(texts, step.Text)
			}
		}
	}
	slices.Sort(texts)
	texts = slices.Compact(texts)
	slices.SortStableFunc(texts, func(a, b string) int { return len(a) - len(b) })
	return texts
}

// maxCompared bounds the text whose distance from every known step is measured. No phrase is as long.
const maxCompared = 300

// nearest returns the built-in step that is most like an unknown one, or nothing if none is close.
func (r *reader) nearest(unknown string) (step string) {
	unknown = clip.Text(withoutValues(unknown), maxCompared)
	best := len(unknown) * 2 / 3
	for _, text := range r.builtInSteps() {
		if distance := levenshtein.ComputeDistance(unknown, withoutValues(text)); distance < best {
			best, step = distance, text
		}
	}
	return step
}

var value = regexp.MustCompile(Quoted + "|" + Name + `|\b` + Number + `\b`)

// withoutValues blanks what a step quotes or counts, and keeps its words.
func withoutValues(text string) string {
	return value.ReplaceAllStringFunc(text, func(match string) string {
		if strings.ContainsAny(match[:1], "`\"") {
			return match[:1] + match[:1]
		}
		return "0"
	})
}

// freeText stands for any text in the form of a step.
const freeText = "…"

var (
	// Parentheses that are to be printed stand as ⟨ and ⟩ until no group is left.
	pieces  = strings.NewReplacer(Quoted, "`TEXT`", Name, `"NAME"`, Number, "N", "(?:", "(", `\(`, "⟨", `\)`, "⟩", " ?", " ")
	printed = strings.NewReplacer("⟨", "(", "⟩", ")", `\`, "", "s?", "[s]")

	digits     = regexp.MustCompile(`\\d(\+|\{[\d,]+\})`)
	anyText    = regexp.MustCompile(`(\.|\\[Sw]|\[[^\]]*\])[+*]\??`)
	innerGroup = regexp.MustCompile(`\(([^()]*)\)([?+]?)`)
)

// readable writes a phrase for people: (a|b) is a choice, [a] is optional, and … is any text.
func readable(phrase string) string {
	phrase = anyText.ReplaceAllString(digits.ReplaceAllString(pieces.Replace(phrase), "N"), freeText)
	for innerGroup.MatchString(phrase) {
		phrase = innerGroup.ReplaceAllStringFunc(phrase, readableGroup)
	}
	return printed.Replace(phrase)
}

func readableGroup(group string) string {
	match := innerGroup.FindStringSubmatch(group)
	switch body, repeat := match[1], match[2]; {
	case repeat == "?" || strings.HasPrefix(body, "|"):
		return "[" + strings.TrimPrefix(body, "|") + "]"
	case repeat == "+":
		return body + freeText
	case strings.Contains(body, "|"):
		return "⟨" + body + "⟩"
	default:
		return body
	}
}
