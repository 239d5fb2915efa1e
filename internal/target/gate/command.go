package gate

import (
	"context"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command returns a gate that the runner starts.
func Command(listener target.Listener) carrier.Target {
	launch := func(ctx context.Context, env map[string]string) (target.Server, error) {
		process, err := listener.Launch(ctx, env)
		return server{process}, err
	}
	return &target.Servers{Command: listener.Command, Carrier: core.Gate, Launch: launch}
}

// server is a gate's process.
type server struct{ *target.Listening }

func (s server) Conn() carrier.Conn { return &conn{endpoint: s.Endpoint, host: s} }
