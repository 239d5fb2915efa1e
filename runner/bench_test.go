package runner_test

import (
	"testing"

	"github.com/gtp-conform/gtp-conform/internal/suite/casefile"

	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/runner"
)

func BenchmarkLoad(b *testing.B) {
	for _, suite := range runner.Suites() {
		b.Run(suite.Name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, err := casefile.BuiltIn(suite, casefile.Every)
				require.NoError(b, err)
			}
		})
	}
}

func BenchmarkEverySuite(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		_, err := runner.Run(b.Context(), runner.Reference(), runner.Options{})
		require.NoError(b, err)
	}
}
