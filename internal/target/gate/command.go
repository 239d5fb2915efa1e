package gate

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/internal/wire"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Command is a gate that the runner starts, once for each set-up, with GTP_SUBSTRATE, GTP_WITNESS and PORT.
type Command struct {
	Command child.Command
	// Timeout is that of one exchange.
	Timeout time.Duration
	// Headers are added to every request.
	Headers []core.Header

	child.Scratch
}

// Start implements [core.Target].
func (c *Command) Start(context.Context) (core.Info, error) {
	return core.Info{Name: c.Command.Line, Carrier: core.Gate}, nil
}

// Open implements [core.Target].
func (c *Command) Open(_ context.Context, setup core.Setup) (core.Instance, error) {
	env, err := c.Files(setup)
	if err != nil {
		return nil, err
	}
	in := &started{witness: env[child.WitnessVariable]}
	in.Launch = func(ctx context.Context) (*server, error) {
		s, err := c.launch(ctx, env)
		// Something else may take the port between our choosing it and the gate's binding it.
		if err != nil && s != nil && strings.Contains(strings.ToLower(s.Log()), "address already in use") {
			return c.launch(ctx, env)
		}
		return s, err
	}
	c.OnClose(in.Stop)
	return in, nil
}

type server struct {
	*child.Process
	endpoint wire.Endpoint
}

type started struct {
	child.Keeper[*server]
	witness string
}

func (s *started) Witness() string { return s.witness }

func (s *started) Begin(ctx context.Context) (core.Conn, error) {
	server, err := s.Get(ctx)
	if err != nil {
		return nil, err
	}
	return &conn{endpoint: server.endpoint, process: server.Process}, nil
}

// launch starts the gate on a free port, and waits until it listens.
func (c *Command) launch(ctx context.Context, files map[string]string) (*server, error) {
	port, claim, err := claimPort()
	if err != nil {
		return nil, err
	}
	defer func() { _ = claim.Close() }() // nothing was written to it
	env := maps.Clone(files)
	env["PORT"] = port
	process, err := c.Command.Start(env, nil, nil)
	if err != nil {
		return nil, err
	}
	s, limit := &server{Process: process}, child.StartLimit(c.Timeout)
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for pause := time.Millisecond; ; pause = min(pause+time.Millisecond, 25*time.Millisecond) {
		for _, host := range []string{"127.0.0.1", "::1"} {
			s.endpoint = wire.Endpoint{URL: &url.URL{Scheme: "http", Host: net.JoinHostPort(host, port)}, Headers: c.Headers}
			if s.endpoint.Reach(ctx) == nil {
				return s, nil
			}
		}
		select {
		case <-time.After(pause):
			continue
		case <-process.Done():
			err = fmt.Errorf("%q ended before it listened: %v", c.Command.Line, process.State())
		case <-ctx.Done():
			err = fmt.Errorf("%q did not listen within %v", c.Command.Line, limit)
		}
		process.Stop()
		return s, &core.Unreachable{
			Err: err, Log: process.Log(),
			Hint: "A gate reads the file named in GTP_SUBSTRATE and listens on 127.0.0.1 at the port in PORT. --timeout gives it longer.",
		}
	}
}

// claimTries bounds the search for a port that no other launch has claimed.
const claimTries = 20

// claimPort chooses a free TCP port, and holds the UDP port of that number until the claim is closed.
// Without it, another run could choose the same port while a gate is slow to start, and one run would test the other's gate.
func claimPort() (port string, claim io.Closer, err error) {
	for range claimTries {
		var listener net.Listener
		if listener, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			break
		}
		address := listener.Addr().String()
		claim, err = net.ListenPacket("udp", address)
		_ = listener.Close() // nothing was written to it
		if err == nil {
			_, port, _ = net.SplitHostPort(address)
			return port, claim, nil
		}
	}
	return "", nil, fmt.Errorf("choosing a port for the gate: %w", err)
}
