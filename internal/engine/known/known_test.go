package known_test

import (
	"fmt"
	"log"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const id = "gtp/a/b"

func parse(t *testing.T, text string) *known.File {
	t.Helper()
	file, err := known.Parse("known.txt", []byte(text))
	require.NoError(t, err)
	return file
}

func result(id string, outcome core.Outcome, answer string) core.Result {
	c := core.Result{About: core.About{ID: id, Level: core.Must, Claim: "A claim"}, Outcome: outcome, Cause: "A cause"}
	if outcome == core.Skipped {
		c.Reason = answer
	} else if outcome != core.Pass {
		c.Failure = &core.Failure{Got: answer}
	}
	return c
}

func with(c core.Result, change func(*core.Result)) core.Result {
	change(&c)
	return c
}

func report(cases ...core.Result) *core.Report {
	return &core.Report{Cases: append(cases, result("gtp/a/valid", core.Pass, ""))}
}

var ourComments = regexp.MustCompile(` *#>.*`)

func yes(string) bool { return true }
func no(string) bool  { return false }

var allGone, noneGone = known.Scope{Gone: yes, BuiltIn: no}, known.Scope{Gone: no, BuiltIn: no}

func TestApplyAndUpdate(t *testing.T) {
	const failing, skipping, warning = id + "  fail  accepted 200", id + "  skip  no body", id + "  warn  refused 400"
	passes, fails, skips, warns := result(id, core.Pass, ""), result(id, core.Fail, "accepted 200"), result(id, core.Skipped, "no body"), result(id, core.Warn, "refused 400")
	for name, c := range map[string]struct {
		before  string
		result  core.Result
		strict  bool
		outcome core.Outcome
		stale   string
		exit    int
		after   string
	}{
		"as recorded":     {before: failing, result: fails, outcome: core.Known, after: failing},
		"new":             {result: fails, outcome: core.Fail, exit: 1, after: failing},
		"fixed":           {before: failing, result: passes, outcome: core.Pass, stale: "now passes", exit: 1},
		"lucky in a race": {before: failing, result: with(passes, func(c *core.Result) { c.Races = true }), outcome: core.Pass, after: failing},
		"another answer": {
			before: id + " fail accepted", result: fails, outcome: core.Fail,
			stale: "from `fail accepted` to `fail accepted 200`", exit: 1, after: failing,
		},
		"another outcome":   {before: id + " error accepted 200", result: fails, outcome: core.Fail, stale: "has changed", exit: 1, after: failing},
		"recorded skip":     {before: skipping, result: skips, outcome: core.Skipped, after: skipping},
		"new skip":          {result: skips, outcome: core.Skipped, stale: "newly skipped: no body", exit: 1, after: skipping},
		"hidden by a skip":  {before: failing, result: skips, outcome: core.Skipped, stale: "has changed", exit: 1, after: skipping},
		"no longer skipped": {before: skipping, result: passes, outcome: core.Pass, stale: "now passes", exit: 1},
		"skipped should":    {result: with(skips, func(c *core.Result) { c.Level = core.Should }), outcome: core.Skipped},
		"inapplicable": {
			before:  failing,
			result:  with(skips, func(c *core.Result) { c.Inapplicable = true }),
			outcome: core.Skipped, stale: "no longer run", exit: 1,
		},
		"new warning":         {result: warns, outcome: core.Warn},
		"new warning, strict": {result: warns, strict: true, outcome: core.Warn, exit: 1, after: warning},
		"recorded warning":    {before: warning, result: warns, outcome: core.Known, after: warning},
		"hostile answer": {
			result: result(id, core.Fail, " a # b\ngtp/c/d fail \x1b\xff"), outcome: core.Fail, exit: 1,
			after: id + `  fail  a \x23 b gtp/c/d fail \x1b\xff`,
		},
		"wrong bytes elsewhere": {
			before: failing + ", wrong from line 1", result: with(result(id, core.Fail, "accepted 200"),
				func(c *core.Result) { c.Failure.Diff = &core.Diff{Line: 2} }),
			outcome: core.Fail, stale: "has changed", exit: 1, after: failing + ", wrong from line 2",
		},
	} {
		t.Run(name, func(t *testing.T) {
			run := func() *core.Report {
				r := report(c.result)
				r.Strict = c.strict
				return r
			}
			file, r := parse(t, c.before), run()
			file.Apply(r, allGone)
			assert.Equal(t, c.outcome, r.Cases[0].Outcome)
			assert.Equal(t, c.exit, r.Conclusion().ExitCode())
			if c.stale == "" {
				assert.Empty(t, r.Stale)
			} else if assert.Len(t, r.Stale, 1) {
				assert.Contains(t, r.Stale[0].Problem, c.stale)
			}

			file.Update(run(), allGone, false)
			entries := ourComments.ReplaceAllString(strings.TrimPrefix(string(file.Text()), known.Empty), "")
			assert.Equal(t, c.after, strings.TrimSpace(entries))
			r = run()
			parse(t, string(file.Text())).Apply(r, allGone)
			assert.Zero(t, r.Conclusion().ExitCode(), "the run passes with the file that it wrote")
		})
	}
}

func TestAnEntryWithNoResult(t *testing.T) {
	file, left, removed := parse(t, "\n"+id+" fail accepted"), report(), report()
	file.Apply(left, noneGone)
	assert.Empty(t, left.Stale)
	file.Apply(removed, allGone)
	assert.Equal(t, []core.Stale{{ID: id, Line: 2, Problem: "no longer exists: remove its line"}}, removed.Stale)

	file.Update(report(), noneGone, false)
	assert.Len(t, file.Entries, 1)
	file.Update(report(), allGone, false)
	assert.Empty(t, file.Entries)
}

func TestAnUnsoundRunIsNeitherExcusedNorStale(t *testing.T) {
	skips := result(id, core.Skipped, "no body")
	for _, r := range []*core.Report{
		{Incomplete: true, Cases: report(skips).Cases},
		{Diagnoses: []string{"it refuses everything"}, Cases: report(skips).Cases},
		{Cases: []core.Result{skips}},
	} {
		before := r.Conclusion()
		parse(t, id+" fail accepted").Apply(r, allGone)
		assert.NotEmpty(t, known.Unsound(r))
		assert.Empty(t, r.Stale)
		assert.Equal(t, before, r.Conclusion())
		assert.NotZero(t, before.ExitCode())
	}
}

func TestParseReadsWhatPeopleType(t *testing.T) {
	for _, text := range []string{
		"# a\r\nformat 1\r\ngtp/a/b fail accepted 200\r\n",
		"# a\rformat 1\rgtp/a/b fail accepted 200",
		"  # a \n FORMAT  1\n\tgtp/a/b\tFAIL\u00a0accepted   200 \n\n",
	} {
		assert.Equal(t, []known.Entry{{ID: id, Outcome: core.Fail, Answer: "accepted 200", Line: 3}}, parse(t, text).Entries, "%q", text)
	}
}

func TestParseNamesTheLineAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"\r\nformat 2":                    `known.txt:2: this version of gtp-conform reads "format 1", not "format 2"`,
		id:                                "known.txt:1: gtp/a/b has no answer",
		"gtp/a/* fail accepted":           `known.txt:1: "gtp/a/*" is not a case id`,
		strings.Repeat("\n", 5<<20):       "known.txt is larger than 4 MiB",
		"<<<<<<< HEAD":                    `known.txt:1: "<<<<<<<" is not a case id`,
		id + " pass accepted":             `known.txt:1: the outcome "pass" is not`,
		id + " fail a\n" + id + " fail b": "known.txt:2: gtp/a/b is already on line 1",
	} {
		_, err := known.Parse("known.txt", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func ExampleFile_Apply() {
	file, err := known.Parse("known.txt", []byte("gtp/freshness/too-old  fail  accepted 200"))
	if err != nil {
		log.Fatal(err)
	}
	fixed := &core.Report{Cases: []core.Result{{About: core.About{ID: "gtp/freshness/too-old"}, Outcome: core.Pass}}}
	file.Apply(fixed, known.Scope{})
	fmt.Println(fixed.Stale[0].ID, fixed.Stale[0].Problem)
	// Output: gtp/freshness/too-old now passes: remove its line
}
