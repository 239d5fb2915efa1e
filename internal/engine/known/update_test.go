package known_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func letThrough(id string) core.Result {
	return with(result(id, core.Fail, "accepted"), func(c *core.Result) { c.LetThrough = true })
}

func TestARewriteTouchesOnlyWhatChanged(t *testing.T) {
	const before = `# Ours.
format 1
#> The likely causes of these failures:
#>   An old cause
#>   Of the fixed one
   # Above z.
gtp/z/z fail old #> An old cause # beside z


# Heads a group.
gtp/m/fixed fail accepted #> Of the fixed one # goes with its line
gtp/n/same	FAIL   accepted   #> An old cause
gtp/c/left-out fail accepted
# The end.
`
	const after = `# Ours.
format 1
#> Case set 2
#> The likely causes of these failures:
#>   A cause
#>   An old cause
gtp/b/b  error  no verdict  #> A cause
   # Above z.
gtp/z/z  fail  new  #> A cause  # beside z


# Heads a group.

gtp/n/same	FAIL   accepted   #> An old cause
gtp/c/left-out fail accepted
# The end.
`
	for _, end := range []string{"\n", "\r\n"} {
		file := parse(t, strings.ReplaceAll(before, "\n", end))
		r := report(result("gtp/z/z", core.Fail, "new"), result("gtp/m/fixed", core.Pass, ""),
			result("gtp/b/b", core.Error, "no verdict"), letThrough("gtp/n/same"))
		assert.Equal(t, []string{
			"Removed: 1 × Of the fixed one (gtp/m/fixed).", "Changed: 1 × A cause (gtp/z/z).", "Added: 1 × A cause (gtp/b/b).",
		}, known.Describe(file.Update(r, noneGone, false)))
		assert.Equal(t, strings.ReplaceAll(after, "\n", end), string(file.Text()))

		file = parse(t, string(file.Text()))
		assert.Empty(t, file.Update(r, noneGone, false))
		assert.Equal(t, strings.ReplaceAll(after, "\n", end), string(file.Text()))
	}
}

func TestWhatIsNewlyLetThroughIsRecordedOnlyOnRequest(t *testing.T) {
	emptied := parse(t, id+" fail accepted")
	emptied.Update(report(result(id, core.Pass, "")), known.Scope{Narrowed: true, BuiltIn: no}, false)
	for before, want := range map[string]known.Action{
		"":                        known.Added,
		known.Empty:               known.Added,
		string(emptied.Text()):    known.Withheld,
		"gtp/a/other skip no":     known.Withheld,
		id + " fail refused 400":  known.Withheld,
		id + " skip it cannot be": known.Withheld,
	} {
		file, r := parse(t, before), report(letThrough(id))
		changes := file.Update(r, noneGone, false)
		if assert.Len(t, changes, 1, before) {
			assert.Equal(t, want, changes[0].Action, before)
			assert.Contains(t, known.Describe(changes)[0], "WRONGLY LET THROUGH", before)
		}
		file.Apply(r, noneGone)
		assert.Equal(t, want == known.Withheld, r.Conclusion() == core.DoesNotConform, before)

		file.Update(report(letThrough(id)), noneGone, true)
		assert.True(t, file.Excuses(letThrough(id)), before)
	}

	stricter := parse(t, id+" warn accepted")
	stricter.Update(report(letThrough(id)), noneGone, false)
	assert.True(t, stricter.Excuses(letThrough(id)), "it was let through before")
}

func TestANewCaseIsNoRegression(t *testing.T) {
	const released, added, own = "gtp/envelope/none", "gtp/ways/added", "gtp/mine/own"
	scope := known.Scope{Gone: no, BuiltIn: func(id string) bool { return id != own }}
	run := func() *core.Report { return report(letThrough(released), letThrough(added), letThrough(own)) }
	newCases := func(file *known.File) (ids []string) {
		r := run()
		parse(t, string(file.Text())).Apply(r, scope)
		for _, c := range r.Cases {
			if c.NewCase {
				ids = append(ids, c.ID)
				assert.Contains(t, r.Notes[0], "Not regressions: 1 failed")
				assert.Contains(t, r.Notes[1], ": 2 ("+released+", "+own+")")
			}
		}
		return ids
	}
	file := parse(t, "format 1\n"+id+" fail accepted")
	assert.Equal(t, []string{added}, newCases(file))

	file.Update(run(), scope, false)
	assert.Equal(t, []string{added}, newCases(file), "it has not been recorded")
	file.Update(report(), known.Scope{Gone: no, BuiltIn: yes, Narrowed: true}, false)
	assert.Equal(t, []string{added}, newCases(file), "it has not been run")
	file.Update(report(result(added, core.Pass, "")), scope, false)
	assert.Empty(t, newCases(file), "it has passed")
}
