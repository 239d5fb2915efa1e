package reports_test

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/joshdk/go-junit"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	markdownhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/gtp-conform/gtp-conform/internal/e2e/testenv"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestConclusions(t *testing.T) {
	exitCodes := map[string]int{}
	for name, results := range everyKind(t) {
		exitCodes[name] = results.Conclusion().ExitCode()
	}
	assert.Equal(t, map[string]int{
		"right": 0, "excused": 0, "green matrix": 0,
		"open": 1, "broken": 1, "stale": 1, "stuck": 1, "hostile": 1, "hostile matrix": 1,
		"absent": 2, "interrupted": 2, "hostile error": 2, "matrix": 2, "cut matrix": 2,
	}, exitCodes)
}

func TestEveryFormatSaysWhatWasRun(t *testing.T) {
	r := run(t, "my-verifier", letsThrough)
	r.Tool = "v1.2.3"
	for name, write := range fileFormats {
		for _, results := range []core.Results{r, matrixOf(r)} {
			text := render(t, write, results)
			for _, fact := range []string{r.Tool, r.Suites[0].Version, r.Target, r.Command, noEnvelope} {
				assert.Contains(t, text, fact, name)
			}
		}
	}
}

func TestJSONMatchesItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(testenv.Path(t, "vectors", "schema", "report.schema.json"))
	require.NoError(t, err)
	validate := func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(value)
	}
	eachKind(t, func(t *testing.T, results core.Results) {
		text := render(t, reports.JSON, results)
		require.NoError(t, validate(text))
		assert.Error(t, validate(strings.Replace(text, `"format"`, `"extra": 1, "format"`, 1)))
	})
}

func TestJSONReadsBack(t *testing.T) {
	m, read := matrixOf(run(t, "right", nil), run(t, "open", letsThrough)), &core.Matrix{}
	text := render(t, reports.JSON, m)
	require.NoError(t, json.Unmarshal([]byte(text), read))
	assert.Equal(t, text, render(t, reports.JSON, read))
}

func readJUnit(t *testing.T, text string) (totals junit.Totals, tests map[string]junit.Test) {
	suites, err := junit.Ingest([]byte(text))
	require.NoError(t, err)
	tests = map[string]junit.Test{}
	for _, suite := range suites {
		totals.Tests, totals.Skipped = totals.Tests+suite.Totals.Tests, totals.Skipped+suite.Totals.Skipped
		totals.Failed, totals.Error = totals.Failed+suite.Totals.Failed, totals.Error+suite.Totals.Error
		for _, test := range suite.Tests {
			tests[test.Classname+" "+test.Name] = test
		}
	}
	require.Len(t, tests, totals.Tests, "CI systems merge tests of one class and name")
	return totals, tests
}

func TestJUnitIsRedExactlyWhenTheExitCodeIs(t *testing.T) {
	eachKind(t, func(t *testing.T, results core.Results) {
		text := render(t, reports.JUnit, results)
		totals, _ := readJUnit(t, text)
		assert.Equal(t, results.Conclusion().ExitCode() != 0, totals.Failed+totals.Error > 0)

		// Some systems count the tests, and others believe the attributes.
		var claimed struct {
			Tests  int `xml:"tests,attr"`
			Failed int `xml:"failures,attr"`
			Error  int `xml:"errors,attr"`
			Suites []struct {
				Skipped int `xml:"skipped,attr"`
			} `xml:"testsuite"`
		}
		require.NoError(t, xml.Unmarshal([]byte(text), &claimed))
		counted := junit.Totals{Tests: claimed.Tests, Failed: claimed.Failed, Error: claimed.Error}
		for _, suite := range claimed.Suites {
			counted.Skipped += suite.Skipped
		}
		assert.Equal(t, counted, totals)
		assert.NotRegexp(t, `<testsuites[^>]* skipped=`, text, "Jenkins's schema refuses it")
	})
}

