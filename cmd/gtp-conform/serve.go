package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/gtp-conform/gtp-conform/internal/suite"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/cli/serve"
	"github.com/gtp-conform/gtp-conform/internal/target/adapter"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/runner"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the reference as a gate, an MCP server or an adapter",
		Example: `  gtp-conform serve gate --substrate fixtures/substrate.json --port 8080`,
		Args:    needsSubcommand,
		RunE:    func(*cobra.Command, []string) error { return errors.New("serve what? Choose gate, mcp or adapter") },
	}
	cmd.AddCommand(serveGateCommand(), serveMCPCommand(), serveAdapterCommand())
	return cmd
}

// server holds the flags that both kinds of server take.
type server struct {
	serve.Config
	host, port string
}

func (s *server) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&s.Suite, "suite", "",
		"the protocol, by the `NAME` of its suite (default: the one that the substrate names, or "+suiteNames()[0]+")")
	flags.StringVar(&s.Substrate, "substrate", "", "the `FILE` of what to trust (default $GTP_SUBSTRATE)")
	flags.StringVar(&s.host, "host", "127.0.0.1", "the `ADDRESS` to listen on")
	flags.StringVar(&s.port, "port", "", "the `PORT` to listen on (default $PORT, or 8080)")
	flags.StringVar(&s.Redis, "redis", "", "keep nonces in the Redis at `URL`, shared with other gates (default $GTP_REDIS)")
	flags.BoolVar(&s.RedisIsNew, "redis-is-new", false, "no gate has used this Redis before, so skip the quarantine; give it once only")
	addDialectFlags(cmd, &s.Settings)
	cmd.PreRun = func(*cobra.Command, []string) {
		s.Substrate = cmp.Or(s.Substrate, os.Getenv(child.SubstrateVariable))
		s.Witness = os.Getenv(child.WitnessVariable)
		s.Redis = cmp.Or(s.Redis, os.Getenv("GTP_REDIS"))
		s.port = cmp.Or(s.port, os.Getenv("PORT"), "8080")
	}
}

// listen serves the handler that open makes. It listens only once that is ready, since a caller takes an open port to mean so.
func (s *server) listen(cmd *cobra.Command, path string, open func(context.Context, []*suite.Suite, serve.Config) (http.Handler, error)) error {
	address, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(s.host, s.port))
	if err != nil {
		return fmt.Errorf("cannot listen on the host %q and the port %q: %w", s.host, s.port, err)
	}
	s.Exposed = !address.IP.IsLoopback()
	handler, err := open(cmd.Context(), runner.Suites(), s.Config)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "listening on http://%s%s\n", listener.Addr(), path)
	return serve.HTTP(cmd.Context(), listener, handler)
}

func serveGateCommand() *cobra.Command {
	var s server
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Guard an application that answers every request with its verdict",
		Example: `  gtp-conform serve gate --substrate fixtures/substrate.json --port 8080
  gtp-conform run --gate 'gtp-conform serve gate' --with body`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.Settings.Profile != "" {
				under, err := runner.ChooseSuite(s.Suite, s.Settings.Profile)
				if err != nil {
					return err
				}
				s.Suite = under.Name
			}
			return s.listen(cmd, "", serve.Gate)
		},
	}
	s.addFlags(cmd)
	addProfileFlag(cmd.Flags(), &s.Settings.Profile)
	return cmd
}

func serveMCPCommand() *cobra.Command {
	var s server
	var overHTTP bool
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Guard an MCP server whose tools echo their arguments",
		Example: `  gtp-conform run --mcp 'gtp-conform serve mcp'
  gtp-conform run --mcp-http 'gtp-conform serve mcp --http'
  gtp-conform serve mcp --http --substrate fixtures/substrate.json --port 8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if overHTTP || cmd.Flags().Changed("port") || cmd.Flags().Changed("host") {
				return s.listen(cmd, "/mcp", serve.MCPOverHTTP)
			}
			server, err := serve.MCP(cmd.Context(), runner.Suites(), s.Config)
			if err == nil {
				err = server.Run(cmd.Context(), &mcp.StdioTransport{})
			}
			if cmd.Context().Err() != nil {
				return nil //nolint:nilerr // being told to stop is no failure
			}
			return err
		},
	}
	s.addFlags(cmd)
	cmd.Flags().BoolVar(&overHTTP, "http", false, "serve streamable HTTP at /mcp rather than stdio")
	return cmd
}

func serveAdapterCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "adapter",
		Short:   "Answer the adapter protocol on stdin and stdout, for every suite",
		Example: `  gtp-conform run --adapter 'gtp-conform serve adapter'`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A read of stdin cannot be interrupted, so on a signal it is left behind.
			done := make(chan error, 1)
			go func() {
				done <- adapter.Serve(cmd.Context(), runner.ReferenceName, runner.ReferenceLibrary(), cmd.InOrStdin(), cmd.OutOrStdout())
			}()
			select {
			case err := <-done:
				return err
			case <-cmd.Context().Done():
				return nil
			}
		},
	}
}
