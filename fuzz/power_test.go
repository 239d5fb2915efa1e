package fuzz_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/fuzz"
	"github.com/gtp-conform/gtp-conform/internal/suite/grammar"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func TestACorrectTargetGivesNoFinding(t *testing.T) {
	command := buildCommands(t)
	for name, target := range map[string]struct {
		spec  func(*testing.T) runner.Spec
		cases int
	}{
		"reference":         {func(*testing.T) runner.Spec { return runner.Spec{} }, 1300},
		"reference adapter": {func(*testing.T) runner.Spec { return runner.Spec{Adapter: command("gtp-conform", "serve", "adapter")} }, 190},
		"reference gate":    {func(*testing.T) runner.Spec { return runner.Spec{Gate: command("gtp-conform", "serve", "gate")} }, 190},
		"reference MCP":     {func(*testing.T) runner.Spec { return runner.Spec{MCP: command("gtp-conform", "serve", "mcp")} }, 190},
		"reference hook":    {func(*testing.T) runner.Spec { return runner.Spec{Hook: command("gtp-check")} }, 32},
		"Node gate":         {func(t *testing.T) runner.Spec { return node(t, core.Gate) }, 190},
		"Node MCP":          {func(t *testing.T) runner.Spec { return node(t, core.MCP) }, 64},
		"Node hook":         {func(t *testing.T) runner.Spec { return node(t, core.Hook) }, 8},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report := fuzzSpec(t.Context(), t, target.spec(t), fuzz.Options{Seed: 1, Cases: target.cases})
			assert.Empty(t, shown(report))
			assert.Empty(t, report.Flukes)
			assert.Equal(t, target.cases, report.Cases)
		})
	}
}

// fault is one that the protocol's first implementation has, put into the Node verifier.
type fault struct {
	name    string
	patches []patch
	// cause is part of the title of the finding, and level is its grade.
	cause    string
	level    core.Level
	carriers []core.Carrier
}

var (
	everywhere = []core.Carrier{core.Adapter, core.Gate, core.Hook}
	onHooks    = []core.Carrier{core.Hook}
)

var faults = []fault{
	{"unknown mode commits", []patch{
		{`/^(auto|pause|)$/`, `/^/`},
		{`reversibility === 'irreversible' ||`, `(reversibility === 'irreversible' && (commit.mode || 'auto') === 'auto') ||`},
	}, "write is irreversible, and the mode is unknown", core.Must, everywhere},
	{
		"folded line", []patch{{`/(?!\t)[\p{Cc}\p{Cs}]/u`, `/(?![\t\n])[\p{Cc}\p{Cs}]/u`}}, "line feed", core.Must,
		[]core.Carrier{core.Adapter, core.Hook},
	},
	{"budget that is no number", []patch{
		{`!syntax.test(value)`, `member !== 'budget-left' && !syntax.test(value)`},
		{`Number(authority['budget-left'] ?? 0) <= budget`, `!(Number(authority['budget-left']) > budget)`},
	}, "not a JSON number", core.Should, everywhere},
	{"piece with no name", []patch{{`throw ambiguous(field, 'a piece with no "="')`, `continue`}}, `no "="`, core.Should, everywhere},
	{"member twice", []patch{{`if (name in members)`, `if (false)`}}, "given twice", core.Should, everywhere},
	{
		"bit that is not digits", []patch{{`DIGITS.test(bit)`, `Number.isInteger(Number(capability.bit))`}},
		"bit is not plain digits", core.Should, everywhere,
	},
	{
		"failed intent needs present",
		[]patch{{`need(intent.verdict?.`, `need(intent.present === undefined || intent.verdict?.`}}, "not present failed",
		core.Should, everywhere,
	},
	{
		"own irreversible claim", []patch{{`(writes && (reversibility ===`, `(writes && (entry.reversibility ===`}},
		"calls itself irreversible", core.Should, everywhere,
	},
	{
		"driver named constructor", []patch{{`own(session.trustByDriver, driver.id)`, `session.trustByDriver?.[driver.id]`}},
		"objects inherit", core.Should, everywhere,
	},
	{
		"hooks that do not lock",
		[]patch{
			{`mkdirSync(lock);`, ``}, {`rmdirSync(lock);`, ``}, {"`${path}.tmp`, JSON", "`${path}.${process.pid}`, JSON"},
			{"`${path}.tmp`, path", "`${path}.${process.pid}`, path"},
		},
		grammar.CopiesAtOnce, core.Must, onHooks,
	},
	{"damaged nonce file", []patch{{`if (cause.code === 'ENOENT')`, `if (true)`}}, "nonce file is damaged", core.Should, onHooks},
}

// find fuzzes a verifier that has the fault, until it finds that.
func (f fault) find(t testing.TB, carrier core.Carrier, seed int64) *fuzz.Report {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	found := false
	report := fuzzSpec(ctx, t, node(t, carrier, f.patches...), fuzz.Options{
		Suites: []string{"gtp"}, Seed: seed, Cases: 5000,
		OnFinding: func(finding *fuzz.Finding) error {
			if strings.Contains(finding.Case.Title, f.cause) && finding.Result.Level == f.level {
				found = true
				stop()
			}
			return nil
		},
	})
	require.True(t, found, "it found only:\n%s", shown(report))
	return report
}

func TestEachKnownFaultIsFoundAndGraded(t *testing.T) {
	for _, f := range faults {
		if !slices.Contains(f.carriers, core.Adapter) {
			continue // a process for each case is too slow here; BenchmarkFind has it
		}
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			report := f.find(t, core.Adapter, 1)
			assert.Equal(t, f.level == core.Must, report.Failed(), shown(report))
		})
	}
}

// BenchmarkFind times how long it takes to find, confirm and shrink each fault, with a new seed each time.
func BenchmarkFind(b *testing.B) {
	for _, f := range faults {
		for _, carrier := range f.carriers {
			b.Run(string(carrier)+"/"+f.name, func(b *testing.B) {
				cases, most := 0, 0
				for seed := int64(1); b.Loop(); seed++ {
					report := f.find(b, carrier, seed)
					cases, most = cases+report.Cases, max(most, report.Cases)
				}
				b.ReportMetric(float64(cases)/float64(b.N), "cases/op")
				b.ReportMetric(float64(most), "cases-at-most")
			})
		}
	}
}

// BenchmarkRun measures cases a second against the reference, in process and as a child process.
func BenchmarkRun(b *testing.B) {
	command := buildCommands(b)
	for _, target := range []struct {
		name string
		spec runner.Spec
	}{
		{"in process", runner.Spec{}},
		{"adapter", runner.Spec{Adapter: command("gtp-conform", "serve", "adapter")}},
		{"gate", runner.Spec{Gate: command("gtp-conform", "serve", "gate")}},
		{"mcp", runner.Spec{MCP: command("gtp-conform", "serve", "mcp")}},
	} {
		b.Run(target.name, func(b *testing.B) {
			report := fuzzSpec(b.Context(), b, target.spec, fuzz.Options{Cases: b.N, Suites: []string{"gtp"}})
			require.Empty(b, shown(report))
			b.ReportMetric(float64(report.Cases)/report.Elapsed.Seconds(), "cases/s")
		})
	}
}
