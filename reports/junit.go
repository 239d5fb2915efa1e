package reports

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/gtp-conform/gtp-conform/runner/core"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitFile struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Seconds float64      `xml:"time,attr"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	// Skipped is not counted in the root, where the schema that Jenkins checks against forbids it.
	Skipped int `xml:"skipped,attr"`
	// Seconds is the suite's share of the run's time, by its number of cases.
	Seconds    float64         `xml:"time,attr"`
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds float64       `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// JUnit writes a testsuite for each suite of each target. Whatever else fails
// the run is an error in the testsuite "run", so the file is red exactly when the exit code is.
func JUnit(w io.Writer, results core.Results) error {
	m := results.Matrix()
	_, single := results.(*core.Report)
	file := junitFile{Name: "gtp-conform", Seconds: m.Seconds}
	add := func(r *core.Report, suite core.SuiteReport, cases []junitCase) {
		if !single {
			suite.Name = Clean(r.Target) + ": " + suite.Name
		}
		file.add(junitSuite{
			Name: suite.Name, Timestamp: m.Started.UTC().Format("2006-01-02T15:04:05"), Cases: cases,
			Seconds: float64(int(1000*r.Seconds)*len(cases)/max(1, len(r.Cases))) / 1000,
			Properties: []junitProperty{
				{"tool", "gtp-conform " + m.Tool}, {"suite-version", suite.Version}, {"target", Clean(r.Target)}, {"command", Clean(m.Command)},
				{"verdict", conclusionLine(r)},
			},
		})
	}
	for _, r := range withProblems(m) {
		if cases := junitProblems(r); cases != nil {
			add(r, core.SuiteReport{Name: "run"}, cases)
		}
		alike := map[string]string{} // for each failure, the first case of its cause
		for _, c := range Causes(r) {
			for _, result := range c[1:] {
				alike[result.ID] = c[0].ID
			}
		}
		for _, suite := range r.Suites {
			var cases []junitCase
			for _, c := range casesOf(r, suite.Name) {
				cases = append(cases, junitResult(c, alike[c.ID], r.Strict))
			}
			add(r, suite, cases)
		}
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(file); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (f *junitFile) add(suite junitSuite) {
	for i, c := range suite.Cases {
		suite.Cases[i].Class = suite.Name
		switch {
		case c.Failure != nil:
			suite.Failures++
		case c.Error != nil:
			suite.Errors++
		case c.Skipped != nil:
			suite.Skipped++
		}
	}
	suite.Tests = len(suite.Cases)
	f.Tests += suite.Tests
	f.Failures += suite.Failures
	f.Errors += suite.Errors
	f.Suites = append(f.Suites, suite)
}

func junitProblems(r *core.Report) (cases []junitCase) {
	for _, p := range problems(r) {
		first, _, _ := strings.Cut(p.Text, "\n")
		cases = append(cases, junitCase{Name: p.Name, Error: &junitMessage{Message: first, Text: p.Text}})
	}
	return cases
}

func junitResult(c core.Result, alike string, strict bool) junitCase {
	test := junitCase{Name: Clean(c.ID)}
	if c.Failure == nil {
		if c.Outcome != core.Pass { // for what a diagnosis blocked, the diagnosis is the error
			test.Skipped = &junitMessage{Message: Clean(c.Reason)}
		}
		return test
	}
	message := &junitMessage{
		Message: Clean("wanted " + c.Failure.Wanted + "; got " + c.Failure.Got),
		Type:    string(c.Outcome),
		Text:    Failure(c) + Screen{}.row("alike", 0, alike),
	}
	switch fails := c.FailsRun(strict); {
	case fails && (c.Outcome == core.Error || c.Outcome == core.Blocked):
		test.Error = message
	case fails:
		test.Failure = message
	case c.Outcome == core.Warn:
		test.Output = message.Text
	default:
		test.Skipped = &junitMessage{Message: string(c.Outcome) + ": " + message.Message}
		test.Output = message.Text
	}
	return test
}
