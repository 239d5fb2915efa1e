package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/tools/mutants/probe"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestOneProgramHoldsEveryMutant(t *testing.T) {
	bin, sample := t.TempDir(), []string{"./testdata/sample"}
	mutants, err := build(t.Context(), bin, sample, sample)
	require.NoError(t, err)
	output := func(variable string) string {
		cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "sample"))
		cmd.Env = append(os.Environ(), variable)
		text, err := cmd.Output()
		require.NoError(t, err)
		return string(text)
	}

	assert.Equal(t, "0208", output(probe.MutantVariable+"="))
	got := map[string]string{}
	for _, m := range mutants {
		got[strings.TrimPrefix(m.name, "main.judge: ")] = output(fmt.Sprintf("%s=%d", probe.MutantVariable, m.id))
	}
	assert.Equal(t, map[string]string{
		`"root" => no case`:              "0200",
		`refused => one more`:            "0209",
		`age > 2 && role != "" => true`:  "1228",
		`age > 2 && role != "" => false`: "0008",
		`age > 2 && role != "" => ||`:    "1228",
		`age > 2 => true`:                "1208",
		`age > 2 => negated`:             "1008",
		`age > 2 => >=`:                  "1208",
		`age > 2 => off by one`:          "0008",
		`role != "" => true`:             "0228",
		`role != "" => negated`:          "0028",
		`age - 1 => +`:                   "0408",
	}, got)

	if runtime.GOOS != "windows" {
		trace := filepath.Join(bin, "trace")
		require.NoError(t, os.WriteFile(trace, make([]byte, len(mutants)+1), 0o600))
		assert.Equal(t, "0208", output(probe.TraceVariable+"="+trace))
		marks, err := os.ReadFile(trace)
		require.NoError(t, err)
		assert.NotContains(t, marks[1:], byte(0), "each mutant changes the output, so each was reached")
	}
}

func TestReportFailsUnlessSurvivorsAndReasonsMatch(t *testing.T) {
	verdicts := []verdict{
		{mutant: mutant{id: 1, scope: "p.f", name: "p.f: a => true"}, fate: failed},
		{mutant: mutant{id: 2, scope: "p.f", name: "p.f: a => false"}, fate: warned},
		{mutant: mutant{id: 3, scope: "p.f", name: "p.f: b => true"}},
		{mutant: mutant{id: 4, scope: "p.g", name: "p.g: c => true"}},
	}
	const all = "# A comment.\nsame: b always holds\n\tp.f: b => true\n\ngap: no case calls g\n\tp.g\n"
	for name, test := range map[string]struct {
		reasons, shows string
		clean          bool
	}{
		"all excused":        {all, "p 4 2 50.0% 1 1 0 0 1 0", true},
		"no reason":          {"gap: no case calls g\n\tp.g", "survivors.txt: p.f: b => true", false},
		"a killed mutant":    {all + "\tp.f: a => false", "out of " + reasonsFile + ": p.f: a => false", false},
		"a tested function":  {"gap: whatever\n\tp.f\n\tp.g", "out of " + reasonsFile + ": p.f", false},
		"code that has gone": {all + "\tp.h: d => true", "out of " + reasonsFile + ": p.h: d => true", false},
	} {
		parsed, err := parseReasons(test.reasons)
		require.NoError(t, err, name)
		var out strings.Builder
		assert.Equal(t, test.clean, report(&out, verdicts, parsed), name)
		assert.Contains(t, strings.Join(strings.Fields(out.String()), " "), test.shows, name)
	}
}

func TestEachExcuseNeedsOneReasonOfAKnownKind(t *testing.T) {
	for _, text := range []string{"\tp.f", "same:\n\tp.f", "boring: it is\n\tp.f", "same: one\n\tp.f\ngap: two\n\tp.f"} {
		_, err := parseReasons(text)
		require.ErrorContains(t, err, "line ", text)
	}
	text, err := os.ReadFile(filepath.Base(reasonsFile))
	require.NoError(t, err)
	_, err = parseReasons(string(text))
	require.NoError(t, err)
}

func TestOnlyAWorseOutcomeKills(t *testing.T) {
	must, should := core.About{Level: core.Must}, core.About{Level: core.Should}
	assert.Equal(t, survived, fateOf(core.Result{About: must, Outcome: core.Pass}))
	assert.Equal(t, survived, fateOf(core.Result{About: must, Outcome: core.Skipped}))
	assert.Equal(t, warned, fateOf(core.Result{About: should, Outcome: core.Warn}))
	assert.Equal(t, warned, fateOf(core.Result{About: should, Outcome: core.Blocked}))
	assert.Equal(t, failed, fateOf(core.Result{About: must, Outcome: core.Blocked}))
	assert.Equal(t, failed, fateOf(core.Result{About: must, Outcome: core.Error}))
}

func TestTheQuickSetTakesTheCheapestCover(t *testing.T) {
	newCase := func(id, setup string, messages int) *suite.Case {
		c := &suite.Case{About: core.About{ID: id, Level: core.Should}, Exchanges: make([]suite.Exchange, messages)}
		if setup != "" {
			c.Setup = []byte(setup)
		}
		return c
	}
	c := coverage{
		suite: &suite.Suite{PlainestID: "plainest"}, faults: map[int]fate{},
		cases: []*suite.Case{
			newCase("redundant", "", 1), newCase("dear", "", 9), newCase("cheap", "", 1), newCase("rare", "1", 1), newCase("long", "", budget),
		},
		catches: map[string][]int{"redundant": {0}, "dear": {1, 2}, "cheap": {1, 2}, "rare": {3}, "long": {4}},
	}
	for mutant := range 100 {
		if c.faults[mutant] = failed; mutant == 0 || mutant > 4 {
			c.catches["plainest"] = append(c.catches["plainest"], mutant)
		}
	}
	for carrier, want := range map[core.Carrier]string{core.Hook: "cheap hook\nrare hook\n", core.Gate: "cheap gate\n"} {
		c.carrier = carrier
		listed := chooseQuick([]*coverage{&c})
		_, got, _ := strings.Cut(string(quickText(listed)), "\n")
		assert.Equal(t, want, got)
		assert.True(t, reportQuick(io.Discard, []*coverage{&c}, listed))
	}
	c.catches["plainest"] = nil
	assert.False(t, reportQuick(io.Discard, []*coverage{&c}, nil))
}
