package gate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command returns a gate that the runner starts, with PORT in its environment.
// The headers are added to every request, and the time-out is that of one exchange.
func Command(command child.Command, headers []carrier.Header, timeout time.Duration) carrier.Target {
	l := launcher{command: command, headers: headers, timeout: timeout}
	return &target.Servers{Command: command, Carrier: core.Gate, Launch: l.launch}
}

type launcher struct {
	command child.Command
	headers []carrier.Header
	timeout time.Duration
}

// launch tries a second port if something else takes the first between our choosing it and the gate's binding it.
func (l launcher) launch(ctx context.Context, env map[string]string) (target.Server, error) {
	server, err := l.launchOnce(ctx, env)
	if failed, ok := errors.AsType[*core.Unreachable](err); ok && strings.Contains(strings.ToLower(failed.Log), "address already in use") {
		return l.launchOnce(ctx, env)
	}
	return server, err
}

// launchOnce starts the gate on a free port, and waits until it is ready.
func (l launcher) launchOnce(ctx context.Context, env map[string]string) (target.Server, error) {
	port, claim, err := claimPort()
	if err != nil {
		return nil, err
	}
	defer claim.Close() //nolint:errcheck // nothing was written to it
	env["PORT"] = port
	process, err := l.command.Start(env, nil)
	if err != nil {
		return nil, err
	}
	endpoint, err := l.awaitListening(ctx, process, port)
	if err != nil {
		process.Stop()
		return nil, &core.Unreachable{
			Err: fmt.Errorf("%q %w", l.command.Line, err), Log: process.Log(),
			Hint: "A gate reads the file named in GTP_SUBSTRATE, listens on 127.0.0.1 at the port in PORT, and stays in the foreground.",
		}
	}
	// A port that is forwarded, as to a container, takes connections and hangs up until the gate behind it listens.
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	_ = poll(ctx, process, func() bool { return endpoint.Holds(ctx) }) // if it never does, the first case shows that
	return &server{Process: process, endpoint: endpoint}, nil
}

// awaitListening tries both loopback addresses, since "localhost" may be either.
func (l launcher) awaitListening(ctx context.Context, process *child.Process, port string) (endpoint wire.Endpoint, err error) {
	limit := core.StartLimit(l.timeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	listensOn := func(host string) bool {
		endpoint = wire.Endpoint{URL: &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}, Headers: l.headers}
		return endpoint.Reach(ctx) == nil
	}
	listens := poll(ctx, process, func() bool { return listensOn("127.0.0.1") || listensOn("::1") })
	switch {
	case process.Ended():
		<-process.Done()
		return endpoint, fmt.Errorf("ended before it listened: %v", process.State())
	case listens:
		return endpoint, nil
	default:
		return endpoint, fmt.Errorf("did not listen within %v, which --timeout raises", limit)
	}
}

// poll reports whether something comes to be true before ctx or the process ends.
func poll(ctx context.Context, process *child.Process, holds func() bool) bool {
	const longestPause = 25 * time.Millisecond
	for pause := time.Millisecond; !holds(); pause = min(pause+time.Millisecond, longestPause) {
		select {
		case <-time.After(pause):
		case <-process.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// server is a gate's process.
type server struct {
	*child.Process
	endpoint wire.Endpoint
}

func (s *server) Conn() carrier.Conn { return &conn{endpoint: s.endpoint, host: s} }

func (s *server) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		s.Stop() // it may be stuck for every case
		return err
	case !s.Ended() && s.endpoint.Holds(ctx): // it has dropped only this request
		return err
	case s.Ending():
		return s.Err()
	case s.endpoint.Reach(ctx) != nil && ctx.Err() == nil: // a wrapper has outlived the gate
		s.Dismiss("stopped listening", "its command went on running")
		return s.Err()
	default:
		return err
	}
}
