package runner_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	gtpsuite "github.com/gtp-conform/gtp-conform/internal/suite/gtp"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/runner"
)

var fewTurns = runner.Filter{Paths: []string{filepath.Join("..", "internal", "target", "testdata", "envelope.feature")}}

// neverHolds lets a write go ahead that should be held.
type neverHolds struct{ verifier *gtp.Verifier }

func (n neverHolds) Check(ctx context.Context, e gtp.Envelope) (gtp.Result, error) {
	result, err := n.verifier.Check(ctx, e)
	if result.Verdict.Status == gtp.Paused {
		result.Verdict.Status = gtp.Pass
	}
	return result, err
}

func TestWithReportsEachCase(t *testing.T) {
	const inner = "GTP_CONFORM_FAILING_TEST"
	if os.Getenv(inner) != "" {
		runner.TestWith(t, runner.GTP(func(text []byte, clock func() time.Time) (neverHolds, error) {
			verifier, err := newVerifier(text, clock)
			return neverHolds{verifier}, err
		}), runner.Options{Filter: fewTurns})
		return
	}
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inner+"=1")
	out, err := cmd.Output()
	require.Error(t, err)
	assert.Contains(t, string(out), "--- PASS: "+t.Name()+"/gtp/envelope/replayed")
	assert.Contains(t, string(out), "--- FAIL: "+t.Name()+"/gtp/envelope/held")
	assert.Contains(t, string(out), "wrongly let through")
	assert.Contains(t, string(out), "go test -run "+t.Name()+"/gtp/envelope/held")
	assert.Contains(t, string(out), "does not conform: 6 passed, 1 failed")
}

func declared[C gtpsuite.Checker](t *testing.T) map[string][]string {
	info, err := runner.GTP[C](nil).(carrier.Target).Start(t.Context())
	require.NoError(t, err)
	return info.Suites
}

func TestGTPDeclaresWhatItsTypeCanDo(t *testing.T) {
	type withBodies interface {
		gtpsuite.Checker
		gtpsuite.BodyChecker
	}
	assert.Equal(t, map[string][]string{"gtp": {suite.Clock, "verify"}}, declared[neverHolds](t))
	assert.Equal(t, map[string][]string{"gtp": {suite.Clock, "verify", "body"}}, declared[withBodies](t))
	assert.Contains(t, declared[*gtp.Verifier](t), "gtp-mcp")
}
