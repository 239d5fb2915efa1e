//go:build unix

package target_test

import (
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/stretchr/testify/require"
)

func TestNoServerOutlivesAKilledRunner(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGQUIT} {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		defer listener.Close() //nolint:errcheck // a test's own
		server := shellquote.Join(must(os.Executable()), "act", "gate", "never starts", listener.Addr().String())
		// The server is a grandchild, and does not end when it is asked to.
		run := exec.Command(must(os.Executable()), "run", shellquote.Join("sh", "-c", "trap '' TERM; "+server+"; true"))
		run.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
		require.NoError(t, run.Start())
		alive := must(listener.Accept())
		defer alive.Close() //nolint:errcheck // only read

		require.NoError(t, run.Process.Signal(signal))
		require.Error(t, run.Wait())
		require.NoError(t, alive.SetDeadline(time.Now().Add(20*time.Second)))
		_, err := io.Copy(io.Discard, alive)
		require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "a server outlived %v", signal)
	}
}
