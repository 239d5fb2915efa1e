package target

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Listener is a command that serves HTTP on loopback, at the port that it is given in PORT.
type Listener struct {
	Command child.Command
	// Headers are added to every request.
	Headers []carrier.Header
	// Timeout is that of one exchange.
	Timeout time.Duration
}

// Launch tries a second port if something else takes the first between our choosing it and the server's binding it.
func (l Listener) Launch(ctx context.Context, env map[string]string) (*Listening, error) {
	server, err := l.launchOnce(ctx, env)
	if failed, ok := errors.AsType[*core.Unreachable](err); ok && strings.Contains(strings.ToLower(failed.Log), "address already in use") {
		return l.launchOnce(ctx, env)
	}
	return server, err
}

// launchOnce starts the server on a free port, and waits until it is ready.
func (l Listener) launchOnce(ctx context.Context, env map[string]string) (*Listening, error) {
	port, claim, err := claimPort()
	if err != nil {
		return nil, err
	}
	defer claim.Close() //nolint:errcheck // nothing was written to it
	env["PORT"] = port
	process, err := l.Command.Start(env, nil)
	if err != nil {
		return nil, err
	}
	endpoint, err := l.awaitListening(ctx, process, port)
	if err != nil {
		process.Stop()
		return nil, &core.Unreachable{
			Err: fmt.Errorf("%q %w", l.Command.Line, err), Log: process.Log(),
			Hint: "A server reads the file named in GTP_SUBSTRATE, listens on 127.0.0.1 at the port in PORT, and stays in the foreground.",
		}
	}
	// A port that is forwarded, as to a container, takes connections and hangs up until the server behind it listens.
	ctx, cancel := context.WithTimeout(ctx, l.Timeout)
	defer cancel()
	_ = poll(ctx, process, func() bool { return endpoint.Holds(ctx) }) // if it never does, the first case shows that
	return &Listening{Process: process, Endpoint: endpoint}, nil
}

// awaitListening tries both loopback addresses, since "localhost" may be either.
func (l Listener) awaitListening(ctx context.Context, process *child.Process, port string) (endpoint wire.Endpoint, err error) {
	limit := core.StartLimit(l.Timeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	listensOn := func(host string) bool {
		endpoint = wire.Endpoint{URL: &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}, Headers: l.Headers}
		err = endpoint.Reach(ctx)
		return err == nil || carrier.IsTrouble(err)
	}
	listens := poll(ctx, process, func() bool { return listensOn("127.0.0.1") || listensOn("::1") })
	switch {
	case carrier.IsTrouble(err):
		return endpoint, fmt.Errorf("could not be dialled: %w", err)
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

// Listening is the process of a [Listener].
type Listening struct {
	*child.Process
	Endpoint wire.Endpoint
}

// Explain returns the cause of an exchange's failure, or else err.
func (s *Listening) Explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		s.Stop() // it may be stuck for every case
		return err
	case !s.Ended() && s.Endpoint.Holds(ctx): // it has dropped only this request
		return err
	case s.Ending():
		return s.Err()
	case s.Endpoint.Reach(ctx) != nil && ctx.Err() == nil: // a wrapper has outlived the server
		s.StopAsCrashed("stopped listening", "its command went on running")
		return s.Err()
	default:
		return err
	}
}
