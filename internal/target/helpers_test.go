package target_test

import (
	"bufio"
	"context"
	"flag"
	"io"
	"net"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// These leave a loaded machine room.
const (
	linger = 600 * time.Millisecond
	// impatient is the time-out for a target that hangs.
	impatient = 3 * time.Second
)

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "act" {
		act(os.Args[2], os.Args[3], os.Args[4])
		return
	}
	if len(os.Args) == 3 && os.Args[1] == "run" { // a runner that a test can kill
		_, _ = try(context.Background(), specFor("gate", os.Args[2]), runner.Options{})
		return
	}
	must(0, os.Setenv("GORACE", "atexit_sleep_ms=0")) // or every actor takes a second to end
	must(0, flag.Set("test.parallel", "28"))          // the tests mostly wait
	m.Run()
}

var (
	kinds     = []string{"hook", "gate", "mcp", "adapter"}
	longLived = kinds[1:]
	servers   = kinds[1:3]
	few       = runner.Filter{Paths: []string{filepath.Join("testdata", "envelope.feature")}}
)

// each runs a test for every kind with every fault, all at once.
func each(t *testing.T, kinds, faults []string, test func(t *testing.T, spec runner.Spec)) {
	t.Parallel()
	for _, kind := range kinds {
		for _, fault := range faults {
			t.Run(kind+" "+fault, func(t *testing.T) {
				t.Parallel()
				test(t, actorSpec(t, kind, fault))
			})
		}
	}
}

func actorSpec(t *testing.T, kind, fault string) runner.Spec {
	return specFor(kind, shellquote.Join(must(os.Executable()), "act", kind, fault, register(t)))
}

func specFor(kind, command string) (spec runner.Spec) {
	*map[string]*string{"hook": &spec.Hook, "gate": &spec.Gate, "mcp": &spec.MCP, "adapter": &spec.Adapter}[kind] = command
	spec.Without, spec.Jobs = []string{"clock", "body"}, 6
	return spec
}

// register returns the address at which actors report. When the test ends it
// checks that none is still running, and that their files have gone.
func register(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var watchers sync.WaitGroup
	ended := make(chan struct{})
	watchers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			watchers.Go(func() {
				defer conn.Close() //nolint:errcheck // only read
				<-ended
				must(0, conn.SetDeadline(time.Now().Add(10*time.Second)))
				substrate, _ := bufio.NewReader(conn).ReadString('\n')
				_, err := io.Copy(io.Discard, conn)
				substrate = strings.TrimSpace(substrate)
				if substrate != "" {
					assert.NoDirExists(t, filepath.Dir(filepath.Dir(substrate)))
				}
				assert.NotErrorIs(t, err, os.ErrDeadlineExceeded, "a process was left running")
			})
		}
	})
	t.Cleanup(func() {
		assert.NoError(t, listener.Close())
		close(ended)
		watchers.Wait()
	})
	return listener.Addr().String()
}

func try(ctx context.Context, spec runner.Spec, opts runner.Options) (report *core.Report, err error) {
	var target core.Target
	if target, opts.Options, err = spec.Open(); err != nil {
		return nil, err
	}
	opts.Paths, opts.Linger = few.Paths, linger
	return runner.Run(ctx, target, opts)
}

// run sends the few cases, or only some of them.
func run(t *testing.T, spec runner.Spec, only ...string) *core.Report {
	t.Helper()
	var opts runner.Options
	for _, name := range only {
		opts.IDs = append(opts.IDs, "gtp/envelope/"+name)
	}
	report, err := try(t.Context(), spec, opts)
	if err != nil {
		require.FailNow(t, reports.Error(err))
	}
	return report
}

// runFeature sends a test's own scenarios.
func runFeature(t *testing.T, target core.Target, opts core.Options, scenarios string) *core.Report {
	t.Helper()
	file := filepath.Join(t.TempDir(), "own.feature")
	require.NoError(t, os.WriteFile(file, []byte("Feature:\n"+scenarios), 0o600))
	report, err := runner.Run(t.Context(), target, runner.Options{Filter: runner.Filter{Paths: []string{file}}, Options: opts})
	require.NoError(t, err)
	return report
}

// cannotRun returns what the user is told about a target that cannot be tested.
func cannotRun(t *testing.T, spec runner.Spec) string {
	t.Helper()
	_, err := try(t.Context(), spec, runner.Options{})
	var unreachable *core.Unreachable
	require.ErrorAs(t, err, &unreachable)
	return reports.Error(err)
}

// outcomes holds those of the cases that did not pass, by name.
type outcomes map[string]core.Outcome

func requireOutcomes(t *testing.T, report *core.Report, want outcomes) {
	t.Helper()
	got, shown := outcomes{}, strings.Join(report.Diagnoses, "\n")
	for _, result := range report.Cases {
		if result.Outcome != core.Pass {
			got[path.Base(result.ID)] = result.Outcome
		}
		if result.Failure != nil {
			shown += "\n" + reports.Failure(result)
		}
	}
	require.Equal(t, want, got, shown)
}

func requireConforms(t *testing.T, report *core.Report) {
	t.Helper()
	requireOutcomes(t, report, outcomes{})
	require.Empty(t, report.Diagnoses)
	require.Equal(t, core.Conforms, report.Conclusion())
}

// onlyMarked checks that the marked case alone went wrong, and returns its result.
func onlyMarked(t *testing.T, report *core.Report, outcome core.Outcome) core.Result {
	t.Helper()
	requireOutcomes(t, report, outcomes{"marked": outcome})
	require.Empty(t, report.Diagnoses)
	return named(report, "marked")
}

// onlyPlainest checks that the plainest case went wrong, with one diagnosis, and that no other was tried.
func onlyPlainest(t *testing.T, report *core.Report, outcome core.Outcome) core.Result {
	t.Helper()
	assert.Equal(t, core.Tally{outcome: 1, core.Blocked: len(report.Cases) - 1}, report.Tally())
	assert.Len(t, report.Diagnoses, 1)
	assert.Equal(t, core.DoesNotConform, report.Conclusion())
	return named(report, "plainest")
}

func named(report *core.Report, name string) core.Result {
	for _, result := range report.Cases {
		if path.Base(result.ID) == name {
			return result
		}
	}
	panic("there is no case " + name)
}
