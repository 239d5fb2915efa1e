package fuzz_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"
	"github.com/gtp-conform/gtp-conform/vectors"
)

const (
	// maxSeedBytes leaves out the vectors that test size limits, which would slow every mutation.
	maxSeedBytes = 4 << 10
	// maxSeeds leaves a run of a few seconds time to mutate, once it has measured the coverage of each seed.
	maxSeeds = 100
)

// goldenFile returns the golden vectors of a suite.
func goldenFile(f *testing.F, suite string) (file casefile.File) {
	text, err := vectors.FS.ReadFile(suite + ".json")
	require.NoError(f, err)
	require.NoError(f, json.Unmarshal(text, &file))
	return file
}

// goldenInputs returns what a suite's vectors give an adapter for one operation, evenly thinned to maxSeeds.
func goldenInputs[T any](f *testing.F, suite, op string) []T {
	var texts []json.RawMessage
	for _, c := range goldenFile(f, suite).Cases {
		if x := c.Exchanges[0]; x.Op == op && x.Input != nil && len(x.Input) < maxSeedBytes {
			texts = append(texts, x.Input)
		}
	}
	require.NotEmpty(f, texts, "the vectors of %s have no %s", suite, op)
	inputs := make([]T, min(len(texts), maxSeeds))
	for i := range inputs {
		require.NoError(f, json.Unmarshal(texts[i*len(texts)/len(inputs)], &inputs[i]))
	}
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