func TestJUnitStatusOfEachOutcome(t *testing.T) {
	r := run(t, "open", letsThrough)
	r.Cases = reports.Failures(r)[:1]
	for _, c := range []struct {
		outcome core.Outcome
		level   core.Level
		strict  bool
		want    junit.Status
	}{
		{core.Fail, core.Must, false, junit.StatusFailed}, {core.Error, core.Must, false, junit.StatusError},
		{core.Blocked, core.Must, false, junit.StatusError}, {core.Blocked, core.Should, false, junit.StatusSkipped},
		{core.Warn, core.Should, false, junit.StatusPassed}, {core.Warn, core.Should, true, junit.StatusFailed},
		{core.Known, core.Must, true, junit.StatusSkipped},
	} {
		r.Cases[0].Outcome, r.Cases[0].Level, r.Strict = c.outcome, c.level, c.strict
		text := render(t, reports.JUnit, r)
		_, tests := readJUnit(t, text)
		assert.Equal(t, c.want, tests["gtp "+r.Cases[0].ID].Status, c)
		assert.Contains(t, text, "wrongly let through", c)
	}
}

// elements parses HTML, and returns how often each element occurs, and the text.
func elements(t *testing.T, page string) (counts map[string]int, text string) {
	root, err := html.Parse(strings.NewReader(page))
	require.NoError(t, err)
	counts = map[string]int{}
	for node := range root.Descendants() {
		if node.Type == html.ElementNode {
			counts[node.Data]++
		} else {
			text += node.Data
		}
	}
	return counts, text
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	converter := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(markdownhtml.WithUnsafe()))
	eachKind(t, func(t *testing.T, results core.Results) {
		var page bytes.Buffer
		require.NoError(t, converter.Convert([]byte(render(t, reports.Markdown, results)), &page))
		counts, text := elements(t, page.String())
		for _, injected := range []string{"script", "img", "a", "strong"} {
			assert.Zero(t, counts[injected], injected)
		}
		assert.Equal(t, counts["details"], strings.Count(page.String(), "</details>"))
		for _, r := range results.Matrix().Targets {
			assert.Contains(t, text, reports.Clean(r.Target))
			if len(r.Rules) > 0 {
				assert.Contains(t, text, reports.Clean(r.Rules[0].Says), "a cell is whole")
				assert.GreaterOrEqual(t, counts["table"], 2)
			}
		}
	})
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	r := large(t, 3000, 1)
	for i := range r.Cases {
		r.Cases[i].Claim, r.Cases[i].Rules = r.Cases[i].ID, nil
	}
	for _, results := range []core.Results{r, matrixOf(r, r)} {
		text := render(t, reports.Markdown, results)
		assert.Less(t, len(text), 1<<20)
		assert.Contains(t, text, "more causes")
		assert.Contains(t, text, r.Command)
	}
}

var logCommand = regexp.MustCompile(`(?m)^\s*::|##\[`)

func TestAnnotations(t *testing.T) {
	eachKind(t, func(t *testing.T, results core.Results) {
		text := render(t, reports.Annotations, results)
		for line := range strings.Lines(text) {
			assert.Regexp(t, `^::(error|warning) title=[^:,\r]+(,file=[^:,\r]+,line=\d+)?::[^\r\x1b]+\n$`, line)
			assert.NotRegexp(t, logCommand, line[2:])
		}
		assert.Equal(t, results.Conclusion().ExitCode() != 0, strings.HasPrefix(text, "::error"))
	})
	many := render(t, reports.Annotations, large(t, 300, 1))
	assert.Equal(t, 10, strings.Count(many, "\n"))
	assert.Contains(t, many, "And 291 more")
}

func TestTerminalFitsAndKeepsTextAsText(t *testing.T) {
	eachKind(t, func(t *testing.T, results core.Results) {
		for _, width := range []int{0, 80, 132} {
			text := render(t, terminal(reports.Screen{Width: width}), results)
			assert.True(t, utf8.ValidString(text))
			assert.NotRegexp(t, "[\x00-\x09\x0b-\x1f\u202e]", text)
			assert.NotRegexp(t, logCommand, text)
			for line := range strings.SplitSeq(text, "\n") {
				if width > 0 && !strings.Contains(line, "pwned") && !strings.Contains(line, `\x`) { // an escape adds a few columns
					assert.LessOrEqual(t, utf8.RuneCountInString(line), width, line)
				}
			}
		}
	})
}

func TestColourChangesNothingElse(t *testing.T) {
	eachKind(t, func(t *testing.T, results core.Results) {
		coloured := render(t, terminal(reports.Screen{Colour: true, Width: 90}), results)
		assert.Contains(t, coloured, "\x1b[")
		assert.Equal(t, render(t, terminal(reports.Screen{Width: 90}), results), regexp.MustCompile("\x1b\\[[0-9;]+m").ReplaceAllString(coloured, ""))
	})
}

