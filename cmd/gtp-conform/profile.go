package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gtp-conform/gtp-conform/runner"
)

func addProfileFlag(flags *pflag.FlagSet, profile *string) {
	s := runner.WithProfiles()
	flags.Var(targetFlag{profile}, "profile", "an application profile of "+s.Protocol+", as `NAME|FILE`: "+strings.Join(s.Profiles, ", ")+" or YAML")
}

func addKeysAtFlag(flags *pflag.FlagSet, url *string) {
	flags.StringVar(url, "keys-at", "", "the `URL` at which a server under a profile fetches the test keys (default on loopback)")
}

func profileCommand() *cobra.Command {
	var spec runner.Spec
	names := runner.WithProfiles().Profiles
	cmd := &cobra.Command{
		Use:   "profile [NAME]",
		Short: "Print an application profile of " + runner.WithProfiles().Protocol + ", or find a server's by trying",
		Long: `Profile prints the YAML of a built-in profile, for you to change: ` + strings.Join(names, ", ") + `.
With --gate it tries signed requests on a server, and prints what that was seen
to demand. Add what it should demand, and give the file to "run --profile".`,
		Example: `  gtp-conform profile open-payments > mine.yaml
  gtp-conform profile --gate 'node server.js' --route 'POST /orders {"sku":"A-1"}' --allow-writes > mine.yaml
  gtp-conform run --gate 'node server.js' --profile mine.yaml`,
		ValidArgs: names,
		Args:      cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := profileText(cmd, spec, strings.Join(args, ""))
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
	addTargetFlags(cmd, &spec)
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = slices.Contains(strings.Fields("hook mcp mcp-http adapter client directory tool profile jobs witness with without"), flag.Name)
	})
	return cmd
}

func profileText(cmd *cobra.Command, spec runner.Spec, name string) (string, error) {
	s := runner.WithProfiles()
	switch name = cmp.Or(name, spec.Profile); {
	case spec.Given() != "" && len(cmd.Flags().Args()) == 0:
		target, options, err := spec.Open()
		if err != nil {
			return "", err
		}
		return runner.FindProfile(cmd.Context(), target, options)
	case spec.Given() != "" || name == "":
		return "", errors.New("name a server with --gate, or one of " + strings.Join(s.Profiles, ", "))
	}
	if _, err := s.Under(name); err != nil {
		return "", err
	}
	text, err := s.ProfileText(name)
	return string(text), err
}
