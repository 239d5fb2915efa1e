package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gtp-conform/gtp-conform/internal/suite"
	"github.com/gtp-conform/gtp-conform/internal/suite/fixtures"
	"github.com/gtp-conform/gtp-conform/runner"
)

func fixturesCommand() *cobra.Command {
	var (
		spec  runner.Spec
		named string
	)
	cmd := &cobra.Command{
		Use:   "fixtures DIR",
		Short: "Write a substrate and fresh keys, to start your own server on",
		Long: `Fixtures writes DIR/substrate.json for your server to trust, and the private
keys to DIR/private, readable by you alone. Run again, it keeps the keys.

With --tool or --targets, the catalog holds your own tools. DIR/keys.json has each
public key as PEM, raw bytes and JWK, for a server that keeps keys in a database.

DIR/vectors gets the golden vectors and their JSON Schemas, for tests of your own.
With --profile, it also writes a JWK Set, and under DIR/public the documents in
which a server may look for those keys. Each run serves them on loopback; to
publish them yourself, give both commands --keys-at.`,
		Example: `  gtp-conform fixtures fixtures
  GTP_SUBSTRATE=fixtures/substrate.json PORT=8080 ./gate &
  gtp-conform run --gate http://127.0.0.1:8080 --fixtures fixtures`,
		Args: oneArgument("folder to write to"),
		RunE: func(cmd *cobra.Command, args []string) error {
			served, profiled, err := fixturesFor(named, spec.Profile)
			if err != nil {
				return err
			}
			if err := fixtures.Write(args[0], runner.Suites(), profiled, spec.Settings); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Start your server with GTP_SUBSTRATE=%s, then run with --fixtures %s.\n",
				filepath.Join(args[0], served.SetupName()), args[0])
			return nil
		},
	}
	addToolFlag(cmd.Flags(), &spec.Deployment)
	addProfileFlag(cmd.Flags(), &spec.Profile)
	addKeysAtFlag(cmd.Flags(), &spec.KeysAt)
	cmd.Flags().StringVar(&named, "suite", "",
		"the `NAME` of the suite that the server is for; "+runner.WithProfiles().Name+" with no profile has keys for finding one")
	addTargetsFileFlags(cmd, &spec)
	return cmd
}

// fixturesFor returns the suite whose set-up a server starts on, and that again if it has files beyond those of every folder.
func fixturesFor(named, profile string) (served, profiled *suite.Suite, err error) {
	names := strings.FieldsFunc(named, func(c rune) bool { return c == ',' })
	if profile != "" {
		served, err = runner.Under(profile, names...)
		return served, served, err
	}
	served = runner.Suites()[0]
	for _, name := range slices.Backward(names) {
		if served, err = runner.FindSuite(name); err != nil {
			return nil, nil, err
		}
		profiled = cmp.Or(served.Unprofiled, profiled)
	}
	return cmp.Or(served.Unprofiled, served), profiled, nil
}
