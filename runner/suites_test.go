package runner_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
	"github.com/gtp-conform/gtp-conform/vectors"
)

var update = flag.Bool("update", false, "write the golden vectors rather than compare them")

// eachSuite runs a test for every suite, with its built-in cases.
func eachSuite(t *testing.T, test func(t *testing.T, suite *suite.Suite, cases []suite.Case)) {
	for _, suite := range runner.Suites() {
		t.Run(suite.Name, func(t *testing.T) {
			t.Parallel()
			cases, err := casefile.BuiltIn(suite, casefile.Every)
			require.NoError(t, err)
			require.NotEmpty(t, cases)
			test(t, suite, cases)
		})
	}
}

// requireClean checks that a target passed all that it was sent, with no warning.
func requireClean(t *testing.T, target core.Target, opts runner.Options) *core.Report {
	t.Helper()
	opts.Strict = true
	report, err := runner.Run(t.Context(), target, opts)
	if err != nil {
		require.FailNow(t, reports.Error(err))
	}
	for _, result := range reports.Failures(report) {
		t.Error(reports.Failure(result))
	}
	require.Empty(t, report.Diagnoses)
	require.Positive(t, report.Tally()[core.Pass])
	return report
}

func vectorFile(suite *suite.Suite) string { return filepath.Join("..", "vectors", suite.Name+".json") }

func TestReferenceConforms(t *testing.T) {
	assert.Equal(t, core.Conforms, requireClean(t, runner.Reference(), runner.Options{}).Conclusion())
}

func TestEveryRuleHasACase(t *testing.T) {
	used := map[string]bool{}
	all, err := runner.Select(runner.Filter{}, nil)
	require.NoError(t, err)
	for _, s := range all {
		assert.True(t, slices.ContainsFunc(s.Cases, func(c suite.Case) bool { return c.ID == s.Suite.PlainestID }), "%s is no case", s.Suite.PlainestID)
		for _, c := range s.Cases {
			assert.NotContains(t, c.Rules, "(none)", c.ID)
			for _, rule := range c.Rules {
				used[rule] = true
			}
		}
	}
	for _, tested := range runner.Suites() {
		for _, rule := range tested.Rules {
			assert.True(t, used[rule.ID], "%s has no case", rule.ID)
		}
	}
}

func TestNoCaseIsATwin(t *testing.T) {
	eachSuite(t, func(t *testing.T, _ *suite.Suite, cases []suite.Case) {
		seen := map[string]string{}
		for _, c := range cases {
			id := c.ID
			c.ID, c.Level = "", ""
			carriers, err := json.Marshal(c.On)
			require.NoError(t, err)
			key := casefile.Version([]suite.Case{c}) + string(carriers)
			assert.Empty(t, seen[key], "%s sends and accepts the same", id)
			seen[key] = id
		}
	})
}

func TestVectorsAreCurrent(t *testing.T) {
	eachSuite(t, func(t *testing.T, s *suite.Suite, cases []suite.Case) { checkVectors(t, vectorFile(s), s, cases) })
}

// The vectors of a profile are its must cases, without their prose.
func TestVectorsAreCurrentUnderEachProfile(t *testing.T) {
	for _, name := range runner.WithProfiles().Profiles {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, err := runner.Under(name)
			require.NoError(t, err)
			cases, err := casefile.BuiltIn(s, casefile.Every)
			require.NoError(t, err)
			checkIDs(t, s.Name+"-"+name, s, cases)

			cases = slices.DeleteFunc(cases, func(c suite.Case) bool { return c.Level != core.Must })
			for i := range cases {
				cases[i].Claim, cases[i].Hint, cases[i].Control = "", "", nil
			}
			path := filepath.Join("..", "vectors", "profiles", s.Name, name+".json")
			checkVectors(t, path, s, cases)
			report := requireClean(t, runner.Reference(), runner.Options{Filter: runner.Filter{Profile: name, Paths: []string{path}}})
			assert.GreaterOrEqual(t, report.Tally()[core.Pass], 150)
		})
	}
}

