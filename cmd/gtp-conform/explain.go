package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/child"
	"github.com/gtp-conform/gtp-conform/internal/explain"
	"github.com/gtp-conform/gtp-conform/reference/gtp"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type explainFlags struct {
	explain.Options
	substrate, fixtures, body, carrier string
	keys, cases                        []string
	baseOnly                           bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	cmd := &cobra.Command{
		Use:   "explain [FILE|CASE]",
		Short: "Show a message's signature base, its checks in order, and why it fails",
		Long: `Explain reads a FILE, or stdin, that holds one of:
  a GTP envelope, bare or as a hook's stdin
  an MCP call: its params, or the whole JSON-RPC request
  a raw HTTP request, signed by GTP or RFC 9421, or an RFC 9421 response

When the signature fails, it names the mistake under which it verifies. From
another implementation's MCP call it derives the flags to test that one with.
Given the id of a CASE, it shows the scenario, the bytes and the wanted answers.

Exit 0: nothing is wrong. Exit 1: refused or held. Exit 2: it could not be judged.`,
		Example: `  gtp-conform explain ` + runner.Suites()[0].PlainestID + `
  gtp-conform explain turn.json --substrate substrate.json
  gtp-conform explain call.json --key their-key.pem
  gtp-conform explain request.http --key jwks.json
  gtp-conform explain turn.json --base | cmp - my-base.txt`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeCases,
		RunE: func(cmd *cobra.Command, args []string) error {
			e, err := f.explain(cmd, cmp.Or(strings.Join(args, ""), "-"))
			if err != nil {
				return err
			}
			if f.baseOnly {
				return printBase(cmd, e.Base)
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), e); err != nil {
				return err
			}
			return map[explain.Outcome]exitCode{explain.Stopped: 1, explain.Unjudged: couldNotRun}[e.Outcome]
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.substrate, "substrate", "", "judge a GTP turn against this `FILE` (default $GTP_SUBSTRATE)")
	flags.StringVar(&f.fixtures, "fixtures", "", "judge it against the substrate in the `DIR` that the fixtures command wrote")
	flags.StringArrayVar(&f.keys, "key", nil, "check the signature with this `FILE`: PEM, a JWK or a JWK Set; repeatable")
	flags.StringVar(&f.body, "body", "", "the `FILE` that holds the body, if it was captured apart")
	flags.Var(&timeFlag{&f.At}, "at", "judge at this `TIME`, in Unix seconds or RFC 3339 (default now)")
	flags.StringVar(&f.Scheme, "scheme", "https", "the `SCHEME` that an RFC 9421 request was sent over")
	flags.BoolVar(&f.baseOnly, "base", false, "print only the signature base, byte for byte")
	flags.StringVar(&f.carrier, "as", "", "show a case as it is sent to a `CARRIER`: adapter, hook, gate or mcp")
	flags.StringArrayVar(&f.cases, "cases", nil, "look for the case in the .feature or .json files at `PATH`")
	addDialectFlags(flags, &f.Dialect)
	cmd.MarkFlagsMutuallyExclusive("substrate", "fixtures")
	completeWith(cmd, "as", string(core.Adapter), string(core.Hook), string(core.Gate), string(core.MCP))
	completeWith(cmd, "scheme", "https", "http")
	return cmd
}

func (f *explainFlags) explain(cmd *cobra.Command, subject string) (*explain.Explanation, error) {
	if _, err := os.Stat(subject); err != nil && suiteOfID(subject) != nil {
		return f.explainCase(cmd, subject)
	}
	if subject == "-" && isTerminal(os.Stdin) {
		return nil, errors.New("name a file or a case id, or pipe a message in\nSee `gtp-conform explain --help`")
	}
	text, err := readText(cmd, subject)
	if err = cmp.Or(err, f.readOptions(cmd)); err != nil {
		return nil, err
	}
	e, err := explain.Capture(cmd.Context(), text, f.Options)
	if subject == "-" {
		subject = "stdin"
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", subject, err)
	}
	return e, nil
}

func (f *explainFlags) readOptions(cmd *cobra.Command) (err error) {
	if f.Scheme != "https" && f.Scheme != "http" {
		return fmt.Errorf("--scheme is https or http, not %q", f.Scheme)
	}
	if f.fixtures != "" {
		f.substrate = filepath.Join(f.fixtures, "substrate.json")
	}
	if path := cmp.Or(f.substrate, os.Getenv(child.SubstrateVariable)); path != "" {
		substrate, err := gtp.LoadSubstrate(path)
		if err != nil {
			return err
		}
		f.Substrate = &substrate
	}
	for _, path := range f.keys {
		text, err := readText(cmd, path)
		if err != nil {
			return err
		}
		keys, err := explain.ParseKeys(path, text)
		if err != nil {
			return err
		}
		f.Keys = append(f.Keys, keys...)
	}
	if f.body != "" {
		f.Body, err = readBytes(cmd, f.body)
	}
	return cmp.Or(err, f.Dialect.Validate())
}

func (f *explainFlags) explainCase(cmd *cobra.Command, id string) (*explain.Explanation, error) {
	selections, err := runner.Select(runner.Filter{Suites: []string{suiteOfID(id).Name}, IDs: []string{id}, Paths: f.cases}, nil)
	if err != nil {
		return nil, err
	}
	cases := selections[0].Cases
	if len(cases) > 1 {
		return nil, fmt.Errorf("%q matches %d cases, such as %s: name one of those that `gtp-conform list --case` prints", id, len(cases), cases[0].ID)
	}
	return explain.Case(cmd.Context(), selections[0].Suite, cases[0], core.Carrier(f.carrier), core.Settings{GTP: f.Dialect})
}

// suiteOfID returns the suite that a case id starts with, or nil.
func suiteOfID(id string) *core.Suite {
	name, _, hasSlash := strings.Cut(id, "/")
	if suite, err := runner.FindSuite(name); hasSlash && err == nil {
		return suite
	}
	return nil
}

// completeCases offers a suite's case ids once its name and a slash are typed, and files until then.
func completeCases(_ *cobra.Command, _ []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
	suite := suiteOfID(typed)
	if suite == nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	cases, _ := runner.Cases(suite) // the shell has no way to show an error
	for _, c := range cases {
		ids = append(ids, c.ID)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, typed) }), cobra.ShellCompDirectiveNoFileComp
}

// printBase writes the exact bytes, unless a terminal would act on them.
func printBase(cmd *cobra.Command, base []byte) error {
	if base == nil {
		return errors.New("it has no signature base; explain it without --base to see why")
	}
	if !isTerminal(os.Stdout) {
		_, err := cmd.OutOrStdout().Write(base)
		return err
	}
	for line := range strings.SplitSeq(string(base), "\n") {
		fmt.Fprintln(cmd.OutOrStdout(), reports.Clean(line))
	}
	return nil
}
