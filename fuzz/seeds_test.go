package fuzz_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/runner/casefile"
	"github.com/gtp-conform/gtp-conform/vectors"
)

// maxSeedBytes leaves out the vectors that test size limits, which would slow every mutation.
const maxSeedBytes = 4 << 10

// goldenFile returns the golden vectors of a suite.
func goldenFile(f *testing.F, suite string) (file casefile.File) {
	text, err := vectors.FS.ReadFile(suite + ".json")
	require.NoError(f, err)
	require.NoError(f, json.Unmarshal(text, &file))
	return file
}

// goldenInputs returns what a suite's vectors give an adapter for one operation.
func goldenInputs[T any](f *testing.F, suite, op string) (inputs []T) {
	for _, c := range goldenFile(f, suite).Cases {
		for _, x := range c.Exchanges[:min(len(c.Exchanges), 2)] {
			if x.Op == op && x.Input != nil && len(x.Input) < maxSeedBytes {
				var input T
				require.NoError(f, json.Unmarshal(x.Input, &input))
				inputs = append(inputs, input)
			}
		}
	}
	require.NotEmpty(f, inputs, "the vectors of %s have no %s", suite, op)
	return inputs
}

// seedOnce adds each text as a seed, however often it occurs.
func seedOnce(f *testing.F) func(texts ...string) {
	seen := map[string]bool{}
	return func(texts ...string) {
		if key, _ := json.Marshal(texts); !seen[string(key)] {
			seen[string(key)] = true
			args := make([]any, len(texts))
			for i, text := range texts {
				args[i] = text
			}
			f.Add(args...)
		}
	}
}