func checkVectors(t *testing.T, path string, s *suite.Suite, cases []suite.Case) {
	file, err := casefile.Transcribe(s, core.Settings{}, cases)
	require.NoError(t, err)
	text, err := file.Lines()
	require.NoError(t, err)
	if *update {
		require.NoError(t, os.WriteFile(path, text, 0o644))
	}
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Nil(t, core.FirstDiff(text, stored), "the vectors are stale: run make vectors")
}

func TestVectorsRunAsCases(t *testing.T) {
	eachSuite(t, func(t *testing.T, s *suite.Suite, cases []suite.Case) {
		report := requireClean(t, runner.Reference(), runner.Options{Filter: runner.Filter{Paths: []string{vectorFile(s)}}})
		assert.Len(t, report.Cases, len(cases))
	})
}

// schemas returns the function that checks JSON against a part of one of the schemas.
func schemas(t *testing.T) func(location string, text []byte) error {
	compiler := jsonschema.NewCompiler()
	names, err := fs.Glob(vectors.FS, "schema/*.json")
	require.NoError(t, err)
	for _, name := range names {
		text, err := vectors.FS.ReadFile(name)
		require.NoError(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err, name)
		require.NoError(t, compiler.AddResource("file:///"+path.Base(name), document))
	}
	return func(location string, text []byte) error {
		schema, err := compiler.Compile("file:///" + location)
		require.NoError(t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(value)
	}
}

func TestOperationsMatchTheirSchemas(t *testing.T) {
	eachSuite(t, func(t *testing.T, s *suite.Suite, cases []suite.Case) {
		check, defs := schemas(t), s.Name+".schema.json#/$defs/"
		file, err := casefile.Transcribe(s, core.Settings{}, cases)
		require.NoError(t, err)
		fresh := map[string]func() core.Handler{}
		for name, setup := range file.Setups {
			require.NoError(t, check(defs+"setup", setup))
			fresh[name], err = s.Reference.Open(setup)
			require.NoError(t, err)
		}
		for _, c := range file.Cases {
			if c.Uses == "" {
				continue
			}
			handle := fresh[c.Uses]()
			for _, x := range c.Exchanges {
				require.NoError(t, check(defs+x.Op+".input", x.Input), c.ID)
				output, err := handle(t.Context(), core.Operation{Op: x.Op, Now: time.UnixMilli(x.Now), Input: x.Input})
				require.NoError(t, err, c.ID)
				text, err := plainjson.Marshal(output)
				require.NoError(t, err)
				require.NoError(t, check(defs+x.Op+".output", text), c.ID)
			}
		}
	})
}

// TestCaseIDsAreForEver protects users' known-failures files. -update only ever adds to the list.
func TestCaseIDsAreForEver(t *testing.T) {
	eachSuite(t, func(t *testing.T, s *suite.Suite, cases []suite.Case) { checkIDs(t, s.Name, s, cases) })
}

func checkIDs(t *testing.T, name string, s *suite.Suite, cases []suite.Case) {
	path := filepath.Join("testdata", "case-ids", name+".txt")
	text, err := os.ReadFile(path)
	require.True(t, err == nil || *update, err)
	released, current := strings.Fields(string(text)), map[string]bool{}
	if clients := s.Parts[core.Client]; clients != nil && s.Profile == "" { // they are the same under every profile
		more, err := clients.Cases()
		require.NoError(t, err)
		cases = slices.Concat(cases, more)
	}
	for _, c := range append(cases, s.Made(casefile.Every)...) {
		current[c.ID] = true
	}
	for _, id := range released {
		require.True(t, current[id], "%s was renamed or removed", id)
	}
	if *update {
		require.NoError(t, textfile.Write(path, []byte(strings.Join(slices.Sorted(maps.Keys(current)), "\n")+"\n"), 0o644))
	} else {
		assert.Len(t, current, len(released), "there are new cases: run make vectors")
	}
}
