// Package listen judges whatever signed requests arrive, and explains each as it does.
package listen

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gtp-conform/gtp-conform/internal/carrier"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/clients"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/target/client"
	"github.com/gtp-conform/gtp-conform/internal/version"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// maxRequests ends a session that has no count, since each request's result and nonce are kept.
const maxRequests = 10_000

// Options say how to judge, and when to stop. With no Count and no Command, that is when the context ends.
type Options struct {
	// Suites may judge a request, and the one that it fits best does. Each tests clients.
	Suites []*suite.Suite
	Given  suite.Given
	Scheme string
	Strict bool

	Count int
	// Command is run with the listener's URL in GTP_URL, and in place of {url}.
	Command string
	// Log is told the URL, and then about each request.
	Log io.Writer
}

// Run listens on a socket, and closes it. An error means that nothing could be judged, or less than was asked.
func Run(ctx context.Context, socket net.Listener, o Options) (*core.Report, error) {
	url, started := "http://"+socket.Addr().String(), time.Now()
	tool := o.Suites[0].ClientTool
	o.Given.Guessed = len(o.Suites) > 1
	if tool != "" {
		url += client.MCPPath
	}
	s := &session{Options: o, full: make(chan struct{}), report: &core.Report{
		Format: core.ReportFormat, Tool: version.String(), Target: cmp.Or(o.Command, "the requests to "+url), Carrier: core.Client,
		Started: started.UTC().Truncate(time.Second), Strict: o.Strict,
	}}
	s.observer = clients.Observer{Judge: s.judge, Given: o.Given, Scheme: o.Scheme}
	fmt.Fprintf(o.Log, "listening on %s\n", url)
	respond := func(a carrier.Arrival) client.Response { return s.respond(context.WithoutCancel(ctx), a) }
	stop := client.Listener{Tool: tool, Respond: respond}.Serve(socket)
	ended, err := s.wait(ctx, socket.Addr(), url)
	stop()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.report.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	s.report.Incomplete = ctx.Err() != nil && o.Command != ""
	switch arrived := len(s.report.Cases); {
	case err != nil:
		return nil, err
	case arrived == 0:
		return nil, &core.Unreachable{Err: errors.New("no request arrived"), Log: ended.log}
	case arrived < o.Count:
		s.report.Incomplete = true
		s.report.Notes = append(s.report.Notes, fmt.Sprintf("Only %d of %d requests arrived.", arrived, o.Count))
	case ended.status > 0:
		s.report.Notes = append(s.report.Notes, fmt.Sprintf("The command ended with exit status %d.", ended.status))
	}
	return s.report, nil
}

type session struct {
	Options
	// full is closed once enough requests have arrived.
	full chan struct{}

	mu       sync.Mutex
	observer clients.Observer
	// chosen is the suite of the request that is being judged.
	chosen *suite.Suite
	report *core.Report
	// closed is set once the report is the caller's. A handler may outlast the listener.
	closed bool
}

// ending is how a command ended.
type ending struct {
	status int
	log    string
}

// wait returns when the session is over, and any command has been stopped.
func (s *session) wait(ctx context.Context, address net.Addr, url string) (ending, error) {
	var process *child.Process
	var exited <-chan struct{}
	if s.Command != "" {
		command, err := child.Parse(strings.ReplaceAll(s.Command, "{url}", url), "")
		if err != nil {
			return ending{}, err
		}
		host, _, _ := net.SplitHostPort(address.String()) // a TCP address has a port
		env := client.WithoutProxy(host)
		env[client.URLVariable] = url
		if process, err = command.Start(env, nil); err != nil {
			return ending{}, err
		}
		_ = process.Stdin.Close()
		exited = process.Done()
		defer process.Stop()
	}
	select {
	case <-exited:
		return ending{process.State().ExitCode(), process.Log()}, nil
	case <-s.full:
	case <-ctx.Done():
	}
	return ending{}, nil
}

func (s *session) judge(ctx context.Context, c suite.Capture, g suite.Given) suite.Judgement {
	s.chosen = slices.MaxFunc(s.Suites, func(a, b *suite.Suite) int { return cmp.Compare(a.Fits(c, g), b.Fits(c, g)) })
	return s.chosen.Judge(ctx, c, g)
}

func (s *session) respond(ctx context.Context, a carrier.Arrival) client.Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := cmp.Or(s.Count, maxRequests)
	if s.closed || len(s.report.Cases) == limit {
		return client.Response{Status: http.StatusGone, Problem: "the listener is closing"}
	}
	s.chosen = s.Suites[0] // for what is not HTTP
	seen := s.observer.Observe(ctx, a)
	result := resultOf(s.chosen.Name, seen)
	s.record(result)
	fmt.Fprint(s.Log, describe(seen, result))
	if len(s.report.Cases) == limit {
		close(s.full)
	}
	if result.Outcome == core.Fail {
		return client.Response{Status: http.StatusUnauthorized, Problem: result.Cause}
	}
	return client.Response{}
}
