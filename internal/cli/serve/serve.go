// Package serve runs the reference as a gate or an MCP server, in front of an
// application that only answers and writes the witness.
//
// [Gate] and [MCP] read a set-up, and return the server for the suite that it
// names. [HTTP] serves a handler with limits that are fit for a real network.
package serve

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reference/replay"
	"github.com/gtp-conform/gtp-conform/reference/replay/redisstore"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

// Config is what a server is told.
type Config struct {
	// Suite chooses the protocol. If empty, it is the one that the set-up names, or else the first.
	Suite string
	// Substrate is the path of the set-up.
	Substrate string
	// Witness, if set, is the path of a file that the application appends a line to when it runs.
	Witness string
	// Exposed is true when the server listens beyond loopback. It must then refuse published keys and a frozen clock.
	Exposed bool
	// Redis, if set, is the URL of the nonce store. RedisIsNew skips its quarantine on first use.
	Redis      string
	RedisIsNew bool
	Settings   core.Settings
}

// Gate returns the reference gate of one of the suites.
func Gate(ctx context.Context, suites []*suite.Suite, c Config) (http.Handler, error) {
	s, server, err := c.choose(ctx, suites, func(s *suite.Suite) bool { return s.Gate != nil })
	if err != nil {
		return nil, err
	}
	return s.Gate(server)
}

// MCP returns the reference MCP server of one of the suites.
func MCP(ctx context.Context, suites []*suite.Suite, c Config) (*mcp.Server, error) {
	s, server, err := c.choose(ctx, suites, func(s *suite.Suite) bool { return s.MCP != nil })
	if err != nil {
		return nil, err
	}
	made, err := s.MCP(server)
	if err != nil {
		return nil, err
	}
	return made.(*mcp.Server), nil
}

// MCPOverHTTP returns the reference MCP server on streamable HTTP. It keeps no sessions, so clients cannot fill its memory.
func MCPOverHTTP(ctx context.Context, suites []*suite.Suite, c Config) (http.Handler, error) {
	server, err := MCP(ctx, suites, c)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// It serves no web page, so no origin is its own. To compare Origin with Host would let in a page that has rebound its name.
		if r.Header.Values("Origin") != nil {
			http.Error(w, "web pages may not call this server", http.StatusForbidden)
			return
		}
		handler.ServeHTTP(w, r)
	}), err
}

// choose returns the suite to serve, among those that have such a server, and what to make the server from.
func (c Config) choose(ctx context.Context, suites []*suite.Suite, serves func(*suite.Suite) bool) (*suite.Suite, suite.Server, error) {
	suites = slices.DeleteFunc(slices.Clone(suites), func(s *suite.Suite) bool { return !serves(s) })
	names := suite.Names(suites)
	if c.Suite == "" {
		var named struct{ Suite string }
		text, _ := textfile.Read(c.Substrate) // the server that is chosen reports a bad file
		_ = json.Unmarshal(text, &named)
		c.Suite = cmp.Or(named.Suite, names[0])
	}
	at := slices.Index(names, c.Suite)
	if at < 0 {
		return nil, suite.Server{}, fmt.Errorf("there is no such server for the suite %q: choose from %s", c.Suite, strings.Join(names, ", "))
	}
	if c.Substrate == "" {
		return nil, suite.Server{}, errors.New("there is no substrate: give --substrate or GTP_SUBSTRATE; `gtp-conform fixtures DIR` writes one")
	}
	nonces := func(protocol string, horizon time.Duration) (replay.Store, error) {
		if c.Redis == "" {
			return replay.NewMemory(0), nil
		}
		return redisstore.Open(ctx, c.Redis, redisstore.Options{Namespace: protocol, Horizon: horizon, FirstUse: c.RedisIsNew})
	}
	ran, err := c.witness()
	return suites[at], suite.Server{Setup: c.Substrate, Exposed: c.Exposed, Settings: c.Settings, Nonces: nonces, Ran: ran}, err
}

// witness returns the function that notes one run of the application.
func (c Config) witness() (func(), error) {
	if c.Witness == "" {
		return func() {}, nil
	}
	file, err := os.OpenFile(c.Witness, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return func() { _, _ = file.WriteString("ran\n") }, err // a lost line only makes the runner look closer
}

// HTTP serves until ctx ends, and then lets requests in flight finish.
func HTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	// The limits keep slow and greedy clients from holding memory.
	server := &http.Server{
		Handler: handler, MaxHeaderBytes: 64 << 10, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		return server.Close()
	}
	return nil
}
