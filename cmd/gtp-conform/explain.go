package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/cli/explain"
	"github.com/gtp-conform/gtp-conform/internal/cli/publish"
	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/target/child"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/reports"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

type explainFlags struct {
	explain.Options
	files    explain.Files
	suite    string
	carrier  string
	cases    []string
	baseOnly bool
}

func explainCommand() *cobra.Command {
	var f explainFlags
	var protocols, documents []string
	for _, s := range runner.Suites() {
		if s.Judge != nil {
			protocols = append(protocols, s.Protocol)
		}
		if s.Documents != "" {
			documents = append(documents, s.Documents)
		}
	}
	cmd := &cobra.Command{
		Use:   "explain [FILE|CASE]",
		Short: "Show a message's signature base, its checks in order, and why it fails",
		Long: `Explain reads a FILE, or stdin, that holds one of:
  an HTTP request or response, signed by ` + strings.Join(slices.Compact(protocols), " or ") + `
  its headers alone, as a log, a program or a browser prints them
  a curl command, a fetch call, what curl -v printed, or a HAR file
  ` + strings.Join(documents, "\n  ") + `

When the signature fails, it names the mistake under which it verifies. From
another implementation's MCP call it derives the flags to test that one with.
Given the id of a CASE, it shows the scenario, the bytes and the wanted answers.

Exit 0: nothing is wrong. Exit 1: refused or held. Exit 2: it could not be judged.`,
		Example: `  gtp-conform explain ` + runner.Suites()[0].PlainestID + `
  gtp-conform explain turn.json --substrate substrate.json
  gtp-conform explain call.json --key their-key.pem
  gtp-conform explain request.http --key jwks.json
  gtp-conform explain turn.json --base | cmp - my-base.txt`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && !publish.IsTerminal(os.Stdin) {
				return nil
			}
			return oneArgument("file or case id, or pipe a message in")(cmd, args)
		},
		ValidArgsFunction: completeCases,
		PreRunE:           func(cmd *cobra.Command, _ []string) error { return conflict(cmd, [2]string{"substrate", "fixtures"}) },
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
			return exitCode(e.Outcome)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.files.Substrate, "substrate", "", "judge it against the substrate in this `FILE` (default $GTP_SUBSTRATE)")
	flags.StringVar(&f.files.Fixtures, "fixtures", "", "judge it against the substrate in the `DIR` that the fixtures command wrote")
	flags.StringArrayVar(&f.files.Keys, "key", nil, "check the signature with this `FILE`: PEM, a JWK or a JWK Set; repeatable")
	flags.StringVar(&f.suite, "suite", "", "judge it by the suite with this `NAME` (default the one that it fits)")
	addProfileFlag(flags, &f.Settings.Profile)
	flags.StringVar(&f.files.Body, "body", "", "the `FILE` that holds the body, if it was captured apart")
	flags.Var(timeFlag{&f.At}, "at", "judge at this `TIME`, in Unix seconds or RFC 3339 (default now)")
	flags.StringVar(&f.Scheme, "scheme", "", "the `SCHEME` that a request was sent over (default that of its URL, or https)")
	flags.BoolVar(&f.baseOnly, "base", false, "print only the signature base, byte for byte")
	flags.StringVar(&f.carrier, "as", "", "show a case as it is sent to a `CARRIER`: adapter, hook, gate or mcp")
	flags.StringArrayVar(&f.cases, "cases", nil, "look for the case in the .feature or .json files at `PATH`")
	addDialectFlags(cmd, &f.Settings)
	completeWith(cmd, "as", string(core.Adapter), string(core.Hook), string(core.Gate), string(core.MCP))
	completeWith(cmd, "scheme", "https", "http")
	return cmd
}

func (f *explainFlags) explain(cmd *cobra.Command, subject string) (*explain.Explanation, error) {
	if _, err := os.Stat(subject); err != nil && suiteOfID(subject) != nil {
		return f.explainCase(cmd, subject)
	}
	text, err := textfile.ReadInput(subject)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is neither a file nor a case id; `gtp-conform list` prints the ids", subject)
	}
	if err != nil {
		return nil, err
	}
	if f.Scheme != "" && f.Scheme != "https" && f.Scheme != "http" {
		return nil, fmt.Errorf("--scheme is https or http, not %q", f.Scheme)
	}
	f.files.Substrate = cmp.Or(f.files.Substrate, os.Getenv(child.SubstrateVariable))
	if err := cmp.Or(f.Settings.Validate(), f.chooseSuites(), f.Load(f.files)); err != nil {
		return nil, err
	}
	e, err := explain.Capture(cmd.Context(), text, f.Options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", textfile.InputName(subject), err)
	}
	return e, nil
}

func (f *explainFlags) chooseSuites() error {
	f.Suites = runner.Suites()
	f.files.SetupFile = f.Suites[0].SetupName()
	if f.suite == "" {
		return nil
	}
	chosen, err := runner.FindSuite(f.suite)
	if err == nil && chosen.Judge == nil {
		err = fmt.Errorf("the suite %s explains its cases, but no captured message", chosen.Name)
	}
	f.Suites = []*suite.Suite{chosen}
	return err
}

func (f *explainFlags) explainCase(cmd *cobra.Command, id string) (*explain.Explanation, error) {
	selections, err := runner.Select(runner.Filter{Suites: []string{suiteOfID(id).Name}, IDs: []string{id}, Paths: f.cases, Profile: f.Settings.Profile}, nil)
	if err != nil {
		return nil, err
	}
	cases := selections[0].Cases
	if len(cases) > 1 {
		return nil, fmt.Errorf("%q matches %d cases, such as %s: name one of those that `gtp-conform list --case` prints",
			id, len(cases), cases[0].ID)
	}
	return explain.Case(cmd.Context(), selections[0].Suite, cases[0], core.Carrier(f.carrier), f.Settings)
}

// suiteOfID returns the suite that a case id starts with, or nil.
func suiteOfID(id string) *suite.Suite {
	name, _, hasSlash := strings.Cut(id, "/")
	if suite, err := runner.FindSuite(name); hasSlash && err == nil {
		return suite
	}
	return nil
}

// completeCases offers a suite's case ids once its name and a slash are typed, and files until then.
func completeCases(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if suiteOfID(typed) == nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return completeListed("cases", 0)(cmd, args, typed)
}

// printBase writes the exact bytes, unless a terminal would act on them.
func printBase(cmd *cobra.Command, base []byte) error {
	if base == nil {
		return errors.New("it has no signature base; explain it without --base to see why")
	}
	if !publish.IsTerminal(os.Stdout) {
		_, err := cmd.OutOrStdout().Write(base)
		return err
	}
	for line := range strings.SplitSeq(string(base), "\n") {
		fmt.Fprintln(cmd.OutOrStdout(), reports.Clean(line))
	}
	return nil
}
