package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/cli/listen"
	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/internal/forge"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type listenFlags struct {
	listen.Options
	keys              []string
	suite, host, port string
	timeout           time.Duration
}

func listenCommand() *cobra.Command {
	var (
		f   listenFlags
		job publish.Job
	)
	cmd := &cobra.Command{
		Use:   "listen",
		Short: "Print a URL, and judge each signed request that arrives there",
		Long: `Listen needs no change to your client: point it at the URL that is printed.
Each request is explained as it arrives, and gets 200 or, with the reason, 401.
It ends with --run's command, after --count requests, or at Ctrl-C.

Exit 0: every request is sound. Exit 1: one is not. Exit 2: none could be judged, or too few came.`,
		Example: `  gtp-conform listen --key jwks.json
  gtp-conform listen --key jwks.json --run 'node agent.js {url}/search' --report junit:junit.xml
  gtp-conform listen --key public.pem --profile open-payments --port 8080 --count 3`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, "listen takes only flags: give a command in quotes, as in --run 'node agent.js {url}'")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.Log = cmd.OutOrStdout(); slices.ContainsFunc(job.Reports, goesToStdout) {
				f.Log = cmd.ErrOrStderr()
			}
			job.Inputs = append(inputsOf(cmd, nil, runner.Spec{Client: f.Command}), f.keys...)
			job.Run = func() (core.Results, error) { return f.listen(cmd) }
			job.NotRun = func(err error) core.Results { return notRun(cmd, cmp.Or(f.Command, "a client"), err) }
			return exitWith(job.Do())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.keys, "key", nil, "the client's public keys, in a `FILE`: PEM, a JWK or a JWK Set; repeatable")
	flags.StringVar(&f.suite, "suite", "", "the protocol, by the `NAME` of its suite (default: the one that each HTTP request shows)")
	addProfileFlag(flags, &f.Given.Settings.Profile)
	flags.Var(targetFlag{&f.Command}, "run", "run this `CMD` with the URL in $GTP_URL and in place of {url}, and end when it does")
	flags.IntVar(&f.Count, "count", 0, "end after `N` requests")
	flags.DurationVar(&f.timeout, "timeout", 0, "end after this `TIME`, such as 30s")
	flags.StringVar(&f.host, "host", "127.0.0.1", "the `ADDRESS` to listen on")
	flags.StringVar(&f.port, "port", "", "the `PORT` to listen on (default any free one)")
	flags.StringVar(&f.Scheme, "scheme", "http", "the `SCHEME` of the client's URL: https if a tunnel or a proxy ends TLS")
	flags.BoolVar(&f.Strict, "strict", false, "fail on warnings too")
	addReportFlag(cmd, &job.Reports)
	addDialectFlags(cmd, &f.Given.Settings)
	completeWith(cmd, "scheme", "https", "http")
	return cmd
}

func (f *listenFlags) listen(cmd *cobra.Command) (report *core.Report, err error) {
	switch {
	case f.Scheme != "https" && f.Scheme != "http":
		return nil, fmt.Errorf("--scheme is https or http, not %q", f.Scheme)
	case f.Count < 0 || f.timeout < 0:
		return nil, errors.New("--count and --timeout cannot be negative")
	}
	if err := cmp.Or(f.Given.Settings.Validate(), f.chooseSuites()); err != nil {
		return nil, err
	}
	if f.Given.Keys, err = forge.LoadKeys(f.keys); err != nil {
		return nil, err
	}
	socket, err := net.Listen("tcp", net.JoinHostPort(cmp.Or(f.host, "127.0.0.1"), f.port))
	if err != nil {
		return nil, err
	}
	ctx := cmd.Context()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	if report, err = listen.Run(ctx, socket, f.Options); err == nil {
		report.Command = repeatLine(cmd)
	}
	return report, err
}

func goesToStdout(report string) bool {
	return strings.HasSuffix(report, ":-") || strings.HasSuffix(report, ":/dev/stdout")
}

// chooseSuites takes the suite that is named, or else all whose clients sign HTTP requests.
func (f *listenFlags) chooseSuites() error {
	if f.suite+f.Given.Settings.Profile == "" {
		f.Suites = slices.DeleteFunc(runner.Suites(), func(s *suite.Suite) bool { return s.Parts[core.Client] == nil || s.ClientTool != "" })
		return nil
	}
	s, err := runner.ChooseSuite(f.suite, f.Given.Settings.Profile)
	if err == nil && s.Parts[core.Client] == nil {
		err = fmt.Errorf("the suite %s judges no client", s.Name)
	}
	f.Suites = []*suite.Suite{s}
	return err
}
