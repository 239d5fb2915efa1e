package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	"github.com/gtp-conform/gtp-conform/internal/text/textfile"
	"github.com/gtp-conform/gtp-conform/runner"
	"github.com/gtp-conform/gtp-conform/runner/core"
)

func signCommand() *cobra.Command {
	var (
		m          suite.ToSign
		body, json string
	)
	// The first suite signs, unless there is a profile.
	first := runner.Suites()[0]
	usual, profiled := first.Signer(), runner.WithProfiles().Signer()
	common := pflag.NewFlagSet("sign", pflag.ContinueOnError)
	cmd := &cobra.Command{
		Use:     "sign " + usual.Args,
		Short:   "Sign " + usual.Signs + " or " + profiled.Signs + ", or make a key",
		Long:    usual.Help + "\n\n" + profiled.Help,
		Example: usual.Examples + "\n" + profiled.Examples,
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			names := strings.Fields(usual.Args)
			return usual.Choices[names[min(len(args), len(names)-1)]], cobra.ShellCompDirectiveNoFileComp
		},
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			return conflict(cmd, slices.Concat([][2]string{{"fixtures", "key"}, {"body", "json"}}, usual.Conflicts)...)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			flags, signer := cmd.Flags(), usual
			if m.Settings.Profile != "" {
				signer = profiled
				flags.Visit(func(flag *pflag.Flag) {
					if common.Lookup(flag.Name) == nil {
						err = fmt.Errorf("--%s is for %s, and cannot be given with --profile", flag.Name, first.Protocol)
					}
				})
			}
			m.Args, m.Log, m.Curl, m.JSON = args, cmd.ErrOrStderr(), flags.Changed("curl"), flags.Changed("json")
			m.Keys = func() (*core.Keys, error) { return fixtures.Read(m.Fixtures, runner.Suites(), core.Deployment{}) }
			if err == nil && (m.JSON || flags.Changed("body")) {
				m.Body, err = readBody(cmp.Or(json, body), m.JSON)
			}
			if err != nil {
				return err
			}
			text, err := signer.Sign(m)
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	common.SortFlags = false
	common.StringVar(&m.Fixtures, "fixtures", "", "take the key and the substrate from the `DIR` that the fixtures command wrote")
	common.StringVar(&m.KeyFile, "key", "", "sign with the private key in this PEM `FILE`: Ed25519, or one that a profile takes")
	common.StringVar(&m.KeyID, "keyid", "", "the key's `ID` (default ed25519:DRIVER)")
	common.StringArrayVar(&m.Fields, "field", nil, "add or replace a field, as `'NAME: VALUE'`; repeatable")
	common.StringVar(&m.Method, "method", "", "the `METHOD` (default POST)")
	common.StringVar(&m.Path, "path", "", "the `PATH`, with any query (default /api/turn, or that of the URL)")
	common.StringVar(&body, "body", "", "a body, hashed as it is: `TEXT`, @FILE or @- for stdin")
	common.StringVar(&json, "json", "", "a JSON body or a call's arguments, hashed in canonical form: `TEXT`, @FILE or @-")
	common.StringVar(&m.URL, "curl", "", "print a curl command that sends it to `URL`")
	common.Var(timeFlag{&m.At}, "created", "the `TIME` of signing, in Unix seconds or RFC 3339 (default now)")
	addProfileFlag(common, &m.Settings.Profile)
	addKeysAtFlag(common, &m.Settings.KeysAt)
	cmd.Flags().AddFlagSet(common)
	cmd.Flags().AddFlagSet(usual.Flags)
	addDialectFlags(cmd, &m.Settings)
	usual.Flags.VisitAll(func(flag *pflag.Flag) {
		if choices := usual.Choices[flag.Name]; choices != nil {
			completeWith(cmd, flag.Name, choices...)
		}
	})
	return cmd
}

// readBody takes a body as curl does: the text itself, @FILE, or @- for stdin.
func readBody(given string, isJSON bool) (body []byte, err error) {
	path, isFile := strings.CutPrefix(given, "@")
	switch {
	case !isFile:
		body = []byte(given)
	case isJSON:
		body, err = textfile.ReadInput(path)
	default:
		body, err = textfile.ReadExact(path)
	}
	if err == nil && isJSON && len(body) == 0 {
		return nil, errors.New("--json is empty")
	}
	return body, err
}
