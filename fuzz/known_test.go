package fuzz_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/engine/known"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// FuzzKnownFailures checks that a rewrite loses no entry and no comment, and
// that whatever a target answers is recorded so that it is excused.
func FuzzKnownFailures(f *testing.F) {
	f.Add("# head\nformat 1\n\n# above\ngtp/b/b fail accepted 200 # beside\ngtp/a/a skip no body\n# foot", "accepted 200")
	f.Add("gtp/a/a\tERROR\tno verdict\r\n\r\nformat 1 # late", "a # b\ngtp/c/d fail \x1b\xff")
	f.Add("format 2", "")
	f.Fuzz(func(t *testing.T, text, answer string) {
		file, err := known.Parse("known.txt", []byte(text))
		if err != nil {
			require.Regexp(t, `^known\.txt:\d+: `, err.Error())
			return
		}
		written := string(file.Text())
		again, err := known.Parse("known.txt", []byte(written))
		require.NoError(t, err)
		require.Equal(t, written, string(again.Text()))
		require.Len(t, again.Entries, len(file.Entries))
		for _, line := range strings.FieldsFunc(text, func(c rune) bool { return c == '\r' || c == '\n' }) {
			_, comment, _ := strings.Cut(line, "#")
			require.Contains(t, written, strings.TrimSpace(comment))
		}

		no := func(string) bool { return false }
		left := known.Scope{Gone: no, BuiltIn: no}
		report := &core.Report{Cases: []core.Result{{About: core.About{ID: "gtp/a/a"}, Outcome: core.Fail, Failure: &core.Failure{Got: answer}}}}
		file.Update(report, left, false)
		file, err = known.Parse("known.txt", file.Text())
		require.NoError(t, err)
		file.Apply(report, left)
		require.Equal(t, core.Known, report.Cases[0].Outcome)
	})
}
