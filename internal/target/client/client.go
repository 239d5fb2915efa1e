// Package client tests a command that signs a request and sends it.
//
// The command is run once for each message, with GTP_METHOD, GTP_URL, GTP_KEY and the
// body on stdin. The URL is on a [Listener] of that run's own, and the reply is all that arrives there.
package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/text/plainjson"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

const (
	// URLVariable tells a client where to send its request.
	URLVariable = "GTP_URL"
	// MCPPath is the path at which an MCP client is told to call.
	MCPPath = "/mcp"

	loopback = "127.0.0.1"
	// maxArrivals is above the 20 redirects that fetch follows. No case invites more than three requests.
	maxArrivals = 32
	// maxCopies bounds what a case file can ask for.
	maxCopies = 16

	contract = "A client sends one request, by $GTP_METHOD to $GTP_URL with stdin as its body, signed with the JWK in the file $GTP_KEY. " +
		"Then it exits."
)

// Command returns a client. Its first run has [core.StartLimit], as it may have to be compiled.
func Command(command child.Command, timeout time.Duration) carrier.Target {
	return &client{command: command, timeout: timeout}
}

type client struct {
	command child.Command
	timeout time.Duration

	certificate certificate
	child.Scratch
}

func (c *client) Start(context.Context) (_ carrier.Info, err error) {
	c.certificate, err = newCertificate(&c.Scratch)
	return carrier.Info{Name: c.command.Line, Carrier: core.Client, SilenceHint: contract}, err
}

// Open makes sure that the client sends anything at all, since it may decline any one request.
func (c *client) Open(ctx context.Context, setup carrier.Setup) (_ carrier.Instance, err error) {
	in := instance{client: c}
	if in.setup, err = plainjson.Decode[carrier.ClientSetup](setup.Text); err != nil {
		return nil, err
	}
	if in.keyFile, err = c.File("key.json", in.setup.Key); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, core.StartLimit(c.timeout))
	defer cancel()
	var reply carrier.Reply
	for _, run := range []carrier.ClientRun{
		{Method: http.MethodGet, Path: "/items"}, {Method: http.MethodPost, Path: "/items", Body: `{"n":1}`},
	} {
		switch reply, err = in.Send(ctx, carrier.Message{Client: &run}); {
		case errors.Is(err, context.DeadlineExceeded):
			err = fmt.Errorf("the client had not exited after %v; --timeout raises that", core.StartLimit(c.timeout))
			return nil, &core.Unreachable{Err: err, Log: reply.Log, Hint: contract}
		case err != nil || reply.Arrivals != nil:
			return in, err
		}
	}
	err = fmt.Errorf("the client sent nothing, and ended with exit status %d", reply.Status)
	return nil, &core.Unreachable{Err: err, Log: reply.Log, Hint: contract}
}

type instance struct {
	*client
	setup   carrier.ClientSetup
	keyFile string
}

func (in instance) Begin(context.Context) (carrier.Conn, error) { return in, nil }

func (instance) End() {}

func (in instance) Send(ctx context.Context, m carrier.Message) (reply carrier.Reply, err error) {
	if m.Client == nil {
		return reply, carrier.Cannot("it is not for a client")
	}
	run := *m.Client
	if in.setup.Tool != "" {
		run.Method, run.Path = http.MethodPost, MCPPath
	}
	s, env := &site{run: run, tool: in.setup.Tool}, WithoutProxy(loopback)
	defer s.close()
	if run.TLS {
		s.tls = in.certificate.config
		maps.Copy(env, in.certificate.env)
	}
	if err := s.open(); err != nil {
		return reply, err
	}
	maps.Copy(env, in.setup.Env)
	env["GTP_METHOD"], env[URLVariable], env["GTP_KEY"], env["GTP_TOOL"] = run.Method, s.url, in.keyFile, s.tool

	var copies errgroup.Group
	for range min(run.Copies, maxCopies) {
		copies.Go(func() error {
			_, err := in.runOnce(ctx, env, run.Body)
			return err
		})
	}
	reply, err = in.runOnce(ctx, env, run.Body)
	err = cmp.Or(copies.Wait(), err)
	reply.Arrivals = s.close()
	return reply, err
}

// WithoutProxy returns the variables that keep a client from sending to a host through the user's proxy.
func WithoutProxy(host string) map[string]string {
	hosts := strings.TrimPrefix(cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))+","+host, ",")
	if strings.HasPrefix(hosts, "*,") {
		hosts = "*"
	}
	return map[string]string{"no_proxy": hosts, "NO_PROXY": hosts}
}

func (in instance) runOnce(ctx context.Context, env map[string]string, body string) (carrier.Reply, error) {
	process, err := in.command.Start(env, nil)
	if err != nil {
		return carrier.Reply{}, err
	}
	defer context.AfterFunc(ctx, process.Stop)()
	_, _ = io.WriteString(process.Stdin, body) // a client need not read it
	_ = process.Stdin.Close()
	<-process.Done()
	return carrier.Reply{Status: process.State().ExitCode(), Log: process.Log()}, ctx.Err()
}