func TestTerminalStaysShortWithManyFailures(t *testing.T) {
	r := large(t, 600, 3)
	text := render(t, terminal(reports.Screen{}), r)
	_, failures, _ := strings.Cut(text, "┘\n")
	assert.Less(t, strings.Count(failures, "\n"), 100)
	assert.Contains(t, failures, "Failures: 200 likely causes")
	assert.Contains(t, failures, "and 188 more causes")
	assert.Regexp(t, `\nDOES NOT CONFORM: 400 passed, 200 failed; 200 wrongly let through \(large, .*\)\n$`, text)
}

func TestTerminalGivesManyWarningsALineEach(t *testing.T) {
	r := large(t, 8, 1)
	for i := range r.Cases {
		r.Cases[i].Outcome = core.Warn
	}
	text := render(t, terminal(reports.Screen{}), r)
	assert.Contains(t, text, "Warnings: 8 likely causes")
	assert.NotContains(t, text, "wanted")
	assert.Contains(t, text, "\nCONFORMS: 0 passed, 0 failed, 8 warned; 8 wrongly let through (")

	r.Strict = true
	assert.Contains(t, render(t, terminal(reports.Screen{}), r), "wanted")
}

func TestARunOfOnlySkippedCasesSaysWhy(t *testing.T) {
	r := &core.Report{Cases: []core.Result{{About: core.About{ID: "gtp/a", Level: core.Should}, Outcome: core.Skipped, Reason: "it is a URL"}}}
	assert.Contains(t, render(t, terminal(reports.Screen{}), r), "gtp/a was skipped: it is a URL.")
}

func TestSkipsForLikeReasonsShareALine(t *testing.T) {
	r := &core.Report{}
	for _, reason := range []string{`it lacks "a"`, "it is a URL", `it lacks "b"`, `it lacks "a"`} {
		r.Cases = append(r.Cases, core.Result{About: core.About{Level: core.Must}, Outcome: core.Skipped, Reason: reason})
	}
	assert.Contains(t, render(t, terminal(reports.Screen{}), r), "3 must cases skipped: it lacks \"a\" or \"b\".\n1 must case skipped: it is a URL.\n")
}

func TestHeadlineSaysWhatKnownFailuresDid(t *testing.T) {
	for kind, headline := range map[string]string{
		"right": "Conforms", "open": "Does not conform", "hostile": "Does not conform",
		"excused": "Conforms apart from known failures", "stale": "Known failures are out of date",
	} {
		assert.Contains(t, render(t, reports.HTML, everyKind(t)[kind]), "<h1>"+headline+"</h1>")
	}
}

func TestAnnotationsKeepTheAdviceOnManyOutdatedEntries(t *testing.T) {
	t.Setenv("GITHUB_WORKSPACE", testenv.Path(t))
	r := &core.Report{KnownFailures: "known.txt", Cases: []core.Result{{Outcome: core.Pass}}}
	for line := range 40 {
		r.Stale = append(r.Stale, core.Stale{ID: noEnvelope, Line: line + 1, Problem: "now passes"})
	}
	assert.Regexp(t, `(?s)file=reports/known.txt,line=1::.*and 35 more.*line=40::.*--write-known-failures`, render(t, reports.Annotations, r))
}

func TestWhatWasLetThroughComesFirst(t *testing.T) {
	r := large(t, 4, 1)
	r.Cases[0].Outcome, r.Cases[1].LetThrough, r.Cases[3].Outcome = core.Warn, false, core.Known
	assert.Equal(t, []core.Result{r.Cases[2], r.Cases[1], r.Cases[0]}, reports.Failures(r))
}

func TestMatrixPutsDisagreementsFirst(t *testing.T) {
	a, b := large(t, 300, 299), large(t, 300, 300) // both fail R-0, and only a fails R-299
	a.Target, b.Target = "a", "b"
	for name, write := range map[string]format{"terminal": terminal(reports.Screen{}), "markdown": reports.Markdown, "html": reports.HTML} {
		assert.Regexp(t, `(?s)targets disagree.*gtp R-299.*1 fail.*pass.*gets wrong.*gtp R-0\b.*no target gets wrong.*4/4.*3/4.*a query: refused 401`,
			render(t, write, matrixOf(a, b)), name)
	}
}

func TestClean(t *testing.T) {
	assert.Equal(t, `a "b" \ é \n\x1b[0m\u202e\xff`, reports.Clean("a \"b\" \\ é \n\x1b[0m\u202e\xff"))
}
